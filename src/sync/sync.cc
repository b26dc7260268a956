#include "sync/sync.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/daemon.h"
#include "base/interrupt.h"
#include "base/pace.h"
#include "base/text.h"
#include "lake/abandoned.h"
#include "sync/health_log.h"
#include "sync/plan/target.h"
#include "sync/round.h"
#include "sync/stream/stream_sync.h"
#include "sync/table_options.h"
#include "sync/table_sync.h"
#include "sync/tracking/log_upkeep.h"

namespace tarn {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Reporter = std::function<void(const SyncReport&)>;

SyncReport Run(Lake& lake, SourcePool& pool, StreamPool& streams, const Target& target,
               HealthLog& health, const HandOver& hand_over) {
  const Clock::time_point start = Clock::now();
  SyncReport report = {.table = target.name};
  try {
    if (target.error) throw Error(*target.error);
    if (!target.skipped_as.empty()) {
      report.outcome = SyncOutcome::kSkipped;
      report.notes.push_back("it is " + target.skipped_as + "; name it with --table to sync it");
    } else if (target.dry_run) {
      target.is_stream ? PreviewStreams(lake, streams, target, report)
                       : PreviewSync(lake, pool, target, report);
    } else if (auto outcome = target.is_stream ? SyncStreams(lake, streams, target, report)
                                               : SyncTable(lake, pool, target, report, hand_over)) {
      health.AddSuccess(std::move(*outcome));
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    report = {.table = report.table, .outcome = SyncOutcome::kFailed, .error = error};
  }
  streams.Release(report.table);
  lake.progress().End();
  report.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return report;
}

// For when there is an error to tell already, which most likely has the same cause.
void TrimLogsOrPass(Lake& lake, SourcePool& pool) {
  try {
    TrimLogs(lake, pool);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
  }
}

// `wanted` picks the tables whose turn it is.
void RunRound(Lake& lake, StreamPool& streams, std::span<const SyncRequest> requests,
              bool and_remembered, const std::function<bool(const Target&)>& wanted,
              const Reporter& reporter) {
  SourcePool pool(lake.resources());
  HealthLog health(lake);
  bool failed = false;
  const auto work = [&](const Target& target, const HandOver& hand_over) {
    // A stream that is followed commits what it has read before it stops.
    std::optional<InterruptShield> shield;
    if (target.is_stream && streams.follows()) shield.emplace();
    return Run(lake, pool, streams, target, health, hand_over);
  };
  const auto tell = [&](const Target& target, const SyncReport& report) {
    reporter(report);
    if (report.error && !target.dry_run) health.AddFailure(report.table, *report.error);
    failed = failed || report.error;
  };
  try {
    SyncInTurn(lake, FindTargets(lake, pool, requests, and_remembered), wanted, work, tell);
    health.Write();
  } catch (const Error&) {
    // A first sync that is given up must not leave a log behind that nothing reads.
    const InterruptShield shield;
    TrimLogsOrPass(lake, pool);
    throw;
  }
  failed ? TrimLogsOrPass(lake, pool) : TrimLogs(lake, pool);
  if (std::ranges::none_of(requests, &SyncRequest::dry_run)) FreeAbandonedTables(lake);
}

// What Follow knows of each table between rounds.
class Follower {
 public:
  explicit Follower(const Reporter& reporter) : reporter_(reporter) {}

  bool IsDue(const Target& target) {
    State& state = tables_[Lowercase(target.name)];
    state.is_stream = target.is_stream;
    return Clock::now() >= state.due;
  }

  // Asking a stream for news costs little, so streams alone go twice a second if they can.
  std::chrono::microseconds RestAfter(std::chrono::microseconds round) const {
    bool is_quick = true;
    for (const auto& [name, state] : tables_) {
      if (state.is_behind && Clock::now() >= state.due) return 0us;
      is_quick = is_quick && state.is_stream && state.error == "";
    }
    const auto period = std::clamp<std::chrono::microseconds>(2 * round, is_quick ? 500ms : 1s, 1s);
    return std::max<std::chrono::microseconds>(period - round, 100ms);
  }

  bool HasSoundStream() const {
    return std::ranges::any_of(
        tables_, [](auto& table) { return table.second.is_stream && table.second.error == ""; });
  }

  void Hear(const SyncReport& report) {
    const double free_seconds = report.outcome == SyncOutcome::kUpdated ? kFreeSeconds : 0;
    State& state = tables_[Lowercase(report.table)];
    state.due = DueAfter(report.pace_seconds.value_or(report.seconds) - free_seconds);
    state.is_behind = report.is_behind;
    const std::string error = report.error ? report.error->what() : "";
    const bool quiet = report.outcome == SyncOutcome::kUnchanged ||
                       report.outcome == SyncOutcome::kSkipped || report.error;
    const bool has_news =
        state.is_stream && report.outcome == SyncOutcome::kUnchanged && !report.notes.empty();
    if (!quiet || has_news || report.bad_rows > 0 || state.error != error) reporter_(report);
    state.error = error;
  }

  void EndFirstRound() {
    for (auto& [name, state] : tables_) state.due = {};
  }

 private:
  struct State {
    Clock::time_point due;
    std::optional<std::string> error;  // Unset until the first report; empty after a success.
    bool is_stream = false;
    bool is_behind = false;
  };

  const Reporter& reporter_;
  std::map<std::string, State> tables_;
};

}  // namespace

void Sync(Lake& lake, std::span<const SyncRequest> requests, bool and_remembered,
          const Reporter& report) {
  StreamPool streams(lake.resources(), false);
  RunRound(lake, streams, requests, and_remembered, [](const Target&) { return true; }, report);
}

void Follow(Lake& lake, std::span<const SyncRequest> requests, bool and_remembered,
            const Reporter& report, const std::stop_token& stop,
            const std::function<void()>& after_round) {
  std::vector<SyncRequest> repeated(requests.begin(), requests.end());
  Follower follower(report);
  StreamPool streams(lake.resources(), true);
  for (bool first = true; !stop.stop_requested(); first = false) {
    const Clock::time_point start = Clock::now();
    try {
      RunRound(
          lake, streams, repeated, and_remembered,
          [&](const Target& target) { return follower.IsDue(target); },
          [&](const SyncReport& heard) { follower.Hear(heard); });
      if (after_round) after_round();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) break;
      if (first) throw;
      follower.Hear({.outcome = SyncOutcome::kFailed, .error = error});
    }
    if (first) follower.EndFirstRound();
    for (SyncRequest& request : repeated) request.full = request.resume = false;
    const auto spent = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start);
    if (stop.stop_requested() || !SleepUnlessInterrupted(follower.RestAfter(spent))) break;
  }
  if (!Interrupted() || !follower.HasSoundStream()) return;
  // Streams commit what has come since the last round.
  const InterruptShield shield;
  for (SyncRequest& request : repeated) request.full = request.resume = false;
  RunRound(lake, streams, repeated, and_remembered, &Target::is_stream,
           [&](const SyncReport& heard) { follower.Hear(heard); });
}

}  // namespace tarn
