#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/resources.h"
#include "catalog/catalog.h"
#include "sql/answer_store.h"
#include "sql/borrowed_tables.h"
#include "sql/lake_views.h"
#include "sql/optimizers.h"
#include "sql/parameters.h"
#include "sql/result_cache.h"
#include "sql/result_writer.h"
#include "sql/s3_access.h"

namespace tarn {

struct QueryOptions {
  Resources resources;
  std::optional<int64_t> snapshot;                   // Else each script sees the latest.
  std::optional<std::chrono::microseconds> timeout;  // For each script.
  bool use_cache = true;
  AnswerStore* answers = &UserAnswerStore();
  bool safe = false;  // One SELECT over the lake's tables, and nothing else.
  // A DuckDB file to use as the default database. Its tables hide the lake's.
  std::string database;
  bool read_only_database = false;
  BorrowedTables borrowed;  // Its names are in lower case, and hide the lake's too.
  // If set, it gives the session: a guest of one that has ExactResults and is confined.
  std::function<std::unique_ptr<SqlSession>()> make_guest;
};

// A query whose tables are bound, for a caller that reads its rows itself.
struct LentQuery {
  SqlSession& session;
  std::string sql;
  const Catalog* catalog;                           // Null without a lake.
  std::optional<std::vector<TableVersion>> inputs;  // If these alone decide its rows.
};

// Answers scripts, one after another, in one DuckDB session. It starts that only when the cache
// has no answer. Not thread-safe.
class QueryRunner {
 public:
  // There need be no lake at `lake`.
  QueryRunner(LakePaths lake, QueryOptions options);
  QueryRunner(const QueryRunner&) = delete;
  QueryRunner& operator=(const QueryRunner&) = delete;
  // Unless its session is a guest, the process is meant to end soon after: it may leave DuckDB's
  // memory behind.
  ~QueryRunner();

  // What Run would write, if the cache has it and the lake has not changed. It opens no catalog.
  std::optional<std::string> FreshAnswer(const std::string& script, const Parameters& parameters,
                                         const ResultStyle& style) const;

  // Runs each statement, all on one snapshot, and writes the rows of those that have any. After
  // a failure the earlier statements stay done, and the runner can be used again.
  void Run(const std::string& script, const Parameters& parameters, const ResultStyle& style,
           const ByteSink& sink);

  // Runs the statements before the last, and hands that one to `use`, during which the snapshot
  // stays pinned. Only the destructor may follow. REQUIRES: the last statement is a query.
  void Lend(const std::string& script, const std::function<void(const LentQuery&)>& use);

 private:
  [[noreturn]] void ThrowAdvised(const Error& error) const;
  std::optional<CachedAnswer> PlaceInCache(const std::vector<BoundStatement>& statements,
                                           const ResultStyle& style) const;
  void Start();
  // Binds the tables of a statement, if it is allowed. Returns them if they alone decide its
  // answer.
  std::optional<std::vector<TableVersion>> Admit(const std::string& sql);
  void Use(JoinFilters filters);
  void CheckSafe(const std::string& sql, const std::optional<QueryShape>& shape);
  bool Execute(BoundStatement& statement, const ResultStyle& style, const ByteSink& sink);
  void RefuseUnknownTable(const std::string& name) const;

  LakePaths lake_;
  QueryOptions options_;
  std::unique_ptr<Catalog> catalog_;
  int64_t snapshot_ = 0;  // That of the running script, which pins it.
  std::unique_ptr<SqlSession> session_;
  LakeViews views_;
  S3Access s3_;
  JoinFilters join_filters_ = JoinFilters::kOff;
  // Until a statement changes the session, names and operators mean what tarn takes them to.
  bool pristine_;
};

}  // namespace tarn
