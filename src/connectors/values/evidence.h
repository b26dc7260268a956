#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tarn {

// What some of a column's values say about its type, which is one of a few candidates.
struct Evidence {
  struct Witness {
    size_t share = 0;  // The earliest is kept, so that threads do not change a report.
    std::string text;  // "rowid 3 holds 1.5"
  };

  // A value for each set of candidates that was found to hold one, with a bit a candidate.
  std::map<uint32_t, Witness> by_holders;
  bool has_value = false;  // Other than NULL and empty text.
  bool has_empty_text = false;
  bool has_blob = false;

  void Merge(const Evidence& other);

  // The candidates that hold every value.
  uint32_t Holders() const;
  // The fewest witnesses that rule out these candidates.
  std::string Against(uint32_t candidates) const;
};

}  // namespace tarn
