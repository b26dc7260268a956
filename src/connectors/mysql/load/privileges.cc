#include "connectors/mysql/load/privileges.h"

#include <mariadb/mysqld_error.h>

#include <algorithm>
#include <optional>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "connectors/mysql/failures.h"
#include "connectors/mysql/load/schema.h"

namespace tarn::mysql {
namespace {

// A grant's database is a pattern as for LIKE.
bool Covers(std::string_view pattern, const std::string& schema) {
  std::string wildcard;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    const bool is_escape = (c == '\\' || c == '`') && at + 1 < pattern.size();
    wildcard += is_escape ? pattern[++at] : c == '%' ? '*' : c == '_' ? '?' : c;
  }
  return MatchesWildcard(wildcard, schema);
}

// The user's privileges on all of a database, or without one on all that users make.
std::set<std::string> PrivilegesOn(Connection& connection,
                                   const std::optional<std::string>& schema) {
  std::set<std::string> held;
  // Such as "GRANT SELECT, DROP ON `app%`.* TO me". MySQL's partial revokes follow the grants.
  for (const Connection::TextRow& row : connection.Query("SHOW GRANTS")) {
    const std::string& line = *row[0];
    const bool revokes = line.starts_with("REVOKE");
    const size_t on = line.find(" ON ");
    const size_t end = line.find(revokes ? ".* FROM " : ".* TO ");
    if (on == std::string::npos || end == std::string::npos) continue;
    if (line[on + 4] == '`') {
      const std::string database = line.substr(on + 5, end - on - 6);
      const bool is_the_servers = database == "mysql" || database == "sys";
      if (schema ? !Covers(database, *schema) : !revokes || is_the_servers) continue;
    }
    const size_t start = line.find(' ');
    for (const std::string& name : SplitList(line.substr(start, on - start))) {
      if (revokes) {
        held.erase(name);
      } else {
        held.insert(name);
      }
    }
  }
  return held;
}

}  // namespace

bool MaySwap(Connection& connection, const std::string& schema) {
  const std::set<std::string> held = PrivilegesOn(connection, schema);
  const std::set<std::string> needed = {"ALTER", "CREATE", "DROP", "INSERT", "SELECT", "TRIGGER"};
  return held.contains("ALL PRIVILEGES") || std::ranges::includes(held, needed);
}

bool SeesWholeServer(Connection& connection) {
  const std::set<std::string> held = PrivilegesOn(connection, std::nullopt);
  return held.contains("ALL PRIVILEGES") || held.contains("SELECT") || held.contains("REFERENCES");
}

// The server checks the privilege before it looks for the table.
bool SeesWholeDatabase(Connection& connection, const std::string& schema) try {
  connection.Query("SELECT 1 FROM " + QuoteTable({.schema = schema, .name = UniqueName()}));
  return false;
} catch (const StatementError& error) {
  if (error.code() != ER_NO_SUCH_TABLE && error.code() != ER_TABLEACCESS_DENIED_ERROR) throw;
  return error.code() == ER_NO_SUCH_TABLE;
}

}  // namespace tarn::mysql
