#include "lake/table_writer.h"

#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "lake/partition_buffers.h"

namespace tarn {
namespace {

// More than this gains nothing over the spill file, which the system caches anyway.
constexpr int64_t kMostBufferBytes = int64_t{256} << 20;

// How far each thread may read ahead of the slice whose turn it is.
constexpr int64_t kAheadBytes = int64_t{8} << 20;

// A small limit is mostly taken by what does not shrink with it.
int64_t BufferBytes(int64_t memory) {
  return std::min(memory / (memory < kMostBufferBytes ? 8 : 4), kMostBufferBytes);
}

// Every thread both reads and encodes: after each slice, or part of a long one, it does what jobs
// there are. That keeps all busy, and stops reading from running ahead of writing.
class TableWriter {
 public:
  TableWriter(Stage& stage, const FileFormat& format, PartitionFolders& folders,
              const std::string& shard)
      : stage_(stage),
        format_(format),
        buffer_bytes_(BufferBytes(stage.resources.memory_bytes)),
        ahead_bytes_(std::min(buffer_bytes_ / 4 / stage.resources.threads, kAheadBytes)),
        spill_(stage, format.stored_schema()),
        buffers_(stage, format, folders, shard, buffer_bytes_) {}

  std::vector<DataFile> Write(size_t slices, const SliceReader& read, const DraftKeeper* keeper) {
    while (turn_ < slices) {
      const size_t first = turn_;
      stop_ = slices;
      Together(slices - first, [&](size_t index, int worker) {
        const size_t slice = first + index;
        if (!BeginSlice(slice, slice == first ? nullptr : keeper)) return;
        int64_t since_jobs = 0;
        read(slice, worker, [&](Rows rows) { Add(slice, std::move(rows), since_jobs); });
        EndSlice(slice);
      });
      if (turn_ == slices) break;
      buffers_.Drain(jobs_);
      RunAllJobs();
      keeper->save(buffers_.Drafts());
    }
    buffers_.Finish(jobs_);
    RunAllJobs();
    // The commit needs memory in other sizes, and on another thread.
    if (buffer_bytes_ < kMostBufferBytes) arrow::default_memory_pool()->ReleaseUnused();
    return buffers_.TakeFiles();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Job = PartitionBuffers::Job;

  // Thrown in the other threads once one has failed.
  struct Abandoned : std::exception {};

  // The batches of a slice whose turn has not come.
  struct Waiting {
    std::vector<ScatteredRows> batches;
    bool ended = false;
  };

  void Together(size_t count, const std::function<void(size_t, int)>& work) {
    ParallelFor(count, stage_.resources.threads, [&](size_t index, int worker) {
      try {
        work(index, worker);
      } catch (const Abandoned&) {
        return;
      } catch (...) {
        const Lock lock(mutex_);
        failed_ = true;
        changed_.notify_all();
        throw;
      }
    });
  }

  void RunAllJobs() {
    Together(std::min<size_t>(stage_.resources.threads, jobs_.size()), [&](size_t, int) {
      Lock lock(mutex_);
      RunJobs(lock);
    });
  }

  // Returns false for a slice that must wait until a draft is saved.
  bool BeginSlice(size_t slice, const DraftKeeper* keeper) {
    const Lock lock(mutex_);
    if (slice >= stop_) return false;
    begun_ = std::max(begun_, slice + 1);
    if (keeper != nullptr && keeper->is_due([&] { return buffers_.RowsPerDrainedGroup(); }))
      stop_ = begun_;
    return true;
  }

  // An interrupt can keep the slice that a thread waits for from ever starting, so it looks up.
  template <typename Ready>
  void Wait(Lock& lock, Ready ready) {
    while (!failed_ && !ready()) {
      changed_.wait_for(lock, std::chrono::milliseconds(100));
      ThrowIfInterrupted();
    }
    if (failed_) throw Abandoned();
  }

  void Add(size_t slice, Rows rows, int64_t& since_jobs) {
    ThrowIfInterrupted();
    if (rows.positions.empty()) return;
    ScatteredRows batch = Scatter(format_, std::move(rows));
    Lock lock(mutex_);
    waiting_bytes_ += batch.bytes;
    since_jobs += batch.bytes;
    waiting_[slice].batches.push_back(std::move(batch));
    Advance();
    const auto may_go_on = [&] {
      return slice == turn_ || waiting_bytes_ < ahead_bytes_ * stage_.resources.threads;
    };
    // A slice that pauses for a job holds up all those after it.
    if (since_jobs < ahead_bytes_ && may_go_on()) return;
    since_jobs = 0;
    do {
      Wait(lock, [&] { return may_go_on() || !jobs_.empty(); });
      RunJobs(lock);
    } while (!may_go_on());
  }

  void EndSlice(size_t slice) {
    Lock lock(mutex_);
    waiting_[slice].ended = true;
    Advance();
    RunJobs(lock);
  }

  // Buffers every batch whose turn has come.
  void Advance() {
    for (auto next = waiting_.begin(); next != waiting_.end() && next->first == turn_;) {
      for (const ScatteredRows& batch : std::exchange(next->second.batches, {})) {
        waiting_bytes_ -= batch.bytes;
        buffers_.Add(batch, jobs_);
      }
      if (!next->second.ended) break;
      next = waiting_.erase(next);
      ++turn_;
    }
    changed_.notify_all();
  }

  void RunJobs(Lock& lock) {
    while (!jobs_.empty() && !failed_) {
      Job job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      ThrowIfInterrupted();
      Run(job);
      job.rows = {};
      lock.lock();
      ++job.output->turn;
      changed_.notify_all();
    }
  }

  // Jobs start in order, so the ones that this waits for are already running.
  void WaitForTurn(const Job& job) {
    Lock lock(mutex_);
    Wait(lock, [&] { return job.output->turn == job.turn; });
  }

  void Run(Job& job) {
    PartitionBuffers::Output& output = *job.output;
    if (job.spills || job.takes_spilled) WaitForTurn(job);
    if (job.spills) {
      spill_.Append(output.spilled, job.rows);
      return;
    }
    if (job.takes_spilled) {
      RowRuns all = spill_.Take(output.spilled);
      all.Append(job.rows);
      job.rows = std::move(all);
    }
    if (job.rows.size() > 0) {
      RowGroup group = EncodeRowGroup(format_, job.rows);
      GroupPositions positions = StorePositions(stage_.pack, job.rows.Positions());
      job.rows = {};
      WaitForTurn(job);
      output.writer.Append(std::move(group), std::move(positions));
    } else {
      WaitForTurn(job);
    }
    if (job.is_last) output.files = output.writer.Finish();
  }

  Stage& stage_;
  const FileFormat& format_;
  const int64_t buffer_bytes_;
  const int64_t ahead_bytes_;
  Spill spill_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool failed_ = false;
  size_t begun_ = 0;  // No slice from here on has begun.
  size_t stop_ = 0;   // None from here on may.
  size_t turn_ = 0;   // The slice whose batches go straight to the buffers.
  std::map<size_t, Waiting> waiting_;
  int64_t waiting_bytes_ = 0;
  PartitionBuffers buffers_;
  std::deque<Job> jobs_;
};

}  // namespace

std::vector<DataFile> WriteFiles(Stage& stage, const FileFormat& format, PartitionFolders& folders,
                                 const std::string& shard, size_t slices, const SliceReader& read,
                                 const DraftKeeper* keeper) {
  return TableWriter(stage, format, folders, shard).Write(slices, read, keeper);
}

}  // namespace tarn
