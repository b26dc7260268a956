#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace tarn::pgwire {

// Those of a StartupMessage, with "user" and "database".
using StartupSettings = std::map<std::string, std::string>;

// PostgreSQL's settings, for one connection. None of them reaches DuckDB. One that would change
// an answer can only be set to the value that it has. Names ignore case. Calls throw a Rejection.
class Settings {
 public:
  explicit Settings(const StartupSettings& startup);

  // No value means the one that the connection began with.
  void Set(std::string_view name, std::optional<std::string> value);
  void ResetAll() { values_ = initial_; }

  // The name as PostgreSQL spells it, and the value.
  std::pair<std::string, std::string> Show(std::string_view name) const;
  std::optional<std::string> Find(std::string_view name) const;
  // By name in lower case.
  const std::map<std::string, std::string>& all() const { return values_; }
  // Those that a client is told of, by name as PostgreSQL spells it.
  std::map<std::string, std::string> Reported() const;

  const std::string& user() const { return values_.at("session_authorization"); }
  const std::string& database() const { return database_; }
  // Zero for none.
  std::chrono::microseconds StatementTimeout() const;

 private:
  void ReadOptions(std::string_view options);

  std::string database_;
  std::map<std::string, std::string> values_;
  std::map<std::string, std::string> initial_;
};

}  // namespace tarn::pgwire
