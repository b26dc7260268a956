#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "catalog/table.h"
#include "lake/positions.h"
#include "lake/row_edits.h"
#include "lake/rows.h"
#include "lake/stage.h"

namespace tarn {

// A file, committed or just staged, and what is to become of its rows.
struct EditedFile {
  DataFile file;
  RowEdits edits;

  // REQUIRES: rows come in rising order.
  void Edit(int64_t row, std::optional<Position> position) {
    edits.Add({.first = row, .count = 1, .position = position});
  }
  int64_t RemovedRows() const { return edits.removed_rows(); }
};

// Files that keep all their rows, and one that keeps none.
std::vector<EditedFile> Unedited(std::vector<DataFile> files);
EditedFile Emptied(DataFile file);

// One row group of an EditedFile, which must outlive it and stay as it is.
struct Piece {
  const DataFile* file = nullptr;
  int group = 0;
  int64_t first_row = 0;
  GroupPositions positions;
  const RowEdits* edits = nullptr;  // Of the file, if any reaches into the piece.
  bool loses_rows = false;
};

std::vector<Piece> PiecesOf(const EditedFile& edited);

// The rows of a piece that stay, and the position of each.
struct Survivors {
  std::vector<uint32_t> rows;
  std::vector<Position> positions;
};

Survivors ApplyEdits(const Stage& stage, const Piece& piece);

}  // namespace tarn
