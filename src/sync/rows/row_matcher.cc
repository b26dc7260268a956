#include "sync/rows/row_matcher.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/parallel.h"
#include "lake/data_file_reader.h"
#include "lake/gather.h"
#include "lake/row_hash.h"

namespace tarn {
namespace {

// The rows of one row group that lie at stale positions.
struct StaleRows {
  uint32_t file = 0;
  Piece piece;
  std::vector<uint32_t> rows;
  std::vector<Position> positions;
  std::vector<Hash128> hashes;
  RowEdits removals;  // In place of these, if there is no room to compare them.
};

void FindPickedRows(const Stage& stage, const RowPicker& pick, StaleRows& found) {
  const Piece& piece = found.piece;
  const std::vector<uint32_t> picked = pick(piece);
  if (picked.empty()) return;
  const std::vector<Position> positions = LoadPositions(stage.positions_folder, piece.positions);
  for (const uint32_t row : picked) {
    if (positions[row] == kOnlyInLake) continue;
    found.rows.push_back(row);
    found.positions.push_back(positions[row]);
  }
}

void FindStaleRows(const Stage& stage, std::span<const Interval> stale, StaleRows& found) {
  const Piece& piece = found.piece;
  Position previous = kOnlyInLake;
  bool is_stale = false;
  for (uint32_t row = 0;
       const Position position : LoadPositions(stage.positions_folder, piece.positions)) {
    if (position != std::exchange(previous, position)) {
      is_stale = position != kOnlyInLake && Overlaps(stale, {.first = position, .last = position});
    }
    if (is_stale) {
      found.rows.push_back(row);
      found.positions.push_back(position);
    }
    ++row;
  }
}

void RemoveStaleRows(StaleRows& found) {
  for (const uint32_t row : std::exchange(found.rows, {}))
    found.removals.Add({.first = found.piece.first_row + row, .count = 1});
  found.positions = std::vector<Position>();
}

void HashStaleRows(const Stage& stage, const TableLayout& layout, StaleRows& found) {
  if (found.rows.empty()) return;
  const Piece& piece = found.piece;
  DataFileReader reader(stage.PathOf(piece.file->path), layout, piece.file->partition);
  found.hashes = HashRows(*reader.ReadRows(piece.group, found.rows));
}

}  // namespace

int64_t RowMatcher::MostRows(const Resources& resources) {
  return std::min(resources.memory_bytes / 3, int64_t{1} << 30) / kRowBytes;
}

RowMatcher::RowMatcher(const Stage& stage, const TableLayout& layout, std::vector<DataFile> files,
                       const Rereading& rereading)
    : kind_(rereading.kind),
      moves_(!rereading.pick),
      removes_(!rereading.only_adds),
      files_(Unedited(std::move(files))) {
  if (kind_ == Rereading::Kind::kCompare && (rereading.pick || !rereading.stale.empty()))
    FindSuspects(stage, layout, rereading);
}

void RowMatcher::FindSuspects(const Stage& stage, const TableLayout& layout,
                              const Rereading& rereading) {
  std::vector<StaleRows> groups;
  for (uint32_t file = 0; file < files_.size(); ++file) {
    for (Piece& piece : PiecesOf(files_[file])) {
      if (rereading.pick || Overlaps(rereading.stale, piece.positions.bounds))
        groups.push_back({.file = file, .piece = std::move(piece)});
    }
  }
  std::atomic<int64_t> room = MostRows(stage.resources);
  ParallelFor(groups.size(), stage.resources.threads, [&](size_t i, int) {
    if (rereading.pick) {
      FindPickedRows(stage, rereading.pick, groups[i]);
    } else {
      FindStaleRows(stage, rereading.stale, groups[i]);
    }
    const bool fits = (room -= std::ssize(groups[i].rows)) >= 0;
    if (removes_ && !fits) RemoveStaleRows(groups[i]);
    HashStaleRows(stage, layout, groups[i]);
  });

  // Equal rows are matched in their order, so that those which did not move keep their positions.
  std::vector<uint32_t> last_equal;
  for (StaleRows& next : groups) {
    StaleRows group = std::move(next);
    if (!group.removals.empty()) {
      uncompared_.push_back({.file = group.file,
                             .first_row = group.piece.first_row,
                             .removals = std::move(group.removals)});
    }
    for (size_t i = 0; i < group.rows.size(); ++i) {
      const auto suspect = static_cast<uint32_t>(suspects_.size());
      suspects_.push_back({.row = group.piece.first_row + group.rows[i],
                           .old_position = group.positions[i],
                           .file = group.file});
      const uint32_t value = values_.Add(group.hashes[i]);
      if (value == first_unmatched_.size()) {
        first_unmatched_.push_back(suspect);
        last_equal.push_back(suspect);
      } else {
        suspects_[std::exchange(last_equal[value], suspect)].next_equal = suspect;
      }
    }
  }
  unmatched_ = suspects_.size();
}

Rows RowMatcher::Unmatched(Rows rows) {
  if (unmatched_ == 0) return rows;
  const std::vector<Hash128> hashes = HashRows(*rows.values);
  std::vector<uint32_t> values(hashes.size());
  for (size_t row = 0; row < hashes.size(); ++row)
    values[row] = values_.Find(hashes[row]).value_or(kNone);

  std::vector<uint32_t> added;
  {
    const std::scoped_lock lock(mutex_);
    for (uint32_t row = 0; row < values.size(); ++row) {
      if (values[row] == kNone || first_unmatched_[values[row]] == kNone) {
        added.push_back(row);
        continue;
      }
      Suspect& suspect = suspects_[first_unmatched_[values[row]]];
      suspect.new_position = moves_ ? rows.positions[row] : suspect.old_position;
      first_unmatched_[values[row]] = suspect.next_equal;
    }
    unmatched_ -= values.size() - added.size();
  }
  return added.size() == values.size() ? std::move(rows) : TakeRows(rows, added);
}

std::vector<EditedFile> RowMatcher::Finish(std::vector<DataFile>& written) {
  auto group = uncompared_.begin();
  const auto remove_until = [&](uint32_t file, int64_t row) {
    for (; group != uncompared_.end() &&
           std::pair(group->file, group->first_row) < std::pair(file, row);
         ++group)
      files_[group->file].edits.Add(std::exchange(group->removals, {}));
  };
  for (const Suspect& suspect : suspects_) {
    remove_until(suspect.file, suspect.row);
    if (suspect.new_position != suspect.old_position && (suspect.new_position || removes_))
      files_[suspect.file].Edit(suspect.row, suspect.new_position);
  }
  remove_until(kNone, 0);
  if (kind_ == Rereading::Kind::kAfresh) ReuseEqualFiles(written);
  if (kind_ != Rereading::Kind::kCompare) {
    for (EditedFile& old : files_) old = Emptied(std::move(old.file));
  }
  return std::move(files_);
}

void RowMatcher::ReuseEqualFiles(std::vector<DataFile>& written) {
  const auto contents = [](const DataFile& file) {
    return std::pair(ParentPath(file.path), file.hash);
  };
  std::multimap<std::pair<std::string, std::string>, DataFile*> by_contents;
  for (DataFile& file : written) by_contents.emplace(contents(file), &file);
  std::erase_if(files_, [&](const EditedFile& old) {
    const auto equal = by_contents.find(contents(old.file));
    if (equal == by_contents.end()) return false;
    DataFile& file = *equal->second;
    file.id = old.file.id;
    file.path = old.file.path;
    by_contents.erase(equal);
    return true;
  });
}

}  // namespace tarn
