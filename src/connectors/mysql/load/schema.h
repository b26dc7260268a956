#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "connectors/target.h"

// What a server says of a table that is to be loaded. Every TableName here has its schema.
namespace tarn::mysql {

std::string QuoteTable(const TableName& table);

std::optional<TargetTable> DescribeTable(Connection& connection, const TableName& name);

// The name of the unique index by which an upsert goes.
std::string IndexOfKey(Connection& connection, const LoadPlan& plan);

struct ForeignKey {
  std::string name;
  TableName child;
  TableName parent;
  std::vector<std::pair<std::string, std::string>> columns;  // The child's, and the parent's.

  // A locking SELECT that finds a child row without a parent.
  std::string OrphanSql() const;
};

// What decides how a table can be loaded, as far as this user may see it.
struct TableTies {
  std::string engine;
  bool transactional = true;
  bool stores_rows = true;  // And does not pass them on, or drop them.
  std::vector<ForeignKey> own_keys;
  std::vector<ForeignKey> child_keys;  // A key to the table itself is in both.
  std::vector<std::string> triggers;

  std::string definition;  // If it can be twinned.
  std::string auto_increment_column;
  // Whether this user can make a twin that differs in nothing, and swap it in.
  bool can_be_twinned = false;

  static TableTies Of(Connection& connection, const TableName& table);
};

std::vector<std::string> IndexedColumns(Connection& connection, const TableName& table);

// As SHOW CREATE TABLE has it; and " AUTO_INCREMENT=7" in that, or nothing.
std::string DefinitionOf(Connection& connection, const TableName& table);
std::string_view CounterIn(std::string_view definition);

// Differs once the table's definition or its triggers do.
std::string OutlineOf(Connection& connection, const TableName& table);

// What dropping the table would break, as HasDependents takes it.
std::vector<std::string> DependentsOf(Connection& connection, const TableName& table,
                                      const TableTies& ties);

}  // namespace tarn::mysql
