#pragma once

#include <memory>
#include <string>

#include "base/sqlite.h"

namespace tarn {

// A killed writer leaves a journal that only a writer may roll back. This rolls it back in a
// private copy of the catalog and returns a connection to that; the copy has no name by then.
// Returns null if a writer recovered the catalog meanwhile.
std::unique_ptr<SqliteConnection> OpenRecoveredCopy(const std::string& catalog);

}  // namespace tarn
