#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/sqlite.h"
#include "connectors/target.h"

// What a database says of a table that is to be loaded.
namespace tarn::sqlite {

std::optional<TargetTable> DescribeTable(const SqliteConnection& database, const std::string& name);

struct SchemaEntry {
  std::string name;
  std::string sql;  // In standard quotes.
};

// The table itself, or its indexes or triggers, by the `type` of sqlite_schema. The indexes of
// constraints are left out.
std::vector<SchemaEntry> EntriesOf(const SqliteConnection& database, const std::string& table,
                                   std::string_view type);

// The tables with a foreign key to `table`, which may be among them.
std::vector<std::string> ChildrenOf(const SqliteConnection& database, const std::string& table);

// What dropping the table would break, as HasDependents takes it.
std::vector<std::string> DependentsOf(const SqliteConnection& database, const std::string& table);

// Whether a constraint of the table would skip or replace a row and not refuse it.
bool ResolvesConflicts(const SqliteConnection& database, const std::string& table);

// The terms of the unique index by which an upsert goes, with their collations.
std::vector<std::string> KeyTerms(const SqliteConnection& database, const LoadPlan& plan);

}  // namespace tarn::sqlite
