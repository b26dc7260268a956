#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/postgres/connection.h"

namespace tarn::postgres {

// A place in the write-ahead log.
using Lsn = int64_t;

// As SQL writes it: "16/B374D848".
std::string LsnText(Lsn lsn);

// How far a lake holds one table's changes, and all that the number depends on.
struct LogPosition {
  Lsn lsn = 0;        // The lake holds every transaction that committed before it.
  Lsn confirmed = 0;  // Where the slot stood when the position was reached.
  Oid table = 0;
  uint64_t timeline = 0;  // A hash of the system's id and its timeline.
  int64_t started = 0;    // When the server was started.
  uint64_t setup = 0;  // A hash of what changes rows, or what is published, without being logged.

  static std::optional<LogPosition> Parse(const std::string& text);
  std::string ToText() const;
};

}  // namespace tarn::postgres
