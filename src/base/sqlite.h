#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tarn {

// An Error that keeps libsqlite's extended result code, and its own words.
class SqliteError : public Error {
 public:
  SqliteError(Error error, int code, std::string reason)
      : Error(std::move(error)), code_(code), reason_(std::move(reason)) {}
  int code() const { return code_; }
  const std::string& reason() const { return reason_; }

 private:
  int code_;
  std::string reason_;
};

class SqliteConnection;

// A prepared statement. It must not outlive its connection.
class SqliteStatement {
 public:
  // Starts over with these parameters: integers, text, std::nullopt or optionals.
  template <typename... Values>
  SqliteStatement& Bind(const Values&... values) {
    Reset();
    [[maybe_unused]] int index = 0;
    (BindOne(++index, values), ...);
    return *this;
  }

  template <typename... Values>
  void Run(const Values&... values) {
    Bind(values...);
    while (Next()) {
    }
  }

  // Steps to the next row, or returns false.
  bool Next();

  bool IsNull(int column) const;
  int64_t Integer(int column) const;
  std::string Text(int column) const;
  std::optional<int64_t> IntegerOrNull(int column) const;
  std::optional<std::string> TextOrNull(int column) const;

  sqlite3_stmt* handle() const { return handle_.get(); }

 private:
  friend class SqliteConnection;
  struct Deleter {
    void operator()(sqlite3_stmt* statement) const noexcept;
  };

  SqliteStatement(const SqliteConnection& connection, std::string_view sql);
  void Reset();
  void BindOne(int index, int64_t value);
  void BindOne(int index, std::string_view value);
  void BindOne(int index, std::nullopt_t none);
  template <typename Value>
  void BindOne(int index, const std::optional<Value>& value) {
    value ? BindOne(index, *value) : BindOne(index, std::nullopt);
  }

  const SqliteConnection* connection_;
  std::unique_ptr<sqlite3_stmt, Deleter> handle_;
};

// One connection, for one thread at a time. Failures throw a SqliteError of the given kind.
class SqliteConnection {
 public:
  // `flags` are sqlite3_open_v2's. A locked database is waited for, up to `patience_ms`.
  SqliteConnection(std::string path, int flags, ErrorKind kind, int patience_ms,
                   const char* vfs = nullptr);
  SqliteConnection(const SqliteConnection&) = delete;
  SqliteConnection& operator=(const SqliteConnection&) = delete;
  ~SqliteConnection() = default;

  // Runs statements that have no parameters.
  void Execute(const std::string& sql) const;
  SqliteStatement Prepare(std::string_view sql) const { return {*this, sql}; }

  template <typename... Values>
  SqliteStatement Query(std::string_view sql, const Values&... values) const {
    SqliteStatement statement = Prepare(sql);
    statement.Bind(values...);
    return statement;
  }

  template <typename... Values>
  void Run(std::string_view sql, const Values&... values) const {
    Prepare(sql).Run(values...);
  }

  // Throws the connection's latest error.
  [[noreturn]] void Fail() const;

  sqlite3* handle() const { return handle_.get(); }

 private:
  struct Deleter {
    void operator()(sqlite3* connection) const noexcept;
  };

  std::string path_;
  ErrorKind kind_;
  int patience_ms_;
  std::unique_ptr<sqlite3, Deleter> handle_;
};

// Rolls back unless committed.
class SqliteTransaction {
 public:
  explicit SqliteTransaction(const SqliteConnection& connection, const char* begin = "BEGIN");
  SqliteTransaction(const SqliteTransaction&) = delete;
  SqliteTransaction& operator=(const SqliteTransaction&) = delete;
  ~SqliteTransaction();

  void Commit();

 private:
  const SqliteConnection* connection_;
};

}  // namespace tarn
