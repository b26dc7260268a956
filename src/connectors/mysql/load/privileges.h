#pragma once

#include <string>

#include "connectors/mysql/connection.h"

// What the connection's user may do, and so is shown.
namespace tarn::mysql {

// Whether the user may put a new table in the place of another, and is shown its triggers.
bool MaySwap(Connection& connection, const std::string& schema);

// Whether the user is shown the foreign keys of every table of a database, or of all.
bool SeesWholeDatabase(Connection& connection, const std::string& schema);
bool SeesWholeServer(Connection& connection);

}  // namespace tarn::mysql
