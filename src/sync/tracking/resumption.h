#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "base/progress.h"
#include "connectors/file_reader.h"
#include "lake/table_writer.h"
#include "sync/tracking/shard_change.h"

namespace tarn {

// Lets the reading of a whole shard go on where a killed run or a dropped connection left it. The
// rows of an earlier state stay only where their fingerprints still hold, so the result is one
// committed state all the same.
class Resumption {
 public:
  using Clock = std::chrono::steady_clock;

  // `recipe` says all that decides what a row of the source becomes; if it is empty, nothing is
  // saved or resumed. `start` is when the table's sync began.
  Resumption(Stage& stage, const FileFormat& format, size_t most_ranges, std::string shard,
             std::string recipe, Clock::time_point start);

  // Narrows `change` to what the draft lacks, if there is one. Returns the rows that it spares.
  int64_t Resume(TableReader& reader, PartitionFolders& folders, ShardChange& change);

  // Narrows `change` further, by the files of a pushed tree whose bytes can be taken as they are.
  // REQUIRES: the rows that `reader` gives would be stored unchanged, and not compared.
  void CopyOriginals(FileReader& reader, PartitionFolders& folders, ShardChange& change,
                     Progress& progress);

  // Like WriteFiles, with the resumed files besides. `read` returns what TableReader::Read does.
  // Sets `change.ranges` if they are unknown.
  struct SliceResult {
    std::vector<Range> ranges;
    bool has_bad_rows = false;
  };
  using Reader = std::function<SliceResult(size_t slice, int worker, const RowSink& sink)>;
  std::vector<DataFile> Write(PartitionFolders& folders, size_t slices, const Reader& read,
                              ShardChange& change);

  // Saves the finished shard, if the sync has been going long enough for that to be worth it.
  void SaveFinished(const std::vector<DataFile>& files);

 private:
  bool IsDue(const std::function<int64_t()>& rows_per_group) const;
  void Save(std::vector<DraftFile> files);

  Stage& stage_;
  const FileFormat& format_;
  const size_t most_ranges_;
  const std::string shard_;
  const std::string recipe_;
  const Clock::time_point start_;
  Clock::time_point last_saved_;
  Clock::duration saving_took_{};

  std::vector<DataFile> resumed_files_;
  RangeSums written_;  // Of the rows in the files so far, resumed ones included.
  RangeSums spoiled_;  // 1 for each part that had a bad row.
};

}  // namespace tarn
