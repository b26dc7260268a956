#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/view_record.h"
#include "sql/row_selection.h"

namespace tarn {

// A table that a view reads, and how its rows differ from those that the view last saw.
struct InputTable {
  // The caller keeps `now` pinned.
  InputTable(const Catalog& catalog, TableVersion now);

  // What to record for the next Compare.
  SeenInput Seen() const;
  // Fills in the selections. Returns false if it cannot tell them, because rows have gone and the
  // version that held them has expired or was erased from.
  bool Compare(const Catalog& catalog, const SeenInput& before);

  TableVersion version;
  TableLayout layout;
  std::string folder;
  std::vector<DataFile> files;
  IdSet ids;

  RowSelection added;
  RowSelection removed;
  IdSet old_ids;
  std::optional<SnapshotPin> old_files;
};

}  // namespace tarn
