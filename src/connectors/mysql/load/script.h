#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/load/schema.h"

namespace tarn::mysql {

// The starts of the names of a table's twin and, for a moment, of its old self. The table's
// LockName follows, so that anyone can tell whether their load still runs.
inline constexpr std::string_view kNewPrefix = "tarn_new_";
inline constexpr std::string_view kOldPrefix = "tarn_old_";
std::string LockName(const TableName& table);

// What a load runs. MySQL commits at each change of a definition, TRUNCATE included. So either one
// transaction changes only rows, or streams fill a twin that one RENAME swaps in.
struct Script {
  std::vector<std::string> before;
  std::string destination;  // The table that the rows go into, quoted.
  std::vector<std::string> after;
  std::vector<ForeignKey> checks;  // These were off meanwhile.
  std::string commit;
  std::string drop_old;  // These two are for a twin that takes a table's place.
  std::string swap_back;

  bool is_twin = false;
  int streams = 1;

  // Throws kData for a load that could not be all or nothing, or would break other objects.
  static Script For(Connection& connection, const LoadPlan& plan, const TableName& table);
};

}  // namespace tarn::mysql
