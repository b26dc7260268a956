#include "sync/rows/superseded.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "lake/last_by_key.h"
#include "lake/row_flags.h"
#include "lake/row_hash.h"
#include "sync/rows/value_span.h"

namespace tarn {
namespace {

// A row's position, and a number of its own that settles ties.
using Rank = std::pair<Position, uint64_t>;

struct Group {
  const FileSet* set = nullptr;
  EditedFile* file = nullptr;
  Piece piece;
  RowFlags removed;

  std::vector<Hash128> Keys(std::span<const Column> key) const {
    return HashRows(*ReadKeys(*set->stage, set->layout, piece, key));
  }

  std::vector<Rank> Ranks() const {
    std::vector<Rank> ranks(piece.positions.rows, {kOnlyInLake, 0});
    if (file->file.id != 0) return ranks;
    uint64_t number = (Hash64(file->file.path) / 2) + piece.first_row;
    for (size_t row = 0;
         const Position position : LoadPositions(set->stage->positions_folder, piece.positions))
      ranks[row++] = {position, ++number};
    return ranks;
  }
};

void AddGroups(const FileSet& set, EditedFile& file, std::vector<Group>& groups) {
  for (const Piece& piece : PiecesOf(file))
    groups.push_back(
        {.set = &set, .file = &file, .piece = piece, .removed = RowFlags(piece.positions.rows)});
}

// Tells by statistics that a committed file has none of the keys that came.
class KeyFilter {
 public:
  KeyFilter(std::span<const Column> key, std::span<FileSet* const> news) : key_(key) {
    for (const FileSet* set : news) {
      std::vector<DataFile> files;
      for (const EditedFile& file : set->files) {
        if (file.file.id == 0) files.push_back(file.file);
      }
      if (files.empty()) continue;
      std::vector<std::optional<ValueSpan>>& spans = spans_.emplace_back(key.size());
      for (size_t i = 0; i < key.size(); ++i) {
        if (const std::optional<size_t> column = ColumnOf(set->layout, i))
          spans[i] = ValueSpan::Of(key[i].type, set->layout.ColumnIds()[*column], files);
      }
    }
  }

  bool MayMeet(const FileSet& set, const DataFile& file) const {
    return std::ranges::any_of(spans_, [&](const auto& spans) {
      for (size_t i = 0; i < key_.size() && file.id != 0 && set.stats; ++i) {
        const std::optional<size_t> column = ColumnOf(set.layout, i);
        const ColumnStats* stats = column && spans[i] ? set.stats(file, *column) : nullptr;
        if (stats != nullptr && !spans[i]->MayMeet(*stats)) return false;
      }
      return true;
    });
  }

 private:
  // Only if it has the key's type.
  std::optional<size_t> ColumnOf(const TableLayout& layout, size_t part) const {
    const std::optional<size_t> column = layout.Find(key_[part].name);
    return column && layout.columns[*column].type == key_[part].type ? column : std::nullopt;
  }

  std::span<const Column> key_;
  std::vector<std::vector<std::optional<ValueSpan>>> spans_;  // By set, then column of the key.
};

// Each pass takes the keys of one share of all hashes.
void FindSuperseded(std::span<const Column> key, std::span<const Group> news,
                    std::span<Group> groups) {
  const Resources& resources = news[0].set->stage->resources;
  int64_t rows = 0;
  for (const Group& group : news) rows += group.piece.positions.rows;
  const uint64_t passes = PassesOverKeys(rows + (rows / 3), resources);
  for (uint64_t pass = 0; pass < passes; ++pass) {
    LastByKey<Rank> last(pass, passes);
    std::mutex mutex;
    ParallelFor(news.size(), resources.threads, [&](size_t i, int) {
      const std::vector<Hash128> hashes = news[i].Keys(key);
      const std::vector<Rank> ranks = news[i].Ranks();
      const std::scoped_lock lock(mutex);
      for (size_t row = 0; row < hashes.size(); ++row) last.Add(hashes[row], ranks[row]);
    });
    ParallelFor(groups.size(), resources.threads, [&](size_t i, int) {
      const std::vector<Hash128> hashes = groups[i].Keys(key);
      const std::vector<Rank> ranks = groups[i].Ranks();
      std::vector<uint32_t> superseded;
      for (uint32_t row = 0; row < hashes.size(); ++row) {
        if (last.HasLater(hashes[row], ranks[row])) superseded.push_back(row);
      }
      groups[i].removed.Raise(superseded);
    });
  }
}

// `groups` are all of one file.
void AddRemovals(std::span<const Group> groups) {
  if (std::ranges::none_of(groups, &RowFlags::any, &Group::removed)) return;
  EditedFile& file = *groups[0].file;
  const RowEdits earlier = std::exchange(file.edits, {});
  RowEdits::Reader reader(earlier);
  for (const Group& group : groups) {
    const std::vector<bool> removed = group.removed.Load();
    for (int64_t i = 0, row = group.piece.first_row; i < group.piece.positions.rows; ++i, ++row) {
      const RowEdit* const edit = reader.From(row);
      if (removed[i] || (edit != nullptr && edit->first <= row)) file.Edit(row, std::nullopt);
    }
  }
}

}  // namespace

int64_t RemoveSuperseded(std::span<const Column> key, std::span<FileSet* const> news,
                         std::span<FileSet* const> sets) {
  std::vector<Group> new_groups;
  for (FileSet* set : news) {
    set->stage->pack.Flush();
    for (EditedFile& file : set->files) {
      if (file.file.id == 0) AddGroups(*set, file, new_groups);
    }
  }
  if (new_groups.empty()) return 0;
  const KeyFilter filter(key, news);
  std::vector<Group> groups;
  for (FileSet* set : sets) {
    set->stage->pack.Flush();
    for (EditedFile& file : set->files) {
      if (filter.MayMeet(*set, file.file)) AddGroups(*set, file, groups);
    }
  }
  FindSuperseded(key, new_groups, groups);

  int64_t removed = 0;
  for (auto first = groups.begin(), end = first; first != groups.end(); first = end) {
    const EditedFile& file = *first->file;
    while (end != groups.end() && end->file == &file) ++end;
    const int64_t before = file.RemovedRows();
    AddRemovals({first, end});
    if (file.file.id != 0) removed += file.RemovedRows() - before;
  }
  return removed;
}

void MarkOnlyInLake(EditedFile& file) {
  const RowEdits removals = std::exchange(file.edits, {});
  RowEdits::Reader reader(removals);
  int64_t row = 0;
  const auto keep_until = [&](int64_t end) {
    file.edits.Add({.first = row, .count = end - row, .position = kOnlyInLake});
  };
  while (const RowEdit* const removal = reader.From(row)) {
    keep_until(removal->first);
    file.edits.Add(*removal);
    row = removal->end();
  }
  keep_until(file.file.rows);
}

}  // namespace tarn
