#include "sync/carry.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "lake/data_file_reader.h"
#include "lake/table_writer.h"

namespace tarn {

Rows ReadSurvivors(const Stage& stage, const TableLayout& layout, const Piece& piece) {
  Survivors survivors = ApplyEdits(stage, piece);
  if (survivors.rows.empty()) return {};
  DataFileReader reader(stage.PathOf(piece.file->path), layout, piece.file->partition);
  return {.values = reader.ReadRows(piece.group, survivors.rows),
          .positions = std::move(survivors.positions)};
}

std::vector<DataFile> CarryRows(Stage& stage, const TableLayout& from,
                                std::vector<EditedFile> files, const Shaper& shaper,
                                const FileFormat& format, PartitionFolders& folders) {
  std::erase_if(files, [](const EditedFile& old) { return old.RemovedRows() == old.file.rows; });
  if (files.empty()) return {};
  ParallelFor(files.size(), stage.resources.threads,
              [&](size_t i, int) { CheckSound(stage.PathOf(files[i].file.path), files[i].file); });
  std::vector<Piece> pieces;
  for (const EditedFile& file : files)
    std::ranges::move(PiecesOf(file), std::back_inserter(pieces));
  return WriteFiles(stage, format, folders, files[0].file.shard, pieces.size(),
                    [&](size_t i, int, const RowSink& sink) {
                      Rows rows = ReadSurvivors(stage, from, pieces[i]);
                      if (!rows.positions.empty()) sink(shaper.Shape(std::move(rows)));
                    });
}

}  // namespace tarn
