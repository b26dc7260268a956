#pragma once

#include <string>

#include "base/sqlite.h"

namespace tarn::sqlite {

// Whether `select` gives the same rows whenever the database is the same: neither it nor its views
// call a function of the clock or of chance.
bool IsRepeatable(const SqliteConnection& db, const std::string& select);

}  // namespace tarn::sqlite
