#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "catalog/table.h"
#include "lake/positions.h"
#include "lake/rows.h"
#include "lake/stage.h"

namespace tarn {

// Neighbouring rows of a file that move to one position, or without one are removed.
struct RowEdit {
  int64_t first = 0;
  int64_t count = 0;
  std::optional<Position> position;
};

// A file, committed or just staged, and what is to become of its rows.
struct EditedFile {
  DataFile file;
  std::vector<RowEdit> edits;

  // REQUIRES: rows come in rising order.
  void Edit(int64_t row, std::optional<Position> position);
  int64_t RemovedRows() const;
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
  std::span<const RowEdit> edits;  // Those that reach into it.

  bool LosesRows() const;
};

std::vector<Piece> PiecesOf(const EditedFile& edited);

// The rows of a piece that stay, and the position of each.
struct Survivors {
  std::vector<uint32_t> rows;
  std::vector<Position> positions;
};

Survivors ApplyEdits(const Stage& stage, const Piece& piece);

}  // namespace tarn
