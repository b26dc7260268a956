#include "connectors/postgres/replication/table_setup.h"

#include <fmt/format.h>

#include <utility>

#include "base/hash.h"

namespace tarn::postgres {
namespace {

// A row for each key column of each table in the trees below some roots, the root first.
constexpr std::string_view kSetupSql = R"(
WITH RECURSIVE published AS (
  SELECT prrelid, pg_catalog.concat_ws(' ', p.oid, p.xmin, r.oid, r.xmin) AS since,
    to_jsonb(r) ->> 'prqual' IS NOT NULL AS filtered
  FROM pg_catalog.pg_publication p JOIN pg_catalog.pg_publication_rel r ON prpubid = p.oid
  WHERE pubname = {publication}
), tree AS (
  SELECT root, root AS member, '' AS attached FROM ({roots}) roots(root)
  UNION ALL
  SELECT root, inhrelid, i.xmin::text FROM tree JOIN pg_catalog.pg_inherits i ON inhparent = member
)
SELECT root, member, format('%I.%I', nspname, relname), relkind, relpersistence, relreplident,
  root <> member AND NOT relispartition, since,
  pg_catalog.concat_ws(' ', member, attached, relfilenode, relreplident, indexrelid), a.attname,
  format_type(a.atttypid, a.atttypmod),
  EXISTS (SELECT FROM pg_catalog.pg_attribute g
          WHERE g.attrelid = member AND g.attgenerated <> '' AND NOT g.attisdropped
            AND (relreplident = 'f' OR g.attnum = a.attnum)), filtered
FROM tree JOIN pg_catalog.pg_class c ON c.oid = member
JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
LEFT JOIN published ON prrelid = root
LEFT JOIN pg_catalog.pg_index ON indrelid = member AND indisvalid AND indimmediate
  AND CASE relreplident WHEN 'i' THEN indisreplident WHEN 'n' THEN false ELSE indisprimary END
LEFT JOIN pg_catalog.pg_attribute a
  ON a.attrelid = member AND a.attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
ORDER BY root, root <> member, member, a.attname)";

enum Column : uint8_t {
  kRoot,
  kMember,
  kName,
  kRelationKind,
  kPersistence,
  kIdentity,
  kInherits,
  kPublishedSince,
  kStorage,
  kKeyName,
  kKeyType,
  kGeneratedIdentity,
  kFiltered,
};

std::string WhyUnfit(const Result& rows, int row) {
  const std::string kind = rows.Text(row, kRelationKind);
  const std::string name = rows.Text(row, kName);
  if (rows.Flag(row, kFiltered)) return name + " was published with a row filter";
  // Only its own key makes sure that each partition to come has a replica identity.
  if (kind == "p") {
    const bool is_keyed = !rows.IsNull(row, kKeyName) && rows.Text(row, kIdentity) != "i";
    const bool is_root = rows.Text(row, kRoot) == rows.Text(row, kMember);
    return is_keyed || !is_root ? "" : name + " is partitioned and has no primary key";
  }
  if (kind != "r") return name + " is not a plain table";
  if (rows.Flag(row, kInherits)) return name + " inherits from it";
  if (rows.Text(row, kPersistence) != "p") return name + " is unlogged";
  // In both cases, publishing it would make its owner's updates and deletes fail.
  if (rows.Flag(row, kGeneratedIdentity))
    return name + " has a generated column in its replica identity";
  if (rows.IsNull(row, kKeyName) && rows.Text(row, kIdentity) != "f")
    return name + " has no primary key or other replica identity";
  return "";
}

std::map<Oid, TableSetup> Describe(Connection& connection, const std::string& publication,
                                   const std::string& roots) {
  const Result rows = connection.Query(fmt::format(
      kSetupSql, fmt::arg("publication", Literal(publication)), fmt::arg("roots", roots)));
  std::map<Oid, TableSetup> setups;
  for (int row = 0; row < rows.rows();) {
    const int first = row;
    const auto root = static_cast<Oid>(rows.Number(first, kRoot));
    const auto member = static_cast<Oid>(rows.Number(first, kMember));
    TableSetup& setup = setups[root];
    if (member == root) {
      setup.sql_name = rows.Text(first, kName);
      setup.published = !rows.IsNull(first, kPublishedSince);
      setup.hash = Hash64(rows.Text(first, kPublishedSince));
    }
    std::vector<TableSetup::KeyColumn> key;
    for (; row < rows.rows() && rows.Number(row, kRoot) == root &&
           rows.Number(row, kMember) == member;
         ++row) {
      if (setup.unfit.empty()) setup.unfit = WhyUnfit(rows, row);
      if (!rows.IsNull(row, kKeyName))
        key.push_back({.name = rows.Text(row, kKeyName), .type = rows.Text(row, kKeyType)});
    }
    setup.hash = Hash64(rows.Text(first, kStorage), setup.hash);
    if (rows.Text(first, kRelationKind) != "r") continue;
    if (setup.leaves.empty()) setup.key = key;
    if (setup.key != key) setup.key.clear();
    setup.leaves.push_back(member);
  }
  return setups;
}

}  // namespace

TableSetup DescribeSetup(Connection& connection, const std::string& publication, Oid table) {
  auto setups = Describe(connection, publication, fmt::format("SELECT {}::oid", table));
  return setups.empty() ? TableSetup{.unfit = "it is gone"} : std::move(setups.begin()->second);
}

std::map<Oid, TableSetup> DescribePublished(Connection& connection,
                                            const std::string& publication) {
  return Describe(connection, publication, "SELECT prrelid FROM published");
}

}  // namespace tarn::postgres
