#include "connectors/postgres/replication/log_position.h"

#include <fmt/format.h>

#include <sstream>

namespace tarn::postgres {

std::string LsnText(Lsn lsn) { return fmt::format("{:X}/{:X}", lsn >> 32, lsn & UINT32_MAX); }

std::optional<LogPosition> LogPosition::Parse(const std::string& text) {
  LogPosition position;
  std::istringstream words(text);
  words >> position.lsn >> position.confirmed >> position.table >> position.timeline >>
      position.started >> position.setup;
  return words ? std::optional(position) : std::nullopt;
}

std::string LogPosition::ToText() const {
  return fmt::format("{} {} {} {} {} {}", lsn, confirmed, table, timeline, started, setup);
}

}  // namespace tarn::postgres
