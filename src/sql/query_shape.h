#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/session.h"

namespace tarn {

// A constant as a query spells it.
struct Literal {
  std::string text;
  // "VARCHAR" for a text without a cast, "BIGINT" for any integer, or the type of a cast of text.
  // Empty for a formula without columns, such as `current_date - 7`; `text` is then its tree.
  std::string type;
};

// Something that a row must satisfy to bear on a query's answer. A row that satisfies it may
// still be filtered out.
struct Condition {
  enum class Kind : uint8_t { kAll, kAny, kBetween, kEqual, kLess, kAtMost, kGreater, kAtLeast };

  Kind kind = Kind::kAll;
  std::vector<Condition> terms;  // Of the first three. So the default lets every row pass.
  std::string column;            // Of the comparisons. It may be some other table's.
  Literal literal;
};

// One place where a query names a table that is not one of its own WITH clauses.
struct TableUse {
  std::vector<std::string> name;  // Catalog, schema and table, as far as they are stated.
  Condition condition;
};

// What a query reads and calls, by DuckDB's own parser.
struct QueryShape {
  std::vector<TableUse> tables;
  // The first thing that reads from elsewhere than a table: "read_csv()" or "SHOW".
  std::string outside_input;
  // In lower case. Keywords that act as functions, such as current_date, are among them.
  std::vector<std::string> functions;
  int selects = 0;  // Subqueries, set operations and pivots count too.
  bool samples = false;
  bool renames_keyword = false;  // It gives something a name such as current_date.
  // Set if the query only picks rows and columns of its one table: the columns that it outputs as
  // they are, in lower case, or "*" alone for all.
  std::vector<std::string> passed_columns;

  // Adds to its table's condition what follows from one on the query's own rows.
  void Narrow(const Condition& condition);
};

// Nullopt unless `sql` is one query. It runs nothing.
std::optional<QueryShape> ReadQueryShape(SqlSession& session, const std::string& sql);

// The SQL of a query's node, given as the JSON that json_serialize_sql writes for one.
std::string SqlOfNode(SqlSession& session, const std::string& node);

// Whether it has a PIVOT that takes its columns from the data.
bool HasOpenPivot(const std::string& sql);

// The value of a formula, if it is an integer, a date or a time. Within a transaction the clock
// stands still, so a query there sees the same value.
std::optional<Literal> EvaluateFormula(SqlSession& session, const Literal& formula);

// Throws kQuery if DuckDB cannot parse `sql`. It runs nothing.
void CheckSyntax(SqlSession& session, const std::string& sql);

}  // namespace tarn
