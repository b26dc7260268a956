#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/settings.h"

struct st_mysql;  // NOLINT(readability-identifier-naming)

namespace tarn::mysql {

// How the binary protocol sends a value.
enum class Wire : uint8_t {
  kInteger,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kDatetime,
  kTimestamp,
  kTime,
  kBits,
  kJson,
  kBytes,  // Also text, enums, sets and geometries.
};

// A column of a result.
struct Field {
  std::string name;
  Wire wire = Wire::kBytes;
  int width = 0;        // The bytes of an integer.
  uint64_t length = 0;  // The bits of BIT; the most characters of a decimal's text.
  int decimals = 0;     // The digits after the point.
  bool is_unsigned = false;
  bool zero_filled = false;  // As is YEAR.
  bool nullable = true;
  bool binary = false;    // It has no character set.
  bool listed = false;    // An ENUM or a SET.
  std::string extension;  // MariaDB's name for a type of its own, such as "uuid" or "inet6".
};

// A session with a MySQL or MariaDB server, in UTC, that commits each statement. Statements are in
// UTF-8; a result's text comes in its column's own character set. It never reconnects, and never
// sends the server a local file. Statements throw StatementError. For one thread at a time.
class Connection {
 public:
  // `settings` must outlive it. Throws as ConnectFailure says.
  Connection(const Settings& settings, bool reached_before);

  void Execute(const std::string& sql) { Query(sql); }
  using TextRow = std::vector<std::optional<std::string>>;
  std::vector<TextRow> Query(const std::string& sql);

  // The columns that a SELECT would give, without running it.
  std::vector<Field> Describe(const std::string& select);

  // Runs a SELECT, and passes on its columns and then each row as the binary protocol has it. A
  // row's bytes last for the call. If a callback throws, the connection is no longer usable.
  // Throws kSource if the server warns that it cut the result short.
  void Stream(const std::string& select, const std::function<void(std::vector<Field>)>& begin,
              const std::function<void(std::string_view)>& take_row);

  // Prepares a statement that gives no rows, for as long as the connection lasts.
  uint32_t Prepare(const std::string& sql);
  // Runs one. `packet` is the body of a COM_STMT_EXECUTE.
  void ExecutePrepared(std::string_view packet);

  // How many the last statement raised.
  unsigned warning_count() const { return warning_count_; }
  struct Warning {
    unsigned code = 0;
    std::string text;
  };
  // The first of them, up to the server's max_error_count. Throws kSource if that hides them all.
  std::vector<Warning> Warnings();
  const Settings& settings() const { return settings_; }
  bool usable() const { return handle_ != nullptr; }
  bool is_mariadb() const { return is_mariadb_; }

  // As a string literal.
  std::string Quote(std::string_view text) const;

 private:
  struct Closer {
    void operator()(st_mysql* handle) const noexcept;
  };
  class Statement;

  st_mysql* Handle() const;
  [[noreturn]] void Fail(unsigned code, const std::string& message);
  [[noreturn]] void Fail();
  void Abandon();
  void CheckNothingWasCut();

  const Settings& settings_;
  std::vector<std::shared_ptr<Statement>> prepared_;
  std::unique_ptr<st_mysql, Closer> handle_;
  unsigned warning_count_ = 0;
  bool is_mariadb_ = false;
};

// In backticks, which every sql_mode accepts.
std::string Backquote(std::string_view name);

}  // namespace tarn::mysql
