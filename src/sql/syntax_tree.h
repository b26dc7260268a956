#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "sql/session.h"

// Reads the trees that DuckDB's own parser makes.
namespace tarn::syntax {

using Node = nlohmann::json;

// Has "statements", or else "error_type". `sparse` leaves out members that are null or empty.
Node Parse(SqlSession& session, const std::string& sql, bool sparse);

// Null and empty for a member that is missing.
const Node& Child(const Node& node, const char* key);
std::string_view Text(const Node& node, const char* key);

}  // namespace tarn::syntax
