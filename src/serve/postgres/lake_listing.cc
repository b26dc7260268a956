#include "serve/postgres/lake_listing.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/view_record.h"
#include "serve/postgres/description.h"
#include "serve/postgres/row_messages.h"
#include "serve/postgres/types.h"
#include "sql/lake_views.h"
#include "sql/scalar_text.h"

namespace tarn::pgwire {
namespace {

// Rows as one text of JSON, which DuckDB parses far faster than as many literals.
class Listing {
 public:
  // `columns` is a struct's fields in SQL.
  Listing(std::string_view name, std::string_view columns) : name_(name), columns_(columns) {}

  template <typename... Values>
  void Add(const Values&... values) {
    json_ += json_.empty() ? "[" : ",[";
    (Append(values), ...);
    json_.back() = ']';
  }

  std::string Clause() const {
    std::vector<std::string> items;
    for (const std::string& column : SplitList(columns_)) {
      const size_t space = column.find(' ');
      items.push_back(fmt::format("fields[{}]::{} AS {}", items.size() + 1,
                                  column.substr(space + 1), QuoteName(column.substr(0, space))));
    }
    return fmt::format(
        R"({} AS NOT MATERIALIZED (SELECT {} FROM (SELECT unnest(from_json({}, '[["VARCHAR"]]')) AS fields)))",
        name_, Join(items, ", "), QuoteText("[" + json_ + "]"));
  }

 private:
  template <typename Value>
  void Append(const Value& value) {
    AppendJsonString(fmt::to_string(value), json_);
    json_ += ',';
  }

  std::string_view name_;
  std::string_view columns_;
  std::string json_;
};

// The lake's tables and views.
class Relations {
 public:
  Relations(QueryService& service, const QueryRequest& request)
      : service_(&service), request_(&request), catalog_(Catalog::OpenIfPresent(service.lake())) {
    if (!catalog_) return;
    pin_ = catalog_->Pin(request.snapshot);
    for (TableVersion& table : catalog_->TablesAndViews(pin_->snapshot)) {
      const auto [schema, name] = SplitAtDot(table.name).value_or(std::pair("public", table.name));
      if (!schemas_.contains(schema)) schemas_[schema] = NewOid(schema + ".");
      relations_.push_back({NewOid(table.name), schema, name, std::move(table)});
    }
  }

  std::string SchemasClause() const {
    Listing listing("tarn_schemas", "oid BIGINT, name VARCHAR");
    for (const auto& [name, oid] : schemas_) listing.Add(oid, name);
    return listing.Clause();
  }

  std::string RelationsClause() const {
    Listing listing(
        "tarn_relations",
        "oid BIGINT, name VARCHAR, full_name VARCHAR, schema_oid BIGINT, schema_name VARCHAR, "
        "kind VARCHAR, row_count BIGINT, bytes BIGINT, definition VARCHAR");
    for (const auto& [oid, schema, name, table] : relations_) {
      listing.Add(oid, name, table.name, schemas_.at(schema), schema,
                  table.is_plain_view() ? 'v'
                  : table.is_view()     ? 'm'
                                        : 'r',
                  table.rows, table.bytes,
                  table.is_view() ? ViewRecord::Of(table).definition.sql : "");
    }
    return listing.Clause();
  }

  // Types are those that a query's rows would have, so DuckDB is asked for them.
  std::string ColumnsClause() const {
    std::map<std::string, ResultColumn> by_type;
    std::vector<TableLayout> layouts;
    for (const Relation& relation : relations_) {
      for (const Column& column : layouts.emplace_back(catalog_->Layout(relation.table)).columns) {
        by_type[column.type.SqlName()];
      }
    }
    std::string select = "SELECT 0";
    for (const auto& [type, column] : by_type) select += ", NULL::" + type;
    const std::vector<ResultColumn> found = Describe(select);
    size_t next = 0;
    for (auto& [type, column] : by_type) column = found.at(++next);

    Listing listing(
        "tarn_columns",
        "relation BIGINT, number SMALLINT, name VARCHAR, type_oid BIGINT, modifier INTEGER");
    for (size_t i = 0; i < relations_.size(); ++i) {
      std::vector<ResultColumn> columns = ColumnsOfView(relations_[i].table);
      for (const Column& column : layouts[i].columns) {
        columns.emplace_back(by_type[column.type.SqlName()]).name = column.name;
      }
      for (int number = 0; const ResultColumn& column : columns) {
        listing.Add(relations_[i].oid, ++number, column.name, column.type, column.modifier);
      }
    }
    return listing.Clause();
  }

