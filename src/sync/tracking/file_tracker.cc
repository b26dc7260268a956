#include "sync/tracking/file_tracker.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "connectors/file_reader.h"
#include "connectors/registry.h"
#include "sync/tracking/kept_files.h"

namespace tarn {
namespace {

const Range* FindFile(std::span<const Range> files, Position position) {
  const auto found = std::ranges::lower_bound(
      files, position, {}, [](const Range& file) { return file.positions.first; });
  return found != files.end() && found->positions.first == position ? &*found : nullptr;
}

class KeyedTracker final : public Tracker {
 public:
  ShardChange Find(TableReader& reader, const ShardState& state) override {
    if (state.comparable) {
      const std::span<const Range> recorded = state.ranges.Load();
      ShardChange change = {.ranges = reader.Fingerprint(recorded)};
      change.changed = RangesNotIn(*change.ranges, recorded);
      if (RangesNotIn(recorded, *change.ranges).empty() &&
          dynamic_cast<FileReader&>(reader).AreLast(*change.changed)) {
        change.rereading = {.pick = [](const Piece&) { return std::vector<uint32_t>(); },
                            .replaces_by_key = true};
        return change;
      }
    }
    return FindChange(reader, {}, false, state.files, state.stage.resources);
  }

  bool CanResume() const override { return false; }
};

// Its `contents` are a hash at the position of each file, and before those, at a negative position
// made of such a hash, the number of files with it that have left.
class KeepingTracker final : public Tracker {
 public:
  KeepingTracker(Stage& stage, const ShardCheckpoint& shard)
      : stage_(stage), stored_(stage.positions_folder, shard.contents) {}

  ShardChange Find(TableReader& reader, const ShardState& state) override {
    TakeStock(reader, state.ranges.Load());
    ShardChange change = Tracker::Find(reader, state);
    // A row must not pass for an equal one of a file that has left, nor a data file for another.
    if (!change.changed || !files_.returned.empty())
      return {.rereading = {.kind = Rereading::Kind::kReplace}};
    for (Interval& stale : change.rereading.stale) {
      if (FindFile(files_.present, stale.first) == nullptr) stale = {.first = -1, .last = -1};
    }
    std::ranges::sort(change.rereading.stale, {}, &Interval::first);
    return change;
  }

  void Skip(TableReader& reader) override { TakeStock(reader, {}); }

  bool CanResume() const override { return files_.returned.empty(); }

  KeyCounts KeepWithoutKey(const KeyedChange& change, std::vector<EditedFile>& old) override {
    stage_.pack.Flush();
    return KeepRowsOfFiles(stage_, change, files_, old);
  }

  void Finish(ShardCheckpoint& shard, std::vector<std::string>& /*notes*/) override {
    shard.contents = stored_.Store(stage_.pack, contents_);
  }

 private:
  static Position MarkOf(uint64_t contents) { return ~static_cast<Position>(contents >> 1); }

  void TakeStock(TableReader& reader, std::span<const Range> recorded) {
    files_ = {.present = *reader.Fingerprint(recorded)};
    std::vector<Range> now = files_.present;
    const std::span<const Range> contents = stored_.Load();
    ParallelFor(now.size(), stage_.resources.threads, [&](size_t i, int) {
      const Position file = now[i].positions.first;
      const Range* const stamp = FindFile(recorded, file);
      const Range* const known = FindFile(contents, file);
      const bool same = stamp != nullptr && *stamp == now[i] && known != nullptr;
      now[i].fingerprint =
          same ? known->fingerprint : dynamic_cast<FileReader&>(reader).Contents(file);
    });

    std::map<Position, uint64_t> left;
    for (const Range& old : contents) {
      if (old.positions.first < 0) {
        left[old.positions.first] += old.fingerprint;
      } else if (FindFile(now, old.positions.first) == nullptr) {
        ++left[MarkOf(old.fingerprint)];
      }
    }
    for (const Range& file : RangesNotIn(now, contents)) {
      const auto twin = left.find(MarkOf(file.fingerprint));
      if (twin == left.end()) continue;
      files_.returned.push_back(file.positions);
      if (--twin->second == 0) left.erase(twin);
    }
    contents_.clear();
    for (const auto& [mark, count] : left)
      contents_.push_back({.positions = {.first = mark, .last = mark}, .fingerprint = count});
    contents_.insert(contents_.end(), now.begin(), now.end());
  }

  Stage& stage_;
  StoredRanges stored_;
  FileStock files_;
  std::vector<Range> contents_;
};

// A host whose manifest is gone has not deleted its rows: it would have pushed an empty table.
class PushTracker final : public Tracker {
 public:
  explicit PushTracker(std::vector<std::string> writers) : writers_(std::move(writers)) {}

  ShardChange Find(TableReader& reader, const ShardState& state) override {
    Skip(reader);
    return Tracker::Find(reader, state);
  }

  void Skip(TableReader& reader) override {
    std::vector<std::string> now = dynamic_cast<FileReader&>(reader).Writers();
    for (const std::string& writer : writers_) {
      if (std::ranges::binary_search(now, writer)) continue;
      throw Error(ErrorKind::kSource,
                  fmt::format("the manifest of the host '{}' is missing", writer))
          .WithHint("push from that host again, or add --full if its rows are meant to go");
    }
    writers_ = std::move(now);
  }

  void Finish(ShardCheckpoint& shard, std::vector<std::string>& notes) override {
    Tracker::Finish(shard, notes);
    shard.writers = writers_;
  }

 private:
  std::vector<std::string> writers_;
};

void RefuseOtherTracking(const TableOptions& options) {
  if (!options.cdc && options.cursor.empty()) return;
  throw Error(ErrorKind::kUsage, "--cursor and --cdc are not for files")
      .WithHint("leave them out: only files that changed are read");
}

}  // namespace

std::unique_ptr<Tracker> TrackPushes(const Blueprint& blueprint, const ShardCheckpoint& shard) {
  RefuseOtherTracking(blueprint.options());
  return std::make_unique<PushTracker>(blueprint.full() ? std::vector<std::string>()
                                                        : shard.writers);
}

std::unique_ptr<Tracker> TrackFiles(const Blueprint& blueprint, const ShardCheckpoint& shard,
                                    Stage& stage) {
  const TableOptions& options = blueprint.options();
  RefuseOtherTracking(options);
  // A disk that is not mounted looks like an empty folder, and so does a missing one on S3.
  if (!options.keep_deleted && !shard.ranges.empty() && !MatchesAnyFile(shard.shard.address)) {
    throw Error(ErrorKind::kSource, fmt::format("there is nothing at '{}'", shard.shard.address))
        .WithHint(
            "check the address; add --keep-deleted if the rows are to stay, or `tarn drop` the "
            "table or shard if they are to go");
  }
  if (!options.key.empty()) return std::make_unique<KeyedTracker>();
  if (options.keep_deleted) return std::make_unique<KeepingTracker>(stage, shard);
  return std::make_unique<Tracker>();
}

}  // namespace tarn
