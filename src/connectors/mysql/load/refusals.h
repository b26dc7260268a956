#pragma once

#include <functional>

#include "connectors/mysql/connection.h"
#include "connectors/mysql/failures.h"

namespace tarn::mysql {

// Calls `statement`, which writes rows. Throws kData if the server refuses one, or warns that it
// changed one; else StatementError.
void RunStrictly(Connection& connection, const std::function<void()>& statement);

// The failure with a hint for a load.
Error LoadFailure(const StatementError& error, const Settings& settings);

}  // namespace tarn::mysql
