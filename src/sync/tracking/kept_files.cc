#include "sync/tracking/kept_files.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "lake/arrow_types.h"
#include "lake/convert.h"
#include "lake/data_file_reader.h"
#include "lake/row_hash.h"

namespace tarn {
namespace {

// By the columns that both layouts have, in the new types.
std::vector<Hash128> HashPiece(const Stage& stage, const KeyedChange& change,
                               const TableLayout& layout, const Piece& piece) {
  ThrowIfInterrupted();
  const auto rows = DataFileReader(stage.PathOf(piece.file->path), layout, piece.file->partition)
                        .Read(piece.group);
  std::vector<Column> columns;
  arrow::ArrayVector arrays;
  for (const Column& column : change.layout.columns) {
    if (!change.old_layout.Find(column.name)) continue;
    columns.push_back(column);
    arrays.push_back(ConvertExactly(rows->column(*layout.Find(column.name)), column));
  }
  return HashRows(*arrow::RecordBatch::Make(ArrowSchemaOf(columns), rows->num_rows(), arrays));
}

// Gives each row of a file the position that `decide` returns for it.
template <typename Decide>
void Reedit(const Stage& stage, EditedFile& old, Decide decide) {
  EditedFile next;
  for (const Piece& piece : PiecesOf(old)) {
    const std::vector<Position> before = LoadPositions(stage.positions_folder, piece.positions);
    const Survivors survivors = ApplyEdits(stage, piece);
    std::vector<std::optional<Position>> after(before.size());
    for (size_t i = 0; i < survivors.rows.size(); ++i)
      after[survivors.rows[i]] = survivors.positions[i];
    decide(piece, before, after);
    for (int64_t row = 0; row < std::ssize(before); ++row) {
      if (after[row] != before[row]) next.Edit(piece.first_row + row, after[row]);
    }
  }
  old.edits = std::move(next.edits);
}

int64_t DropReturned(const Stage& stage, const KeyedChange& change, const FileStock& files,
                     std::vector<EditedFile>& old) {
  int64_t rows = 0;
  for (const DataFile& file : change.written) rows += file.rows;
  const uint64_t passes = PassesOverKeys(rows, stage.resources);
  int64_t dropped = 0;
  for (uint64_t pass = 0; pass < passes; ++pass) {
    std::unordered_map<Hash128, int64_t, LowBits> came;
    for (const EditedFile& file : Unedited({change.written.begin(), change.written.end()})) {
      for (const Piece& piece : PiecesOf(file)) {
        if (!Overlaps(files.returned, piece.positions.bounds)) continue;
        const std::vector<Hash128> hashes = HashPiece(stage, change, change.layout, piece);
        for (size_t row = 0;
             const Position position : LoadPositions(stage.positions_folder, piece.positions)) {
          const Hash128& hash = hashes[row++];
          if (hash.high % passes == pass && Overlaps(files.returned, {position, position}))
            ++came[hash];
        }
      }
    }
    for (EditedFile& file : old) {
      Reedit(stage, file, [&](const Piece& piece, auto&, auto& after) {
        if (std::ranges::count(after, kOnlyInLake) == 0) return;
        const std::vector<Hash128> hashes = HashPiece(stage, change, change.old_layout, piece);
        for (size_t row = 0; row < hashes.size(); ++row) {
          const auto twin = came.find(hashes[row]);
          if (after[row] != kOnlyInLake || twin == came.end() || twin->second-- <= 0) continue;
          after[row].reset();
          ++dropped;
        }
      });
    }
  }
  return dropped;
}

}  // namespace

KeyCounts KeepRowsOfFiles(const Stage& stage, const KeyedChange& change, const FileStock& files,
                          std::vector<EditedFile>& old) {
  std::vector<Interval> present;
  for (const Range& file : files.present) present.push_back(file.positions);
  std::atomic<int64_t> left = 0;
  ParallelFor(old.size(), stage.resources.threads, [&](size_t i, int) {
    if (old[i].edits.empty() && CountOnlyInLake(old[i].file) == old[i].file.rows) return;
    Reedit(stage, old[i], [&](const Piece&, const std::vector<Position>& before, auto& after) {
      for (size_t row = 0; row < before.size();) {
        const Position file = before[row];
        const size_t end = std::find_if(before.begin() + row, before.end(),
                                        [&](Position other) { return other != file; }) -
                           before.begin();
        if (!Overlaps(present, {file, file})) {
          std::fill(after.begin() + row, after.begin() + end, kOnlyInLake);
          left += file == kOnlyInLake ? 0 : end - row;
        }
        row = end;
      }
    });
  });
  return {.deleted = left,
          .replaced = files.returned.empty() ? 0 : DropReturned(stage, change, files, old)};
}

}  // namespace tarn
