#include "sql/write_guard.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

using Tokens = std::span<const Token>;

// Follows links, the last one even if its target is yet to be made.
std::string RealPath(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  fs::path real = fs::absolute(path, ignored);
  for (int links = 0; links < 40 && fs::is_symlink(real, ignored); ++links) {
    real = real.parent_path() / fs::read_symlink(real, ignored);
  }
  const fs::path canonical = fs::weakly_canonical(real, ignored);
  return AbsolutePath(canonical.empty() ? real : canonical);
}

// The file that DuckDB means by a path.
std::string LocalPath(std::string path) {
  for (const std::string_view scheme : {"duckdb:", "file://localhost", "file://", "file:"}) {
    if (path.starts_with(scheme)) path.erase(0, scheme.size());
  }
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe)
  if (path.starts_with('~') && home != nullptr) path.replace(0, 1, home);
  return path;
}

Tokens After(Tokens tokens, std::string_view word) {
  const auto found = std::ranges::find_if(
      tokens, [&](const Token& token) { return token.depth == tokens[0].depth && token.Is(word); });
  return found == tokens.end() ? Tokens() : Tokens(found + 1, tokens.end());
}

bool Mentions(Tokens tokens, std::string_view word) {
  return std::ranges::any_of(
      tokens, [&](const Token& token) { return EqualsIgnoringCase(token.Value(), word); });
}

std::string Evaluate(SqlSession& session, Tokens expression) {
  if (expression.size() == 1) return expression[0].Value();
  const std::string sql = fmt::format(
      "SELECT {}", std::string(expression.front().text.begin(), expression.back().text.end()));
  return session.PlanningError(sql).empty() ? session.QueryText(sql).at(0).at(0).value_or("") : "";
}

// The target of a COPY is an expression in brackets, or texts and names that run together.
std::string CopyTarget(SqlSession& session, Tokens tokens) {
  if (tokens[0].Is("(")) {
    const size_t length = tokens.size() - After(tokens, ")").size();
    return Evaluate(session, tokens.first(length));
  }
  std::string path = tokens[0].Value();
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i].kind != Token::Kind::kText && !tokens[i].Is(".") && !tokens[i - 1].Is(".")) break;
    path += tokens[i].Value();
  }
  return path;
}

bool NamesAPath(const Token& setting) {
  const std::string name = Lowercase(setting.Value());
  return name.ends_with("_directory") || name.ends_with("_output") || name == "log_query_path";
}

std::vector<std::string> WrittenPaths(SqlSession& session, Tokens tokens) {
  // EXPLAIN ANALYZE runs its statement, and PREPARE keeps one for later.
  if (tokens[0].Is("explain") || tokens[0].Is("prepare")) {
    const Tokens rest = After(tokens, "copy");
    if (!rest.empty()) tokens = tokens.last(rest.size() + 1);
  }
  if (tokens[0].Is("copy")) {
    const Tokens target = After(tokens, "to");
    if (target.empty() || tokens[1].Is("from")) return {};
    return {CopyTarget(session, target)};
  }
  const bool sets_path =
      (tokens[0].Is("set") || tokens[0].Is("pragma")) && std::ranges::any_of(tokens, NamesAPath);
  if (sets_path) {
    const Tokens value = After(tokens, After(tokens, "=").empty() ? "to" : "=");
    if (!value.empty()) return {Evaluate(session, value)};
  }
  const bool writes = (tokens[0].Is("attach") && !Mentions(tokens, "read_only")) ||
                      tokens[0].Is("export") || Mentions(tokens, "enable_logging") ||
                      Mentions(tokens, "enable_profiling");
  std::vector<std::string> paths;
  for (const Token& token : tokens) {
    if (writes && token.kind == Token::Kind::kText) paths.push_back(token.Value());
  }
  return paths;
}

}  // namespace

std::optional<std::string> EnclosingLake(const std::string& path) {
  for (std::string folder = RealPath(path); folder.size() > 1; folder = ParentPath(folder)) {
    std::error_code ignored;
    if (std::filesystem::exists(LakePaths(folder).Catalog(), ignored)) return folder;
  }
  return std::nullopt;
}

void RefuseWriteInLake(const std::string& path) {
  if (const std::optional<std::string> lake = EnclosingLake(path)) {
    throw Error(
        ErrorKind::kQuery,
        fmt::format("'{}' is inside the lake '{}', which a query never writes", path, *lake))
        .WithHint("write to a place outside the lake");
  }
}

void RefuseWritesInLake(SqlSession& session, const std::string& statement, const LakePaths& lake) {
  const std::vector<Token> tokens = Tokenize(statement);
  for (const std::string& written : WrittenPaths(session, tokens)) {
    if (written.empty() || written.starts_with(":memory:")) continue;
    const std::string path = LocalPath(written);
    RefuseWriteInLake(path);
    const std::string folder = RealPath(path);
    if (Mentions(tokens, "overwrite") && PathExists(lake.Catalog()) &&
        (folder == "/" || RealPath(lake.root()).starts_with(folder + "/"))) {
      throw Error(ErrorKind::kQuery,
                  fmt::format("OVERWRITE would empty '{}', which holds the lake", written))
          .WithHint("write to a folder of its own");
    }
  }
}

}  // namespace tarn
