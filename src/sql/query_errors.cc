#include "sql/query_errors.h"

#include <array>
#include <utility>

#include "base/text.h"

namespace tarn {
namespace {

constexpr const char* kReadOnly = "a query cannot change the lake: change the source, then sync";
constexpr const char* kNoExtensions =
    "tarn has only DuckDB's built-in extensions, and reads only local files and s3://";

// By a phrase of DuckDB's error.
constexpr auto kHints = std::to_array<std::pair<std::string_view, const char*>>({
    {"Out of Memory", "raise --memory, or lower --threads"},
    {"is not an table", kReadOnly},
    {"base table", kReadOnly},
    {"trying to drop type Table", "`tarn drop` removes a table of the lake"},
    {"does not support time travel", "use --at"},
    {"Invalid unicode", "give the SQL and its parameters in UTF-8"},
    {"cannot return this type", "cast it to JSON or VARCHAR"},
    {"syntax error at or near \".\"",
     "dot commands work only in the shell; use options such as --format"},
    {"HTTP 403", "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"},
    {"HTTP 404", "check the bucket, the path and AWS_ENDPOINT_URL"},
    {"_scanner.duckdb_extension",
     "tarn installs no extension; read a live database with --from NAME=SOURCE"},
    {"Missing Extension", kNoExtensions},
    {"INSTALL ", kNoExtensions},
});

}  // namespace

std::optional<std::string> MissingTable(std::string_view message) {
  constexpr std::string_view kOpening = "Catalog Error: Table with name ";
  const size_t end = message.find(" does not exist");
  if (!message.starts_with(kOpening) || end == std::string_view::npos) return std::nullopt;
  return Unquote(message.substr(kOpening.size(), end - kOpening.size()));
}

Error WithAdvice(Error error, const LakePaths& lake) {
  if (error.kind() != ErrorKind::kQuery || !error.hint().empty()) return error;
  // The statement that DuckDB quotes after its message could hold any phrase.
  std::string_view message = error.what();
  message = message.substr(0, message.find("\n\nLINE"));
  if (message.find(lake.Data()) != std::string_view::npos) {
    return Error(ErrorKind::kLake, std::string(message))
        .WithHint(
            "`tarn verify` checks the lake's files, and `tarn sync --full` writes them again");
  }
  for (const auto& [phrase, hint] : kHints) {
    if (message.find(phrase) != std::string_view::npos) return std::move(error).WithHint(hint);
  }
  return error;
}

}  // namespace tarn
