#include "load/distinct_keys.h"

#include <algorithm>

#include "base/hash.h"
#include "base/interrupt.h"
#include "sql/arrow_schema.h"

namespace tarn {
namespace {

constexpr size_t kSpillBytes = 16 << 10;
constexpr size_t kSortedBytes = 4 << 20;

struct Header {
  int64_t row;
  uint32_t hash;
  uint32_t size;
};

struct Entry {
  uint32_t hash;
  std::string_view key;
  int64_t row;

  auto operator<=>(const Entry&) const = default;
};

// Removes one from the front of `bytes`.
Entry TakeEntry(std::string_view& bytes) {
  const auto header = LoadValue<Header>(bytes.data());
  const std::string_view key = bytes.substr(sizeof header, header.size);
  bytes.remove_prefix(sizeof header + header.size);
  return {.hash = header.hash, .key = key, .row = header.row};
}

void FindEarlierRepeat(std::string_view bytes, std::optional<DistinctKeys::Repeat>& earliest) {
  std::vector<Entry> entries;
  while (!bytes.empty()) entries.push_back(TakeEntry(bytes));
  std::ranges::sort(entries);
  for (size_t i = 1; i < entries.size(); ++i) {
    const Entry& first = entries[i - 1];
    const Entry& second = entries[i];
    if (first.hash != second.hash || first.key != second.key) continue;
    if (earliest && earliest->second_row < second.row) continue;
    earliest = {.key = std::string(first.key), .first_row = first.row, .second_row = second.row};
  }
}

}  // namespace

void DistinctKeys::Add(std::span<const std::string> keys, int64_t first_row) {
  const std::scoped_lock lock(mutex_);
  int64_t row = first_row;
  for (const std::string& key : keys) {
    const uint64_t hash = Hash64(key);
    const Header header = {.row = row++,
                           .hash = static_cast<uint32_t>(hash >> 32),
                           .size = static_cast<uint32_t>(key.size())};
    Part& part = parts_[hash % parts_.size()];
    part.recent.append(reinterpret_cast<const char*>(&header), sizeof header).append(key);
    if (part.recent.size() < kSpillBytes) continue;
    if (!file_) file_ = File::Temporary(folder_);
    file_->WriteAt(file_size_, part.recent);
    part.spilled.emplace_back(file_size_, part.recent.size());
    file_size_ += std::ssize(part.recent);
    part.recent.clear();
  }
}

std::optional<DistinctKeys::Repeat> DistinctKeys::FindRepeat() const {
  std::optional<Repeat> earliest;
  for (const Part& part : parts_) {
    size_t bytes = 0;
    for (const auto& [offset, size] : part.spilled) bytes += size;
    const auto passes = static_cast<uint32_t>((bytes / kSortedBytes) + 1);
    for (uint32_t pass = 0; pass < passes; ++pass)
      FindEarlierRepeat(Gather(part, pass, passes), earliest);
  }
  return earliest;
}

// The keys of a part that fall to one of several passes.
std::string DistinctKeys::Gather(const Part& part, uint32_t pass, uint32_t passes) const {
  ThrowIfInterrupted();
  std::string gathered;
  const auto add = [&](std::string_view bytes) {
    while (!bytes.empty()) {
      const char* const start = bytes.data();
      if (TakeEntry(bytes).hash % passes == pass) gathered.append(start, bytes.data());
    }
  };
  add(part.recent);
  for (const auto& [offset, size] : part.spilled) add(file_->ReadExactly(offset, size));
  return gathered;
}

}  // namespace tarn
