#include "connectors/postgres/load/route.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"

namespace tarn::postgres {
namespace {

// The advisory lock of a table. Its twins have it in their names.
uint64_t LockKey(const TableName& name) { return Hash64(name.name, Hash64(name.schema)) >> 1; }

// {0} is the schema's name, and {1} the table's, which may be missing.
constexpr std::string_view kSurroundingsSql = R"(
SELECT has_schema_privilege(n.oid, 'CREATE') AND coalesce(
    has_schema_privilege(relowner, n.oid, 'CREATE') AND has_table_privilege(c.oid, 'TRUNCATE')
    AND has_table_privilege(c.oid, 'INSERT') AND pg_has_role(relowner, {2}), true),
  EXISTS (SELECT FROM pg_catalog.pg_event_trigger WHERE evtenabled <> 'D')
    OR EXISTS (SELECT FROM pg_catalog.pg_publication WHERE puballtables)
    OR EXISTS (SELECT FROM pg_catalog.pg_replication_slots
               WHERE database = current_database() AND plugin <> 'pgoutput')
    OR EXISTS (SELECT FROM pg_catalog.pg_depend WHERE refobjid = n.oid
               AND classid = to_regclass('pg_catalog.pg_publication_namespace')),
  (SELECT string_agg(DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ',')
   FROM pg_catalog.pg_default_acl, aclexplode(defaclacl)
   WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, n.oid) AND grantee <> defaclrole
     AND pg_get_userbyid(defaclrole) = current_user),
  EXISTS (SELECT FROM pg_catalog.pg_stats WHERE (schemaname, tablename) = (nspname, relname)),
  EXISTS (SELECT FROM pg_catalog.pg_stat_replication JOIN pg_catalog.pg_stat_activity USING (pid)
          WHERE datid IS NULL)
FROM pg_catalog.pg_namespace n
LEFT JOIN pg_catalog.pg_class c ON relnamespace = n.oid AND relname = {1} WHERE nspname = {0})";

constexpr std::string_view kAbandonedSql = R"(
SELECT oid::regclass FROM pg_catalog.pg_class
WHERE CASE WHEN relname LIKE 'tarn\_load\_%' AND relname ~ '^tarn_load_[0-9a-f]{16}_[0-9a-f]{12}$'
    AND relkind = 'r' AND relpersistence <> 't' AND pg_has_role(relowner, 'USAGE')
    AND has_schema_privilege(relnamespace, 'USAGE')
  THEN pg_try_advisory_xact_lock(('x' || substr(relname, 11, 16))::bit(64)::bigint) END)";

// Whether a twin would be the same table in all but its oid.
bool CanBeCopied(const Anatomy& anatomy) {
  const auto has_identity = [](const Anatomy::Column& column) { return !column.identity.empty(); };
  return anatomy.owned && anatomy.dependents.empty() && anatomy.fixtures.empty() &&
         anatomy.details.empty() && anatomy.own_keys.empty() &&
         std::ranges::none_of(anatomy.columns, has_identity);
}

void RefuseToReplace(const std::vector<std::string>& obstacles, std::string_view reason) {
  if (obstacles.empty()) return;
  throw Error(ErrorKind::kData,
              fmt::format("it cannot be replaced, as {}: {}", reason, Join(obstacles, "; ")))
      .WithHint("--mode truncate keeps the table and changes just its rows");
}

}  // namespace

Route ChooseRoute(Transaction& transaction, const LoadPlan& plan, const TableName& name) {
  const int version = transaction.connection().server_version();
  Route route = {.place = {.schema = QuoteName(name.schema),
                           .name = QuoteName(name.name),
                           .twin = fmt::format("tarn_load_{:016x}_{}", LockKey(name),
                                               UniqueName().substr(0, 12)),
                           .server_version = version}};
  Place& place = route.place;
  const Result around =
      transaction.Query(fmt::format(kSurroundingsSql, Literal(name.schema), Literal(name.name),
                                    version >= 160000 ? "'SET'" : "'MEMBER'"));
  if (around.rows() == 0) {
    throw Error(ErrorKind::kData, fmt::format("there is no schema '{}'", name.schema))
        .WithHint("create it, or check --table");
  }
  // Event triggers and readers of the whole log would see a twin, and take it for a table.
  const bool twin_is_private = !around.Flag(0, 1);
  bool swaps = around.Flag(0, 0) && twin_is_private;
  // A standby's early readers cannot be waited for.
  const bool has_standby = around.Flag(0, 4);
  const bool shares = twin_is_private && plan.streams > 1 && !has_standby;
  place.default_grantees = SplitList(around.Text(0, 2));

  if (plan.missing()) {
    swaps = swaps && shares;
  } else {
    const Anatomy& anatomy = place.anatomy.emplace(ReadAnatomy(transaction, place.Table()));
    if (anatomy.applies_policies && plan.mode != LoadMode::kAppend &&
        plan.mode != LoadMode::kUpsert) {
      throw Error(ErrorKind::kData, "row-level security may hide from this role rows that would go")
          .WithHint("load as a role that the policies do not bind, or use --mode upsert");
    }
    if (plan.mode != LoadMode::kReplace) {
      swaps = swaps && CanBeCopied(anatomy) && plan.mode != LoadMode::kUpsert &&
              (plan.mode != LoadMode::kAppend || IsBlank(transaction, place.Table()));
    } else {
      RefuseToReplace(anatomy.dependents, "others depend on it");
      RefuseToReplace(anatomy.fixtures, "a table with other columns would lose");
      swaps = true;
    }
  }
  route.script = swaps ? TwinScript(plan, place) : InPlaceScript(plan, place);
  route.may_share = swaps && shares;
  if (swaps && has_standby && plan.streams > 1)
    route.script.notes.emplace_back(
        "one stream, so that readers on a standby see all rows or none");
  // The planner is to know the twin as well as it knew the table.
  if (swaps && around.Flag(0, 3)) route.script.finish.push_back("ANALYZE " + place.Twin());
  return route;
}

bool IsBlank(Transaction& transaction, const std::string& table) {
  return transaction.Query(fmt::format("SELECT pg_relation_size({}) = 0", Literal(table)))
      .Flag(0, 0);
}

void AwaitTurn(Transaction& transaction, const TableName& name, bool alone) {
  transaction.Query(
      fmt::format("SELECT pg_advisory_xact_lock{}({})", alone ? "" : "_shared", LockKey(name)));
}

void DropAbandonedTwins(Transaction& transaction) {
  const Result twins = transaction.Query(std::string(kAbandonedSql));
  for (int row = 0; row < twins.rows(); ++row) {
    transaction.Query("DROP TABLE IF EXISTS " + twins.Text(row, 0));
  }
}

}  // namespace tarn::postgres
