#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/query/commands.h"
#include "cli/query/duckdb_arguments.h"
#include "cli/query/parameter_file.h"
#include "cli/query/result_output.h"
#include "cli/query/shell.h"
#include "cli/query/watch.h"
#include "cli/script_file.h"
#include "cli/snapshot_argument.h"
#include "sql/query_runner.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

Parameters ParametersOf(const Options& options) {
  const std::optional<std::string> file = options.Value("params");
  Parameters parameters = file ? ReadParameterFile(*file) : Parameters();
  for (const std::string& value : options.Values("arg")) parameters.positional.emplace_back(value);
  for (const std::string& pair : options.Values("param")) {
    const size_t equals = pair.find('=');
    const size_t start = pair.starts_with('$') ? 1 : 0;
    if (equals == std::string::npos || equals == start) {
      throw Error(ErrorKind::kUsage, fmt::format("--param '{}' is not NAME=VALUE", pair))
          .WithHint("for $region, write --param region=VN");
    }
    const std::string name = Lowercase(pair.substr(start, equals - start));
    if (!parameters.named.emplace(name, pair.substr(equals + 1)).second) {
      throw Error(ErrorKind::kUsage, fmt::format("--param {} is given more than once", name))
          .WithHint("give each name one value");
    }
  }
  return parameters;
}

bool MakesTableOrView(const std::string& statement) {
  const std::vector<Token> tokens = Tokenize(statement);
  const auto head = std::ranges::find_if(
      tokens, [](const Token& token) { return token.Is("as") || token.Is("("); });
  return tokens[0].Is("create") && std::any_of(tokens.begin(), head, [](const Token& token) {
           return token.Is("table") || token.Is("view");
         });
}

// Without a script it reads standard input, through a shell if that is a terminal.
int Answer(const Invocation& invocation, const Options& options, std::optional<std::string> script,
           const BorrowedTables& borrowed) {
  const Parameters parameters = ParametersOf(options);
  const bool interactive = !script && isatty(STDIN_FILENO) != 0;
  if (!script && !interactive) script = ReadScript("-");
  QueryOptions query = {.resources = invocation.resources,
                        .use_cache = !options.Flag("no_cache"),
                        .safe = options.Flag("safe"),
                        .database = options.Value("database").value_or(""),
                        .borrowed = borrowed};
  if (const auto timeout = options.Value("timeout")) query.timeout = ParseDuration(*timeout);
  if (const auto at = options.Value("at")) {
    query.snapshot = ResolveSnapshot(*Catalog::Open(invocation.lake), *at);
  }
  const std::vector<std::string> statements = SplitStatements(script.value_or(""));
  // Any number of readers can share a DuckDB file, and none can share it with a writer.
  const bool only_reads = script && std::ranges::all_of(statements, IsQuery);
  query.read_only_database = only_reads || options.Flag("read_only");
  // duckdb would make an empty file.
  if (only_reads && !options.Flag("read_only") && !PathExists(query.database)) query.database = "";
  if (options.Flag("watch") && (!only_reads || options.Has("at") || options.Has("from"))) {
    throw Error(ErrorKind::kUsage, "--watch needs a query of the lake as it is")
        .WithHint("give it SELECT statements only, and neither --at nor --from");
  }
  QueryRunner runner(invocation.lake, query);
  if (interactive) {
    RunShell(runner, invocation, options);
    return kExitDone;
  }
  if (statements.empty()) {
    throw Error(ErrorKind::kUsage, "there is no SQL to run")
        .WithHint("give it as an argument, with -f FILE, or on standard input");
  }
  if (options.Flag("watch")) {
    Watch(runner, invocation, *script, parameters);
    return kExitDone;
  }
  ResultOutput output(options);
  runner.Run(*script, parameters, output.style(), output.sink());
  output.Finish();
  if (query.database.empty() && !invocation.quiet && statements.size() == 1 &&
      MakesTableOrView(statements[0])) {
    WriteMessage(
        "note: what a query creates lasts only until it ends; `tarn view create` saves one\n");
  }
  return kExitDone;
}

}  // namespace

int RunQuery(const Invocation& invocation) { return RunQueryWith(invocation, {}); }

int RunQueryWith(const Invocation& invocation, const BorrowedTables& borrowed) {
  const Options& options = invocation.options;
  std::vector<std::string> scripts = invocation.arguments;
  if (const auto sql = options.Value("command")) scripts.push_back(*sql);
  if (scripts.size() + options.Values("file").size() > 1) {
    throw Error(ErrorKind::kUsage, "the SQL is given more than once")
        .WithHint("give it as one argument in quotes, or with -c, or with -f");
  }
  if (!scripts.empty() && scripts[0].ends_with(".sql") &&
      scripts[0].find(' ') == std::string::npos) {
    throw Error(ErrorKind::kUsage, fmt::format("'{}' is a file, not SQL", scripts[0]))
        .WithHint(fmt::format("run it with -f {}", ShellWord(scripts[0])));
  }
  if (const auto file = options.Value("file")) scripts.push_back(ReadScript(*file));
  if (scripts.empty()) return Answer(invocation, options, std::nullopt, borrowed);
  return Answer(invocation, options, scripts[0] == "-" ? ReadScript("-") : scripts[0], borrowed);
}

int RunDuckDbStyle(const Invocation& invocation) {
  const DuckDbArguments arguments = ParseDuckDbArguments(invocation.arguments);
  std::optional<std::string> script;
  // The line break ends a comment that the piece before may end in.
  for (const DuckDbArguments::Piece& piece : arguments.pieces) {
    script = script.value_or("") + (piece.is_file ? ReadScript(piece.text) : piece.text) + "\n;";
  }
  return Answer(invocation, arguments.options, script, {});
}

}  // namespace tarn
