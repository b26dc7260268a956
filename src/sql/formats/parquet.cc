#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/file.h"
#include "base/file_system.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "sql/formats/formats.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

constexpr int64_t kGroupRows = 122'880;
constexpr int64_t kGroupValues = 32 * kGroupRows;
constexpr int64_t kManyColumns = 256;
constexpr int64_t kDictionariesBytes = 64 << 20;

// DuckDB would write 128-bit integers, which sum() gives, as DOUBLE.
std::string ExactType(std::string type) {
  const std::string original = type;
  const std::vector<Token> tokens = Tokenize(original);
  for (size_t i = tokens.size(); i-- > 0;) {
    if (!tokens[i].Is("hugeint") && !tokens[i].Is("uhugeint")) continue;
    if (i + 1 < tokens.size() && tokens[i + 1].kind == Token::Kind::kWord) continue;  // A field.
    type.replace(tokens[i].text.data() - original.data(), tokens[i].text.size(), "DECIMAL(38,0)");
  }
  return type;
}

// To keep the order of several threads' rows, DuckDB holds several row groups more. While this
// lives it has one thread, unless the session is confined.
class LoneThread {
 public:
  explicit LoneThread(SqlSession& session)
      : session_(&session), usual_(*session.QueryText("SELECT current_setting('threads')")[0][0]) {
    TrySet("1");
  }
  LoneThread(const LoneThread&) = delete;
  LoneThread& operator=(const LoneThread&) = delete;
  ~LoneThread() { TrySet(usual_); }

 private:
  void TrySet(const std::string& threads) try {
    session_->Execute("SET threads = " + threads);
  } catch (const Error&) {
    return;
  }

  SqlSession* session_;
  std::string usual_;
};

}  // namespace

void WriteParquet(SqlSession& session, const std::string& query, const ByteSink& sink) {
  const std::string rows = fmt::format("FROM ({})", query);
  std::vector<std::string> items;
  for (const auto& column : session.QueryText(fmt::format("FROM (DESCRIBE {})", rows))) {
    const std::string name = QuoteName(*column[0]);
    const std::string type = ExactType(*column[1]);
    items.push_back(type == *column[1] ? name : fmt::format("{0}::{1} AS {0}", name, type));
  }
  const std::string path = JoinPath(session.ScratchFolder(), "result.parquet");
  const std::string select = fmt::format("SELECT {} {}", Join(items, ", "), rows);
  std::optional<LoneThread> lone_thread;
  std::string options = "FORMAT parquet, COMPRESSION zstd";
  if (std::ssize(items) > kManyColumns) {
    // Each thread would set a megabyte aside for the dictionary of each text column.
    options += fmt::format(", STRING_DICTIONARY_PAGE_SIZE_LIMIT {}",
                           kDictionariesBytes / std::ssize(items));
    lone_thread.emplace(session);
  }
  // DuckDB holds whole row groups, which it counts in rows, however wide and long those are.
  for (int64_t group_rows = std::min(kGroupRows, kGroupValues / std::ssize(items));;
       group_rows /= 64) {
    try {
      session.Execute(fmt::format("COPY ({}) TO {} ({}, ROW_GROUP_SIZE {})", select,
                                  QuoteText(path), options, group_rows));
      break;
    } catch (const Error& error) {
      if (group_rows < 64 || !std::string_view(error.what()).starts_with("Out of Memory")) throw;
      if (!lone_thread) lone_thread.emplace(session);
    }
  }
  const File file = File::Open(path, O_RDONLY);
  FileSystem().RemoveFile(path);
  std::string buffer(size_t{1} << 20, '\0');
  for (int64_t offset = 0; offset < file.Size(); offset += std::ssize(buffer)) {
    ThrowIfInterrupted();
    sink(std::string_view(buffer).substr(0, file.ReadAt(offset, buffer)));
  }
}

}  // namespace tarn
