#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "base/file.h"
#include "lake/gather.h"
#include "lake/stage.h"

namespace tarn {

// Rows set aside on disk until their partition has enough for a row group. The file has no name,
// so it never outlives the process. Any thread may call, each for a chain of its own.
class Spill {
 public:
  // One partition's rows: the last piece written. Each piece names the one before it, so that
  // memory does not grow with their number.
  struct Chain {
    int64_t offset = 0;
    int64_t size = 0;
  };

  Spill(Stage& stage, std::shared_ptr<arrow::Schema> schema);

  void Append(Chain& chain, const RowRuns& rows);
  // Returns the rows in their order, and empties the chain.
  RowRuns Take(Chain& chain);

 private:
  const File& file();

  Stage& stage_;
  std::shared_ptr<arrow::Schema> schema_;
  std::mutex mutex_;
  std::optional<File> file_;
  std::atomic<int64_t> end_ = 0;
};

}  // namespace tarn
