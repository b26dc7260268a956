#include "sync/recorded_table.h"

#include <utility>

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

}  // namespace tarn
