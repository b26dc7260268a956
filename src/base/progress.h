#pragma once

#include <cstdint>
#include <string_view>

namespace tarn {

// Hears how a long job is going. This one ignores it; the command line draws a bar.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  virtual ~Progress() = default;

  // Begins a stage of `work` units, or of unknown length if 0. It ends the stage before.
  virtual void Begin(std::string_view /*label*/, int64_t /*work*/) {}
  // Any thread may call it.
  virtual void Advance(int64_t /*work*/, int64_t /*rows*/) {}
  virtual void End() {}
};

}  // namespace tarn
