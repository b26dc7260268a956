#include "sync/rows/carry.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "connectors/values/json.h"
#include "lake/convert.h"
#include "lake/data_file_reader.h"
#include "lake/table_writer.h"

namespace tarn {
namespace {

// Text and JSON are one type to Arrow, and DuckDB reads no JSON column that holds anything else.
void CheckNewJson(const arrow::RecordBatch& rows, const TableLayout& from, const TableLayout& to) {
  for (int index = 0; const Column& column : to.columns) {
    const std::shared_ptr<arrow::Array> values = rows.column(index++);
    const std::optional<size_t> old = from.Find(column.name);
    if (column.type.id != TypeId::kJson || !old || from.columns[*old].type == column.type) continue;
    const auto& texts = static_cast<const arrow::StringArray&>(*values);
    for (int64_t row = 0; row < texts.length(); ++row) {
      if (texts.IsNull(row) || IsJson(texts.GetView(row))) continue;
      throw Error(ErrorKind::kData, fmt::format("column '{}' holds {}, which is not JSON",
                                                column.name, DescribeValue(texts, row)))
          .WithHint(fmt::format("keep it text, with --type {}=VARCHAR", column.name));
    }
  }
}

}  // namespace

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
                      if (rows.positions.empty()) return;
                      rows = shaper.Shape(std::move(rows));
                      CheckNewJson(*rows.values, from, format.layout());
                      sink(std::move(rows));
                    });
}

}  // namespace tarn
