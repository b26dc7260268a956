#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/target.h"
#include "sql/session.h"

// What the database that a session has in use says of a table that is to be loaded.
namespace tarn::duckdb {

std::string QuoteTable(const TableName& table);

std::optional<TargetTable> DescribeTable(SqlSession& session, const TableName& name);

// The tables that refer to `table`, directly or not. Each comes after those that it refers to.
std::vector<TableName> DescendantsOf(SqlSession& session, const TableName& table);

// What dropping the table would break, as HasDependents takes it.
std::vector<std::string> DependentsOf(SqlSession& session, const TableName& table);

// The SQL that made the table; and the names and SQL of its indexes.
std::string DefinitionOf(SqlSession& session, const TableName& table);
TextRows IndexesOf(SqlSession& session, const TableName& table);

// The sequence that a column's default draws from.
std::optional<std::string> SequenceOf(SqlSession& session, const TableName& table,
                                      const std::string& column);

}  // namespace tarn::duckdb
