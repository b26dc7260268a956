#include "sync/round.h"

#include <chrono>
#include <deque>
#include <optional>
#include <system_error>
#include <utility>

#include "base/interrupt.h"
#include "lake/commit_queue.h"

namespace tarn {
namespace {

constexpr size_t kManyTables = 16;
// The report of a table that took longer is not kept waiting for the next table.
constexpr double kQuickSeconds = 0.25;

class Round {
 public:
  Round(Lake& lake, size_t tables, TableWork work, TableReporter reporter);

  void Sync(const Target& target);
  // Waits for the commits, and reports the rest.
  void Finish();
  // Whether an interrupt has stopped a commit.
  bool has_given_up() const { return has_given_up_; }

 private:
  struct Unreported {
    const Target* target = nullptr;
    SyncReport report;
    CommitQueue::Result commit;  // Valid if it was handed over.
  };

  bool StartsQueue();
  void Report(bool waits);

  Lake& lake_;
  TableWork work_;
  TableReporter reporter_;
  bool shares_commits_;
  bool has_given_up_ = false;
  std::optional<CommitQueue> queue_;
  std::deque<Unreported> unreported_;
};

Round::Round(Lake& lake, size_t tables, TableWork work, TableReporter reporter)
    : lake_(lake),
      work_(std::move(work)),
      reporter_(std::move(reporter)),
      shares_commits_(tables >= kManyTables && lake.resources().threads > 1) {}

void Round::Sync(const Target& target) {
  // Another source may be a table of this very lake.
  if (!unreported_.empty() &&
      (target.is_stream || target.sources != unreported_.back().target->sources))
    Finish();
  Unreported next = {.target = &target};
  const HandOver hand_over = [&](std::unique_ptr<HeldTable> table, TableChange change) {
    next.commit = queue_->Add(std::move(table), std::move(change));
  };
  next.report = work_(target, StartsQueue() ? hand_over : nullptr);
  unreported_.push_back(std::move(next));
  unreported_.back().report.seconds > kQuickSeconds ? Finish() : Report(/*waits=*/false);
}

bool Round::StartsQueue() {
  try {
    if (shares_commits_ && !queue_) queue_.emplace(lake_);
  } catch (const std::system_error&) {
    shares_commits_ = false;  // Shared hosts cap threads.
  }
  return shares_commits_;
}

void Round::Finish() {
  if (queue_) queue_->Hurry();
  Report(/*waits=*/true);
}

void Round::Report(bool waits) {
  while (!unreported_.empty()) {
    const CommitQueue::Result& commit = unreported_.front().commit;
    if (!waits && commit.valid() &&
        commit.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return;
    Unreported first = std::move(unreported_.front());
    unreported_.pop_front();
    if (first.commit.valid()) {
      first.report.version = first.commit.get();
      if (!first.report.version) {
        has_given_up_ = Interrupted();
        if (has_given_up_) continue;
        // Alone, it either succeeds or fails with an error of its own.
        first.report = work_(*first.target, nullptr);
      }
    }
    reporter_(*first.target, first.report);
  }
}

}  // namespace

void SyncInTurn(Lake& lake, std::span<const Target> targets,
                const std::function<bool(const Target&)>& wanted, const TableWork& work,
                const TableReporter& reporter) {
  Round round(lake, targets.size(), work, reporter);
  try {
    for (const Target& target : targets) {
      ThrowIfInterrupted();
      if (wanted(target)) round.Sync(target);
    }
  } catch (const Error&) {
    round.Finish();
    throw;
  }
  round.Finish();
  if (round.has_given_up()) ThrowIfInterrupted();
}

}  // namespace tarn
