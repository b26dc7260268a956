#include "view/definition_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"
#include "catalog/catalog_writer.h"
#include "sql/tokens.h"
#include "view/bound_query.h"

namespace tarn {
namespace {

std::string OneQuery(SqlSession& session, const std::string& script) {
  if (!IsUtf8(script)) throw Error(ErrorKind::kUsage, "the SQL is not UTF-8");
  CheckSyntax(session, script);
  const std::vector<std::string> statements = SplitStatements(script);
  const auto is_parameter = [](const Token& token) {
    return token.kind == Token::Kind::kParameter;
  };
  if (statements.size() != 1 || !IsQuery(statements[0]) ||
      std::ranges::any_of(Tokenize(script), is_parameter)) {
    throw Error(ErrorKind::kUsage, "a view is one query, without parameters")
        .WithHint("write it as one SELECT, with WITH for its steps");
  }
  return std::string(Trim(statements[0]));
}

bool ReadsFiles(const Token& function) {
  const std::string name = Lowercase(function.text);
  return name.starts_with("read_") || name.starts_with("parquet_") || name == "glob" ||
         name == "sniff_csv";
}

// A view is read from any folder. `files` are the names in FROM that the lake does not have.
std::string WithWholePaths(const std::string& sql, const std::set<std::string>& files,
                           const std::string& folder) {
  const std::vector<Token> tokens = Tokenize(sql);
  std::string result = sql;
  for (size_t i = tokens.size(); i-- > 1;) {
    const std::string path = tokens[i].Value();
    if (tokens[i].kind != Token::Kind::kText || path.starts_with('/') || path.starts_with('~') ||
        path.find("://") != std::string::npos) {
      continue;
    }
    size_t start = i - 1;
    while (start > 1 && tokens[start].Is(",") && tokens[start - 1].kind == Token::Kind::kText)
      start -= 2;
    start = start > 0 && tokens[start].Is("[") ? start - 1 : i - 1;
    const bool is_argument = start > 0 && tokens[start].Is("(") && ReadsFiles(tokens[start - 1]);
    const bool is_table =
        files.contains(path) &&
        (tokens[i - 1].Is("from") || tokens[i - 1].Is("join") || tokens[i - 1].Is(","));
    if (!is_argument && !is_table) continue;
    result.replace(tokens[i].text.data() - sql.data(), tokens[i].text.size(),
                   QuoteText(JoinPath(folder, path)));
  }
  return result;
}

void RefuseCycle(const Catalog& catalog, int64_t snapshot, const std::string& name,
                 const std::vector<std::string>& inputs) {
  std::set<std::string> downstream = {Lowercase(name)};
  for (const TableVersion& view : DependentViews(catalog, snapshot, name))
    downstream.insert(Lowercase(view.name));
  for (const std::string& input : inputs) {
    if (!downstream.contains(Lowercase(input))) continue;
    throw Error(
        ErrorKind::kLake,
        fmt::format("view '{}' would read itself{}", name,
                    EqualsIgnoringCase(input, name) ? "" : fmt::format(" by way of '{}'", input)))
        .WithHint("views cannot form a cycle; give the new one another name");
  }
}

}  // namespace

ViewRecord CheckDefinition(SqlSession& session, Lake& lake, const std::string& name,
                           ViewDefinition definition, const std::string& folder) {
  if (Trim(name).empty() || !IsUtf8(name)) {
    throw Error(ErrorKind::kUsage, "the view's name is empty or not UTF-8");
  }
  if (definition.partition_by && !definition.materialized) {
    throw Error(ErrorKind::kUsage, "a plain view has no files to partition")
        .WithHint("add --materialized");
  }
  const std::string sql = OneQuery(session, definition.sql);
  const std::optional<QueryShape> shape = ReadQueryShape(session, sql);
  // Only a view of outside files, or of none, may be the first thing in a lake.
  const auto names_table = [](const TableUse& use) {
    return use.name.back().find('.') == std::string::npos;
  };
  if (shape && std::ranges::any_of(shape->tables, names_table) && !lake.Exists())
    Catalog::Open(lake.paths());
  const Catalog& catalog = lake.catalog();
  const SnapshotPin pin = catalog.Pin();
  LakeViews names({});
  names.Use(catalog, pin.snapshot);

  std::set<std::string> inputs;
  std::set<std::string> files;
  std::vector<TableUse> uses = shape ? shape->tables : std::vector<TableUse>();
  // Here the parser does not see the names of tables.
  if (!shape || shape->outside_input.starts_with("query")) {
    for (const Token& outer : Tokenize(sql)) {
      const std::string text = outer.Value();
      for (const Token& token : Tokenize(text)) uses.push_back({.name = {token.Value()}});
    }
  }
  for (const TableUse& use : uses) {
    const std::optional<TableVersion> table = names.Resolve(use);
    (table ? inputs : files).insert(table ? table->name : use.name.back());
  }
  definition.sql = WithWholePaths(sql, shape ? files : std::set<std::string>(), folder);
  ViewRecord record = {.definition = std::move(definition),
                       .inputs = {inputs.begin(), inputs.end()}};
  RefuseCycle(catalog, pin.snapshot, name, record.inputs);
  if (!record.definition.materialized) {
    const BoundQuery planned(session, catalog, pin.snapshot, record.definition.sql);
  }
  return record;
}

}  // namespace tarn
