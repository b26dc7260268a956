#include "verify/row_tally.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace tarn {
namespace {

using Side = RowTally::Side;

// The rows crowd into two piles, so that they fill pages and are compared in several parts.
TEST(RowTallyTest, FindsWhatAMultisetWould) {
  std::mt19937_64 random(1);
  RowTally tally;
  std::map<Hash128, int64_t> expected;
  std::set<uint64_t> source_keys;
  for (int i = 0; i < 20000; ++i) {
    const Hash128 row = {.low = (random() % 3000 * 256) + (random() % 2), .high = random() % 2};
    const Side side = random() % 2 == 0 ? Side::kSource : Side::kLake;
    tally.Add(side, {&row, 1});
    expected[row] += side == Side::kSource ? 1 : -1;
    if (side == Side::kSource) source_keys.insert(row.low);
  }
  std::erase_if(expected, [](const auto& entry) { return entry.second == 0; });

  std::map<Hash128, int64_t> found;
  tally.Compare(200'000, [&](const RowTally::Difference& difference) {
    found[difference.row] += difference.count * (difference.only_in == Side::kSource ? 1 : -1);
    EXPECT_EQ(difference.key_in_source, source_keys.contains(difference.row.low));
  });
  EXPECT_TRUE(found == expected);
}

}  // namespace
}  // namespace tarn
