#include "connectors/postgres/relation.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "connectors/source_query.h"

namespace tarn::postgres {
namespace {

// Pages must be read in their order, by one process. Text of times must not vary with the client.
// Version 18 would hand the read of each range to another process, which takes ten times as long.
constexpr std::string_view kTableSettings =
    "SET LOCAL enable_tidscan = on; SET LOCAL enable_seqscan = off;"
    "SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = off;"
    "SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL jit = off; SET LOCAL timezone = 0;"
    "SET LOCAL effective_io_concurrency = 0;";

// Statements go by the catalog as it is, and get the rows as they were. So no locked relation may
// have been made, rewritten, renamed or redefined since the snapshot. That shows pg_class as it
// was, while the functions tell how it is, and a view's replaced rule has an xmax.
//
// A restored backup or a crash hands out transaction ids a second time, with the same system id and
// timeline. So fingerprints hold only for one life of the server. A crash that the postmaster
// survives shows as a reset of the statistics. Before version 15 those are too slow to ask, and
// the new ids of the server's own processes tell.
constexpr std::string_view kStateSql = R"(
SELECT EXISTS (
    SELECT FROM pg_catalog.pg_locks LEFT JOIN pg_catalog.pg_class c ON c.oid = relation
    WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384
      AND (c.oid IS NULL AND {}
        OR relkind IN ('r', 'm') AND relfilenode <> pg_relation_filenode(c.oid)
        OR relkind IN ('r', 'p', 'v', 'm', 'f')
          AND (pg_identify_object(c.tableoid, c.oid, 0)).identity <>
              (SELECT quote_ident(nspname) || '.' || quote_ident(relname)
               FROM pg_catalog.pg_namespace n WHERE n.oid = relnamespace)
        OR EXISTS (
          SELECT FROM pg_catalog.pg_rewrite r, pg_current_snapshot() AS taken
          WHERE ev_class = c.oid AND (age(r.xmax) <= age(pg_snapshot_xmax(taken)::xid)
                                      OR r.xmax IN (SELECT pg_snapshot_xip(taken)::xid))))),
  pg_catalog.concat_ws(' ', pg_postmaster_start_time(), current_database(),
    CASE WHEN current_setting('server_version_num')::int >= 150000
         THEN (SELECT stats_reset::text FROM pg_catalog.pg_stat_archiver)
         ELSE (SELECT min(pid)::text FROM pg_catalog.pg_stat_activity
               WHERE datid IS NULL AND usesysid IS NULL) END),
  CASE WHEN NOT pg_is_in_recovery() THEN pg_current_snapshot() END,
  current_setting('block_size'))";

constexpr std::string_view kColumnsSql = R"(
SELECT attname, attnum,
  (SELECT array_position(conkey, attnum) FROM pg_catalog.pg_constraint
   WHERE conrelid = attrelid AND contype = 'p')
FROM pg_catalog.pg_attribute
WHERE attrelid = {0} AND attnum > 0 AND NOT attisdropped AND {1}::regclass = {0} ORDER BY attnum)";

// The table and all below it.
constexpr std::string_view kTreeSql = R"(
WITH RECURSIVE tree(oid) AS (
  SELECT {0}::oid
  UNION
  SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
  WHERE NOT inhdetachpending)
SELECT c.oid, format('%I.%I', nspname, relname), relkind = 'p',
  c.oid IN (SELECT relation FROM pg_catalog.pg_locks
            WHERE pid = pg_backend_pid() AND locktype = 'relation'),
  relam = (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'heap'),
  has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE')
    AND NOT row_security_active(c.oid),
  pg_relation_size(c.oid), pg_get_partition_constraintdef(c.oid), relfilenode,
  ARRAY(SELECT pg_catalog.concat_ws(' ', attname, attnum, attmissingval,
                 (SELECT pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef
                  WHERE adrelid = attrelid AND adnum = attnum AND attgenerated <> ''))
        FROM pg_catalog.pg_attribute
        WHERE attrelid = c.oid AND attname = ANY (ARRAY[{1}]::name[]) ORDER BY attnum),
  row_security_active(c.oid), pg_table_size(c.oid) / greatest(pg_relation_size(c.oid), 1)
FROM tree JOIN pg_catalog.pg_class c USING (oid)
  JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE relpersistence <> 't' ORDER BY c.oid <> {0}, c.oid)";
enum TreeColumn : uint8_t {
  kOid,
  kName,
  kHasNoPages,
  kLocked,
  kIsHeap,
  kReadable,
  kBytes,
  kBounds,
  kFile,
  kColumns,
  kFiltered,
  kWeight,
};

std::string Selected(const ColumnPlan& plan, const std::string& column) {
  if (plan.binary) return column;
  const TypeId id = plan.column.type.id;
  if (plan.wire == Wire::kMoney && id != TypeId::kText && id != TypeId::kList)
    return column + "::numeric::text";
  // A cast to text is not always a type's own output, and IS NULL looks inside a composite. A
  // function that takes any type would lose to a user's own of that name, but for its schema.
  return fmt::format("CASE pg_catalog.num_nulls({0}) WHEN 0 THEN pg_catalog.concat({0}) END",
                     column);
}

// A query's columns may share a name.
std::string AliasOf(size_t field) { return fmt::format("c{}", field); }

std::string FromQuery(std::string_view query, size_t fields) {
  std::vector<std::string> aliases(fields);
  for (size_t i = 0; i < fields; ++i) aliases[i] = AliasOf(i);
  return fmt::format("{} AS t({})", AsSubquery(query), Join(aliases, ", "));
}

