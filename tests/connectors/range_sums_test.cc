#include "connectors/range_sums.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tarn {
namespace {

// Distinct positions of both signs, in no order.
std::vector<Range> RandomParts(std::mt19937_64& random, int64_t step) {
  std::vector<Range> parts;
  for (int64_t i = -500; i < 500; ++i) {
    if (random() % 3 == 0) continue;
    parts.push_back({.positions = {.first = i * step, .last = i * step}, .fingerprint = random()});
  }
  std::ranges::shuffle(parts, random);
  return parts;
}

std::vector<Range> Summed(const std::vector<Range>& parts, size_t most) {
  RangeSums sums(most);
  for (const Range& part : parts) sums.Add({part});
  return sums.Take();
}

TEST(RangeSumsTest, AreAsNarrowAsFitsInAnyOrder) {
  std::mt19937_64 random(1);
  for (const int64_t step : {int64_t{1}, int64_t{77}, int64_t{1} << 50}) {
    std::vector<Range> parts = RandomParts(random, step);
    const std::vector<Range> ranges = Summed(parts, 100);
    EXPECT_LE(ranges.size(), 100);
    EXPECT_GT(ranges.size(), 50);
    std::ranges::shuffle(parts, random);
    EXPECT_EQ(Summed(parts, 100), ranges);
  }
}

TEST(RangeSumsTest, ShowOneChangeWhateverTheWidths) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 40; ++round) {
    std::vector<Range> parts = RandomParts(random, 1 + static_cast<int64_t>(random() % 9));
    const std::vector<Range> before = Summed(parts, size_t{16} << (random() % 8));
    const Interval changed = parts.back().positions;
    if (round % 2 == 0) {
      ++parts.back().fingerprint;
    } else {
      parts.pop_back();
    }
    const std::vector<Range> now = Summed(parts, size_t{16} << (random() % 8));
    const RangeDifference difference = RangeDifference::Of(now, before);
    ASSERT_EQ(difference.stale.size(), 1);
    EXPECT_TRUE(Overlaps(difference.stale, changed));
    EXPECT_EQ(difference.changed.size(), Overlaps(difference.changed, changed) ? 1 : 0);
  }
}

}  // namespace
}  // namespace tarn
