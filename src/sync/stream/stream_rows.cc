#include "sync/stream/stream_rows.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/parallel.h"
#include "connectors/registry.h"
#include "sql/spill_folder.h"
#include "sync/plan/shard_readers.h"
#include "sync/rows/carry.h"
#include "sync/rows/shaper.h"
#include "sync/stream/staged_batches.h"
#include "sync/stream/stream_plan.h"

namespace tarn {
namespace {

// Reads what one shard's stream has now.
struct Replay {
  const RecordedTable& recorded;
  const Shard& shard;
  const Resources& resources;
  const BatchSink& sink;
  std::atomic<int64_t> bad_rows = 0;
  std::vector<std::string> problems;

  // The next batch, unless it does not fit the table.
  std::optional<StreamBatch> Next(StreamReader& reader) {
    std::optional<StreamBatch> batch = reader.Next();
    if (batch) problems = CompareColumns(batch->columns, {}, recorded.layout);
    return problems.empty() ? batch : std::nullopt;
  }

  void PassAll(StreamReader& reader) {
    while (const std::optional<StreamBatch> batch = Next(reader)) {
      const Shaper shaper(PlainColumns(batch->columns), recorded.layout, recorded.options,
                          shard.constants, recorded.checkpoint.first_day);
      ParallelFor(batch->slices, resources.threads, [&](size_t slice, int worker) {
        reader.Read(slice, worker, [&](StreamRows part) {
          bad_rows += std::ssize(part.bad_rows);
          if (!part.rows.positions.empty()) sink(shaper.Shape(std::move(part.rows)).values, worker);
        });
      });
    }
  }

  // Which row of a key is last shows only at the end, so the rows wait in files.
  void PassLast(StreamReader& reader, const StreamTraits& traits) {
    const SpillFolder folder;
    FileSystem file_system;
    Progress progress;
    const Lake lake(LakePaths(folder.path()), resources, file_system, progress);
    Stage stage(lake, "rows");
    const FileFormat format({.columns = recorded.layout.columns}, {});
    PartitionFolders folders(format.layout(), {});
    StagedBatches batches(stage, recorded.options, shard);
    while (const std::optional<StreamBatch> batch = Next(reader)) {
      batches.Add(reader, *batch, format, folders,
                  [&](StreamRows& part) { bad_rows += std::ssize(part.bad_rows); });
    }
    FileSet none = {.stage = &stage};
    batches.KeepLast(format.layout(), traits.deletion_key, none);

    std::vector<Piece> pieces;
    for (const FileSet* set : batches.rows()) {
      for (const EditedFile& file : set->files)
        std::ranges::move(PiecesOf(file), std::back_inserter(pieces));
    }
    const Shaper shaper(format.layout().columns, recorded.layout, recorded.options, shard.constants,
                        recorded.checkpoint.first_day);
    ParallelFor(pieces.size(), resources.threads, [&](size_t i, int worker) {
      Rows rows = ReadSurvivors(stage, format.layout(), pieces[i]);
      if (!rows.positions.empty()) sink(shaper.Shape(std::move(rows)).values, worker);
    });
  }
};

}  // namespace

std::optional<std::vector<std::string>> StreamIdentity(const TableVersion& table,
                                                       const TableLayout& layout) {
  const Definition definition = Definition::FromJson(table.definition);
  if (!IsStream(definition)) return std::nullopt;
  const std::vector<std::string> identity = StreamTraitsOf(definition.sources[0].address)->identity;
  if (identity.empty()) return std::nullopt;
  if (auto key = Checkpoint::FromJson(table.checkpoint).key; !key.empty()) return key;
  return ColumnsNamed(layout, identity).empty() ? std::vector<std::string>() : identity;
}

SourceFindings ReadStreamRows(const TableVersion& table, const TableLayout& layout,
                              const Shard& shard, const Resources& resources, const BatchSink& sink,
                              const std::function<void()>& restart) {
  const RecordedTable recorded(table, layout, {});
  const Target target = {.name = table.name};
  const StreamPlan plan(target, &recorded);
  if (plan.traits().identity.empty()) return {};
  StreamRequest request = plan.RequestFor(recorded.checkpoint.shards.at(shard.Id()));
  request.read.may_become_text = false;
  request.read.keep_bad_rows = request.flags.accept_gap = request.full = request.rereads = true;

  const TableOptions& options = recorded.options;
  const std::unique_ptr<Stream> stream =
      OpenStream(shard.address, options.stream_options, resources, options.password);
  bool begun = false;
  return RetryLostState([&] {
    if (std::exchange(begun, true)) restart();
    const std::unique_ptr<StreamReader> reader = stream->Open(request);
    Replay replay = {.recorded = recorded, .shard = shard, .resources = resources, .sink = sink};
    options.key.empty() ? replay.PassAll(*reader) : replay.PassLast(*reader, plan.traits());
    return SourceFindings{.bad_rows = replay.bad_rows, .problems = std::move(replay.problems)};
  });
}

}  // namespace tarn
