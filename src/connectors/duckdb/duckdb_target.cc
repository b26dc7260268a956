#include "connectors/duckdb/duckdb_target.h"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <fcntl.h>
#include <fmt/format.h>

#include "base/draft_file.h"
#include "base/file_system.h"
#include "base/interrupt.h"
#include "connectors/duckdb/schema.h"
#include "connectors/duckdb/script.h"
#include "connectors/ordered_feed.h"
#include "connectors/target_sql.h"
#include "lake/arrow_types.h"
#include "sql/sql_budget.h"

namespace tarn::duckdb {
namespace {

// Puts a file in use, or an empty database if `path` is empty.
void Attach(SqlSession& session, const std::string& path, bool read_only) try {
  session.Execute(fmt::format("ATTACH {} AS tarn_target (TYPE duckdb{}); USE tarn_target",
                              QuoteText(path.empty() ? ":memory:" : path),
                              read_only && !path.empty() ? ", READ_ONLY" : ""));
} catch (const Error& error) {
  if (error.kind() != ErrorKind::kQuery) throw;
  if (std::string_view(error.what()).find("Conflicting lock") == std::string_view::npos)
    throw Error(ErrorKind::kSource, error.what());
  throw Error(ErrorKind::kSource,
              fmt::format("another program has '{}' open{}", path,
                          read_only ? " for writing" : ", and its log is not empty"))
      .WithHint("close it there, and have dashboards open the file read-only");
}

void Detach(SqlSession& session) { session.Execute("USE memory; DETACH tarn_target"); }

// Returns the original with a reader's lock, which keeps writers out until it is replaced.
File CopyOriginal(SqlSession& session, const DraftFile& draft) {
  // The log of a writer that was killed would be replayed on the new file.
  if (PathExists(draft.original() + ".wal")) {
    Attach(session, draft.original(), /*read_only=*/false);
    session.Execute("CHECKPOINT");
    Detach(session);
  }
  // Opening it for writing proves that this user may change it.
  File original = File::Open(draft.original(), O_RDWR);
  struct flock whole = {.l_type = F_RDLCK};
  if (fcntl(original.descriptor(), F_OFD_SETLK, &whole) != 0 ||
      PathExists(draft.original() + ".wal")) {
    throw Error(ErrorKind::kSource,
                fmt::format("another program is writing '{}'", draft.original()))
        .WithHint("load again once it has closed the file");
  }
  FileSystem().Copy(draft.original(), draft.path());
  return original;
}

int64_t StageBytes(SqlSession& session) {
  const TextRows limit =
      session.QueryText("SELECT parse_formatted_bytes(current_setting('memory_limit'))");
  return std::min<int64_t>(std::stoll(*limit[0][0]) / 4, 32 << 20);
}

// An append that runs out of memory does not say so. It drops rows, or ends the transaction.
bool HasStaged(SqlSession& session, int64_t rows) try {
  return session.QueryText(fmt::format("SELECT count(*) FROM temp.{}", kStage))[0][0] ==
         std::to_string(rows);
} catch (const Error& error) {
  if (std::string_view(error.what()).starts_with("TransactionContext Error")) return false;
  throw;
}

// Moves rows into the table by way of the stage.
class Filler {
 public:
  Filler(SqlSession& session, const LoadPlan& plan, const Script& script)
      : session_(session), plan_(plan), script_(script), most_bytes_(StageBytes(session)) {}

  void Add(const LoadBatch& batch) {
    batches_.push_back(batch.rows);
    rows_ += batch.rows->num_rows();
    bytes_ += arrow::util::TotalBufferSize(*batch.rows);
    if (bytes_ >= most_bytes_) Drain();
  }

  void Drain() {
    if (rows_ == 0) return;
    session_.Execute(script_.make_stage);
    ArrowOwner<ArrowArrayStream> stream;
    Check(arrow::ExportRecordBatchReader(
        Unwrap(arrow::RecordBatchReader::Make(std::exchange(batches_, {}))), stream.get()));
    session_.Append("temp", "main", kStage, stream.get());
    if (!HasStaged(session_, rows_)) {
      throw Error(ErrorKind::kSource, "out of memory: DuckDB took only some of the rows")
          .WithHint("raise --memory");
    }
    for (const Script::Check& check : script_.checks) {
      for (const auto& row : session_.QueryText(check.sql)) {
        throw RefusedValue(plan_.columns[check.column].target, first_row_ + std::stoll(*row[0]),
                           *row[1], "would not stay the same in that type");
      }
    }
    for (const std::string& sql : script_.drain_stage) session_.Execute(sql);
    first_row_ += std::exchange(rows_, 0);
    bytes_ = 0;
  }

