#include "connectors/mysql/padded_keys.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"

namespace tarn::mysql {

void RequireOneKeyOrder(Connection& connection, const std::string& table,
                        const Relation& relation) {
  for (const KeyPart& part : relation.key) {
    if (part.charset.empty()) continue;
    const std::vector<Connection::TextRow> widths = connection.Query(fmt::format(
        "SELECT CHARACTER_MAXIMUM_LENGTH FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = "
        "DATABASE() AND TABLE_NAME = {} AND COLUMN_NAME = {} AND DATA_TYPE = 'char' AND "
        "(COLLATION_NAME LIKE '%nopad%' OR COLLATION_NAME LIKE '%0900%')",
        connection.Quote(table), connection.Quote(part.name)));
    const auto has_row = [&](const std::string& condition) {
      const std::string sql =
          fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", relation.from, condition);
      return !connection.Query(sql).empty();
    };
    // Most such keys fill their column, which is quicker to see.
    const std::string name = Backquote(part.name);
    if (widths.empty() || !has_row(fmt::format("CHAR_LENGTH({}) < {}", name, *widths[0][0])) ||
        !has_row(name + " REGEXP '[[:cntrl:]]'"))
      continue;
    throw Error(ErrorKind::kSource,
                fmt::format("the key '{}' is a CHAR with control characters, which the server may "
                            "leave out of a range",
                            part.name))
        .WithHint(fmt::format("make it a VARCHAR, or sync with --query {} --as NAME",
                              ShellWord("SELECT * FROM " + Backquote(table))));
  }
}

}  // namespace tarn::mysql
