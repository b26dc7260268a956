// What keeps a lake from growing with the number of its syncs.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/calendar.h"
#include "base/hash.h"
#include "lake/expiry.h"
#include "lake/merge_plan.h"
#include "sync/state/stored_ranges.h"

namespace tarn {
namespace {

// Commits once each `period` for `length`, expiring as a sync would.
std::vector<TableVersion> HistoryAfter(int64_t period, int64_t length) {
  std::vector<TableVersion> history;
  for (int64_t now = 0; now <= length; now += period) {
    if (!history.empty()) history.back().end_time = now;
    history.push_back({.snapshot = now, .time = now, .operation = "sync", .table_id = 1});
    for (const TableVersion& expired : VersionsToExpire(history, now, std::nullopt)) {
      std::erase_if(history, [&](const TableVersion& version) {
        return version.snapshot == expired.snapshot;
      });
    }
  }
  return history;
}

TEST(ExpiryTest, KeepsAWeekOfHourlyVersions) {
  EXPECT_EQ(HistoryAfter(kMicrosPerHour, 30 * kMicrosPerDay).size(), (7 * 24) + 1);
}

TEST(ExpiryTest, ThinsFrequentVersionsToOneAnHour) {
  const std::vector<TableVersion> history =
      HistoryAfter(60 * kMicrosPerSecond, (10 * kMicrosPerHour) - 1);
  EXPECT_EQ(history.size(), 9 + 24);
  for (int64_t hour = 1; hour < 10; ++hour)
    EXPECT_EQ(history[hour - 1].end_time, hour * kMicrosPerHour);
}

TEST(MergePlanTest, AppendsLeaveFewFilesAndRewriteEachRowSeldom) {
  constexpr int64_t kAppend = 100'000;
  constexpr int kAppends = 3000;
  std::vector<EditedFile> files;
  int64_t rewritten = 0;
  size_t most_files = 0;
  for (int i = 0; i < kAppends; ++i) {
    files.push_back({.file = {.path = "k=1/new.data", .rows = 1, .bytes = kAppend}});
    int64_t merged = 0;
    for (const auto& set : PlanMerges(files, Merging::kNearby, 1)) {
      for (const EditedFile* file : set)
        merged += std::exchange(files[file - files.data()].file.bytes, 0);
    }
    files.push_back({.file = {.path = "k=1/merged.data", .rows = 1, .bytes = merged}});
    std::erase_if(files, [](const EditedFile& file) { return file.file.bytes == 0; });
    for (EditedFile& file : files) file.file.id = 1;
    rewritten += merged;
    most_files = std::max(most_files, files.size());
  }
  EXPECT_LE(most_files, 12);
  EXPECT_LE(rewritten, 15 * kAppend * kAppends);
}

TEST(StoredRangesTest, ASmallChangeStoresFewSegments) {
  const std::string folder = std::filesystem::temp_directory_path() / ("tarn-" + UniqueName());
  FileSystem file_system;
  PackWriter pack(file_system, folder);
  std::mt19937_64 random(1);
  std::vector<Range> ranges = {
      {.positions = {.first = INT64_MIN + 1, .last = INT64_MIN + 1}, .fingerprint = 1}};
  for (Position page = 0; page < 100'000; page += 1 + static_cast<Position>(random() % 2)) {
    ranges.push_back({.positions = {.first = page, .last = page}, .fingerprint = random()});
  }
  const std::vector<std::string> before = StoredRanges(folder, {}).Store(pack, ranges);
  pack.Flush();
  StoredRanges stored(folder, before);
  ASSERT_TRUE(std::ranges::equal(stored.Load(), ranges));

  ranges.erase(ranges.begin() + 5);
  ++ranges[40'000].fingerprint;
  const std::vector<std::string> after = stored.Store(pack, ranges);
  pack.Flush();
  EXPECT_TRUE(std::ranges::equal(StoredRanges(folder, after).Load(), ranges));
  EXPECT_GT(after.size(), 8);
  EXPECT_EQ(std::ranges::count_if(
                after, [&](auto& entry) { return std::ranges::count(before, entry) == 0; }),
            2);
  EXPECT_EQ(RangesNotIn(stored.Load(), ranges).size(), 2);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace tarn
