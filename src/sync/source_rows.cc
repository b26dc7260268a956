#include "sync/source_rows.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"
#include "connectors/registry.h"
#include "sync/plan/shard_readers.h"
#include "sync/rows/shaper.h"
#include "sync/state/checkpoint.h"
#include "sync/stream/stream_rows.h"
#include "sync/tracking/shard_change.h"

namespace tarn {

std::vector<std::string> CompareColumns(std::span<const SourceColumn> now,
                                        std::span<const SourceColumn> before,
                                        const TableLayout& layout) {
  std::vector<std::string> problems;
  for (const SourceColumn& column : now) {
    const std::optional<size_t> index = layout.Find(column.name);
    if (!index) {
      problems.push_back(
          fmt::format("the source has a column '{}' that the table lacks", column.name));
    } else if (const DataType& type = layout.columns[*index].type;
               type != column.type && !column.guessed) {
      problems.push_back(fmt::format("column '{}' is {} in the table, but the source now needs {}",
                                     column.name, type.SqlName(), column.type.SqlName()));
    }
  }
  for (const SourceColumn& column : before) {
    if (std::ranges::none_of(
            now, [&](auto& other) { return EqualsIgnoringCase(other.name, column.name); })) {
      problems.push_back(fmt::format("the source no longer has the column '{}'", column.name));
    }
  }
  return problems;
}

namespace {

// Reads one state of one shard.
struct PlainRead {
  const TableLayout& layout;
  const TableOptions& options;
  const Checkpoint& checkpoint;
  const Shard& shard;
  const BatchSink& sink;

  SourceFindings Run(TableReader& reader, std::span<const Slice> slices,
                     std::span<const SourceColumn> before, int threads) const {
    SourceFindings findings = {.problems = CompareColumns(reader.columns(), before, layout)};
    const Shaper shaper(PlainColumns(reader.columns()), layout, options, shard.constants,
                        checkpoint.first_day);
    std::mutex mutex;
    std::string bad_row;
    std::string misfit;
    ParallelFor(slices.size(), threads, [&](size_t slice, int worker) {
      reader.Read(slices[slice], worker, [&](SourceBatch batch) {
        Rows rows;
        std::string failure;
        try {
          if (!batch.rows.positions.empty()) rows = shaper.Shape(std::move(batch.rows));
        } catch (const Error& error) {
          if (error.kind() != ErrorKind::kData) throw;
          failure = error.what();
        }
        if (!rows.positions.empty()) sink(rows.values, worker);
        const std::scoped_lock lock(mutex);
        findings.bad_rows += std::ssize(batch.bad_rows);
        if (misfit.empty()) misfit = failure;
        if (bad_row.empty() && !batch.bad_rows.empty()) {
          const BadRow& first = batch.bad_rows[0];
          bad_row = fmt::format("{}, column '{}': {}", first.row, first.column, first.reason);
        }
      });
    });
    if (!misfit.empty()) findings.problems.push_back(misfit);
    if (findings.bad_rows > 0 && !options.keep_bad_rows) {
      findings.problems.push_back(
          fmt::format("the source has {} that a sync would refuse, such as {}",
                      FormatCount(findings.bad_rows, "bad row"), bad_row));
    }
    return findings;
  }
};

// Whether a table has each row of the ranges that it has fingerprints of.
bool HoldsAllOfItsRanges(const TableOptions& options, const Shard& shard) {
  const SourceTraits traits = SourceTraits::Of(shard.address);
  return options.cursor.empty() && !options.cdc && !options.keep_bad_rows && !traits.is_files() &&
         traits.kind != SourceTraits::Kind::kPushedTree;
}

std::vector<Slice> PlanUnsynced(TableReader& reader, const ShardCheckpoint& synced,
                                const std::string& positions, const Resources& resources) {
  if (synced.ranges.empty() || synced.meaning != MeaningOf(reader)) return reader.Plan();
  StoredRanges stored(positions, synced.ranges, MostRangesOf(reader, resources));
  const std::optional<std::vector<Range>> ranges = reader.Fingerprint(stored.Load());
  return ranges ? reader.Plan(RangeDifference::Of(*ranges, stored.Load()).changed) : reader.Plan();
}

}  // namespace

std::vector<Shard> ShardsOf(const TableVersion& table) {
  std::map<std::string, Shard> by_id;
  for (const auto& [id, state] : Checkpoint::FromJson(table.checkpoint).shards)
    by_id[id] = state.shard;
  for (const SourceSpec& spec : Definition::FromJson(table.definition).sources) {
    for (const Shard& shard : MatchShards(spec)) by_id.emplace(shard.Id(), shard);
  }
  std::vector<Shard> shards;
  shards.reserve(by_id.size());
  for (auto& [id, shard] : by_id) shards.push_back(std::move(shard));
  return shards;
}

SourceFindings ReadSourceRows(const TableVersion& table, const TableLayout& layout,
                              const Shard& shard, const Resources& resources, SourcePool& sources,
                              const BatchSink& sink, const std::function<void()>& restart,
                              const std::string& positions) {
  const Definition definition = Definition::FromJson(table.definition);
  if (IsStream(definition)) return ReadStreamRows(table, layout, shard, resources, sink, restart);
  const TableOptions options = TableOptions::Parse(definition.settings);
  const Checkpoint checkpoint = Checkpoint::FromJson(table.checkpoint);
  const auto state = checkpoint.shards.find(shard.Id());
  ReadRequest request = RequestFor(definition, options);
  if (state != checkpoint.shards.end()) request.known = state->second.columns;
  request.may_become_text = false;
  request.keep_bad_rows = true;
  const bool skips_synced =
      !positions.empty() && state != checkpoint.shards.end() && HoldsAllOfItsRanges(options, shard);
  request.plain_reader = !skips_synced;

  const PlainRead read = {
      .layout = layout, .options = options, .checkpoint = checkpoint, .shard = shard, .sink = sink};
  const std::shared_ptr<Source> source = sources.Open(shard.address, options.password);
  bool begun = false;
  return RetryLostState([&] {
    if (std::exchange(begun, true)) restart();
    const std::unique_ptr<TableReader> reader = source->OpenTable(request);
    try {
      const std::vector<Slice> slices =
          skips_synced ? PlanUnsynced(*reader, state->second, positions, resources)
                       : reader->Plan();
      return read.Run(*reader, slices, request.known, resources.threads);
    } catch (const TypeMisfit&) {
      reader->Survey();
      restart();
      return read.Run(*reader, reader->Plan(), request.known, resources.threads);
    }
  });
}

}  // namespace tarn