 private:
  struct Relation {
    uint32_t oid;
    std::string schema;
    std::string name;
    TableVersion table;
  };

  uint32_t NewOid(std::string_view name) {
    constexpr uint32_t kFirst = 16384;  // PostgreSQL keeps those below for itself.
    auto oid = static_cast<uint32_t>(kFirst + (Hash64(name) % (1U << 30)));
    while (!oids_.insert(oid).second) ++oid;
    return oid;
  }

  std::vector<ResultColumn> Describe(const std::string& sql) const {
    QueryRequest request = {.sql = sql,
                            .abandoned = request_->abandoned,
                            .snapshot = request_->snapshot,
                            .own_bytes = sql.size()};
    return ColumnsOf(DescribeQuery(*service_, std::move(request), {}).row_description);
  }

  // A view that no client can query has none, and hides no other's.
  std::vector<ResultColumn> ColumnsOfView(const TableVersion& table) const try {
    return table.is_plain_view() ? Describe("FROM " + QuoteName(table.name))
                                 : std::vector<ResultColumn>();
  } catch (const Error& error) {
    if (FailureOf(error) > QueryFailure::kNoTable) throw;
    return {};
  }

  QueryService* service_;
  const QueryRequest* request_;
  std::unique_ptr<Catalog> catalog_;
  std::optional<SnapshotPin> pin_;
  std::map<std::string, uint32_t> schemas_ = {
      {"pg_catalog", 11}, {"public", 2200}, {"information_schema", 13000}};
  std::vector<Relation> relations_;
  std::set<uint32_t> oids_;
};

std::string TypesClause() {
  Listing listing("tarn_types",
                  "oid BIGINT, name VARCHAR, sql_name VARCHAR, bytes SMALLINT, category VARCHAR, "
                  "element BIGINT, array_oid BIGINT");
  for (const Type& type : Types()) {
    listing.Add(type.oid, type.name, type.sql_name, type.bytes, type.category, 0, type.array_oid);
    listing.Add(type.array_oid, fmt::format("_{}", type.name), fmt::format("{}[]", type.sql_name),
                -1, 'A', type.oid, 0);
  }
  return listing.Clause();
}

}  // namespace

std::vector<std::string> ListingClauses(QueryService& service, const Settings& settings,
                                        const QueryRequest& request, std::string_view sql) {
  const auto reads = [&](std::string_view name) {
    return sql.find(name) != std::string_view::npos;
  };
  std::vector<std::string> clauses;
  if (reads("tarn_login")) {
    Listing listing("tarn_login", "catalog_name VARCHAR, role_name VARCHAR");
    listing.Add(settings.database(), settings.user());
    clauses.push_back(listing.Clause());
  }
  if (reads("tarn_settings")) {
    Listing listing("tarn_settings", "name VARCHAR, setting VARCHAR");
    for (const auto& [name, value] : settings.all()) listing.Add(name, value);
    clauses.push_back(listing.Clause());
  }
  if (reads("tarn_types")) clauses.push_back(TypesClause());
  if (reads("tarn_schemas") || reads("tarn_relations") || reads("tarn_columns")) {
    const Relations relations(service, request);
    if (reads("tarn_schemas")) clauses.push_back(relations.SchemasClause());
    if (reads("tarn_relations")) clauses.push_back(relations.RelationsClause());
    if (reads("tarn_columns")) clauses.push_back(relations.ColumnsClause());
  }
  return clauses;
}

}  // namespace tarn::pgwire
