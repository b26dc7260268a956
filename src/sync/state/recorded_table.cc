#include "sync/state/recorded_table.h"

#include <utility>

#include "base/text.h"
#include "lake/positions.h"

namespace tarn {

RecordedTable::RecordedTable(const TableVersion& version, TableLayout table_layout,
                             std::span<const DataFile> files)
    : layout(std::move(table_layout)),
      definition(Definition::FromJson(version.definition)),
      options(TableOptions::Parse(definition.settings)),
      checkpoint(Checkpoint::FromJson(version.checkpoint)) {
  for (const DataFile& file : files) kept_rows += CountOnlyInLake(file);
}

bool RecordedTable::ComesFromSource(const std::string& column) const {
  std::vector<std::string> added = checkpoint.ConstantNames();
  for (const PartitionKey& key : options.partition_by) {
    if (key.part != DatePart::kNone) added.push_back(key.name);
  }
  return std::ranges::none_of(added, [&](auto& name) { return EqualsIgnoringCase(name, column); });
}

std::vector<std::string> RecordedTable::DecidedNames() const {
  if (!options.columns.empty()) return {};
  std::vector<std::string> names = layout.ColumnNames();
  names.insert(names.end(), options.exclude.begin(), options.exclude.end());
  return names;
}

}  // namespace tarn
