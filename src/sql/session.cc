#include "sql/session.h"

#include <arrow-adbc/adbc.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <span>

#include "base/error.h"
#include "base/file_system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "sql/arrow_schema.h"
#include "sql/driver.h"
#include "sql/optimizers.h"
#include "sql/spill_folder.h"
#include "sql/sql_budget.h"
#include "sql/value_printer.h"
#include "sql/watchdog.h"

namespace tarn {
namespace {

using Status = ArrowOwner<AdbcError>;

// An error may quote a whole value.
constexpr size_t kLongestError = 4000;

// An AdbcDatabase, AdbcConnection or AdbcStatement.
template <typename Struct, auto kRelease>
struct Handle : Struct {
  Handle() : Struct{} {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (this->private_data != nullptr) (Driver().*kRelease)(this, Status().get());
  }
};
using Statement = Handle<AdbcStatement, &AdbcDriver::StatementRelease>;

// Under ExactResults, DuckDB 1.5.1 says that a boolean within a list or struct takes a byte, but
// writes a bit. The root owns the texts, so they can be replaced.
void CorrectNestedBooleans(const ArrowSchema& parent) {
  for (ArrowSchema* child : std::span(parent.children, parent.n_children)) {
    CorrectNestedBooleans(*child);
    for (const auto& [key, value] : SchemaMetadata(*child)) {
      if (value != "arrow.bool8") continue;
      child->format = "b";
      child->metadata = nullptr;
    }
  }
}

// DuckDB 1.5 releases a batch that it ingests once its first column is converted, and then reads
// the others. This stream only lends it the batches of another.
struct LendingStream {
  static LendingStream& Of(ArrowArrayStream* self) {
    return *static_cast<LendingStream*>(self->private_data);
  }

  static int Next(ArrowArrayStream* self, ArrowArray* out) noexcept {
    ArrowArrayStream* const source = Of(self).source;
    ArrowOwner<ArrowArray>& batch = Of(self).lent.emplace_back();
    const int status = source->get_next(source, batch.get());
    *out = *batch;
    if (batch) out->release = [](ArrowArray* array) { array->release = nullptr; };
    return status;
  }

  ArrowArrayStream* source;
  std::vector<ArrowOwner<ArrowArray>> lent;
  ArrowArrayStream stream = {
      .get_schema =
          [](ArrowArrayStream* self, ArrowSchema* out) {
            return Of(self).source->get_schema(Of(self).source, out);
          },
      .get_next = Next,
      .get_last_error =
          [](ArrowArrayStream* self) { return Of(self).source->get_last_error(Of(self).source); },
      .release = [](ArrowArrayStream* self) { self->release = nullptr; },
      .private_data = this};
};

// What a session shares with its guests.
struct Database {
  SpillFolder spill;
  std::atomic<int64_t> guests = 0;
  Handle<AdbcDatabase, &AdbcDriver::DatabaseRelease> handle;
};

}  // namespace

struct SqlSession::Engine {
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { StopWork(); }

  // DuckDB's threads go on with a query whose rows were dropped. A connection that closes while an
  // exception unwinds does not wait for them, and frees what they use. Preparing a statement does.
  void StopWork() {
    if (!watchdog) return;
    watchdog.reset();
    Statement statement;
    Driver().ConnectionCancel(&connection, Status().get());
    Driver().StatementNew(&connection, &statement, Status().get());
    Driver().StatementSetSqlQuery(&statement, "SELECT 1", Status().get());
  }

  template <typename Function, typename... Arguments>
  void Call(Function function, Arguments... arguments) const {
    Status status;
    if ((Driver().*function)(arguments..., status.get()) != ADBC_STATUS_OK) Fail(status->message);
  }

  [[noreturn]] void Fail(const char* message) const {
    if (watchdog) watchdog->ThrowIfDue();
    std::string_view text = Trim(message != nullptr ? message : "DuckDB cannot return this type");
    // When one of DuckDB's threads fails, the reader of the rows may hear of it only indirectly.
    constexpr std::string_view kWrapper = "closed pending query result\nError: ";
    if (const size_t start = text.find(kWrapper); start != std::string_view::npos) {
      text.remove_prefix(start + kWrapper.size());
    }
    if (text.starts_with("INTERRUPT Error")) {
      throw Error(ErrorKind::kQuery, "the query failed, and DuckDB lost the reason")
          .WithHint("run it with --threads 1 to see the reason");
    }
    const std::string_view start = Utf8Prefix(text, kLongestError);
    throw Error(ErrorKind::kQuery, fmt::format("{}{}", start, start == text ? "" : "..."));
  }

