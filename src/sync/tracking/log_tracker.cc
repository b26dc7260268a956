#include "sync/tracking/log_tracker.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "lake/arrow_types.h"
#include "lake/convert.h"
#include "lake/data_file_reader.h"
#include "lake/dictionary.h"
#include "lake/row_hash.h"
#include "sync/rows/value_span.h"

namespace tarn {
namespace {

// Picks the rows of a shard that have one of some keys.
class KeyPicker {
 public:
  KeyPicker(const ShardState& state, const TableLayout& layout, const arrow::RecordBatch& keys)
      : stage_(state.stage), layout_(layout) {
    for (const DataFile& file : state.files) files_.insert(file.id);
    std::vector<Column> columns;
    arrow::ArrayVector arrays;
    for (int i = 0; i < keys.num_columns(); ++i) {
      const size_t index = layout.Find(keys.column_name(i)).value();
      indexes_.push_back(index);
      columns.push_back(layout.columns[index]);
      arrays.push_back(ConvertExactly(keys.column(i), columns.back()));
      const ValueSpan span = ValueSpan::Of(columns.back().type, *arrays.back());
      for (const DataFile& file : state.files) {
        const ColumnStats* stats = state.stats(file, index);
        if (stats != nullptr && !span.MayMeet(*stats)) files_.erase(file.id);
      }
    }
    schema_ = ArrowSchemaOf(columns);
    for (const Hash128& hash :
         HashRows(*arrow::RecordBatch::Make(schema_, keys.num_rows(), arrays)))
      keys_.Add(hash);
  }

  std::vector<uint32_t> operator()(const Piece& piece) const {
    if (!files_.contains(piece.file->id)) return {};
    DataFileReader reader(stage_.PathOf(piece.file->path), layout_, piece.file->partition);
    arrow::ArrayVector arrays;
    for (const size_t index : indexes_) arrays.push_back(reader.ReadColumn(piece.group, index));
    const std::vector<Hash128> hashes =
        HashRows(*arrow::RecordBatch::Make(schema_, piece.positions.rows, arrays));
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < hashes.size(); ++row) {
      if (keys_.Find(hashes[row])) rows.push_back(row);
    }
    return rows;
  }

 private:
  const Stage& stage_;
  const TableLayout& layout_;
  std::vector<size_t> indexes_;
  std::shared_ptr<arrow::Schema> schema_;
  std::unordered_set<int64_t> files_;  // Those whose statistics leave room for a key.
  Dictionary<Hash128> keys_;
};

class LogTracker final : public Tracker {
 public:
  LogTracker(Blueprint& blueprint, const ShardCheckpoint& shard, ChangeLog& log,
             LogProgress& progress)
      : layout_(blueprint.layout()), log_(log), progress_(progress) {
    blueprint.readers().Close();
    start_ = log.Follow(RequestFor(blueprint.definition(), blueprint.options()),
                        progress.PositionOf(shard));
    position_ = start_.position;
    if (start_.needs_renewal) blueprint.readers().Renew(shard.shard.Id());
  }

  ShardChange Find(TableReader& reader, const ShardState& state) override {
    if (!start_.continues || !state.same_values) {
      Skip(reader);
      return Tracker::Find(reader, state);
    }
    LogChanges changes = log_.Read(reader, position_);
    position_ = std::move(changes.position);
    if (!changes.any) {
      idle_ = true;
      return {.changed = std::vector<Range>()};
    }
    // A bad row has no key by which it could leave the rejects again.
    if (!changes.keys || state.has_bad_rows) return Tracker::Find(reader, state);
    unplaced_ = state.unplaced + changes.keys->num_rows();
    const auto picker = std::make_shared<KeyPicker>(state, layout_, *changes.keys);
    return {.rereading = {.pick = [picker](const Piece& piece) { return (*picker)(piece); }},
            .slices = std::move(changes.slices)};
  }

  void Skip(TableReader& reader) override {
    if (start_.continues) position_ = log_.Read(reader, position_).position;
  }

  void Finish(ShardCheckpoint& shard, std::vector<std::string>& notes) override {
    if (idle_) return progress_.Advance(shard, position_);
    Tracker::Finish(shard, notes);
    shard.log_position = position_;
    shard.unplaced = unplaced_;
    if (!start_.note.empty()) notes.push_back(start_.note);
  }

 private:
  const TableLayout& layout_;
  ChangeLog& log_;
  LogProgress& progress_;
  LogStart start_;
  std::string position_;
  int64_t unplaced_ = 0;
  bool idle_ = false;
};

}  // namespace

std::unique_ptr<Tracker> TrackByLog(Blueprint& blueprint, const ShardCheckpoint& shard,
                                    ChangeLog& log, LogProgress& progress) {
  return std::make_unique<LogTracker>(blueprint, shard, log, progress);
}

}  // namespace tarn
