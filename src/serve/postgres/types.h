#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "connectors/postgres/types/columns.h"

namespace tarn::pgwire {

using postgres::Wire;

// One of PostgreSQL's built-in types, and the type of its arrays.
struct Type {
  uint32_t oid;
  uint32_t array_oid;
  std::string_view name;      // As in pg_type: "int8".
  std::string_view sql_name;  // As format_type gives it: "bigint".
  int bytes;                  // -1 if they vary.
  char category;
  Wire wire;
  std::string_view duckdb_name;
};

// All that the port sends or takes. Where several share a form, the first is the one it sends.
std::span<const Type> Types();
const Type& TypeWith(Wire wire);
// The type with this oid, or whose arrays have it. Null if there is none.
const Type* FindType(uint32_t oid);
// By its name or its SQL name. Null if there is none.
const Type* FindType(std::string_view name);

}  // namespace tarn::pgwire
