#pragma once

#include <string>

#include "connectors/mysql/relation.h"

namespace tarn::mysql {

// An index pads a CHAR with spaces, while a NO PAD collation compares it without them. So 'a' and
// 'a\t' are in one order there and in another in WHERE, and ranges of the key would lose rows.
// Throws kSource if the key of `table` may have such values.
void RequireOneKeyOrder(Connection& connection, const std::string& table, const Relation& relation);

}  // namespace tarn::mysql
