#pragma once

#include <cstdint>
#include <span>

#include "catalog/table.h"
#include "sync/definition.h"
#include "sync/state/checkpoint.h"
#include "sync/table_options.h"

namespace tarn {

// What the lake remembers of a table that exists, understood.
struct RecordedTable {
  RecordedTable(const TableVersion& version, TableLayout table_layout,
                std::span<const DataFile> files);

  // False for a constant or a date part.
  bool ComesFromSource(const std::string& column) const;
  // The columns that were let in or kept out. None under --columns, which saw no others.
  std::vector<std::string> DecidedNames() const;

  TableLayout layout;
  Definition definition;
  TableOptions options;
  Checkpoint checkpoint;
  int64_t kept_rows = 0;  // Those that are only in the lake.
};

}  // namespace tarn
