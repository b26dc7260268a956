#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "connectors/url.h"

struct pg_conn;
struct pg_result;

namespace tarn::postgres {

using Oid = uint32_t;

// A string constant that means `text` whatever the server's settings.
std::string Literal(std::string_view text);

// The rows that a statement gave, as text.
class Result {
 public:
  explicit Result(pg_result* result = nullptr) : result_(result) {}

  int rows() const;
  bool IsNull(int row, int column) const;
  std::string Text(int row, int column) const;  // Empty for NULL.
  int64_t Number(int row, int column) const;    // 0 for NULL.
  bool Flag(int row, int column) const { return Text(row, column) == "t"; }

  pg_result* get() const { return result_.get(); }

 private:
  struct Deleter {
    void operator()(pg_result* result) const noexcept;
  };
  std::unique_ptr<pg_result, Deleter> result_;
};

// A column of a statement's result.
struct Field {
  std::string name;
  Oid type = 0;
  int modifier = -1;
  int number = 0;  // In its table; 0 for an expression.
};

// One connection, for one thread at a time. Its waits end on an interrupt. Failures throw
// kDropped where a new connection may succeed, and else kSource, with a hint at the fix.
class Connection {
 public:
  using Keywords = std::vector<std::pair<std::string, std::string>>;
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  // Connects as psql would. `keywords` are libpq's, and win over the URL. A server that cannot be
  // reached is kDropped if it was `reached_before`.
  explicit Connection(const Url& url, const Keywords& keywords = {}, bool reached_before = false);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  // Cancels a statement that is still running.
  ~Connection();

  // Runs statements, and returns the last rows that they give. Past `deadline` it throws kDropped.
  Result Query(const std::string& sql, Deadline deadline = std::nullopt);
  // Parses one statement without running it. It leaves nothing prepared under a name.
  std::vector<Field> Describe(const std::string& sql);

  // Runs statements of which the last is a COPY TO STDOUT, or starts replication. Returns the last
  // rows before it. ReadCopy must follow.
  Result StartCopy(const std::string& sql);
  // Passes on each message, which is a row, until the copy has ended well. If it throws, the
  // connection may be left busy.
  void ReadCopy(const std::function<void(std::string_view)>& take);

  // Whether it can take another statement.
  bool IsIdle() const;
  bool InTransaction() const;
  int server_version() const;                         // Such as 140005.
  std::string ServerSetting(const char* name) const;  // One of those that the server reports.
  // The SQLSTATE of the last failure.
  const std::string& failure_code() const { return failure_code_; }

  // For what this class does not cover, such as replication.
  pg_conn* get() const { return connection_.get(); }
  // Waits up to `patience` for input and takes it in. Returns false if none came.
  bool AwaitInput(std::chrono::milliseconds patience);
  // The error in `result`, or without one the connection's own.
  Error Failure(const pg_result* result = nullptr);

 private:
  struct Deleter {
    void operator()(pg_conn* connection) const noexcept;
  };

  Result NextResult(Deadline deadline);
  Result Finish(Deadline deadline);

  std::unique_ptr<pg_conn, Deleter> connection_;
  std::string failure_code_;
};

}  // namespace tarn::postgres
