#include "connectors/postgres/load/anatomy.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tarn::postgres {
namespace {

// In each of these {0} is the table's oid.

constexpr std::string_view kTableSql = R"(
SELECT c.oid, relkind = 'p', relpersistence = 'u',
  (SELECT ' WITH (' || string_agg(format('%s = %L', name, value), ', ') || ')' FROM (
     SELECT option_name, option_value FROM pg_options_to_table(c.reloptions)
     UNION ALL SELECT 'toast.' || option_name, option_value
     FROM pg_catalog.pg_class t, pg_options_to_table(t.reloptions) WHERE t.oid = c.reltoastrelid
   ) options(name, value)),
  relowner::regrole, pg_has_role(relowner, 'USAGE'), row_security_active(c.oid),
  EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)
    OR EXISTS (SELECT FROM pg_catalog.pg_event_trigger WHERE evtenabled <> 'D'),
  quote_literal(obj_description(c.oid, 'pg_class')),
  EXISTS (SELECT FROM pg_catalog.pg_replication_slots WHERE database = current_database())
FROM pg_catalog.pg_class c WHERE c.oid = {0}::regclass)";

constexpr std::string_view kColumnsSql = R"(
SELECT attname, format_type(atttypid, atttypmod),
  CASE WHEN attcollation <> typcollation THEN ' COLLATE ' || attcollation::regcollation END,
  CASE WHEN attnotnull THEN concat(
    (SELECT format(' CONSTRAINT %I', conname) FROM pg_catalog.pg_constraint
     WHERE conrelid = {0} AND contype = 'n' AND conkey = ARRAY[attnum]), ' NOT NULL') END,
  CASE WHEN attgenerated = '' THEN pg_get_expr(adbin, adrelid) END,
  CASE WHEN attidentity <> '' THEN format(
    'GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %s INCREMENT %s CACHE %s)',
    CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, seqrelid::regclass, seqstart,
    seqincrement, seqcache) END,
  seqrelid::regclass, quote_literal(col_description(attrelid, attnum))
FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
LEFT JOIN pg_catalog.pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
LEFT JOIN LATERAL (
  SELECT s.* FROM pg_catalog.pg_depend JOIN pg_catalog.pg_sequence s ON seqrelid = objid
  WHERE (refclassid, refobjid, refobjsubid) = ('pg_catalog.pg_class'::regclass, {0}, attnum)
    AND classid = refclassid ORDER BY seqrelid LIMIT 1) owned ON true
WHERE attrelid = {0} AND attnum > 0 AND NOT attisdropped ORDER BY attnum)";

// An index is plain if its definition, and that of its constraint, say all about it.
constexpr std::string_view kIndexesSql = R"(
SELECT quote_ident(i.relname), indisunique,
  substr(pg_get_indexdef(i.oid), length(format('CREATE %sINDEX %I ON %I.%I ',
    CASE WHEN indisunique THEN 'UNIQUE ' END, i.relname, nspname, t.relname)) + 1),
  CASE k.contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' END,
  concat(CASE WHEN condeferrable THEN ' DEFERRABLE' END,
         CASE WHEN condeferred THEN ' INITIALLY DEFERRED' END),
  quote_literal(obj_description(i.oid, 'pg_class')),
  quote_literal(obj_description(k.oid, 'pg_constraint')),
  EXISTS (SELECT FROM pg_catalog.pg_depend WHERE deptype <> 'i' AND (refclassid, refobjid) IN (
    ('pg_catalog.pg_class'::regclass, i.oid), ('pg_catalog.pg_constraint'::regclass, k.oid))),
  (SELECT string_agg(refobjsubid::text, ',' ORDER BY refobjsubid) FROM pg_catalog.pg_depend
   WHERE refobjid = {0} AND refobjsubid > 0 AND objid IN (i.oid, k.oid)),
  indisvalid AND NOT (indisexclusion OR indisclustered OR indisreplident OR i.relispartition)
    AND i.relkind = 'i' AND i.reltablespace = 0 AND current_setting('default_tablespace') = ''
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid = i.oid AND attstattarget >= 0)
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE objid = i.oid AND deptype = 'x')
FROM pg_catalog.pg_index JOIN pg_catalog.pg_class i ON i.oid = indexrelid
JOIN pg_catalog.pg_class t ON t.oid = indrelid JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace
LEFT JOIN pg_catalog.pg_constraint k ON (conrelid, conindid) = ({0}, i.oid) AND contype IN ('p', 'u')
WHERE indrelid = {0} ORDER BY i.oid)";

