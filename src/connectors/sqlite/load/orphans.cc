#include "connectors/sqlite/load/orphans.h"

#include <fmt/format.h>

#include <ranges>

#include "connectors/sqlite/load/schema.h"
#include "connectors/target_sql.h"
#include "sql/tokens.h"

namespace tarn::sqlite {
namespace {

// The rows of a WITHOUT ROWID table can only be counted.
constexpr std::string_view kOrphans =
    "SELECT \"table\", rowid, fkid, count(*) FROM pragma_foreign_key_check(?, 'main') "
    "GROUP BY 1, 2, 3";

// Only the table's SQL has the name, if there is one. Foreign keys are numbered from the last.
std::string ConstraintName(const std::string& sql, int64_t id) {
  const std::vector<Token> all = Tokenize(sql);
  std::vector<Token> words;
  for (const Token& word : all | std::views::reverse) {
    if (word.depth == 1 && !word.Is("(") && !word.Is(")") && !word.Is("foreign") && !word.Is("key"))
      words.push_back(word);
  }
  for (size_t i = 0; i + 2 < words.size(); ++i) {
    if (words[i].Is("references") && id-- == 0 && words[i + 2].Is("constraint"))
      return words[i + 1].Value();
  }
  return "";
}

}  // namespace

OrphanCheck::OrphanCheck(const SqliteConnection& database, const LoadPlan& plan)
    : database_(database) {
  if (plan.missing()) return;
  const std::string& name = plan.table.name.name;
  if (plan.mode != LoadMode::kAppend) tables_ = ChildrenOf(database, name);
  std::erase(tables_, name);
  if (database.Query("SELECT 1 FROM pragma_foreign_key_list(?)", name).Next())
    tables_.push_back(name);
  if (tables_.empty()) return;
  database.Execute("CREATE TEMP TABLE tarn_orphans (child, id, fkid, n)");
  for (const std::string& table : tables_) {
    if (table != name || plan.mode == LoadMode::kAppend || plan.mode == LoadMode::kUpsert)
      database.Run(fmt::format("INSERT INTO temp.tarn_orphans {}", kOrphans), table);
  }
}

void OrphanCheck::Verify() const {
  for (const std::string& table : tables_) {
    SqliteStatement orphans =
        database_.Query(fmt::format("{} EXCEPT SELECT * FROM temp.tarn_orphans", kOrphans), table);
    if (!orphans.Next()) continue;
    const int64_t id = orphans.Integer(2);
    SqliteStatement key = database_.Query(
        "SELECT group_concat(\"from\", ', '), \"table\" FROM pragma_foreign_key_list(?) "
        "WHERE id = ?",
        table, id);
    key.Next();
    const std::string name = ConstraintName(EntriesOf(database_, table, "table").at(0).sql, id);
    throw LeavesOrphan(name.empty() ? key.Text(0) : name, table, key.Text(1));
  }
}

}  // namespace tarn::sqlite
