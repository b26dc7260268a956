#include "serve/postgres/system_functions.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"

namespace tarn::pgwire {
namespace {

constexpr std::string_view kNoText = "NULL::VARCHAR";

// Each names an argument at most once, or nested calls would multiply it. A look-up goes through
// a map, because DuckDB does not take a correlated subquery everywhere.
const std::map<std::string_view, std::string_view>& Formulas() {
  static const std::map<std::string_view, std::string_view> kFormulas = {
      {"version", "'PostgreSQL ' || {version} || ' (tarn)'"},
      {"current_catalog", "{database}"},
      {"current_database", "{database}"},
      {"current_role", "{user}"},
      {"current_user", "{user}"},
      {"session_user", "{user}"},
      {"pg_get_userbyid", "{user}"},
      {"current_schema", "'public'"},
      {"current_schemas", "CASE WHEN {a} THEN ['pg_catalog', 'public'] ELSE ['public'] END"},
      {"current_setting", "(SELECT map(list(name), list(setting)) FROM tarn_settings)[lower({a})]"},
      {"set_config", "{b}"},
      {"pg_backend_pid", "{process}"},
      {"pg_is_in_recovery", "false"},
      {"pg_advisory_unlock_all", "''"},
      {"pg_encoding_to_char", "'UTF8'"},
      {"pg_client_encoding", "'UTF8'"},
      {"pg_my_temp_schema", "0"},
      {"pg_is_other_temp_schema", "false"},
      {"pg_has_role", "true"},
      {"has_any_column_privilege", "{may_read}"},
      {"has_column_privilege", "{may_read}"},
      {"has_database_privilege", "{may_read}"},
      {"has_schema_privilege", "{may_read}"},
      {"has_table_privilege", "{may_read}"},
      {"pg_function_is_visible", "true"},
      {"pg_type_is_visible", "true"},
      {"pg_table_is_visible",
       "list_contains((SELECT list(oid) FROM tarn_relations WHERE schema_name = 'public'), {a})"},
      {"pg_relation_is_publishable", "false"},
      {"pg_relation_is_updatable", "0"},
      {"pg_partition_ancestors", "unnest([]::BIGINT[])"},
      {"pg_get_keywords", "(SELECT '' AS word WHERE false)"},
      {"pg_get_viewdef",
       "(SELECT map(list(oid), list(definition)) FROM tarn_relations)[{a}::BIGINT]"},
      {"pg_relation_size", "{size}[{a}::BIGINT]"},
      {"pg_table_size", "{size}[{a}::BIGINT]"},
      {"pg_total_relation_size", "{size}[{a}::BIGINT]"},
      {"pg_indexes_size", "0"},
      {"pg_size_pretty", "format_bytes({a}::BIGINT)"},
      {"to_regclass",
       "(SELECT map(list(spelling), list(oid)) FROM (SELECT oid, unnest([lower(full_name), '' || "
       "oid])"
       " AS spelling FROM tarn_relations))"
       "[regexp_replace(lower(replace({a}::VARCHAR, '\"', '')), '^public[.]', '')]"},
      {"to_regtype",
       "(SELECT map(list(spelling), list(oid)) FROM (SELECT oid, unnest(list_distinct([name, "
       "sql_name]))"
       " AS spelling FROM tarn_types))[replace({a}::VARCHAR, 'pg_catalog.', '')]"},
      {"format_type",
       "replace((SELECT map(list(oid), list(replace(sql_name, 'numeric', 'numeric#'))) FROM "
       "tarn_types)[{a}],"
       " '#', [CASE WHEN m >= 4 THEN printf('(%d,%d)', (m - 4) >> 16, (m - 4) & 65535) ELSE '' END"
       " FOR m IN [{b}::INTEGER]][1])"},
      {"quote_ident",
       "[CASE WHEN n ~ '[a-z_][a-z0-9_]*' THEN n ELSE '\"' || replace(n, '\"', '\"\"') || '\"' END "
       "FOR n IN [{a}]][1]"},
      {"array_lower", "CASE WHEN len({a}) > 0 THEN 1 END"},
      {"array_upper", "nullif(len({a}), 0)"},
      {"_pg_expandarray", "unnest(list_transform({a}, lambda x, n: struct_pack(x := x, n := n)))"},
      // A lake has nothing that these describe.
      {"col_description", kNoText},
      {"obj_description", kNoText},
      {"shobj_description", kNoText},
      {"pg_get_constraintdef", kNoText},
      {"pg_get_expr", kNoText},
      {"pg_get_function_arguments", kNoText},
      {"pg_get_function_result", kNoText},
      {"pg_get_indexdef", kNoText},
      {"pg_get_partkeydef", kNoText},
      {"pg_get_ruledef", kNoText},
      {"pg_get_serial_sequence", kNoText},
      {"pg_get_statisticsobjdef_columns", kNoText},
      {"pg_get_triggerdef", kNoText},
      {"pg_tablespace_location", kNoText},
  };
  return kFormulas;
}

std::string NameOfOid(std::string_view table, std::string_view column, const std::string& oid) {
  return fmt::format("(SELECT map(list(oid), list({})) FROM {})[{}]", column, table, oid);
}

}  // namespace

bool SystemFunctions::Has(std::string_view name) { return Formulas().contains(name); }

bool SystemFunctions::IsKeyword(std::string_view name) {
  return name == "current_catalog" || name == "current_role" || name == "current_schema" ||
         name == "current_user" || name == "session_user";
}

std::string SystemFunctions::Call(std::string_view name,
                                  std::span<const std::string> arguments) const {
  const auto argument = [&](size_t i) {
    return i < arguments.size() ? "(" + arguments[i] + ")" : "NULL";
  };
  const std::string_view formula = Formulas().at(name);
  std::string sql =
      fmt::format(fmt::runtime(formula), fmt::arg("a", argument(0)), fmt::arg("b", argument(1)),
                  fmt::arg("version", QuoteText(*settings_->Find("server_version"))),
                  fmt::arg("database", QuoteText(settings_->database())),
                  fmt::arg("user", QuoteText(settings_->user())), fmt::arg("process", process_),
                  fmt::arg("size", "(SELECT map(list(oid), list(bytes)) FROM tarn_relations)"),
                  fmt::arg("may_read", fmt::format("regexp_matches({}, '(?i)select|usage|connect')",
                                                   argument(arguments.size() - 1))));
  // A table function may not stand in brackets.
  return name == "pg_partition_ancestors" || name == "pg_get_keywords" ? sql : "(" + sql + ")";
}

std::string SystemFunctions::Cast(const std::string& sql, const std::string& type, bool is_column) {
  if (type == "regclass" || type == "regtype") {
    if (is_column) {
      return type == "regclass" ? NameOfOid("tarn_relations", "full_name", sql)
                                : NameOfOid("tarn_types", "sql_name", sql);
    }
    return fmt::format(fmt::runtime(Formulas().at("to_" + type)), fmt::arg("a", sql));
  }
  const bool is_text = type == "name" || type == "char" || type.starts_with("reg");
  return sql + "::" + (is_text ? "VARCHAR" : type == "oid" ? "UINTEGER" : type);
}

}  // namespace tarn::pgwire