constexpr std::string_view kConstraintsSql = R"(
SELECT conrelid::regclass, quote_ident(conname), pg_get_constraintdef(oid), convalidated,
  quote_literal(obj_description(oid, 'pg_constraint')),
  CASE WHEN conrelid = {0} THEN
    array_to_string(conkey || CASE WHEN confrelid = {0} THEN confkey END, ',') END,
  contype = 'c', conrelid = {0}
FROM pg_catalog.pg_constraint
WHERE contype IN ('c', 'f') AND {0} IN (conrelid, confrelid) AND conparentid = 0 ORDER BY oid)";

constexpr std::string_view kGrantsSql = R"(
SELECT string_agg(privilege, ', ' ORDER BY place),
  concat(CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
         CASE WHEN passes_on THEN ' WITH GRANT OPTION' END)
FROM pg_catalog.pg_class, aclexplode(relacl) WITH ORDINALITY a(grantor, grantee, privilege, passes_on, place)
WHERE oid = {0} GROUP BY grantee, passes_on ORDER BY min(place))";

// Whatever depends on the table counts, of any kind that a later version may bring, unless it is
// known to be read above.
constexpr std::string_view kBoundSql = R"(
WITH t AS (SELECT * FROM pg_catalog.pg_class WHERE oid = {0}),
bound AS (
  SELECT classid::regclass::text AS catalog, objid, deptype,
    pg_describe_object(classid, objid, 0) AS what
  FROM pg_catalog.pg_depend WHERE (refclassid, refobjid) = ('pg_catalog.pg_class'::regclass, {0}))
SELECT DISTINCT * FROM (
  SELECT CASE WHEN catalog = 'pg_statistic_ext' THEN 'detail'
              WHEN deptype = 'a' OR catalog IN ('pg_policy', 'pg_trigger', 'pg_publication_rel')
              THEN 'fixture' ELSE 'dependent' END,
         regexp_replace(what, '^rule _RETURN on ', '')
  FROM bound WHERE NOT (deptype = 'i' AND catalog IN ('pg_type', 'pg_class'))
    AND NOT (catalog = 'pg_class' AND objid IN (
      SELECT indexrelid FROM pg_catalog.pg_index WHERE indrelid = {0}
      UNION ALL SELECT seqrelid FROM pg_catalog.pg_sequence))
    AND NOT (catalog = 'pg_attrdef' AND objid IN (SELECT oid FROM pg_catalog.pg_attrdef WHERE adrelid = {0}))
    AND NOT (catalog = 'pg_constraint' AND objid IN (SELECT oid FROM pg_catalog.pg_constraint WHERE conrelid = {0}))
  UNION ALL
  SELECT 'dependent', pg_describe_object(classid, objid, objsubid)
  FROM t, pg_catalog.pg_type y, pg_catalog.pg_depend
  WHERE y.oid = reltype AND refclassid = 'pg_catalog.pg_type'::regclass
    AND refobjid IN (y.oid, typarray) AND deptype <> 'i'
  UNION ALL
  SELECT 'fixture', 'a tie to ' || pg_describe_object(refclassid, refobjid, 0) FROM pg_catalog.pg_depend
  WHERE (classid, objid, objsubid) = ('pg_catalog.pg_class'::regclass, {0}, 0)
    AND refclassid NOT IN ('pg_catalog.pg_namespace'::regclass, 'pg_catalog.pg_am'::regclass)
  UNION ALL
  SELECT 'fixture', 'publication ' || pubname FROM t, pg_catalog.pg_publication_tables
  WHERE (schemaname, tablename) = ((SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = relnamespace), relname)
  UNION ALL
  SELECT kind, what FROM t, LATERAL (VALUES
    ('fixture', 'partitioning', relkind <> 'r'),
    ('fixture', 'row security', relrowsecurity OR relforcerowsecurity),
    ('fixture', 'a subscription', {0} IN (SELECT srrelid FROM pg_catalog.pg_subscription_rel)),
    ('fixture', 'a security label', {0} IN (SELECT objoid FROM pg_catalog.pg_seclabel)),
    ('fixture', 'grants by others than its owner', relowner <> ANY (SELECT grantor FROM aclexplode(relacl))),
    ('detail', 'its lack of grants', cardinality(relacl) = 0),
    ('detail', 'its tablespace', reltablespace <> 0 OR current_setting('default_tablespace') <> ''),
    ('detail', 'its access method', current_setting('default_table_access_method')
       <> (SELECT amname FROM pg_catalog.pg_am WHERE oid = relam)),
    ('detail', 'its replica identity', relreplident <> 'd'),
    ('detail', 'its second sequence', (SELECT count(*) > count(DISTINCT refobjsubid)
       FROM pg_catalog.pg_depend JOIN pg_catalog.pg_sequence ON seqrelid = objid WHERE refobjid = {0})),
    ('detail', 'the comment or grants of its row type', EXISTS (SELECT FROM pg_catalog.pg_type
       WHERE oid = reltype AND (typacl IS NOT NULL OR obj_description(oid, 'pg_type') IS NOT NULL)))
  ) checks(kind, what, found) WHERE found
  UNION ALL
  SELECT kind, format('the %s of column %I', what, attname)
  FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type y ON y.oid = atttypid, LATERAL (VALUES
    ('fixture', 'grants', attacl IS NOT NULL),
    ('detail', 'formula', attgenerated <> ''),
    ('detail', 'settings', attstorage <> typstorage OR attcompression <> '' OR attstattarget >= 0
                           OR attoptions IS NOT NULL)
  ) checks(kind, what, found) WHERE attrelid = {0} AND attnum > 0 AND NOT attisdropped AND found
  UNION ALL
  SELECT 'detail', 'the settings of constraint ' || conname FROM pg_catalog.pg_constraint
  WHERE conrelid = {0} AND contype = 'n'
    AND (connoinherit OR NOT convalidated OR obj_description(oid, 'pg_constraint') IS NOT NULL)
) found ORDER BY 1, 2)";

