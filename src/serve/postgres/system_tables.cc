#include "serve/postgres/system_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "serve/postgres/lake_listing.h"

namespace tarn::pgwire {
namespace {

struct SystemTable {
  std::string_view name;
  std::string_view from;  // Empty for a kind of thing that a lake does not have.
  std::string_view columns;
};

// One role, 10, owns everything. pg_catalog is schema 11.
constexpr auto kCatalog = std::to_array<SystemTable>({
    {"pg_namespace", "tarn_schemas", "oid, nspname: name, nspowner: 10, nspacl: NULL::VARCHAR[]"},
    {"pg_class", "tarn_relations",
     "oid, relname: name, relnamespace: schema_oid, reltype: 0, reloftype: 0, relowner: 10, "
     "relam: 0, relfilenode: oid, reltablespace: 0, relpages: (bytes // 8192)::INTEGER, "
     "reltuples: row_count::FLOAT, relallvisible: 0, reltoastrelid: 0, relhasindex: false, "
     "relisshared: false, relpersistence: 'p', relkind: kind, relchecks: 0, relhasrules: false, "
     "relhastriggers: false, relhassubclass: false, relrowsecurity: false, "
     "relforcerowsecurity: false, relispopulated: true, relreplident: 'd', relispartition: false, "
     "relacl: NULL::VARCHAR[], reloptions: NULL::VARCHAR[], relpartbound: NULL::VARCHAR"},
    {"pg_attribute", "tarn_columns c JOIN tarn_types t ON t.oid = type_oid",
     "attrelid: relation, attname: c.name, atttypid: type_oid::UINTEGER, attlen: bytes, "
     "attnum: number, atttypmod: modifier, attndims: (element > 0)::INTEGER, attbyval: false, "
     "attalign: 'i', attstorage: 'p', attcompression: '', attnotnull: false, atthasdef: false, "
     "atthasmissing: false, attidentity: '', attgenerated: '', attisdropped: false, "
     "attislocal: true, attinhcount: 0, attstattarget: -1, attcollation: 0, "
     "attacl: NULL::VARCHAR[], attoptions: NULL::VARCHAR[], attfdwoptions: NULL::VARCHAR[]"},
    {"pg_type", "tarn_types",
     "oid, typname: name, typnamespace: 11, typowner: 10, typlen: bytes, typbyval: false, "
     "typtype: 'b', typcategory: category, typispreferred: false, typisdefined: true, "
     "typdelim: ',', typrelid: 0, typelem: element, typarray: array_oid, "
     "typinput: CASE WHEN element > 0 THEN 'pg_catalog.array_in' ELSE name || 'in' END, "
     "typreceive: 0, typalign: 'i', typstorage: 'p', typnotnull: false, typbasetype: 0, "
     "typtypmod: -1, typndims: 0, typcollation: 0, typdefault: NULL::VARCHAR, "
     "typacl: NULL::VARCHAR[]"},
    {"pg_database", "tarn_login",
     "oid: 5, datname: catalog_name, datdba: 10, encoding: 6, datlocprovider: 'c', "
     "datistemplate: false, datallowconn: true, datconnlimit: -1, dattablespace: 0, "
     "datcollate: 'C', datctype: 'C', daticulocale: NULL::VARCHAR, daticurules: NULL::VARCHAR, "
     "datacl: NULL::VARCHAR[]"},
    {"pg_roles", "tarn_login",
     "oid: 10, rolname: role_name, rolsuper: false, rolinherit: true, rolcreaterole: false, "
     "rolcreatedb: false, rolcanlogin: true, rolreplication: false, rolconnlimit: -1, "
     "rolvaliduntil: NULL::TIMESTAMPTZ, rolbypassrls: false"},
    {"pg_user", "tarn_login",
     "usename: role_name, usesysid: 10, usecreatedb: false, usesuper: false"},
    {"pg_settings", "tarn_settings", "name, setting"},
    {"pg_tables", "tarn_relations, tarn_login WHERE kind = 'r'",
     "schemaname: schema_name, tablename: name, tableowner: role_name, "
     "\"tablespace\": NULL::VARCHAR, hasindexes: false, hasrules: false, hastriggers: false, "
     "rowsecurity: false"},
    {"pg_views", "tarn_relations, tarn_login WHERE kind = 'v'",
     "schemaname: schema_name, viewname: name, viewowner: role_name, definition"},
    {"pg_matviews", "tarn_relations, tarn_login WHERE kind = 'm'",
     "schemaname: schema_name, matviewname: name, matviewowner: role_name, hasindexes: false, "
     "ispopulated: true, definition"},
    {"pg_stat_user_tables", "tarn_relations WHERE kind <> 'v'",
     "relid: oid, schemaname: schema_name, relname: name, n_live_tup: row_count"},
    {"pg_am", "", "oid: 0, amname: '', amtype: ''"},
    {"pg_attrdef", "", "oid: 0, adrelid: 0, adnum: 0, adbin: ''"},
    {"pg_auth_members", "", "roleid: 0, member: 0, grantor: 0, admin_option: false"},
    {"pg_collation", "", "oid: 0, collname: '', collnamespace: 0"},
    {"pg_constraint", "",
     "oid: 0, conname: '', connamespace: 0, contype: '', condeferrable: false, condeferred: false, "
     "convalidated: true, connoinherit: false, conislocal: true, coninhcount: 0, conrelid: 0, "
     "contypid: 0, conindid: 0, conparentid: 0, confrelid: 0, confupdtype: '', confdeltype: '', "
     "confmatchtype: '', conkey: [0], confkey: [0], conbin: ''"},
    {"pg_depend", "",
     "classid: 0, objid: 0, objsubid: 0, refclassid: 0, refobjid: 0, refobjsubid: 0, deptype: ''"},
    {"pg_description", "", "objoid: 0, classoid: 0, objsubid: 0, description: ''"},
    {"pg_enum", "", "oid: 0, enumtypid: 0, enumsortorder: 0, enumlabel: ''"},
    {"pg_extension", "", "oid: 0, extname: '', extnamespace: 0, extversion: ''"},
    {"pg_index", "",
     "indexrelid: 0, indrelid: 0, indnatts: 0, indnkeyatts: 0, indisunique: false, "
     "indnullsnotdistinct: false, indisprimary: false, indisexclusion: false, "
     "indisclustered: false, indisvalid: true, indisreplident: false, indkey: [0], indclass: [0], "
     "indoption: [0], indexprs: '', indpred: ''"},
    {"pg_indexes", "", "schemaname: '', tablename: '', indexname: '', indexdef: ''"},
    {"pg_inherits", "", "inhrelid: 0, inhparent: 0, inhseqno: 0, inhdetachpending: false"},
    {"pg_language", "", "oid: 0, lanname: ''"},
    {"pg_policy", "",
     "oid: 0, polname: '', polrelid: 0, polcmd: '', polpermissive: true, polroles: [0], "
     "polqual: '', polwithcheck: ''"},
    {"pg_proc", "",
     "oid: 0, proname: '', pronamespace: 0, proowner: 0, prolang: 0, prokind: '', "
     "proretset: false, prorettype: 0, proargtypes: [0], proallargtypes: [0], proargmodes: [''], "
     "proargnames: [''], prosrc: ''"},
    {"pg_publication", "", "oid: 0, pubname: '', puballtables: false"},
    {"pg_publication_namespace", "", "oid: 0, pnpubid: 0, pnnspid: 0"},
    {"pg_publication_rel", "", "oid: 0, prpubid: 0, prrelid: 0, prqual: '', prattrs: [0]"},
    {"pg_range", "", "rngtypid: 0, rngsubtype: 0, rngmultitypid: 0"},
    {"pg_rewrite", "", "oid: 0, rulename: '', ev_class: 0, ev_enabled: ''"},
    {"pg_sequence", "",
     "seqrelid: 0, seqtypid: 0, seqstart: 0, seqincrement: 0, seqmax: 0, seqmin: 0, seqcache: 0, "
     "seqcycle: false"},
    {"pg_shdescription", "", "objoid: 0, classoid: 0, description: ''"},
    {"pg_statistic_ext", "",
     "oid: 0, stxrelid: 0, stxname: '', stxnamespace: 0, stxstattarget: 0, stxkeys: [0], "
     "stxkind: ['']"},
    {"pg_tablespace", "", "oid: 0, spcname: '', spcowner: 0"},
    {"pg_trigger", "", "oid: 0, tgrelid: 0, tgname: '', tgenabled: '', tgisinternal: false"},
});

constexpr auto kInformationSchema = std::to_array<SystemTable>({
    {"schemata", "tarn_schemas, tarn_login",
     "catalog_name, schema_name: name, schema_owner: role_name"},
    // PostgreSQL leaves materialized views out, but tools that look only here should find them.
    {"tables", "tarn_relations, tarn_login",
     "table_catalog: catalog_name, table_schema: schema_name, table_name: name, "
     "table_type: CASE kind WHEN 'r' THEN 'BASE TABLE' ELSE 'VIEW' END, is_insertable_into: 'NO', "
     "is_typed: 'NO'"},
    {"views", "tarn_relations, tarn_login WHERE kind <> 'r'",
     "table_catalog: catalog_name, table_schema: schema_name, table_name: name, "
     "view_definition: definition, check_option: 'NONE', is_updatable: 'NO', "
     "is_insertable_into: 'NO'"},
    {"columns",
     "tarn_columns c JOIN tarn_relations r ON r.oid = relation "
     "JOIN tarn_types t ON t.oid = type_oid, tarn_login ORDER BY full_name, number",
     "table_catalog: catalog_name, table_schema: schema_name, table_name: r.name, "
     "column_name: c.name, ordinal_position: number::INTEGER, column_default: NULL::VARCHAR, "
     "is_nullable: 'YES', data_type: CASE WHEN element > 0 THEN 'ARRAY' ELSE sql_name END, "
     "character_maximum_length: NULL::INTEGER, character_octet_length: NULL::INTEGER, "
     "numeric_precision: CASE t.name WHEN 'numeric' THEN (nullif(modifier, -1) - 4) >> 16 "
     "WHEN 'float4' THEN 24 WHEN 'float8' THEN 53 ELSE CASE category "
     "WHEN 'N' THEN t.bytes * 8 END END, numeric_precision_radix: CASE "
     "WHEN t.name = 'numeric' THEN 10 WHEN category = 'N' THEN 2 END, numeric_scale: CASE "
     "WHEN t.name = 'numeric' THEN (nullif(modifier, -1) - 4) & 65535 "
     "WHEN t.name ~ 'int[248]' THEN 0 END, datetime_precision: CASE WHEN t.name = 'date' THEN 0 "
     "WHEN category IN ('D', 'T') THEN 6 END, collation_name: NULL::VARCHAR, "
     "domain_name: NULL::VARCHAR, udt_catalog: catalog_name, udt_schema: 'pg_catalog', "
     "udt_name: t.name, is_identity: 'NO', identity_generation: NULL::VARCHAR, "
     "is_generated: 'NEVER', generation_expression: NULL::VARCHAR, is_updatable: 'NO'"},
    {"character_sets", "tarn_login", "character_set_name: 'UTF8'"},
    {"table_constraints", "",
     "constraint_catalog: '', constraint_schema: '', constraint_name: '', table_catalog: '', "
     "table_schema: '', table_name: '', constraint_type: ''"},
    {"key_column_usage", "",
     "constraint_catalog: '', constraint_schema: '', constraint_name: '', table_catalog: '', "
     "table_schema: '', table_name: '', column_name: '', ordinal_position: 0, "
     "position_in_unique_constraint: 0"},
    {"constraint_column_usage", "",
     "table_catalog: '', table_schema: '', table_name: '', column_name: '', "
     "constraint_catalog: '', constraint_schema: '', constraint_name: ''"},
    {"referential_constraints", "",
     "constraint_catalog: '', constraint_schema: '', constraint_name: '', "
     "unique_constraint_catalog: '', unique_constraint_schema: '', unique_constraint_name: '', "
     "update_rule: '', delete_rule: ''"},
    {"routines", "",
     "specific_name: '', routine_catalog: '', routine_schema: '', routine_name: '', "
     "routine_type: ''"},
});

const SystemTable* Find(std::string_view schema, std::string_view name) {
  const auto tables =
      schema == "pg_catalog" ? std::span<const SystemTable>(kCatalog) : kInformationSchema;
  const auto found = std::ranges::find(tables, name, &SystemTable::name);
  return found == tables.end() ? nullptr : &*found;
}

}  // namespace

bool IsSystemTable(std::string_view schema, std::string_view name) {
  return Find(schema, name) != nullptr;
}

std::string SystemClauses(QueryService& service, const Settings& settings,
                          const QueryRequest& request, const std::set<std::string>& tables,
                          std::string_view sql) {
  std::vector<std::string> clauses;
  for (const std::string& name : tables) {
    const SystemTable& table =
        *Find(name.starts_with("pg_") ? "pg_catalog" : "information_schema", name);
    // DuckDB loses a materialized clause that a correlated, recursive query reads.
    clauses.push_back(fmt::format("{} AS NOT MATERIALIZED (SELECT {} FROM {})", QuoteName(name),
                                  table.columns, table.from.empty() ? "range(0)" : table.from));
  }
  std::vector<std::string> all =
      ListingClauses(service, settings, request, Join(clauses, " ") + std::string(sql));
  all.insert(all.end(), clauses.begin(), clauses.end());
  return Join(all, ",\n");
}

}  // namespace tarn::pgwire
