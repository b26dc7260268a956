#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "catalog/table.h"
#include "lake/draft.h"
#include "lake/parquet/file_format.h"
#include "lake/parquet/row_group.h"
#include "lake/positions.h"
#include "lake/stage.h"

namespace tarn {

// The files of one shard in one partition.
struct FilePlace {
  std::string shard;
  PartitionValues partition;
  std::string folder;  // Below the table's data folder.

  static FilePlace Of(const DataFile& file) {
    return {.shard = file.shard, .partition = file.partition, .folder = ParentPath(file.path)};
  }
};

// Appends row groups to new files in one place, starting another file near kFileBytes. It holds no
// descriptor and none of their bytes. Not thread-safe.
class PartitionWriter {
 public:
  PartitionWriter(Stage& stage, const FileFormat& format, FilePlace place);

  void Append(RowGroup group, GroupPositions positions);
  // Returns the files, which are complete but not yet durable.
  std::vector<DataFile> Finish();

  // Adds the files as Finish would leave them now, and goes on.
  void AddDrafts(std::vector<DraftFile>& drafts) const;

  // Writes a file with all of a table's columns and no rows, and returns its path.
  static std::string WriteEmptyFile(Stage& stage, const TableLayout& layout);

 private:
  void BeginFile();
  void Write(std::string_view bytes);
  void EndFile();

  Stage& stage_;
  const FileFormat& format_;
  FilePlace place_;
  std::vector<DataFile> files_;

  // Of the last file, while it is being written.
  std::optional<Hasher> hasher_;
  std::vector<RowGroup> groups_;
  std::vector<GroupPositions> positions_;
};

}  // namespace tarn
