#include "cli/engine/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/terminal_text.h"
#include "cli/output.h"

namespace tarn {
namespace {

constexpr std::string_view kEraseRest = "\x1b[K";

bool CanRedraw() {
  const char* terminal = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe)
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string(terminal) != "dumb");
}

std::string Rounded(double count) {
  if (count >= 1e6) return fmt::format("{:.1f}M", count / 1e6);
  return count >= 1e4 ? fmt::format("{:.0f}k", count / 1e3) : fmt::format("{:.0f}", count);
}

std::string TimeLeft(double seconds) {
  if (seconds < 10) return fmt::format("{:.0f} s", seconds);
  return FormatSeconds(seconds);
}

}  // namespace

ProgressBar::ProgressBar(bool quiet, std::chrono::milliseconds delay)
    : enabled_(!quiet && CanRedraw()), delay_(delay) {}

void ProgressBar::Begin(std::string_view label, int64_t work) {
  if (!enabled_) return;
  const std::scoped_lock lock(mutex_);
  label_ = Printable(label);
  total_ = work;
  done_ = rows_ = 0;
  start_ = Clock::now();
  next_draw_ = start_ + delay_;
  delay_.count() == 0 ? Draw(start_) : Erase();
}

void ProgressBar::Advance(int64_t work, int64_t rows) {
  if (!enabled_) return;
  const std::scoped_lock lock(mutex_);
  done_ += work;
  rows_ += rows;
  const Clock::time_point now = Clock::now();
  // A stage may go on after its counted work, and should then not look stuck short of the end.
  const bool completes = drawn_ && done_ >= total_ && done_ - work < total_;
  if (now < next_draw_ && !completes) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  Draw(now);
}

void ProgressBar::End() {
  const std::scoped_lock lock(mutex_);
  next_draw_ = Clock::time_point::max();
  Erase();
}

void ProgressBar::Draw(Clock::time_point now) {
  const double seconds = std::max(std::chrono::duration<double>(now - start_).count(), 1e-6);
  const double share =
      total_ > 0 ? std::min(static_cast<double>(done_) / static_cast<double>(total_), 1.0) : 0;
  std::string figures = total_ > 0 ? fmt::format(" {:3.0f}%", share * 100) : "";
  if (rows_ > 0) {
    const auto rows = static_cast<double>(rows_);
    figures += fmt::format("  {} rows  {} rows/s", Rounded(rows), Rounded(rows / seconds));
  }
  if (share == 1) {
    figures += "  finishing";
  } else if (share > 0) {
    figures += fmt::format("  {} left", TimeLeft(seconds * (1 - share) / share));
  }

  // The bar's width ignores the figures' own, so that it holds still as they change.
  constexpr size_t kFiguresWidth = 46;
  // A line that fills the last column may wrap.
  const size_t columns = TerminalColumns(STDERR_FILENO) - 1;
  std::string line(FitToWidth(label_, std::max(columns, kFiguresWidth + 10) - kFiguresWidth));
  const size_t used = TerminalWidth(line) + kFiguresWidth + 3;
  if (total_ > 0 && columns >= used + 5) {
    const size_t width = std::min<size_t>(columns - used, 30);
    const auto filled = static_cast<size_t>(share * static_cast<double>(width));
    line += fmt::format(" [{:{}}]", std::string(filled, '='), width);
  }
  WriteMessage(fmt::format("\r{}{}", FitToWidth(line + figures, columns), kEraseRest));
  drawn_ = true;
}

void ProgressBar::Erase() {
  if (drawn_) WriteMessage(fmt::format("\r{}", kEraseRest));
  drawn_ = false;
}

}  // namespace tarn
