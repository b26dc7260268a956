#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/load/schema.h"

namespace tarn::mysql {

std::string LockName(const TableName& table);

// A table's twin and, for a moment, its old self have its LockName in their names, so that anyone
// can tell whether their load still runs. Nullopt for the name of any other table.
std::optional<std::string> LockOfAside(std::string_view name);

// What a load runs. MySQL commits at each change of a definition, TRUNCATE included. So either one
// transaction changes only rows, or streams fill a twin that one RENAME swaps in.
struct Script {
  std::vector<std::string> before;
  std::string destination;  // The table that the rows go into, quoted.
  std::vector<std::string> after;
  std::vector<ForeignKey> checks;  // These were off meanwhile.
  std::string commit;
  std::string drop_old;  // These three are for a twin that takes a table's place.
  std::string swap_back;

  std::string outline;  // As OutlineOf had it when the twin was planned.
  std::vector<std::string> notes;
  bool is_twin = false;
  int streams = 1;

  // Throws kData for a load that could not be all or nothing, or would break other objects.
  static Script For(Connection& connection, const LoadPlan& plan, const TableName& table);
};

}  // namespace tarn::mysql
