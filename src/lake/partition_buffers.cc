#include "lake/partition_buffers.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/units.h"
#include "lake/file_limits.h"

namespace tarn {
namespace {

// A partition is idle once this much has come without a row for it.
constexpr int64_t kIdleBytes = int64_t{4} << 20;
// Smaller row groups compress badly and slow every query.
constexpr int64_t kLeastGroupRows = 16'384;
// Still better than taking every row to the disk and back.
constexpr int64_t kLeastUnspilledRows = 4096;
constexpr int64_t kLeastGroupBytes = int64_t{4} << 20;
// A row group with both gains little by more, and each thread holds one in several forms.
constexpr int64_t kAmpleGroupRows = 65'536;
constexpr int64_t kAmpleGroupBytes = int64_t{5} << 20;
// With values this long on average, a small row group compresses as well, and stays in the cache.
constexpr int64_t kLongValueBytes = 256;
// What it costs to remember one run of rows.
constexpr int64_t kRunBytes = 2 * (sizeof(RowRuns::Run) + sizeof(std::shared_ptr<void>));

}  // namespace

PartitionBuffers::PartitionBuffers(Stage& stage, const FileFormat& format,
                                   PartitionFolders& folders, std::string shard,
                                   int64_t memory_bytes)
    : stage_(stage),
      format_(format),
      folders_(folders),
      shard_(std::move(shard)),
      memory_bytes_(memory_bytes),
      group_bytes_(RowGroupBytes(stage.resources)) {}

PartitionBuffers::Partition& PartitionBuffers::Find(const ScatteredRows& batch, size_t part) {
  const Hash128& key = batch.parts[part].key;
  if (const auto found = by_key_.find(key); found != by_key_.end()) return *found->second;
  if (partitions_.size() == kMostPartitions) {
    throw Error(ErrorKind::kData, fmt::format("the table would have more than {}",
                                              FormatCount(kMostPartitions, "partition")))
        .WithHint("partition by columns with fewer values, such as a date rather than an id");
  }
  CheckRoomForFiles(stage_.resources, std::ssize(partitions_), std::ssize(format_.leaves()));
  PartitionValues values = batch.ValuesOf(part, format_.layout());
  std::string folder = folders_.FolderOf(values);
  partitions_.push_back(
      {.output = {.writer = PartitionWriter(stage_, format_,
                                            {shard_, std::move(values), std::move(folder)})}});
  return *(by_key_[key] = &partitions_.back());
}

void PartitionBuffers::Add(const ScatteredRows& batch, std::deque<Job>& jobs) {
  // A batch stays in memory until the last of its partitions lets go.
  const int64_t cost = batch.bytes + (std::ssize(batch.parts) * kRunBytes);
  held_bytes_ += cost;
  const std::shared_ptr<void> hold(nullptr, [this, cost](void*) { held_bytes_ -= cost; });
  added_bytes_ += batch.bytes;
  rows_since_drain_ += std::ssize(batch.rows->positions);
  const int64_t row_bytes = std::max<int64_t>(1, batch.bytes / std::ssize(batch.rows->positions));
  const bool has_long_values = row_bytes >= kLongValueBytes * std::ssize(format_.leaves());
  const int64_t group_bytes = std::min(
      group_bytes_,
      has_long_values ? kLeastGroupBytes : std::max(kAmpleGroupBytes, kAmpleGroupRows * row_bytes));

  for (size_t i = 0; i < batch.parts.size(); ++i) {
    Partition& partition = Find(batch, i);
    partition.last_added = added_bytes_;
    const ScatteredRows::Part& part = batch.parts[i];
    for (int64_t done = 0; done < part.count;) {
      const int64_t room = kRowGroupRows - partition.spilled_rows - partition.rows.size();
      const int64_t count = std::min(room, part.count - done);
      partition.rows.Append(batch.rows, part.first + done, count);
      partition.holds.push_back(hold);
      partition.bytes += count * row_bytes;
      done += count;
      if (count == room || partition.spilled_bytes + partition.bytes >= group_bytes) {
        Flush(partition, false, jobs);
      }
    }
  }
  if (held_bytes_ > memory_bytes_) {
    FlushAll(jobs);
  } else if (added_bytes_ - last_idle_check_ > kIdleBytes) {
    FlushIdle(jobs);
  }
}

// Sources mostly hold rows in order of time, so an idle partition is likely complete. One that
// comes back has shown otherwise, and then waits until it has enough.
void PartitionBuffers::FlushIdle(std::deque<Job>& jobs) {
  last_idle_check_ = added_bytes_;
  for (Partition& partition : partitions_) {
    if (partition.rows.size() == 0 || added_bytes_ - partition.last_added < kIdleBytes) continue;
    const bool likely_complete = partition.jobs == 0 && partition.rows.size() >= 64;
    if (likely_complete || partition.rows.size() >= kLeastGroupRows) Flush(partition, false, jobs);
  }
}

void PartitionBuffers::FlushAll(std::deque<Job>& jobs) {
  for (Partition& partition : partitions_) {
    if (partition.rows.size() == 0) continue;
    const bool enough = partition.spilled_rows + partition.rows.size() >= kLeastUnspilledRows ||
                        partition.spilled_bytes + partition.bytes >= kLeastGroupBytes;
    Flush(partition, !enough, jobs);
  }
}

PartitionBuffers::Job& PartitionBuffers::Flush(Partition& partition, bool spill,
                                               std::deque<Job>& jobs) {
  const bool takes_spilled = !spill && partition.spilled_rows > 0;
  partition.spilled_rows = spill ? partition.spilled_rows + partition.rows.size() : 0;
  partition.spilled_bytes = spill ? partition.spilled_bytes + partition.bytes : 0;
  partition.bytes = 0;
  std::exchange(partition.holds, {});
  return jobs.emplace_back(Job{.output = &partition.output,
                               .turn = partition.jobs++,
                               .rows = std::exchange(partition.rows, {}),
                               .spills = spill,
                               .takes_spilled = takes_spilled});
}

void PartitionBuffers::Finish(std::deque<Job>& jobs) {
  for (Partition& partition : partitions_) Flush(partition, false, jobs).is_last = true;
}

void PartitionBuffers::Drain(std::deque<Job>& jobs) {
  rows_since_drain_ = 0;
  for (Partition& partition : partitions_) {
    if (partition.rows.size() + partition.spilled_rows > 0) Flush(partition, false, jobs);
  }
}

int64_t PartitionBuffers::RowsPerDrainedGroup() const {
  const auto waiting = std::ranges::count_if(partitions_, [](const Partition& partition) {
    return partition.rows.size() + partition.spilled_rows > 0;
  });
  return rows_since_drain_ / std::max<int64_t>(waiting, 1);
}

std::vector<DraftFile> PartitionBuffers::Drafts() const {
  std::vector<DraftFile> drafts;
  for (const Partition& partition : partitions_) partition.output.writer.AddDrafts(drafts);
  return drafts;
}

std::vector<DataFile> PartitionBuffers::TakeFiles() {
  by_key_ = {};
  std::vector<DataFile> files;
  files.reserve(partitions_.size());
  for (; !partitions_.empty(); partitions_.pop_front()) {
    std::ranges::move(partitions_.front().output.files, std::back_inserter(files));
  }
  return files;
}

}  // namespace tarn