void LoadKey(Connection& connection, const ListedTable& table, std::span<const Field> fields,
             Relation& relation) {
  const Result columns =
      connection.Query(fmt::format(kColumnsSql, table.oid, Literal(table.sql_name)));
  if (columns.rows() != std::ssize(fields)) throw StateLost();
  std::vector<std::string>& key = relation.primary_key;
  for (int row = 0; row < columns.rows(); ++row) {
    const Field& field = fields[row];
    if (columns.Text(row, 0) != field.name || columns.Number(row, 1) != field.number)
      throw StateLost();
    if (const size_t place = columns.Number(row, 2); place > 0) {
      key.resize(std::max(key.size(), place));
      key[place - 1] = field.name;
    }
  }
  for (ColumnPlan& plan : relation.plans.columns)
    plan.in_key = std::ranges::count(key, plan.column.name) > 0;
}

// Such as Citus and TimescaleDB, which keep rows elsewhere and leave the table's own pages empty.
bool IsReadByExtension(Connection& connection, const Relation& relation) {
  const Result plan = connection.Query("EXPLAIN (COSTS OFF) SELECT FROM " + relation.from);
  for (int row = 0; row < plan.rows(); ++row) {
    if (plan.Text(row, 0).find("Custom Scan") != std::string::npos) return true;
  }
  return false;
}

void LoadLeaves(Connection& connection, const ListedTable& table, Relation& relation) {
  std::vector<std::string> names;
  names.reserve(relation.plans.columns.size());
  for (const ColumnPlan& plan : relation.plans.columns) names.push_back(Literal(plan.column.name));
  const Result tree = connection.Query(fmt::format(kTreeSql, table.oid, Join(names, ",")));
  // A key does not hold across the children that inherit from its table.
  if (table.kind == 'r' && tree.rows() > 1) relation.primary_key.clear();
  bool in_pages = !relation.plans.unsteady && !tree.Flag(0, kFiltered) &&
                  !IsReadByExtension(connection, relation);
  std::vector<Leaf> leaves;
  for (int row = 0; row < tree.rows(); ++row) {
    if (!tree.Flag(row, kLocked)) throw StateLost();  // It has been detached or dropped.
    if (tree.Flag(row, kHasNoPages)) continue;
    Leaf& leaf =
        leaves.emplace_back(Leaf{.oid = static_cast<Oid>(tree.Number(row, kOid)),
                                 .name = tree.Text(row, kName),
                                 .from = "ONLY " + tree.Text(row, kName),
                                 .pages = tree.Number(row, kBytes) / relation.page_bytes,
                                 .weight = std::max<int64_t>(tree.Number(row, kWeight), 1),
                                 .salt = Hash64(tree.Text(row, kFile) + tree.Text(row, kColumns))});
    in_pages = in_pages && tree.Flag(row, kIsHeap) && leaf.pages < INT32_MAX / 2;
    if (tree.Flag(row, kReadable)) continue;
    // A grant of some columns does not cover ctid and xmin.
    in_pages = in_pages && tree.Flag(0, kReadable);
    leaf.from = table.sql_name;
    leaf.filter = fmt::format("AND t.tableoid = {}::oid", leaf.oid);
    if (!tree.IsNull(row, kBounds)) leaf.filter += " AND " + tree.Text(row, kBounds);
  }
  std::ranges::sort(leaves, {}, &Leaf::oid);
  relation.meaning += fmt::format("table {} {} {}\n", table.oid, in_pages, tree.Text(0, kColumns));
  if (in_pages) relation.leaves = std::move(leaves);
}

}  // namespace

std::string ColumnSql(const Relation& relation, const ColumnPlan& plan) {
  return "t." + (relation.oid != 0 ? QuoteName(plan.column.name) : AliasOf(plan.field));
}

Relation OpenRelation(Snapshot& snapshot, const ListedTable* table, const ReadRequest& request) {
  const bool is_stored = table != nullptr && table->kind != 'v' && table->kind != 'f';
  Connection& connection = snapshot.StartReading(
      fmt::format("SET LOCAL row_security = {}; {}", request.apply_row_security ? "on" : "off",
                  is_stored ? kTableSettings : ""));
  const std::vector<Field> fields =
      connection.Describe(table != nullptr ? "TABLE " + table->sql_name : request.query);
  Relation relation = {
      .label = table != nullptr ? fmt::format("table '{}'", table->table.name) : "the query",
      .oid = table != nullptr ? table->oid : 0,
      .from =
          table != nullptr ? table->sql_name + " AS t" : FromQuery(request.query, fields.size()),
      .server_version = connection.server_version(),
      .orders_text_as_utf8 = connection.ServerSetting("server_encoding") == "UTF8"};
  relation.plans = PlanColumns(connection, fields, request, relation.label);
  std::vector<std::string> selected;
  for (const ColumnPlan& plan : relation.plans.columns)
    selected.push_back(Selected(plan, ColumnSql(relation, plan)));
  relation.select_list = Join(selected, ", ");
  // A view's columns may each read other tables. A table's are left out, as the caller may want
  // only their names, from a role that may not select them all.
  snapshot.Lock(fmt::format("SELECT {} FROM {} LIMIT 0", is_stored ? "" : relation.select_list,
                            relation.from));

  // The maker of an imported snapshot has held the locks, so a younger index or partition is all
  // that the snapshot can lack.
  const Result state = connection.Query(fmt::format(kStateSql, !snapshot.is_imported()));
  if (state.Flag(0, 0)) throw StateLost();
  relation.meaning = relation.plans.meaning;
  if (!is_stored) return relation;
  relation.server = fmt::format("server {} {}\n", state.Text(0, 1), relation.server_version);
  relation.visible = state.Text(0, 2);
  relation.page_bytes = state.Number(0, 3);
  LoadKey(connection, *table, fields, relation);
  LoadLeaves(connection, *table, relation);
  if (request.plain_reader) relation.leaves.reset();
  return relation;
}

}  // namespace tarn::postgres
