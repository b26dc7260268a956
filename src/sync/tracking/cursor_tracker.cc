#include "sync/tracking/cursor_tracker.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "lake/data_file_reader.h"
#include "lake/gather.h"
#include "sync/plan/named_columns.h"
#include "sync/rows/value_span.h"
#include "sync/tracking/cursor_column.h"

namespace tarn {
namespace {

class CursorTracker final : public Tracker {
 public:
  CursorTracker(const Blueprint& blueprint, const ShardCheckpoint& shard)
      : blueprint_(blueprint),
        shard_(shard),
        index_(FindNamedColumn(blueprint.layout(), "--cursor", blueprint.options().cursor)),
        column_(blueprint.layout().columns[index_]),
        order_(column_, IsGuessed() ? "" : blueprint.options().lookback) {}

  ShardChange Find(TableReader& reader, const ShardState& state) override {
    const std::optional<CursorValue> last =
        state.same_values ? order_.Load(shard_.cursor) : std::nullopt;
    start_ = last ? order_.Start(*last) : std::nullopt;
    if (!start_) return FindChange(reader, {}, false, state.files, state.stage.resources);

    const auto own = OwnColumn();
    const CursorBound bound = {.column = static_cast<size_t>(own - shard_.columns.begin()),
                               .least = *start_,
                               .text = order_.Spell(*start_)};
    const bool can_narrow = own != shard_.columns.end() && own->type == column_.type;
    return {.rereading = {.pick = Window(state, bound), .replaces_by_key = true},
            .slices = can_narrow ? reader.PlanFrom(bound) : reader.Plan()};
  }

  Rows Admit(Rows rows) override {
    const std::shared_ptr<arrow::Array> values = rows.values->columns()[index_];
    // A source may deliver more than it was asked for.
    if (start_) {
      const std::vector<uint32_t> inside = order_.RowsFrom(*values, *start_);
      if (inside.size() < rows.positions.size()) rows = TakeRows(rows, inside);
    }
    See(*rows.values->columns()[index_]);
    return rows;
  }

  void AdmitFiles(const Stage& stage, std::span<const DataFile> files) override {
    ParallelFor(files.size(), stage.resources.threads, [&](size_t i, int) {
      DataFileReader reader(stage.PathOf(files[i].path), blueprint_.layout(), files[i].partition);
      for (int group = 0; group < reader.row_groups(); ++group)
        See(*reader.ReadColumn(group, index_));
    });
  }

  void Finish(ShardCheckpoint& shard, std::vector<std::string>& notes) override {
    const bool is_first = shard.cursor.empty() && greatest_;
    Tracker::Finish(shard, notes);
    // Fingerprints would not follow the rows that a cursor reads.
    shard.ranges.clear();
    shard.cursor = greatest_ ? CursorColumn::Store(*greatest_) : start_ ? last_ : "";
    if (is_first && blueprint_.checkpoint().key.empty()) {
      notes.emplace_back(
          "it has no key, so a row whose cursor moves on would be added beside its old version; "
          "give --key if rows are ever updated");
    }
  }

 private:
  void See(const arrow::Array& values) {
    std::optional<CursorValue> greatest = order_.Greatest(values);
    const std::scoped_lock lock(mutex_);
    if (greatest > greatest_) greatest_ = std::move(greatest);
  }

  std::vector<SourceColumn>::const_iterator OwnColumn() const {
    return std::ranges::find_if(shard_.columns, [&](const SourceColumn& column) {
      return EqualsIgnoringCase(column.name, column_.name);
    });
  }

  bool IsGuessed() const { return OwnColumn() != shard_.columns.end() && OwnColumn()->guessed; }

  RowPicker Window(const ShardState& state, const CursorBound& bound) const {
    const ValueSpan span = ValueSpan::From(column_.type, bound.text);
    std::unordered_set<int64_t> files;
    for (const DataFile& file : state.files) {
      const ColumnStats* stats = state.stats(file, index_);
      if (stats == nullptr || span.MayMeet(*stats)) files.insert(file.id);
    }
    return [this, &stage = state.stage, files = std::move(files),
            least = bound.least](const Piece& piece) -> std::vector<uint32_t> {
      if (!files.contains(piece.file->id)) return {};
      DataFileReader reader(stage.PathOf(piece.file->path), blueprint_.layout(),
                            piece.file->partition);
      return order_.RowsFrom(*reader.ReadColumn(piece.group, index_), least);
    };
  }

  const Blueprint& blueprint_;
  const ShardCheckpoint& shard_;
  const std::string last_ = shard_.cursor;
  const size_t index_;
  const Column column_;
  const CursorColumn order_;
  std::optional<CursorValue> start_;  // Unset if every row is read.
  std::mutex mutex_;
  std::optional<CursorValue> greatest_;
};

}  // namespace

std::unique_ptr<Tracker> TrackByCursor(const Blueprint& blueprint, const ShardCheckpoint& shard) {
  return std::make_unique<CursorTracker>(blueprint, shard);
}

}  // namespace tarn
