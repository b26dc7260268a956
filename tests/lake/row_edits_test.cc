#include "lake/row_edits.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "lake/row_flags.h"

namespace tarn {
namespace {

TEST(RowEditsTest, ReadBackFromAnyRowInMemoryAndOnDisk) {
  const auto fates =
      std::to_array<std::optional<Position>>({std::nullopt, kOnlyInLake, -7, 0, INT64_MAX});
  std::mt19937 random(1);
  for (const bool memory_is_full : {false, true}) {
    const Stash ballast(std::string(memory_is_full ? 4 << 20 : 0, 'x'));
    std::vector<size_t> rows(20'000);  // Indexes into `fates`, or its size for no edit.
    RowEdits edits;
    int64_t removed = 0;
    for (int64_t row = 0; row < std::ssize(rows); ++row) {
      rows[row] = random() % (fates.size() + 1);
      if (rows[row] < fates.size())
        edits.Add({.first = row, .count = 1, .position = fates[rows[row]]});
      removed += rows[row] == 0 ? 1 : 0;
    }
    RowEdits copy;
    copy.Add(edits);
    EXPECT_EQ(copy.removed_rows(), removed);
    for (const int64_t step : {1, 3001}) {
      RowEdits::Reader reader(copy);
      for (int64_t row = 0; row < std::ssize(rows); row += step) {
        const RowEdit* const edit = reader.From(row);
        ASSERT_EQ(edit != nullptr && edit->first <= row, rows[row] < fates.size()) << row;
        ASSERT_TRUE(rows[row] == fates.size() || edit->position == fates[rows[row]]) << row;
      }
      EXPECT_EQ(reader.From(std::ssize(rows)), nullptr);
    }
  }
}

TEST(RowFlagsTest, AddUpInMemoryAndOnDisk) {
  for (const bool memory_is_full : {false, true}) {
    const Stash ballast(std::string(memory_is_full ? 4 << 20 : 0, 'x'));
    RowFlags flags(9);
    flags.Raise({});
    EXPECT_FALSE(flags.any());
    flags.Raise(std::array{8U, 1U});
    flags.Raise(std::array{7U, 1U});
    EXPECT_EQ(flags.Load(),
              (std::vector{false, true, false, false, false, false, false, true, true}));
  }
}

}  // namespace
}  // namespace tarn
