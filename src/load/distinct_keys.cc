#include "load/distinct_keys.h"

#include <algorithm>

#include "base/hash.h"
#include "base/interrupt.h"
#include "sql/arrow_schema.h"

namespace tarn {
namespace {

constexpr size_t kSpillBytes = 16 << 10;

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
  std::vector<Entry> entries;
  for (const Part& part : parts_) {
    ThrowIfInterrupted();
    std::string bytes = part.recent;
    for (const auto& [offset, size] : part.spilled) bytes += file_->ReadExactly(offset, size);
    entries.clear();
    for (std::string_view rest = bytes; !rest.empty();) {
      const auto header = LoadValue<Header>(rest.data());
      entries.push_back(
          {.hash = header.hash, .key = rest.substr(sizeof header, header.size), .row = header.row});
      rest.remove_prefix(sizeof header + header.size);
    }
    std::ranges::sort(entries);
    for (size_t i = 1; i < entries.size(); ++i) {
      const Entry& first = entries[i - 1];
      const Entry& second = entries[i];
      if (first.hash != second.hash || first.key != second.key) continue;
      if (earliest && earliest->second_row < second.row) continue;
      earliest = {.key = std::string(first.key), .first_row = first.row, .second_row = second.row};
    }
  }
  return earliest;
}

}  // namespace tarn
