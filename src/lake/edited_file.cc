#include "lake/edited_file.h"

#include <algorithm>
#include <utility>

namespace tarn {

void EditedFile::Edit(int64_t row, std::optional<Position> position) {
  if (edits.empty() || edits.back().first + edits.back().count != row ||
      edits.back().position != position) {
    edits.push_back({.first = row, .position = position});
  }
  ++edits.back().count;
}

int64_t EditedFile::RemovedRows() const {
  int64_t rows = 0;
  for (const RowEdit& edit : edits) rows += edit.position ? 0 : edit.count;
  return rows;
}

std::vector<EditedFile> Unedited(std::vector<DataFile> files) {
  std::vector<EditedFile> edited;
  edited.reserve(files.size());
  for (DataFile& file : files) edited.push_back({.file = std::move(file)});
  return edited;
}

EditedFile Emptied(DataFile file) {
  const RowEdit all = {.count = file.rows};
  return {.file = std::move(file), .edits = {all}};
}

bool Piece::LosesRows() const {
  return std::ranges::any_of(edits, [](const RowEdit& edit) { return !edit.position; });
}

std::vector<Piece> PiecesOf(const EditedFile& edited) {
  std::vector<Piece> pieces;
  int64_t row = 0;
  for (GroupPositions& group : PositionsFromText(edited.file.positions)) {
    const int64_t end_row = row + group.rows;
    const auto first = std::ranges::partition_point(
        edited.edits, [&](const RowEdit& edit) { return edit.first + edit.count <= row; });
    const auto end = std::ranges::partition_point(
        edited.edits, [&](const RowEdit& edit) { return edit.first < end_row; });
    pieces.push_back({.file = &edited.file,
                      .group = static_cast<int>(pieces.size()),
                      .first_row = std::exchange(row, end_row),
                      .positions = std::move(group),
                      .edits = {first, end}});
  }
  return pieces;
}

Survivors ApplyEdits(const Stage& stage, const Piece& piece) {
  Survivors survivors;
  auto edit = piece.edits.begin();
  for (uint32_t row = 0;
       const Position old : LoadPositions(stage.positions_folder, piece.positions)) {
    const int64_t in_file = piece.first_row + row;
    if (edit != piece.edits.end() && edit->first + edit->count <= in_file) ++edit;
    const bool edited = edit != piece.edits.end() && edit->first <= in_file;
    if (const std::optional<Position> position = edited ? edit->position : old) {
      survivors.rows.push_back(row);
      survivors.positions.push_back(*position);
    }
    ++row;
  }
  return survivors;
}

}  // namespace tarn
