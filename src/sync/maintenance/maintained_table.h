#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lake/held_table.h"
#include "lake/parquet/file_format.h"

namespace tarn {

// A table that has a history, held together with the table of its bad rows.
struct MaintainedTable {
  // Throws kLake, with a suggestion, if the lake knows no such table; throws kBusy. Unless
  // `only_looks`, it first finishes what a killed run left half done.
  MaintainedTable(Lake& lake, const std::string& name, bool only_looks = false);

  // The table, then its rejects if it has them.
  std::vector<HeldTable*> Both();
  // Throws kLake if the table holds another's bad rows, which its syncs count on finding.
  void RefuseIfRejects(std::string_view action) const;

  HeldTable table;
  std::optional<HeldTable> rejects;  // Only if that has a history too.
};

// A change that leaves the table as it is, for the caller to amend.
TableChange NoChange(const HeldTable& table, std::string operation);
// The change that drops it.
TableChange Removal(const HeldTable& table);

// Warns if `files`, which are about to leave a table, hold the only copy of some rows.
void NoteRowsOnlyInLake(std::span<const DataFile> files, std::vector<std::string>& notes);

// The table whose bad rows `version` holds; empty for any other table.
std::string OwnerOfRejects(const TableVersion& version);

// How the files of `version` are written.
FileFormat FormatOf(const TableVersion& version, TableLayout layout);

// Makes the next sync compare every row, for when rows have changed behind the fingerprints' back.
void VoidFingerprints(TableVersion& version);

}  // namespace tarn
