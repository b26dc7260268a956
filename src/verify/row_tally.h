#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/file.h"
#include "base/hash.h"
#include "verify/verify.h"

namespace tarn {

// Two multisets of rows, each row known by a hash whose low half stands for its key. What does
// not fit in a few megabytes goes to a private file without a name.
class RowTally {
 public:
  using Side = RowDifference::Side;

  struct Difference {
    Hash128 row;
    Side only_in = Side::kSource;
    int64_t count = 0;
    bool key_in_source = false;
  };

  // Any thread may call it.
  void Add(Side side, std::span<const Hash128> rows);

  // Reports each row that one side has more of, those of one key together.
  void Compare(int64_t memory_bytes, const std::function<void(const Difference&)>& report) const;

 private:
  // The rows of one side whose keys share their lowest byte.
  struct Pile {
    int64_t count = 0;
    Hash128 sum;
    std::vector<int64_t> pages;  // Offsets in the file.
    std::vector<Hash128> rest;
  };
  using Piles = std::array<Pile, 2>;

  void ForEachRow(const Pile& pile, const std::function<void(const Hash128&)>& visit) const;
  void ComparePart(const Piles& piles, uint64_t part, uint64_t parts,
                   const std::function<void(const Difference&)>& report) const;

  std::mutex mutex_;
  std::vector<Piles> piles_{256};
  std::optional<File> file_;
  int64_t file_size_ = 0;
};

}  // namespace tarn
