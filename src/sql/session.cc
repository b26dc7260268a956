#include "sql/session.h"

#include <arrow-adbc/adbc.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/file_system.h"
#include "base/shared_library.h"
#include "base/text.h"
#include "sql/spill_folder.h"
#include "sql/value_printer.h"
#include "sql/watchdog.h"

namespace tarn {
namespace {

using Status = ArrowOwner<AdbcError>;

// The build makes a copy that loads faster.
SharedLibrary LoadDuckDb() try {
  return SharedLibrary("$ORIGIN/../libexec/tarn/libduckdb.so");
} catch (const Error&) {
  return SharedLibrary("libduckdb.so");
}

const AdbcDriver& Driver() {
  static const AdbcDriver kDriver = [] {
    AdbcDriver driver = {};
    const SharedLibrary library = LoadDuckDb();
    auto* init = library.Find<std::remove_pointer_t<AdbcDriverInitFunc>>("duckdb_adbc_init");
    if (init(ADBC_VERSION_1_1_0, &driver, Status().get()) != ADBC_STATUS_OK) {
      throw Error(ErrorKind::kIo, "libduckdb.so does not speak ADBC 1.1");
    }
    return driver;
  }();
  return kDriver;
}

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

}  // namespace

// Members are released last to first: the watchdog stops before the connection closes.
struct SqlSession::Engine {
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
    throw Error(ErrorKind::kQuery, std::string(text));
  }

  void Prepare(Statement& statement, const std::string& sql) {
    if (sql.find('\0') != std::string::npos) Fail("the SQL holds a NUL byte");
    watchdog->ThrowIfDue();
    Call(&AdbcDriver::StatementNew, &connection, &statement);
    Call(&AdbcDriver::StatementSetSqlQuery, &statement, sql.c_str());
  }

  SpillFolder spill;
  std::map<std::string, File> open_folders;
  Handle<AdbcDatabase, &AdbcDriver::DatabaseRelease> database;
  Handle<AdbcConnection, &AdbcDriver::ConnectionRelease> connection;
  std::unique_ptr<Watchdog> watchdog;
};

ArrowOwner<ArrowSchema> QueryResult::Schema() {
  ArrowOwner<ArrowSchema> schema;
  Check(stream_->get_schema(stream(), schema.get()));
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
  const auto set = [&](const char* name, const std::string& value) {
    engine.Call(&AdbcDriver::DatabaseSetOption, &engine.database, name, value.c_str());
  };
  engine.Call(&AdbcDriver::DatabaseNew, &engine.database);
  set("threads", std::to_string(resources.threads));
  if (resources.memory_bytes > 0) set("memory_limit", fmt::format("{}B", resources.memory_bytes));
  set("temp_directory", engine.spill.path());
  set("autoinstall_known_extensions", "false");
  set("autoload_known_extensions", "false");
  set("extension_directory", engine.spill.path());
  for (const auto& [name, value] : settings) set(name.c_str(), value);
  engine.Call(&AdbcDriver::DatabaseInit, &engine.database);
  engine.Call(&AdbcDriver::ConnectionNew, &engine.connection);
  engine.Call(&AdbcDriver::ConnectionInit, &engine.connection, &engine.database);
  engine.watchdog = std::make_unique<Watchdog>(
      [&engine] { Driver().ConnectionCancel(&engine.connection, Status().get()); });
  // ICU would take both from the environment, where a Thai locale means Buddhist years.
  Execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'");
}

SqlSession::~SqlSession() = default;

void SqlSession::SkipClosing() {
  engine_->watchdog.reset();
  engine_->connection.private_data = nullptr;
  engine_->database.private_data = nullptr;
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
  std::vector<std::string> allowed = {QuoteText(engine_->spill.path())};
  if (!folder.empty()) allowed.push_back(QuoteText(PlainPath(folder)));
  Execute(
      fmt::format("SET allowed_directories = [{}]; SET enable_external_access = false; "
                  "SET lock_configuration = true",
                  Join(allowed, ", ")));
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
  FileSystem().MakeFolder(engine_->spill.path(), 0700);
  return engine_->spill.path();
}

void SqlSession::Fail(const char* message) const { engine_->Fail(message); }

}  // namespace tarn