 private:
  SqlSession& session_;
  const LoadPlan& plan_;
  const Script& script_;
  const int64_t most_bytes_;
  arrow::RecordBatchVector batches_;
  int64_t first_row_ = 1;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

bool IsRefusal(const Error& error) {
  return std::string_view(error.what()).starts_with("Constraint Error");
}

void Fill(SqlSession& session, const LoadPlan& plan, const Script& script, RowFeed& rows) try {
  for (const std::string& sql : script.before) session.Execute(sql);
  Filler filler(session, plan, script);
  WriteInOrder(rows, plan.threads, std::identity(),
               [&](const LoadBatch& batch) { filler.Add(batch); });
  filler.Drain();
  session.Execute("COMMIT");
  for (const Script::Return& child : script.returns) {
    try {
      session.Execute(child.sql);
    } catch (const Error& error) {
      if (!IsRefusal(error)) throw;
      throw RefusedRows(
          fmt::format("a row of '{}' would lose its parent: {}", child.table, error.what()));
    }
  }
} catch (const Error& error) {
  if (IsRefusal(error)) throw RefusedRows(error.what());
  throw;
}

// DuckDB can move a sequence only by drawing from it.
void AdvanceSequences(SqlSession& session, const LoadPlan& plan, LoadOutcome& outcome) {
  constexpr int64_t kMostDraws = 1'000'000'000;
  for (const LoadedColumn& column : plan.columns) {
    if (!column.target.has_default || !column.form.type.IsInteger()) continue;
    const auto sequence = SequenceOf(session, plan.table.name, column.target.name);
    if (!sequence) continue;
    const std::string draw = fmt::format("nextval({})", QuoteText(*sequence));
    const TextRows lags = session.QueryText(fmt::format(
        "SELECT least(((SELECT max({})::HUGEINT FROM {}) - start_value) // increment_by + 1, {}) "
        "FROM duckdb_sequences() WHERE increment_by > 0 AND {} IN (sequence_name, schema_name || "
        "'.' || sequence_name) AND (SELECT count(*) FROM {}) > 0",
        QuoteName(column.target.name), QuoteTable(plan.table.name), kMostDraws,
        QuoteText(*sequence), QuoteTable(plan.table.name)));
    const int64_t draws = lags.empty() ? 0 : std::stoll(*lags[0][0]);
    if (draws == kMostDraws) {
      outcome.notes.push_back(
          fmt::format("the sequence '{}' is too far behind the ids to be moved", *sequence));
    } else if (draws > 0) {
      session.Execute(fmt::format("SELECT max({}) FROM range({})", draw, draws));
    }
  }
}

class DuckDbTarget : public LoadTarget {
 public:
  // The query's own session has a share too.
  DuckDbTarget(std::string path, const Resources& resources)
      : path_(std::move(path)), resources_(SqlShare(SqlShare(resources))) {}

  TargetLimits limits() const override { return {.system = "DuckDB"}; }

  std::optional<TargetTable> Describe(const TableName& name) override {
    return DescribeTable(*Inspect(), name);
  }

  std::string DeclaredTypeFor(const QueryColumn& column, bool /*in_key*/) override {
    return column.sql_type;
  }

  ValueForm FormFor(const TargetColumn& target, const QueryColumn& source) override {
    return duckdb::FormFor(target, source);
  }

  std::vector<std::string> Statements(const LoadPlan& plan) override {
    const Script script = Script::For(*Inspect(), plan);
    std::vector<std::string> all = script.before;
    all.push_back(script.make_stage);
    all.insert(all.end(), script.drain_stage.begin(), script.drain_stage.end());
    all.emplace_back("COMMIT");
    for (const Script::Return& child : script.returns) all.push_back(child.sql);
    return all;
  }

  LoadOutcome Load(const LoadPlan& plan, RowFeed& rows) override try {
    const DraftFile draft(path_);
    SqlSession session(resources_);
    const std::optional<File> original =
        PathExists(path_) ? std::optional(CopyOriginal(session, draft)) : std::nullopt;
    Attach(session, draft.path(), /*read_only=*/false);
    RequireSameColumns(plan, DescribeTable(session, plan.table.name));
    const Script script = Script::For(session, plan);
    LoadOutcome outcome = {.notes = script.notes};
    Fill(session, plan, script, rows);
    AdvanceSequences(session, plan, outcome);
    // DETACH would not tell of a failure to write.
    session.Execute("CHECKPOINT");
    Detach(session);
    ThrowIfInterrupted();
    original ? draft.Replace() : draft.Create();
    return outcome;
  } catch (const Error& error) {
    // A commit or a checkpoint that lacks memory fails under another name.
    const std::string_view message = error.what();
    const size_t end = message.find("iB used)");
    if (error.kind() != ErrorKind::kQuery || end == std::string_view::npos) throw;
    throw Error(ErrorKind::kSource,
                fmt::format("out of memory: {}iB used)", message.substr(0, end)))
        .WithHint("raise --memory");
  }

 private:
  std::unique_ptr<SqlSession> Inspect() const {
    auto session = std::make_unique<SqlSession>(resources_);
    Attach(*session, PathExists(path_) ? path_ : "", /*read_only=*/true);
    return session;
  }

  std::string path_;
  Resources resources_;
};

}  // namespace

std::unique_ptr<LoadTarget> OpenTarget(const std::string& path, const Resources& resources) {
  return std::make_unique<DuckDbTarget>(path, resources);
}

bool IsDatabase(const std::string& path) {
  constexpr int64_t kAfterChecksum = 8;
  const std::optional<File> file = File::OpenIfPresent(path, O_RDONLY);
  std::string mark(4, '\0');
  return file && file->ReadAt(kAfterChecksum, mark) > 0 && mark == "DUCK";
}

}  // namespace tarn::duckdb
