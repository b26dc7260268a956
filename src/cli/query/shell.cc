#include "cli/query/shell.h"

#include <fmt/format.h>

#include <chrono>
#include <set>

#include "base/interrupt.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/query/line_editor.h"
#include "cli/query/result_output.h"
#include "sql/known_functions.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

constexpr std::string_view kHelp =
    "End a statement with a semicolon. Tab completes names, Ctrl-R searches the history,\n"
    "and Ctrl-C stops a statement.\n"
    "  .tables         list the tables\n"
    "  .schema TABLE   list a table's columns\n"
    "  .mode FORMAT    table, json, jsonl, csv or markdown\n"
    "  .timer on|off   show how long each statement takes\n"
    "  .quit           leave, as Ctrl-D does\n";

constexpr std::string_view kDotCommands = "help,mode,quit,schema,tables,timer";
constexpr std::string_view kKeywords =
    "BETWEEN,CASE,COPY,CREATE,DESCRIBE,DISTINCT,EXCEPT,EXCLUDE,EXPLAIN,FILTER,FROM,GROUP,HAVING,"
    "ILIKE,INTERVAL,JOIN,LEFT,LIKE,LIMIT,NULL,OFFSET,ORDER,OVER,PARTITION,PIVOT,QUALIFY,SELECT,"
    "SUMMARIZE,TABLE,UNION,UNPIVOT,USING,VALUES,WHEN,WHERE,WINDOW,WITH";

// The lake's tables and columns. If none fits, keywords; if none of those, functions.
std::vector<std::string> Completions(const LakePaths& lake, std::string_view line,
                                     std::string_view prefix) {
  std::set<std::string> found;
  const auto offer = [&](const std::string& word, bool is_name) {
    if (!EqualsIgnoringCase(word.substr(0, prefix.size()), prefix)) return;
    const std::vector<Token> tokens = Tokenize(word);
    const bool plain = tokens.size() == 1 && tokens[0].text == word && Printable(word) == word;
    const bool in_quotes = line.substr(0, line.size() - prefix.size()).ends_with('"');
    found.insert(!is_name || plain || in_quotes ? word : QuoteName(Printable(word)));
  };
  if (line.starts_with('.') && line.size() == prefix.size() + 1) {
    for (const std::string& command : SplitList(kDotCommands)) offer(command, false);
    return {found.begin(), found.end()};
  }
  if (const auto catalog = Catalog::OpenIfPresent(lake)) {
    const std::vector<Token> before = Tokenize(line.substr(0, line.size() - prefix.size()));
    const bool wants_table =
        !before.empty() && (before.back().Is("from") || before.back().Is("join"));
    for (const TableVersion& table : catalog->TablesAndViews(catalog->Pin().snapshot)) {
      offer(table.name, true);
      if (wants_table) continue;
      for (const std::string& column : catalog->Layout(table).ColumnNames()) offer(column, true);
    }
    if (before.empty()) found.clear();
  }
  if (found.empty()) {
    for (const std::string& keyword : SplitList(kKeywords)) offer(keyword, false);
  }
  if (found.empty()) {
    for (const std::string_view name : DeterministicFunctions()) offer(std::string(name), false);
  }
  return {found.begin(), found.end()};
}

class Shell {
 public:
  Shell(QueryRunner& runner, Options options) : runner_(&runner), options_(std::move(options)) {}

  // Returns false if the user asks to leave.
  bool Handle(const std::string& input) {
    try {
      if (input.starts_with('.')) return HandleCommand(input);
      Answer(input);
    } catch (const Error& error) {
      WriteError(error);
    }
    ClearInterrupt();
    return true;
  }

 private:
  void Answer(const std::string& script) {
    for (const std::string& statement : SplitStatements(script)) {
      const auto start = std::chrono::steady_clock::now();
      ResultOutput output(options_);
      runner_->Run(statement, {}, output.style(), output.sink());
      output.Finish();
      if (timer_) WriteMessage(FormatDuration(std::chrono::steady_clock::now() - start) + "\n");
    }
  }

  bool HandleCommand(std::string_view input) {
    if (input.ends_with(';')) input.remove_suffix(1);
    const std::string_view command = input.substr(1, input.find(' ') - 1);
    const std::string argument(Trim(input.substr(1 + command.size())));
    if (command == "quit" || command == "exit" || command == "q") return false;
    if (command == "help") {
      WriteMessage(kHelp);
    } else if (command == "tables") {
      Answer("SHOW TABLES");
    } else if (command == "schema" && !argument.empty()) {
      Answer(fmt::format("SELECT column_name, column_type FROM (DESCRIBE {})", argument));
    } else if (command == "mode" &&
               FormatNamed(argument).value_or(Format::kArrow) < Format::kParquet) {
      options_.Add("format", argument);
    } else if (command == "timer" && (argument == "on" || argument == "off")) {
      timer_ = argument == "on";
    } else {
      throw Error(ErrorKind::kUsage, fmt::format("the shell does not understand '{}'", input))
          .WithHint("type .help");
    }
    return true;
  }

  QueryRunner* runner_;
  Options options_;
  bool timer_ = false;
};

}  // namespace

void RunShell(QueryRunner& runner, const Invocation& invocation, Options options) {
  if (options.Has("output") || options.Has("param") || options.Has("params") ||
      options.Has("arg") ||
      FormatNamed(options.Value("format").value_or("table")) >= Format::kParquet) {
    throw Error(ErrorKind::kUsage, "there is no SQL to run with these options")
        .WithHint("give it as an argument, or with -f FILE");
  }
  LineEditor editor([&](std::string_view line, std::string_view prefix) {
    return Completions(invocation.lake, line, prefix);
  });
  if (!invocation.quiet) {
    const char* opening =
        PathExists(invocation.lake.Catalog()) ? "The lake is" : "There is no lake";
    WriteMessage(fmt::format("{} at {}. End a statement with a semicolon; .help tells more.\n",
                             opening, Printable(invocation.lake.root())));
  }
  Shell shell(runner, std::move(options));
  std::string pending;
  while (const std::optional<std::string> line =
             editor.Read(pending.empty() ? "tarn> " : "  ... ")) {
    pending = line->empty() ? "" : pending + *line;
    const std::string input(Trim(pending));
    if (input == "exit" || input == "quit") return;
    if (!input.starts_with('.') && !IsComplete(input)) continue;
    pending.clear();
    if (input.empty()) continue;
    editor.Remember(input);
    if (!shell.Handle(input)) return;
  }
}

}  // namespace tarn
