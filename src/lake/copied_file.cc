#include "lake/copied_file.h"

#include <arrow/io/file.h>
#include <fcntl.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "base/hash.h"
#include "lake/arrow_types.h"
#include "lake/parquet/footer.h"
#include "lake/positions.h"

namespace tarn {
namespace {

// Nullopt unless it has the format's columns, and its chunks follow each other with no gap.
std::optional<std::vector<RowGroup>> OutlineOf(const File& original, const FileFormat& format,
                                               int64_t& footer_bytes) try {
  const auto footer = parquet::ReadMetaData(
      Unwrap(arrow::io::ReadableFile::Open(fcntl(original.descriptor(), F_DUPFD_CLOEXEC, 0))));
  if (!footer->schema()->Equals(format.parquet_schema())) return std::nullopt;
  std::vector<RowGroup> groups(footer->num_row_groups());
  int64_t end = std::ssize(kParquetMagic);
  for (int index = 0; RowGroup& group : groups) {
    const auto described = footer->RowGroup(index++);
    group.rows = described->num_rows();
    if (group.rows <= 0 || group.rows > kRowGroupRows) return std::nullopt;
    for (int leaf = 0; leaf < footer->num_columns(); ++leaf) {
      const auto metadata = described->ColumnChunk(leaf);
      const Chunk& chunk = group.chunks.emplace_back(Chunk::FromMetadata(*metadata));
      if (metadata->data_page_offset() != end + chunk.dictionary_bytes || chunk.bytes < 0 ||
          chunk.bytes > original.Size())
        return std::nullopt;
      end += chunk.bytes;
    }
  }
  footer_bytes = footer->size();
  // The footer's length and the magic come last.
  if (groups.empty() || end + footer_bytes + 8 != original.Size()) return std::nullopt;
  return groups;
} catch (const parquet::ParquetException&) {
  return std::nullopt;
}

}  // namespace

std::optional<DataFile> StageCopy(Stage& stage, const FileFormat& format, const File& original,
                                  DataFile file, Position position) {
  const auto groups = OutlineOf(original, format, file.footer_bytes);
  if (!groups) return std::nullopt;
  const std::string path = stage.PathOf(file.path);
  stage.file_system.MakeFolders(ParentPath(path));
  {
    const std::scoped_lock lock(stage.begun_mutex);
    stage.begun.push_back(file.path);
  }
  Hasher hasher;
  for (const int64_t size = original.Size(); file.bytes < size;) {
    const std::string block =
        original.ReadExactly(file.bytes, std::min<int64_t>(size - file.bytes, 1 << 20));
    hasher.Add(block);
    stage.file_system.Write(path, file.bytes, block);
    file.bytes += std::ssize(block);
  }
  file.hash = hasher.Result().ToHex();
  std::vector<GroupPositions> positions;
  for (const RowGroup& group : *groups) {
    positions.push_back(StorePositions(stage.pack, std::vector<Position>(group.rows, position)));
    file.rows += group.rows;
  }
  file.positions = PositionsToText(positions);
  file.stats = FileStats(format, *groups, file.partition);
  return file;
}

}  // namespace tarn
