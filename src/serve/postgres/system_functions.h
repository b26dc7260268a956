#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "serve/postgres/settings.h"

namespace tarn::pgwire {

// PostgreSQL's functions about the server and its catalog, as DuckDB's expressions. Those may read
// the tables whose names start with tarn_, which SystemClauses provides. Names are in lower case.
class SystemFunctions {
 public:
  SystemFunctions(const Settings& settings, int32_t process)
      : settings_(&settings), process_(process) {}

  static bool Has(std::string_view name);
  // Whether it is called without brackets, as current_user is.
  static bool IsKeyword(std::string_view name);

  // `arguments` are SQL. REQUIRES: Has(name).
  std::string Call(std::string_view name, std::span<const std::string> arguments) const;
  // A cast to regclass and the like turns a column's oid into a name, and any other name into an
  // oid.
  static std::string Cast(const std::string& sql, const std::string& type, bool is_column);

 private:
  const Settings* settings_;
  int32_t process_;
};

}  // namespace tarn::pgwire
