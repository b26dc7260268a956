#include "verify/row_tally.h"

#include <algorithm>
#include <map>

#include "base/interrupt.h"

namespace tarn {
namespace {

constexpr size_t kPageRows = 1024;
constexpr size_t kPageBytes = kPageRows * sizeof(Hash128);
constexpr int64_t kBytesPerComparedRow = 80;

}  // namespace

void RowTally::Add(Side side, std::span<const Hash128> rows) {
  const std::scoped_lock lock(mutex_);
  for (const Hash128& row : rows) {
    Pile& pile = piles_[row.low % piles_.size()][static_cast<size_t>(side)];
    ++pile.count;
    pile.sum = {.low = pile.sum.low + row.low, .high = pile.sum.high + row.high};
    pile.rest.push_back(row);
    if (pile.rest.size() < kPageRows) continue;
    if (!file_) file_ = File::Temporary(PrivateFolder("spill"));
    file_->WriteAt(file_size_, {reinterpret_cast<const char*>(pile.rest.data()), kPageBytes});
    pile.pages.push_back(file_size_);
    file_size_ += kPageBytes;
    pile.rest.clear();
  }
}

void RowTally::Compare(int64_t memory_bytes,
                       const std::function<void(const Difference&)>& report) const {
  for (const Piles& piles : piles_) {
    const auto& [source, lake] = piles;
    if (source.count == lake.count && source.sum == lake.sum) continue;
    const auto parts = static_cast<uint64_t>(
        1 + ((source.count + lake.count) * kBytesPerComparedRow / memory_bytes));
    for (uint64_t part = 0; part < parts; ++part) ComparePart(piles, part, parts, report);
  }
}

void RowTally::ForEachRow(const Pile& pile,
                          const std::function<void(const Hash128&)>& visit) const {
  std::vector<Hash128> page(kPageRows);
  for (const int64_t offset : pile.pages) {
    ThrowIfInterrupted();
    file_->ReadAt(offset, {reinterpret_cast<char*>(page.data()), kPageBytes});
    std::ranges::for_each(page, visit);
  }
  std::ranges::for_each(pile.rest, visit);
}

void RowTally::ComparePart(const Piles& piles, uint64_t part, uint64_t parts,
                           const std::function<void(const Difference&)>& report) const {
  std::map<Hash128, std::array<int64_t, 2>> counts;
  for (size_t side = 0; side < piles.size(); ++side) {
    ForEachRow(piles[side], [&](const Hash128& row) {
      if (row.low / piles_.size() % parts == part) ++counts[row][side];
    });
  }
  for (auto first = counts.begin(), end = first; first != counts.end();) {
    bool key_in_source = false;
    for (; end != counts.end() && end->first.low == first->first.low; ++end) {
      key_in_source = key_in_source || end->second[0] > 0;
    }
    for (; first != end; ++first) {
      const auto [source, lake] = first->second;
      if (source == lake) continue;
      report({.row = first->first,
              .only_in = source > lake ? Side::kSource : Side::kLake,
              .count = std::abs(source - lake),
              .key_in_source = key_in_source});
    }
  }
}

}  // namespace tarn
