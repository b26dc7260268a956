#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/resources.h"
#include "sql/arrow_c.h"

namespace tarn {

class SqlSession;

// The rows of a statement, computed as they are read. It must not outlive its session. Read it to
// the end or drop it before the session's next statement, which would hold the rest in memory.
class QueryResult {
 public:
  // A struct with a child per column.
  ArrowOwner<ArrowSchema> Schema();
  // The next batch, or an empty owner at the end. Throws what SqlSession::Query throws.
  ArrowOwner<ArrowArray> Next();

  // For a consumer that takes the stream over, such as arrow::ImportRecordBatchReader.
  ArrowArrayStream* stream() { return stream_.get(); }

 private:
  friend class SqlSession;
  explicit QueryResult(const SqlSession& session) : session_(&session) {}
  void Check(int status);

  const SqlSession* session_;
  ArrowOwner<ArrowArrayStream> stream_;
};

using TextRows = std::vector<std::vector<std::optional<std::string>>>;
// DuckDB's settings, by name.
using SqlSettings = std::vector<std::pair<std::string, std::string>>;

// One connection to a private DuckDB, which the first session loads. Its zone is UTC, it spills to
// a private folder, and it fetches no extension. A refused statement throws kQuery; one that an
// interrupt stopped throws kInterrupted. Not thread-safe. No static object may own one: closing it
// needs DuckDB's thread-local state, which a process destroys first.
class SqlSession {
 public:
  explicit SqlSession(const Resources& resources, const SqlSettings& settings = {});
  // A guest: one more connection to the DuckDB of `host`, within its threads, memory and
  // confinement, and with a default catalog of its own. Its statements are cancelled once
  // `must_stop`, which any thread may ask, is true. Any thread may make one; it may outlive `host`.
  SqlSession(const SqlSession& host, std::function<bool()> must_stop);
  SqlSession(const SqlSession&) = delete;
  SqlSession& operator=(const SqlSession&) = delete;
  ~SqlSession();

  // The in-memory catalog that it starts in: "memory", unless it is a guest.
  const std::string& catalog() const;

  // Each takes one statement or several. The rows are those of the last.
  void Execute(const std::string& sql);
  QueryResult Query(const std::string& sql);
  // Values are spelled as a cast to VARCHAR spells them, except that nested ones are JSON.
  TextRows QueryText(const std::string& sql);

  // Adds the rows of `stream` to a table that has just their columns. It holds them all meanwhile.
  void Append(const std::string& database, const std::string& schema, const std::string& table,
              ArrowArrayStream* stream);

  // Why DuckDB cannot plan one statement, which it does not run; empty if it can.
  std::string PlanningError(const std::string& sql);

  // From now on no statement can change a setting, or touch a file outside `folder`, which may be
  // empty, and the scratch folder.
  void Confine(const std::string& folder);

  // Statements throw kQuery once `limit` has passed, counting from now. Nullopt lifts the limit.
  void SetTimeLimit(std::optional<std::chrono::microseconds> limit);

  // A path to `folder`, good while the session lasts, in which DuckDB sees neither a glob nor a
  // Hive partition.
  std::string PlainPath(const std::string& folder);

  // A folder that only this session uses, and that goes with it.
  std::string ScratchFolder();

  // Leaves DuckDB's memory and threads to the end of the process, which is quicker. Only the
  // destructor may follow. REQUIRES: no database file is attached, and it is not a guest.
  void SkipClosing();

  // Throws for a failure that DuckDB described with `message`.
  [[noreturn]] void Fail(const char* message) const;

 private:
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace tarn
