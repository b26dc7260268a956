#include "lake/edited_file.h"

#include <utility>

namespace tarn {

std::vector<EditedFile> Unedited(std::vector<DataFile> files) {
  std::vector<EditedFile> edited;
  edited.reserve(files.size());
  for (DataFile& file : files) edited.push_back({.file = std::move(file)});
  return edited;
}

EditedFile Emptied(DataFile file) {
  EditedFile emptied = {.file = std::move(file)};
  emptied.edits.Add({.count = emptied.file.rows});
  return emptied;
}

std::vector<Piece> PiecesOf(const EditedFile& edited) {
  std::vector<Piece> pieces;
  RowEdits::Reader reader(edited.edits);
  int64_t row = 0;
  for (GroupPositions& group : PositionsFromText(edited.file.positions)) {
    const int64_t end = row + group.rows;
    Piece piece = {.file = &edited.file,
                   .group = static_cast<int>(pieces.size()),
                   .first_row = row,
                   .positions = std::move(group)};
    while (row < end && !piece.loses_rows) {
      const RowEdit* const edit = reader.From(row);
      if (edit == nullptr || edit->first >= end) break;
      piece.edits = &edited.edits;
      piece.loses_rows = !edit->position;
      row = edit->end();
    }
    pieces.push_back(std::move(piece));
    row = end;
  }
  return pieces;
}

Survivors ApplyEdits(const Stage& stage, const Piece& piece) {
  Survivors survivors;
  const RowEdits none;
  RowEdits::Reader reader(piece.edits != nullptr ? *piece.edits : none);
  const RowEdit* edit = reader.From(piece.first_row);
  for (uint32_t row = 0;
       const Position old : LoadPositions(stage.positions_folder, piece.positions)) {
    const int64_t in_file = piece.first_row + row;
    if (edit != nullptr && edit->end() <= in_file) edit = reader.From(in_file);
    const bool edited = edit != nullptr && edit->first <= in_file;
    if (const std::optional<Position> position = edited ? edit->position : old) {
      survivors.rows.push_back(row);
      survivors.positions.push_back(*position);
    }
    ++row;
  }
  return survivors;
}

}  // namespace tarn
