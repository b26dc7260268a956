#include "cli/query/watch.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "base/calendar.h"
#include "base/interrupt.h"
#include "cli/output.h"
#include "cli/query/result_output.h"

namespace tarn {
namespace {

using Clock = std::chrono::steady_clock;

// Grows with each commit. A query may read the date too.
std::pair<int64_t, int64_t> Moment(const LakePaths& lake) {
  return {Catalog::Open(lake)->Pin().snapshot, FloorDivide(Now(), kMicrosPerDay)};
}

void ShowIfNew(QueryRunner& runner, const Options& options, const std::string& script,
               const Parameters& parameters, std::optional<std::string>& shown) {
  ResultOutput output(options);
  std::string answer;
  runner.Run(script, parameters, output.style(), [&](std::string_view bytes) { answer += bytes; });
  if (answer == shown) return;
  if (!options.Has("output") && output.style().format == Format::kTable) {
    constexpr std::string_view kClearScreen = "\x1b[H\x1b[2J";
    output.sink()(isatty(STDOUT_FILENO) != 0 ? kClearScreen : shown ? "\n" : "");
  }
  output.sink()(answer);
  output.Finish();
  shown = std::move(answer);
}

}  // namespace

void Watch(QueryRunner& runner, const Invocation& invocation, const std::string& script,
           const Parameters& parameters) {
  constexpr std::chrono::microseconds kPoll = std::chrono::milliseconds(100);
  std::optional<std::string> shown;
  std::optional<std::pair<int64_t, int64_t>> answered;
  std::string failure;
  for (std::chrono::microseconds rest{0}; SleepUnlessInterrupted(rest);) {
    const Clock::time_point start = Clock::now();
    try {
      const auto moment = Moment(invocation.lake);
      if (std::exchange(answered, moment) != moment) {
        ShowIfNew(runner, invocation.options, script, parameters, shown);
        failure.clear();
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) return;
      if (!shown || ReaderHasLeft()) throw;
      if (std::exchange(failure, error.what()) != error.what()) WriteError(error);
    }
    // A slow query leaves half of the time to the writers.
    rest = std::max(kPoll,
                    std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start));
  }
}

}  // namespace tarn
