#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

// What libpq and the server report, as errors that name the fix.
namespace tarn::postgres {

Error ConnectFailure(const std::string& address, std::string_view message, bool reached_before);

// Of the kind kDropped.
Error LinkFailure(std::string_view message);

struct ServerReport {
  std::string code;  // SQLSTATE
  std::string message;
  std::string hint;
  bool fatal = false;  // The session has ended.
  std::string role;
};
Error StatementFailure(const ServerReport& report);

}  // namespace tarn::postgres
