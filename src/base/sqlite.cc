#include "base/sqlite.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <chrono>
#include <thread>
#include <utility>

#include "base/interrupt.h"

namespace tarn {
namespace {

// libsqlite's own handler backs off to 100 ms, and so misses the gaps between a busy writer's
// transactions.
int RetryEachMillisecond(void* patience_ms, int attempts) {
  if (attempts >= *static_cast<const int*>(patience_ms) || Interrupted()) return 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return 1;
}

const char* HintFor(int code) {
  switch (code & 0xff) {
    case SQLITE_BUSY:
      return "another program holds a lock on it; run the command again when that has finished";
    case SQLITE_FULL:
      return "free some disk space, then run the command again";
    case SQLITE_IOERR:
      return "check the disk, its quota and `ulimit -f`, then run the command again";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
      return "check the permissions of the file and of its folder";
    case SQLITE_NOTADB:
    case SQLITE_CORRUPT:
      return "check the path; if the file is damaged, put it back from a backup";
    default:
      return "";
  }
}

}  // namespace

void SqliteStatement::Deleter::operator()(sqlite3_stmt* statement) const noexcept {
  sqlite3_finalize(statement);
}

SqliteStatement::SqliteStatement(const SqliteConnection& connection, std::string_view sql)
    : connection_(&connection) {
  sqlite3_stmt* statement = nullptr;
  const int code = sqlite3_prepare_v2(connection.handle(), sql.data(), static_cast<int>(sql.size()),
                                      &statement, nullptr);
  handle_.reset(statement);
  if (code != SQLITE_OK) connection.Fail();
}

void SqliteStatement::Reset() { sqlite3_reset(handle()); }

void SqliteStatement::BindOne(int index, int64_t value) {
  if (sqlite3_bind_int64(handle(), index, value) != SQLITE_OK) connection_->Fail();
}

void SqliteStatement::BindOne(int index, std::string_view value) {
  if (sqlite3_bind_text64(handle(), index, value.empty() ? "" : value.data(), value.size(),
                          SQLITE_TRANSIENT, SQLITE_UTF8) != SQLITE_OK) {
    connection_->Fail();
  }
}

void SqliteStatement::BindOne(int index, std::nullopt_t /*none*/) {
  if (sqlite3_bind_null(handle(), index) != SQLITE_OK) connection_->Fail();
}

bool SqliteStatement::Next() {
  const int code = sqlite3_step(handle());
  if (code != SQLITE_ROW && code != SQLITE_DONE) connection_->Fail();
  return code == SQLITE_ROW;
}

bool SqliteStatement::IsNull(int column) const {
  return sqlite3_column_type(handle(), column) == SQLITE_NULL;
}

int64_t SqliteStatement::Integer(int column) const {
  return sqlite3_column_int64(handle(), column);
}

std::string SqliteStatement::Text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(handle(), column));
  if (text == nullptr) return "";
  return {text, static_cast<size_t>(sqlite3_column_bytes(handle(), column))};
}

std::optional<int64_t> SqliteStatement::IntegerOrNull(int column) const {
  return IsNull(column) ? std::nullopt : std::optional(Integer(column));
}

std::optional<std::string> SqliteStatement::TextOrNull(int column) const {
  return IsNull(column) ? std::nullopt : std::optional(Text(column));
}

void SqliteConnection::Deleter::operator()(sqlite3* connection) const noexcept {
  sqlite3_close_v2(connection);
}

SqliteConnection::SqliteConnection(std::string path, int flags, ErrorKind kind, int patience_ms,
                                   const char* vfs)
    : path_(std::move(path)), kind_(kind), patience_ms_(patience_ms) {
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(path_.c_str(), &connection, flags | SQLITE_OPEN_NOMUTEX, vfs);
  handle_.reset(connection);
  if (code != SQLITE_OK) Fail();
  sqlite3_busy_handler(connection, RetryEachMillisecond, &patience_ms_);
}

void SqliteConnection::Execute(const std::string& sql) const {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) Fail();
}

void SqliteConnection::Fail() const {
  ThrowIfInterrupted();
  const int code = sqlite3_extended_errcode(handle());
  throw SqliteError(Error(kind_, fmt::format("'{}': {}", path_, sqlite3_errmsg(handle())))
                        .WithHint(HintFor(code)),
                    code, sqlite3_errmsg(handle()));
}

SqliteTransaction::SqliteTransaction(const SqliteConnection& connection, const char* begin)
    : connection_(&connection) {
  connection.Execute(begin);
}

SqliteTransaction::~SqliteTransaction() {
  if (connection_ != nullptr) {
    sqlite3_exec(connection_->handle(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void SqliteTransaction::Commit() {
  connection_->Execute("COMMIT");
  connection_ = nullptr;
}

}  // namespace tarn
