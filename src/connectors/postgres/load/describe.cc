#include "connectors/postgres/load/describe.h"

#include <fmt/format.h>

namespace tarn::postgres {
namespace {

constexpr std::string_view kFindSql = R"(
SELECT c.oid, nspname, relname, relkind IN ('r', 'p'), relname::text = {0},
  pg_describe_object('pg_catalog.pg_class'::regclass, c.oid, 0)
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE lower(relname) = lower({0} COLLATE "C") AND {1} ORDER BY 5 DESC, 3)";

constexpr std::string_view kColumnsSql = R"(
SELECT attname, format_type(atttypid, atttypmod), attnotnull, atthasdef OR attidentity <> ''
  OR typdefault IS NOT NULL, attgenerated <> '', atttypid, atttypmod,
  EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = attrelid AND tgtype & 7 = 7)
FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped ORDER BY attnum)";

constexpr std::string_view kKeysSql = R"(
SELECT indexrelid, indisprimary, attname
FROM pg_catalog.pg_index, unnest(indkey) WITH ORDINALITY k(number, place), pg_catalog.pg_attribute
WHERE indrelid = {} AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
  AND place <= indnkeyatts AND (attrelid, attnum) = (indrelid, number) ORDER BY indexrelid, place)";

}  // namespace

TableName WithSchema(Transaction& transaction, const TableName& name) {
  if (name.schema.empty()) {
    const Result current = transaction.Query("SELECT current_schema()");
    if (!current.IsNull(0, 0)) return {.schema = current.Text(0, 0), .name = name.name};
    throw Error(ErrorKind::kData, "the role's search path has no schema for a new table")
        .WithHint("name one, as in --table public." + name.name);
  }
  const Result alike = transaction.Query(
      fmt::format("SELECT nspname, nspname::text = {0} FROM pg_catalog.pg_namespace "
                  "WHERE lower(nspname) = lower({0} COLLATE \"C\") ORDER BY 2 DESC",
                  Literal(name.schema)));
  return {.schema = alike.rows() == 1 ? alike.Text(0, 0) : name.schema, .name = name.name};
}

std::optional<TargetTable> DescribeTable(Transaction& transaction, const TableName& name,
                                         ColumnTypes& types) {
  const std::string where =
      name.schema.empty() ? "nspname <> 'pg_catalog' AND pg_table_is_visible(c.oid)"
                          : "nspname::text = " + Literal(WithSchema(transaction, name).schema);
  const Result found = transaction.Query(fmt::format(kFindSql, Literal(name.name), where));
  if (found.rows() == 0) return std::nullopt;
  if (found.rows() > 1 && !found.Flag(0, 4)) {
    throw Error(ErrorKind::kData,
                fmt::format("the name could mean '{}' or '{}'", found.Text(0, 2), found.Text(1, 2)))
        .WithHint("spell it as the database does");
  }
  if (!found.Flag(0, 3)) {
    throw Error(ErrorKind::kData, fmt::format("the name is that of {}", found.Text(0, 5)))
        .WithHint("give an ordinary or a partitioned table");
  }

  TargetTable table = {.name = {.schema = found.Text(0, 1), .name = found.Text(0, 2)}};
  const Result columns = transaction.Query(fmt::format(kColumnsSql, found.Text(0, 0)));
  for (int row = 0; row < columns.rows(); ++row) {
    // A trigger before each insert may fill in a NULL.
    table.columns.push_back({.name = columns.Text(row, 0),
                             .declared = columns.Text(row, 1),
                             .not_null = columns.Flag(row, 2) && !columns.Flag(row, 7),
                             .has_default = columns.Flag(row, 3),
                             .computed = columns.Flag(row, 4)});
    types.Learn(columns.Text(row, 1), static_cast<Oid>(columns.Number(row, 5)),
                static_cast<int>(columns.Number(row, 6)));
  }
  const Result keys = transaction.Query(fmt::format(kKeysSql, found.Text(0, 0)));
  for (int row = 0; row < keys.rows(); ++row) {
    const bool starts = row == 0 || keys.Text(row, 0) != keys.Text(row - 1, 0);
    if (starts && !keys.Flag(row, 1)) table.unique_keys.emplace_back();
    (keys.Flag(row, 1) ? table.primary_key : table.unique_keys.back()).push_back(keys.Text(row, 2));
  }
  return table;
}

}  // namespace tarn::postgres
