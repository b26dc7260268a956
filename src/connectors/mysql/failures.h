#pragma once

#include <string_view>
#include <utility>

#include "base/error.h"
#include "connectors/mysql/settings.h"

// What the client library and the server report, as errors that name the fix.
namespace tarn::mysql {

// A statement failed. Its kind is kDropped if a new connection may succeed, and else kSource.
class StatementError : public Error {
 public:
  StatementError(unsigned code, std::string_view message, const Settings& settings);

  // One of the ER_ or CR_ numbers.
  unsigned code() const { return code_; }

 private:
  unsigned code_;
};

// The server raised warnings, and does not say which.
Error HiddenWarnings();

// Of the kind kDropped only for a server that was `reached_before`, and may be restarting.
Error ConnectFailure(unsigned code, std::string_view message, const Settings& settings,
                     bool reached_before);

}  // namespace tarn::mysql
