#include "connectors/postgres/replication/keyed_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"
#include "connectors/postgres/replication/message.h"
#include "connectors/postgres/types/row_decoder.h"

namespace tarn::postgres {
namespace {

void AppendElement(std::string& array, std::string_view value) {
  array += array.empty() ? "\"" : ",\"";
  for (const char c : value) {
    if (c == '"' || c == '\\') array += '\\';
    array += c;
  }
  array += '"';
}

// `arrays` hold each column's values, without the braces.
std::string Condition(std::span<const TableSetup::KeyColumn> columns,
                      std::span<const std::string> arrays) {
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (size_t i = 0; i < columns.size(); ++i) {
    names.push_back("t." + QuoteName(columns[i].name));
    values.push_back(
        fmt::format("unnest({}::text[])::{}", Literal("{" + arrays[i] + "}"), columns[i].type));
  }
  return fmt::format("({}) IN (SELECT {})", Join(names, ", "), Join(values, ", "));
}

}  // namespace

void PlanKeyedRows(RelationReader& reader, std::span<const TableSetup::KeyColumn> columns,
                   std::span<const std::string_view> keys, LogChanges& changes) {
  const ColumnPlans& all = reader.relation().plans;
  ColumnPlans plans = {.zone = all.zone, .check_utf8 = all.check_utf8};
  for (const TableSetup::KeyColumn& column : columns) {
    const auto plan = std::ranges::find_if(
        all.columns, [&](const ColumnPlan& each) { return each.column.name == column.name; });
    if (plan == all.columns.end() || plan->wire == Wire::kMoney) return;
    // Under another type, two keys could become one.
    if (!plan->natural && plan->column.type.id != TypeId::kText) return;
    plans.columns.emplace_back(*plan).binary = false;
  }

  // A key that will not decode is in no row of the lake.
  RowDecoder decoder(plans, "the log", /*keep_bad_rows=*/true);
  std::vector<std::string> arrays(columns.size());
  std::string row;  // As COPY would send it.
  for (std::string_view key : keys) {
    row.clear();
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::string_view value = key.substr(0, key.find('\0'));
      key.remove_prefix(value.size() + 1);
      AppendElement(arrays[i], value);
      AppendNumber(row, static_cast<uint32_t>(value.size()));
      row += value;
    }
    decoder.Add(row, 0, [] { return std::string(); });
  }
  changes.keys = decoder.Finish().rows.values;
  changes.slices = reader.PlanWhere(Condition(columns, arrays));
}

}  // namespace tarn::postgres
