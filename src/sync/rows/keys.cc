#include "sync/rows/keys.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "lake/arrow_types.h"
#include "lake/convert.h"
#include "lake/data_file_reader.h"
#include "lake/dictionary.h"
#include "lake/row_flags.h"
#include "lake/row_hash.h"
#include "lake/value_text.h"
#include "sync/rows/value_span.h"

namespace tarn {
namespace {

// A row group of an old file, and which of its rows have a key that came.
struct OldGroup {
  size_t file = 0;
  Piece piece;
  bool may_meet = false;
  RowFlags came;
};

class KeySettler {
 public:
  KeySettler(const Stage& stage, const KeyedChange& change)
      : stage_(stage),
        change_(change),
        written_(Unedited({change.written.begin(), change.written.end()})) {
    const std::vector<int64_t> ids = change.layout.ColumnIds();
    for (const std::string& name : change.key) {
      const size_t column = Index(change.layout, name);
      columns_.push_back(change.layout.columns[column]);
      spans_.push_back(ValueSpan::Of(columns_.back().type, ids[column], change.written));
    }
    // A primary key may let NULL repeat.
    check_unique_ = change.check_unique ||
                    (change.keep_deleted && std::ranges::any_of(spans_, &ValueSpan::has_null));
  }

  KeyCounts Settle(const StatsFinder& old_stats, std::vector<EditedFile>& old) {
    const bool looks_at_all = check_unique_ || change_.reread;
    std::vector<OldGroup> groups;
    for (size_t file = 0; file < old.size(); ++file) {
      const bool loses_rows = old[file].RemovedRows() > 0;
      const bool may_meet = (loses_rows || looks_at_all || CountOnlyInLake(old[file].file) > 0) &&
                            MayMeet(old[file].file, old_stats);
      if (!loses_rows && !may_meet) continue;
      for (Piece& piece : PiecesOf(old[file])) {
        const bool look =
            may_meet && (looks_at_all || piece.loses_rows || piece.positions.only_in_lake > 0);
        RowFlags came(piece.positions.rows);
        groups.push_back(
            {.file = file, .piece = std::move(piece), .may_meet = look, .came = std::move(came)});
      }
    }
    FindKeysThatCame(groups);

    std::vector<EditedFile> settled(old.size());
    for (const OldGroup& group : groups) Decide(group, settled[group.file]);
    for (const OldGroup& group : groups) {
      if ((change_.keep_deleted || change_.reread) && group.piece.group == 0)
        old[group.file].edits = std::move(settled[group.file].edits);
    }
    return counts_;
  }

 private:
  static size_t Index(const TableLayout& layout, const std::string& name) {
    if (const std::optional<size_t> found = layout.Find(name)) return *found;
    throw Error(ErrorKind::kLake, fmt::format("the table has no column '{}' for its key", name));
  }

  bool MayMeet(const DataFile& file, const StatsFinder& old_stats) const {
    for (size_t i = 0; i < columns_.size() && !written_.empty(); ++i) {
      const size_t column = Index(change_.old_layout, columns_[i].name);
      if (change_.old_layout.columns[column].type != columns_[i].type) continue;
      const ColumnStats* stats = old_stats(file, column);
      if (stats != nullptr && !spans_[i].MayMeet(*stats)) return false;
    }
    return !written_.empty();
  }

  std::shared_ptr<arrow::RecordBatch> ReadKeys(const TableLayout& layout,
                                               const Piece& piece) const {
    return tarn::ReadKeys(stage_, layout, piece, columns_);
  }

  Error Twins(const arrow::RecordBatch& keys, size_t row) const {
    std::vector<std::string> values;
    for (size_t i = 0; i < columns_.size(); ++i) {
      values.push_back(fmt::format("{} = {}", columns_[i].name,
                                   DescribeValue(*keys.columns()[i], static_cast<int64_t>(row))));
    }
    return Error(ErrorKind::kData, fmt::format("two rows have the key {}", Join(values, ", ")))
        .WithHint("remove one from the source, or give --key columns that are unique together");
  }

