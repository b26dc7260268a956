#include "load/load_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/file.h"
#include "base/file_stamp.h"
#include "base/text.h"
#include "connectors/url.h"
#include "sql/known_functions.h"
#include "sql/query_shape.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

bool IsFileReader(std::string_view function) {
  constexpr auto kReaders = std::to_array<std::string_view>(
      {"read_parquet", "parquet_scan", "read_csv", "read_csv_auto", "read_json", "read_json_auto",
       "read_ndjson", "read_ndjson_auto"});
  return std::ranges::count(kReaders, Lowercase(function)) > 0;
}

bool LooksLikeFiles(const std::string& text) {
  const std::string path = Lowercase(text);
  const auto ends_it = [&](std::string_view ending) { return path.ends_with(ending); };
  return path.find_first_of("/*") != std::string::npos ||
         std::ranges::any_of(
             std::array{".parquet", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".gz", ".zst"},
             ends_it);
}

// What makes up the first argument of each call that reads files, but for the marks of a list.
std::vector<Token> ReaderArguments(const std::vector<Token>& tokens) {
  std::vector<Token> arguments;
  for (size_t call = 0; call + 1 < tokens.size(); ++call) {
    if (!IsFileReader(tokens[call].Value()) || !tokens[call + 1].Is("(")) continue;
    for (const Token& token : std::span(tokens).subspan(call + 2)) {
      if (token.depth <= tokens[call].depth + (token.Is(",") ? 1 : 0)) break;
      if (!token.Is("[") && !token.Is("]") && !token.Is(",")) arguments.push_back(token);
    }
  }
  return arguments;
}

// The paths and globs that a query reads, if it reads nothing else.
std::optional<std::vector<std::string>> FilesRead(const LentQuery& query) {
  const std::optional<QueryShape> shape = ReadQueryShape(query.session, query.sql);
  const auto repeats = [](const std::string& function) {
    return IsDeterministic(function) || GeneratesRows(function) || IsFileReader(function);
  };
  if (!shape || shape->samples || shape->outside_input == "SHOW" ||
      !std::ranges::all_of(shape->functions, repeats)) {
    return std::nullopt;
  }
  std::vector<std::string> patterns;
  for (const TableUse& use : shape->tables) {
    if (use.name.size() > 1 || !LooksLikeFiles(use.name[0])) return std::nullopt;
    patterns.push_back(use.name[0]);
  }
  for (const Token& token : ReaderArguments(Tokenize(query.sql))) {
    if (token.kind != Token::Kind::kText) return std::nullopt;
    patterns.push_back(token.Value());
  }
  return patterns;
}

}  // namespace

LoadInput LoadInput::Of(const std::string& from, const LakePaths& lake) {
  const auto catalog = Catalog::OpenIfPresent(lake);
  if (catalog && catalog->FindTable(from, catalog->Pin().snapshot)) {
    return {.script = "FROM " + QuoteName(from), .name = from};
  }
  const std::vector<std::string> statements = SplitStatements(from);
  const bool has_words = from.find_first_of(" \t\n(") != std::string::npos;
  if (has_words && !statements.empty() && IsQuery(statements.back())) return {.script = from};
  if (LooksLikeFiles(from) && from.find_first_of("\n;'") == std::string::npos) {
    return {.script = "FROM " + QuoteText(from.ends_with('/') ? from + "**/*.parquet" : from)};
  }
  if (statements.empty() || (has_words && !from.starts_with('"'))) {
    throw Error(ErrorKind::kUsage,
                "what is to be loaded is neither a table of the lake nor a query")
        .WithHint("give a name from `tarn status`, or SQL whose last statement is a SELECT");
  }
  const TableName name = ParseTableName(from);
  return {.script = "FROM " + (name.schema.empty() ? "" : QuoteName(name.schema) + '.') +
                    QuoteName(name.name),
          .name = from};
}

std::string LoadInput::ScriptIn(const std::string& folder) const {
  const std::vector<Token> tokens = Tokenize(script);
  std::vector<Token> paths = ReaderArguments(tokens);
  for (size_t i = 1; i < tokens.size(); ++i) {
    const bool compares = i > 1 && tokens[i - 2].Is("distinct");
    if ((tokens[i - 1].Is("from") && !compares) || tokens[i - 1].Is("join"))
      paths.push_back(tokens[i]);
  }
  std::ranges::sort(paths, std::greater(), [](const Token& token) { return token.text.data(); });
  std::string anchored = script;
  for (const Token& token : paths) {
    const std::string path = token.Value();
    if (token.kind != Token::Kind::kText || path.starts_with('/') || !PathExists(path)) continue;
    anchored.replace(token.text.data() - script.data(), token.text.size(),
                     QuoteText(JoinPath(folder, path)));
  }
  return anchored;
}

TableName ParseTableName(const std::string& text) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (const char c : text) {
    if (c == '"' && (parts.back().empty() || parts.back()[0] == '"')) quoted = !quoted;
    if (c == '.' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  for (std::string& part : parts) part = Unquote(part);
  if (quoted || parts.size() > 2 || std::ranges::count(parts, "") > 0) {
    throw Error(ErrorKind::kUsage, fmt::format("'{}' is not NAME or SCHEMA.NAME", text))
        .WithHint("put double quotes around a name that has a dot");
  }
  return {.schema = parts.size() == 2 ? parts[0] : "", .name = parts.back()};
}

std::optional<std::string> StampOfRows(const LentQuery& query) {
  std::string stamp;
  if (query.inputs) {
    for (const TableVersion& table : *query.inputs)
      stamp += query.catalog->VersionTag(table) + '\n';
    return stamp;
  }
  const std::optional<std::vector<std::string>> patterns = FilesRead(query);
  if (!patterns) return std::nullopt;
  for (const std::string& pattern : *patterns) {
    if (!SchemeOf(pattern).empty()) return std::nullopt;
    const TextRows files =
        query.session.QueryText("FROM glob(" + QuoteText(pattern) + ") ORDER BY 1");
    if (files.empty()) return std::nullopt;
    for (const auto& file : files) {
      const std::optional<std::string> own = StampOfFile(*file[0]);
      if (!own) return std::nullopt;
      stamp += fmt::format("{} {}\n", QuoteText(*file[0]), *own);
    }
  }
  return stamp;
}

}  // namespace tarn
