#pragma once

#include <cstdint>

#include "base/error.h"

namespace tarn {

// Why a query gave no answer, for a port to turn into a status code.
enum class QueryFailure : uint8_t {
  kWrong,      // The SQL or its parameters.
  kForbidden,  // It is not one SELECT over the lake's tables.
  kNoTable,
  kTooLarge,
  kTimedOut,
  kOutOfMemory,
  kBusy,
  kCancelled,
  kServer,  // The lake or the machine is at fault.
};
QueryFailure FailureOf(const Error& error);

// An error of `tarn query --safe`, in words for a client, who has no command line.
Error ForClient(const Error& error);

}  // namespace tarn