constexpr std::string_view kColumnNamesSql =
    "SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = {0} AND attnum > 0 ORDER BY "
    "attnum";

}  // namespace

Anatomy ReadAnatomy(Transaction& transaction, const std::string& table) {
  const Result own = transaction.Query(fmt::format(kTableSql, Literal(table)));
  Anatomy anatomy = {.oid = static_cast<Oid>(own.Number(0, 0)),
                     .partitioned = own.Flag(0, 1),
                     .unlogged = own.Flag(0, 2),
                     .storage = own.Text(0, 3),
                     .owner = own.Text(0, 4),
                     .owned = own.Flag(0, 5),
                     .applies_policies = own.Flag(0, 6),
                     .runs_triggers = own.Flag(0, 7),
                     .may_be_followed = own.Flag(0, 9),
                     .comment = own.Text(0, 8)};
  const auto for_each_row = [&](std::string_view sql, const auto& take) {
    const Result rows =
        transaction.Query(fmt::format(fmt::runtime(sql), fmt::format("{}::oid", anatomy.oid)));
    for (int row = 0; row < rows.rows(); ++row) take([&](int at) { return rows.Text(row, at); });
  };
  std::vector<std::string> by_number;  // With the dropped ones.
  for_each_row(kColumnNamesSql, [&](const auto& at) { by_number.push_back(at(0)); });
  const auto names_of = [&](const std::string& numbers) {
    std::vector<std::string> names;
    for (const std::string& number : SplitList(numbers)) {
      const int place = std::stoi(number);
      if (place >= 1 && place <= std::ssize(by_number)) names.push_back(by_number[place - 1]);
    }
    return names;
  };

  // NOLINTBEGIN(modernize-use-designated-initializers): the fields are in the queries' order.
  for_each_row(kColumnsSql, [&](const auto& at) {
    anatomy.columns.push_back({at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)});
  });
  for_each_row(kIndexesSql, [&](const auto& at) {
    if (at(9) != "t") return anatomy.details.push_back("index " + at(0));
    anatomy.indexes.push_back(
        {at(0), at(1) == "t", at(2), at(3), at(4), at(5), at(6), at(7) == "t", names_of(at(8))});
  });
  for_each_row(kConstraintsSql, [&](const auto& at) {
    auto& keys = at(7) == "t" ? anatomy.own_keys : anatomy.foreign_keys;
    (at(6) == "t" ? anatomy.checks : keys)
        .push_back({at(0), at(1), at(2), at(3) == "t", at(4), names_of(at(5))});
  });
  for_each_row(kGrantsSql, [&](const auto& at) { anatomy.grants.push_back({at(0), at(1)}); });
  // NOLINTEND(modernize-use-designated-initializers)
  for_each_row(kBoundSql, [&](const auto& at) {
    auto& own_parts = at(0) == "fixture" ? anatomy.fixtures : anatomy.details;
    (at(0) == "dependent" ? anatomy.dependents : own_parts).push_back(at(1));
  });
  return anatomy;
}

}  // namespace tarn::postgres
