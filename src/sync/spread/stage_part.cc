#include "sync/spread/stage_part.h"

#include <fmt/format.h>

#include <mutex>

#include "base/units.h"
#include "connectors/range_sums.h"
#include "connectors/registry.h"
#include "connectors/shared_state.h"
#include "lake/table_writer.h"
#include "sql/spill_folder.h"
#include "sync/plan/shard_readers.h"
#include "sync/rows/shaper.h"
#include "sync/spread/cached_file_system.h"
#include "sync/spread/part.h"
#include "sync/tracking/shard_change.h"

namespace tarn {
namespace {

// They travel in the label, which is held in memory.
constexpr int64_t kMostBadRowBytes = 64'000'000;

// Gathers the bad rows that the threads find.
class BadRows {
 public:
  explicit BadRows(Part& part) : part_(part) {}

  void Add(std::vector<BadRow> rows) {
    const std::scoped_lock lock(mutex_);
    for (BadRow& row : rows) {
      bad_bytes_ += std::ssize(row.data) + std::ssize(row.reason);
      if (bad_bytes_ > kMostBadRowBytes) {
        throw Error(ErrorKind::kData,
                    fmt::format("a part has over {} of bad rows, such as {}, column '{}': {}",
                                FormatSize(kMostBadRowBytes), row.row, row.column, row.reason))
            .WithHint("give that column a --type that holds its values, or ask for more --parts");
      }
      part_.bad_rows.push_back(std::move(row));
    }
  }

 private:
  std::mutex mutex_;
  Part& part_;
  int64_t bad_bytes_ = 0;
};

Part ReadPart(const SpreadPlan& plan, size_t number, Stage& stage,
              const std::function<bool()>& is_wanted) {
  const ShardCheckpoint& shard = plan.checkpoint.shards.begin()->second;
  const TableOptions options = TableOptions::Parse(plan.definition.settings);
  ReadRequest request = RequestFor(plan.definition, options);
  request.known = shard.columns;
  const std::unique_ptr<Source> source =
      OpenSource(shard.shard.address, stage.resources, options.password);
  const auto reader = dynamic_cast<JoiningSource&>(*source).JoinTable(request, plan.token);
  const std::vector<Slice> slices = reader->Plan();
  if (MeaningOf(*reader) != shard.meaning || reader->columns() != shard.columns ||
      slices.size() != plan.bounds.back()) {
    throw Error(ErrorKind::kSource, "the source is not as it was planned")
        .WithHint("give an address that leads every machine to the same server");
  }

  const FileFormat format(plan.layout, options.compression);
  PartitionFolders folders(plan.layout, {});
  const Shaper shaper(PlainColumns(shard.columns), plan.layout, options, shard.shard.constants,
                      plan.checkpoint.first_day);
  const size_t first = plan.bounds[number];
  Part part;
  BadRows bad_rows(part);
  RangeSums ranges(MostRanges(stage.resources));
  const auto read = [&](size_t slice, int worker, const RowSink& sink) {
    if (!is_wanted()) throw Error(ErrorKind::kIo, "nobody waits for this part any more");
    ranges.Add(reader->Read(slices.at(first + slice), worker, [&](SourceBatch batch) {
      bad_rows.Add(std::move(batch.bad_rows));
      if (!batch.rows.positions.empty()) sink(shaper.Shape(std::move(batch.rows)));
    }));
  };
  part.files =
      WriteFiles(stage, format, folders, shard.shard.Id(), plan.bounds[number + 1] - first, read);
  part.ranges = ranges.Take();
  part.notes = reader->Notes();
  return part;
}

}  // namespace

std::string StagePart(std::string_view plan_text, size_t number, const Resources& resources,
                      const std::function<bool()>& is_wanted) {
  const SpreadPlan plan = SpreadPlan::FromJson(plan_text);
  if (number >= plan.bounds.size() - 1) {
    throw Error(ErrorKind::kUsage, fmt::format("the plan has no part {}", number))
        .WithHint(fmt::format("its parts are 0 to {}", plan.bounds.size() - 2));
  }
  Staging staging(plan.staging, resources);
  staging.CheckRunning(plan.job);
  const SpillFolder folder;
  CachedFileSystem file_system;
  Progress progress;
  const Lake scratch(LakePaths(folder.path()), resources, file_system, progress);
  Stage stage(scratch, "part");
  return SendPart(staging, plan.job, number, stage, ReadPart(plan, number, stage, is_wanted))
      .ToJson();
}

}  // namespace tarn