  void Prepare(Statement& statement, const std::string& sql) {
    if (sql.find('\0') != std::string::npos) Fail("the SQL holds a NUL byte");
    if (watchdog) watchdog->ThrowIfDue();
    Call(&AdbcDriver::StatementNew, &connection, &statement);
    Call(&AdbcDriver::StatementSetSqlQuery, &statement, sql.c_str());
  }

  void Connect() {
    Call(&AdbcDriver::ConnectionNew, &connection);
    Call(&AdbcDriver::ConnectionInit, &connection, &database->handle);
  }

  void Watch(std::function<bool()> must_stop) {
    watchdog = std::make_unique<Watchdog>(
        [this] { Driver().ConnectionCancel(&connection, Status().get()); }, std::move(must_stop));
  }

  std::map<std::string, File> open_folders;
  std::shared_ptr<Database> database;
  bool is_guest = false;
  std::string catalog = "memory";
  std::string scratch;
  Handle<AdbcConnection, &AdbcDriver::ConnectionRelease> connection;
  std::unique_ptr<Watchdog> watchdog;
};

ArrowOwner<ArrowSchema> QueryResult::Schema() {
  ArrowOwner<ArrowSchema> schema;
  Check(stream_->get_schema(stream(), schema.get()));
  for (const ArrowSchema* column : std::span(schema->children, schema->n_children)) {
    CorrectNestedBooleans(*column);
  }
  return schema;
}

ArrowOwner<ArrowArray> QueryResult::Next() {
  ArrowOwner<ArrowArray> batch;
  if (stream_) Check(stream_->get_next(stream(), batch.get()));
  return batch;
}

void QueryResult::Check(int status) {
  if (status != 0) session_->Fail(stream_->get_last_error(stream()));
}

SqlSession::SqlSession(const Resources& resources, const SqlSettings& settings)
    : engine_(std::make_unique<Engine>()) {
  Engine& engine = *engine_;
  engine.database = std::make_shared<Database>();
  engine.scratch = engine.database->spill.path();
  AdbcDatabase* database = &engine.database->handle;
  const auto set = [&](const char* name, const std::string& value) {
    engine.Call(&AdbcDriver::DatabaseSetOption, database, name, value.c_str());
  };
  engine.Call(&AdbcDriver::DatabaseNew, database);
  for (const auto& [name, value] : SqlLimits(resources)) set(name.c_str(), value);
  set("temp_directory", engine.scratch);
  set("autoinstall_known_extensions", "false");
  set("autoload_known_extensions", "false");
  set("extension_directory", engine.scratch);
  set(kDisabledOptimizers, FaultyOptimizers(JoinFilters::kOff));
  for (const auto& [name, value] : settings) set(name.c_str(), value);
  engine.Call(&AdbcDriver::DatabaseInit, database);
  engine.Connect();
  engine.Watch(nullptr);
  // ICU would take both from the environment, where a Thai locale means Buddhist years.
  Execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'");
}

SqlSession::SqlSession(const SqlSession& host, std::function<bool()> must_stop)
    : engine_(std::make_unique<Engine>()) {
  Engine& engine = *engine_;
  engine.database = host.engine_->database;
  engine.is_guest = true;
  engine.catalog = fmt::format("lake_{}", ++engine.database->guests);
  engine.scratch = JoinPath(engine.database->spill.path(), engine.catalog);
  engine.Connect();
  Execute(fmt::format("ATTACH ':memory:' AS {0}; USE {0}", engine.catalog));
  engine.Watch(std::move(must_stop));
}

SqlSession::~SqlSession() {
  if (!engine_->is_guest) return;
  try {
    // A fresh connection is neither cancelled nor in a transaction that failed.
    engine_->StopWork();
    engine_->Call(&AdbcDriver::ConnectionRelease, &engine_->connection);
    engine_->Connect();
    Execute("DETACH " + engine_->catalog);
    FileSystem().RemoveTree(engine_->scratch);
  } catch (const Error&) {
    // Both go with the database.
  }
}

const std::string& SqlSession::catalog() const { return engine_->catalog; }

void SqlSession::SkipClosing() {
  engine_->StopWork();
  engine_->connection.private_data = nullptr;
  engine_->database->handle.private_data = nullptr;
}

void SqlSession::Execute(const std::string& sql) {
  QueryResult result = Query(sql);
  while (result.Next()) {
  }
}

QueryResult SqlSession::Query(const std::string& sql) {
  Statement statement;
  engine_->Prepare(statement, sql);
  QueryResult result(*this);
  engine_->Call(&AdbcDriver::StatementExecuteQuery, &statement, result.stream(), nullptr);
  if (!result.stream_) Fail("the SQL holds no statement");
  return result;
}

TextRows SqlSession::QueryText(const std::string& sql) {
  QueryResult result = Query(sql);
  const ValuePrinter table(*result.Schema());
  TextRows rows;
  while (const ArrowOwner<ArrowArray> batch = result.Next()) {
    for (int64_t row = 0; row < batch->length; ++row) {
      auto& values = rows.emplace_back(table.children().size());
      for (size_t column = 0; column < values.size(); ++column) {
        values[column] = table.children()[column].Text(*batch->children[column], row);
      }
    }
  }
  return rows;
}

void SqlSession::Append(const std::string& database, const std::string& schema,
                        const std::string& table, ArrowArrayStream* stream) {
  LendingStream lender = {.source = stream};
  Statement statement;
  engine_->Call(&AdbcDriver::StatementNew, &engine_->connection, &statement);
  for (const auto& [option, value] :
       {std::pair(ADBC_INGEST_OPTION_TARGET_CATALOG, database.c_str()),
        {ADBC_INGEST_OPTION_TARGET_DB_SCHEMA, schema.c_str()},
        {ADBC_INGEST_OPTION_TARGET_TABLE, table.c_str()},
        {ADBC_INGEST_OPTION_MODE, ADBC_INGEST_OPTION_MODE_APPEND}})
    engine_->Call(&AdbcDriver::StatementSetOption, &statement, option, value);
  engine_->Call(&AdbcDriver::StatementBindStream, &statement, &lender.stream);
  engine_->Call(&AdbcDriver::StatementExecuteQuery, &statement, nullptr, nullptr);
}

std::string SqlSession::PlanningError(const std::string& sql) {
  Statement statement;
  try {
    engine_->Prepare(statement, sql);
    return "";
  } catch (const Error& error) {
    engine_->watchdog->ThrowIfDue();
    return error.what();
  }
}

void SqlSession::Confine(const std::string& folder) {
  std::vector<std::string> allowed = {QuoteText(engine_->scratch)};
  if (!folder.empty()) allowed.push_back(QuoteText(PlainPath(folder)));
  Execute(
      fmt::format("SET allowed_directories = [{}]; SET enable_external_access = false; "
                  "SET allowed_configs = ['{}', '{}']; SET lock_configuration = true",
                  Join(allowed, ", "), kResultBuffer, kDisabledOptimizers));
}

void SqlSession::SetTimeLimit(std::optional<std::chrono::microseconds> limit) {
  engine_->watchdog->SetTimeLimit(limit);
}

std::string SqlSession::PlainPath(const std::string& folder) {
  std::string path = AbsolutePath(folder);
  const auto is_plain = [](char c) {
    return c >= ' ' && c <= '~' && std::string_view("*?[=\\").find(c) == std::string_view::npos;
  };
  if (std::ranges::all_of(path, is_plain)) return path;
  auto found = engine_->open_folders.find(path);
  if (found == engine_->open_folders.end()) {
    found = engine_->open_folders.emplace(path, File::Open(path, O_PATH | O_DIRECTORY)).first;
  }
  return fmt::format("/proc/self/fd/{}", found->second.descriptor());
}

std::string SqlSession::ScratchFolder() {
  FileSystem().MakeFolder(engine_->database->spill.path(), 0700);
  FileSystem().MakeFolder(engine_->scratch, 0700);
  return engine_->scratch;
}

void SqlSession::Fail(const char* message) const { engine_->Fail(message); }

}  // namespace tarn