  // Each pass takes the keys of one share of all hashes.
  void FindKeysThatCame(std::vector<OldGroup>& groups) const {
    const bool looks = std::ranges::any_of(groups, &OldGroup::may_meet);
    if (!looks && !check_unique_) return;
    std::vector<Piece> pieces;
    int64_t rows = 0;
    for (const EditedFile& file : written_) {
      std::ranges::move(PiecesOf(file), std::back_inserter(pieces));
      rows += file.file.rows;
    }
    const int threads = stage_.resources.threads;
    const uint64_t passes = PassesOverKeys(rows, stage_.resources);
    for (uint64_t pass = 0; pass < passes; ++pass) {
      Dictionary<Hash128> came;
      std::mutex mutex;
      ParallelFor(pieces.size(), threads, [&](size_t i, int) {
        const auto keys = ReadKeys(change_.layout, pieces[i]);
        const std::vector<Hash128> hashes = HashRows(*keys);
        const std::scoped_lock lock(mutex);
        for (size_t row = 0; row < hashes.size(); ++row) {
          if (hashes[row].high % passes != pass) continue;
          const size_t before = came.values().size();
          if (came.Add(hashes[row]) < before && (check_unique_ || change_.keep_deleted))
            throw Twins(*keys, row);
        }
      });
      ParallelFor(groups.size(), threads, [&](size_t i, int) {
        if (!groups[i].may_meet) return;
        const std::vector<Hash128> hashes =
            HashRows(*ReadKeys(change_.old_layout, groups[i].piece));
        std::vector<uint32_t> met;
        for (uint32_t row = 0; row < hashes.size(); ++row) {
          if (hashes[row].high % passes == pass && came.Find(hashes[row])) met.push_back(row);
        }
        groups[i].came.Raise(met);
      });
    }
  }

  void Decide(const OldGroup& group, EditedFile& settled) {
    const Piece& piece = group.piece;
    if (piece.edits == nullptr && !group.came.any()) return;
    const std::vector<bool> flags = group.came.Load();
    const std::vector<Position> positions = LoadPositions(stage_.positions_folder, piece.positions);
    const Survivors survivors = ApplyEdits(stage_, piece);
    const std::vector<uint32_t> reread =
        change_.reread ? change_.reread(piece) : std::vector<uint32_t>();
    for (size_t row = 0, survivor = 0; row < positions.size(); ++row) {
      const bool came = flags[row];
      std::optional<Position> position;
      if (survivor < survivors.rows.size() && survivors.rows[survivor] == row)
        position = survivors.positions[survivor++];

      if (position && position != kOnlyInLake) {
        if (came && change_.reread && !std::ranges::binary_search(reread, row)) {
          position.reset();
        } else if (came && (check_unique_ || change_.keep_deleted)) {
          throw Twins(*ReadKeys(change_.old_layout, piece), row);
        }
      } else if (positions[row] == kOnlyInLake) {
        counts_.replaced += came ? 1 : 0;
        position = came ? std::nullopt : std::optional(kOnlyInLake);
      } else if (!came) {
        ++counts_.deleted;
        if (change_.keep_deleted) position = kOnlyInLake;
      }
      if (position != positions[row])
        settled.Edit(piece.first_row + static_cast<int64_t>(row), position);
    }
  }

  const Stage& stage_;
  const KeyedChange& change_;
  const std::vector<EditedFile> written_;
  std::vector<Column> columns_;
  std::vector<ValueSpan> spans_;  // Of the keys that came, for each of `columns_`.
  bool check_unique_ = false;
  KeyCounts counts_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatch> ReadKeys(const Stage& stage, const TableLayout& layout,
                                             const Piece& piece, std::span<const Column> key) {
  DataFileReader reader(stage.PathOf(piece.file->path), layout, piece.file->partition);
  arrow::ArrayVector arrays;
  for (const Column& column : key) {
    const std::optional<size_t> index = layout.Find(column.name);
    arrays.push_back(index ? ConvertExactly(reader.ReadColumn(piece.group, *index), column)
                           : RepeatValue(column.type, std::nullopt, piece.positions.rows));
  }
  return arrow::RecordBatch::Make(ArrowSchemaOf(key), piece.positions.rows, arrays);
}

uint64_t PassesOverKeys(int64_t rows, const Resources& resources) {
  const int64_t room = std::min(resources.memory_bytes / 2, int64_t{1} << 30);
  return static_cast<uint64_t>(rows * kDictionaryEntryBytes / room) + 1;
}

KeyCounts SettleKeys(const Stage& stage, const KeyedChange& change, const StatsFinder& old_stats,
                     std::vector<EditedFile>& old) {
  return KeySettler(stage, change).Settle(old_stats, old);
}

}  // namespace tarn
