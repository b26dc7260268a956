#include "sql/borrowed_tables.h"

#include <fmt/format.h>

#include "base/text.h"
#include "sql/tokens.h"

namespace tarn {

void BorrowedTables::Prepare(SqlSession& session) const {
  for (const std::string& source : sources_) {
    session.Execute("ATTACH ':memory:' AS " + QuoteName(source));
  }
}

// DuckDB's errors leave out the first parts of a name, which only the SQL has.
bool BorrowedTables::Provide(SqlSession& session, const std::string& sql,
                             const std::string& missing) {
  const std::vector<Token> tokens = Tokenize(sql);
  for (const std::string& source : sources_) {
    for (size_t start = 0; start < tokens.size(); ++start) {
      if (!EqualsIgnoringCase(tokens[start].Value(), source)) continue;
      if (start > 0 && tokens[start - 1].Is(".")) continue;
      std::vector<std::string> table;
      for (size_t i = start + 2; i < tokens.size() && tokens[i - 1].Is("."); i += 2) {
        table.push_back(tokens[i].Value());
      }
      const std::string name = table.empty() ? source : Join(table, ".");
      const bool meant = Lowercase("." + name).ends_with(Lowercase("." + missing));
      if (meant && table.size() <= 2 && Add(session, source, table)) return true;
    }
  }
  return false;
}

bool BorrowedTables::Add(SqlSession& session, const std::string& source,
                         const std::vector<std::string>& table) {
  const std::string schema =
      table.empty() ? "memory.main"
                    : QuoteName(source) + "." + QuoteName(table.size() == 2 ? table[0] : "main");
  const std::string view = schema + "." + QuoteName(table.empty() ? source : table.back());
  if (views_.contains(Lowercase(view))) return false;
  const std::string rows = fetch_(session, source, Join(table, "."));
  session.Execute(
      fmt::format("CREATE SCHEMA IF NOT EXISTS {}; CREATE VIEW {} AS {}", schema, view, rows));
  views_.insert(Lowercase(view));
  return true;
}

}  // namespace tarn
