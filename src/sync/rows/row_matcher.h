#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/hash.h"
#include "catalog/table.h"
#include "lake/dictionary.h"
#include "lake/edited_file.h"
#include "lake/rows.h"
#include "lake/stage.h"

namespace tarn {

// The position of a row that was read by its key or cursor, and not by a range.
inline constexpr Position kUnplaced = kOnlyInLake + 1;
inline constexpr Interval kEveryPosition = {.first = kUnplaced, .last = INT64_MAX};

// Picks rows of a row group by their values, in rising order. Any thread may call it.
using RowPicker = std::function<std::vector<uint32_t>(const Piece&)>;

// How much of one shard a sync reads again, and what it does with the rows that the lake has there.
struct Rereading {
  enum class Kind : uint8_t {
    kCompare,  // Each old row in `stale` stays if the same row is read again.
    kAfresh,   // All rows are written anew, but a file that comes out the same stays.
    kReplace,  // No old file stays.
  };

  Kind kind = Kind::kCompare;
  std::vector<Interval> stale;  // Sorted and disjoint.
  // Stands in for `stale`. A picked row that is read again keeps its position.
  RowPicker pick;
  bool replaces_by_key = false;  // A row that comes removes the unpicked one with its key.
  bool only_adds = false;        // No old row is removed.
};

// Sets the rows that a sync reads against those that one shard's files hold, as multisets of
// values, so that only a real difference changes a file.
class RowMatcher {
 public:
  // About what comparing takes in memory for each old row.
  static constexpr int64_t kRowBytes = 160;

  // How many rows it can compare in its share of memory.
  static int64_t MostRows(const Resources& resources);

  // Reads the old rows that must be compared. `layout` is that of `files`.
  RowMatcher(const Stage& stage, const TableLayout& layout, std::vector<DataFile> files,
             const Rereading& rereading);

  // The rows that the files do not hold already. Any thread may call.
  Rows Unmatched(Rows rows);

  // Returns the old files, edited to move each row that was read again and to remove each that was
  // not. Unless rows were compared, that is every row, even one that is only in the lake; but
  // where a file of `written` equals an old one, the old one takes its place there instead.
  std::vector<EditedFile> Finish(std::vector<DataFile>& written);

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // An old row that may have changed.
  struct Suspect {
    int64_t row = 0;
    Position old_position = 0;
    std::optional<Position> new_position;
    uint32_t file = 0;
    uint32_t next_equal = kNone;
  };

  // The removal of a row group's old rows, where there is no room to compare them.
  struct Uncompared {
    uint32_t file = 0;
    int64_t first_row = 0;  // Of the group.
    RowEdits removals;
  };

  void FindSuspects(const Stage& stage, const TableLayout& layout, const Rereading& rereading);
  void ReuseEqualFiles(std::vector<DataFile>& written);

  Rereading::Kind kind_;
  bool moves_;
  bool removes_;
  std::vector<EditedFile> files_;
  std::vector<Suspect> suspects_;       // By file, then row.
  std::vector<Uncompared> uncompared_;  // Likewise.
  Dictionary<Hash128> values_;
  std::mutex mutex_;
  std::vector<uint32_t> first_unmatched_;  // For each of `values_`.
  std::atomic<size_t> unmatched_ = 0;
};

}  // namespace tarn
