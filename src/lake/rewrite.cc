#include "lake/rewrite.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "base/parallel.h"
#include "catalog/row_ids.h"
#include "lake/data_file_reader.h"
#include "lake/gather.h"
#include "lake/merge_plan.h"
#include "lake/partition_writer.h"
#include "lake/positions.h"

namespace tarn {
namespace {

// A merge copies a row group of this size as it is, and joins smaller ones.
constexpr int64_t kAmpleRows = 32'768;
constexpr int64_t kAmpleValues = 16 * kAmpleRows;
constexpr int64_t kAmpleBytes = int64_t{2} << 20;
// Under kParts it copies smaller ones too, and any of a few files: a partition may have as many.
constexpr int64_t kFairRows = 8'192;
constexpr size_t kFewFiles = 4;

int64_t Bytes(const Piece& piece) {
  return piece.file->bytes / piece.file->rows * piece.positions.rows;
}

bool StaysAlone(const Piece& piece, size_t files, Merging merging) {
  if (merging == Merging::kParts && (files <= kFewFiles || piece.positions.rows >= kFairRows))
    return true;
  return files == 1 || piece.positions.rows >= kAmpleRows || Bytes(piece) >= kAmpleBytes;
}

// REQUIRES: the piece loses no row.
GroupPositions MovedPositions(Stage& stage, const Piece& piece) {
  if (piece.edits == nullptr) return piece.positions;
  return StorePositions(stage.pack, ApplyEdits(stage, piece).positions);
}

// Pieces that one thread turns into row groups for one of the new files.
struct Job {
  size_t output = 0;
  std::vector<Piece> pieces;
  int64_t rows = 0;
  int64_t bytes = 0;
  std::vector<std::pair<RowGroup, GroupPositions>> groups;
};

void PlanJobs(size_t output, std::span<const EditedFile* const> inputs, Merging merging,
              int64_t columns, std::vector<Job>& jobs) {
  bool last_is_open = false;
  for (const EditedFile* input : inputs) {
    for (Piece& piece : PiecesOf(*input)) {
      const int64_t rows = piece.positions.rows;
      const bool alone =
          rows * columns >= kAmpleValues || StaysAlone(piece, inputs.size(), merging);
      if (alone || !last_is_open || jobs.back().rows + rows > kRowGroupRows ||
          jobs.back().bytes >= 4 * kAmpleBytes) {
        jobs.push_back({.output = output});
      }
      last_is_open = !alone;
      jobs.back().rows += rows;
      jobs.back().bytes += Bytes(piece);
      jobs.back().pieces.push_back(std::move(piece));
    }
  }
}

void RunJob(Stage& stage, const FileFormat& format, Job& job) {
  RowRuns rows;
  int64_t bytes = 0;
  const auto encode = [&] {
    if (rows.size() == 0) return;
    job.groups.emplace_back(EncodeRowGroup(format, rows),
                            StorePositions(stage.pack, rows.Positions()));
    rows = {};
    bytes = 0;
  };
  for (const Piece& piece : job.pieces) {
    DataFileReader reader(stage.PathOf(piece.file->path), format.layout(), piece.file->partition);
    if (job.pieces.size() == 1 && !piece.loses_rows) {
      if (std::optional<RowGroup> copy = reader.ReadEncoded(piece.group, format.compression())) {
        job.groups.emplace_back(std::move(*copy), MovedPositions(stage, piece));
        return;
      }
    }
    Survivors survivors = ApplyEdits(stage, piece);
    if (survivors.rows.empty()) continue;
    Rows kept = {.values = reader.ReadStored(piece.group)};
    if (piece.loses_rows) kept.values = TakeRows(*kept.values, survivors.rows);
    kept.positions = std::move(survivors.positions);
    bytes += SizeInMemory(kept);
    rows.Append(std::move(kept));
    if (bytes >= RowGroupBytes(stage.resources)) encode();
  }
  encode();
}

// Passes on the ids of the rows that a file keeps, in order.
void ForSurvivingIds(const EditedFile& input, const std::function<void(IdRun)>& take) {
  RowEdits::Reader edits(input.edits);
  int64_t row = 0;
  for (IdRun run : RowIdsOf(input.file)) {
    while (run.count > 0) {
      const RowEdit* const edit = edits.From(row);
      const bool is_edited = edit != nullptr && edit->first <= row;
      const int64_t end = edit == nullptr ? INT64_MAX : is_edited ? edit->end() : edit->first;
      const IdRun part = TakeFront(run, end - row);
      if (!is_edited || edit->position) take(part);
      row += part.count;
    }
  }
}

// `outputs` hold the rows that `inputs` keep, in the same order.
void CarryIds(std::span<const EditedFile* const> inputs, std::span<DataFile> outputs) {
  auto output = outputs.begin();
  std::vector<IdRun> runs;
  int64_t rows = 0;
  const auto take = [&](IdRun run) {
    while (run.count > 0) {
      const IdRun part = TakeFront(run, output->rows - rows);
      if (runs.size() <= kMostIdRuns) AppendRun(runs, part);
      rows += part.count;
      if (rows < output->rows) continue;
      output++->row_ids = RowIdsToText(std::exchange(runs, {}));
      rows = 0;
    }
  };
  for (const EditedFile* input : inputs) ForSurvivingIds(*input, take);
}

// Encodes as many jobs as memory allows on all threads, then appends them, and so on.
std::vector<DataFile> WriteSets(Stage& stage, const FileFormat& format,
                                std::span<const std::vector<const EditedFile*>> sets,
                                Merging merging) {
  std::vector<PartitionWriter> writers;
  std::vector<Job> jobs;
  for (const auto& set : sets) {
    PlanJobs(writers.size(), set, merging, std::ssize(format.leaves()), jobs);
    writers.emplace_back(stage, format, FilePlace::Of(set.front()->file));
  }
  const int threads = stage.resources.threads;
  std::vector<std::vector<DataFile>> written(sets.size());
  for (size_t first = 0, end = 0; first < jobs.size(); first = end) {
    std::vector<size_t> starts;  // Of each output's jobs.
    for (int64_t bytes = 0; end < jobs.size() && bytes < RowGroupBytes(stage.resources) * threads;
         ++end) {
      if (end == first || jobs[end].output != jobs[end - 1].output) starts.push_back(end);
      bytes += jobs[end].bytes;
    }
    starts.push_back(end);
    ParallelFor(end - first, threads,
                [&](size_t i, int) { RunJob(stage, format, jobs[first + i]); });
    ParallelFor(starts.size() - 1, threads, [&](size_t i, int) {
      const size_t output = jobs[starts[i]].output;
      const size_t next = starts[i + 1];
      for (size_t job = starts[i]; job < next; ++job) {
        for (auto& [group, positions] : std::exchange(jobs[job].groups, {})) {
          writers[output].Append(std::move(group), std::move(positions));
        }
      }
      if (next == jobs.size() || jobs[next].output != output)
        written[output] = writers[output].Finish();
    });
  }
  std::vector<DataFile> files;
  for (size_t i = 0; i < sets.size(); ++i) {
    CarryIds(sets[i], written[i]);
    std::ranges::move(written[i], std::back_inserter(files));
  }
  return files;
}

// The copy of a damaged file would get a sound hash, and hide the damage for good.
void CheckInputs(const Stage& stage, const std::unordered_set<const EditedFile*>& inputs) {
  const std::vector<const EditedFile*> list(inputs.begin(), inputs.end());
  ParallelFor(list.size(), stage.resources.threads, [&](size_t i, int) {
    const DataFile& file = list[i]->file;
    if (file.id != 0) CheckSound(stage.PathOf(file.path), file);
  });
}

}  // namespace

std::vector<DataFile> RewriteFiles(Stage& stage, const FileFormat& format,
                                   std::vector<EditedFile> files, Merging merging) {
  std::erase_if(files, [](const EditedFile& file) { return file.RemovedRows() == file.file.rows; });
  stage.pack.Flush();  // It holds the positions of the staged files.
  const std::vector<std::vector<const EditedFile*>> sets =
      PlanMerges(files, merging, format.leaves().size());
  std::unordered_set<const EditedFile*> inputs;
  for (const auto& set : sets) inputs.insert(set.begin(), set.end());
  CheckInputs(stage, inputs);
  std::vector<DataFile> written = WriteSets(stage, format, sets, merging);

  ParallelFor(files.size(), stage.resources.threads, [&](size_t i, int) {
    if (files[i].edits.empty() || inputs.contains(&files[i])) return;
    std::vector<GroupPositions> groups;
    for (const Piece& piece : PiecesOf(files[i])) groups.push_back(MovedPositions(stage, piece));
    files[i].file.positions = PositionsToText(groups);
  });
  std::vector<DataFile> result;
  result.reserve(files.size());
  for (EditedFile& file : files) {
    if (!inputs.contains(&file)) result.push_back(std::move(file.file));
  }
  std::ranges::move(written, std::back_inserter(result));
  return result;
}

}  // namespace tarn
