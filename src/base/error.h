#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace tarn {

enum class ErrorKind : uint8_t {
  kUsage,        // The command line or tarn.toml is wrong.
  kBusy,         // Another run holds the table.
  kSource,       // A source cannot be opened or read.
  kDropped,      // A source's connection broke, and another try may succeed.
  kData,         // A value or a change was refused.
  kLake,         // The lake is missing, damaged or not as asked.
  kQuery,        // DuckDB refused a statement.
  kIo,           // The operating system refused a call.
  kInterrupted,  // A signal asked tarn to stop.
};

// Why an operation cannot go on. The message says what and where; the hint says what to do.
class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string message);

  Error WithHint(std::string hint) &&;

  // Puts what a caller was doing in front of the message.
  void AddContext(std::string_view context);

  ErrorKind kind() const { return kind_; }
  const std::string& hint() const { return hint_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  ErrorKind kind_;
  std::string message_;
  std::string hint_;
};

// "cannot <action> '<path>': <reason>", with a hint for the usual values of errno.
Error SystemError(std::string_view action, std::string_view path, int error_number);

}  // namespace tarn
