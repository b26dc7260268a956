#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "view/updates.h"

namespace tarn {
namespace {

using Partitions = std::set<PartitionValues>;

Partitions ChangedPartitions(SqlSession& session, const ViewPlan& plan, const PlanRows& rows,
                             size_t input) {
  const InputTable& table = rows.Table(input);
  if (rows.WindowMoved(input)) {
    std::vector<std::string> keys;
    keys.reserve(plan.source_keys.size());
    for (const size_t key : plan.source_keys)
      keys.push_back(QuoteName(table.layout.columns[key].name));
    const TextRows values = session.QueryText(
        fmt::format("SELECT DISTINCT {} FROM ({})", Join(keys, ", "),
                    UnionAll({rows.InputChange(input, PlanRows::Side::kAdded),
                              rows.InputChange(input, PlanRows::Side::kRemoved)})));
    return {values.begin(), values.end()};
  }
  Partitions changed;
  for (const RowSelection* selection : {&table.added, &table.removed}) {
    for (const PartitionValues& partition : selection->Partitions()) {
      changed.insert(ValuesOf(table.layout, partition, plan.source_keys));
    }
  }
  return changed;
}

// For a view that is partitioned otherwise than its input.
void RemoveByValue(const ViewPlan& plan, const Partitions& changed, StoredRows& view) {
  std::vector<std::string> tuples;
  for (const PartitionValues& values : changed) {
    std::vector<std::string> items;
    for (const auto& value : values) items.push_back(value ? QuoteText(*value) : "NULL");
    tuples.push_back("(" + Join(items, ", ") + ")");
  }
  std::string condition = "true";
  for (size_t i = 0; i < plan.view_keys.size(); ++i) {
    condition += fmt::format(" AND c{} IS NOT DISTINCT FROM col{}::{}", plan.view_keys[i], i,
                             plan.types[plan.view_keys[i]]);
  }
  view.Remove(view.files(),
              fmt::format("SELECT __tarn_file, __tarn_row FROM ({}) SEMI JOIN (VALUES {}) ON {}",
                          view.Scan(view.files()), Join(tuples, ", "), condition));
}

}  // namespace

void ReplacePartitions(SqlSession& session, const ViewPlan& plan, const PlanRows& rows,
                       StoredRows& view) {
  const size_t input = plan.keyed_input;
  const InputTable& table = rows.Table(input);
  const Partitions changed = ChangedPartitions(session, plan, rows, input);
  if (changed.empty()) return;
  std::vector<DataFile> files = table.files;
  std::erase_if(files, [&](const DataFile& file) {
    return !changed.contains(ValuesOf(table.layout, file.partition, plan.source_keys));
  });
  if (files.size() == table.files.size()) throw NeedsFullRefresh("every partition changed");

  const auto is_key = [&](size_t column) { return view.layout().IsPartitionKey(column); };
  if (std::ranges::all_of(plan.view_keys, is_key)) {
    view.RemoveFiles(view.FilesOf(plan.view_keys, changed));
  } else {
    RemoveByValue(plan, changed, view);
  }
  view.Add(rows.CoreInPieces(files, view.threads()));
}

}  // namespace tarn
