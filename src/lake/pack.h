#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_set>

#include "base/file_system.h"

// A pack is an immutable file of small compressed records, such as rows' positions and a source's
// fingerprints. One commit writes at most one, so that they cost one sync, not one for each.
namespace tarn {

struct PackEntry {
  std::string pack;  // The file's name.
  int64_t offset = 0;
  int64_t size = 0;

  std::string ToText() const;
  static PackEntry FromText(std::string_view text);
};

// Any thread may call.
class PackWriter {
 public:
  PackWriter(FileSystem& file_system, std::string folder);

  PackEntry Add(std::string_view record);
  // Writes what was added, so that it can be read. Returns the pack's path, or "" if it is empty.
  std::string Flush();

 private:
  void WriteBuffer();

  FileSystem& file_system_;
  const std::string folder_;
  const std::string name_;
  std::mutex mutex_;
  std::string buffer_;
  int64_t written_ = 0;
};

// Throws kLake if the record is missing or damaged.
std::string ReadPackEntry(const std::string& folder, const PackEntry& entry);

// Adds the pack of each entry that `text` spells out.
void AddNamedPacks(std::string_view text, std::unordered_set<std::string>& packs);

// Numbers inside records: seven bits to a byte, with small negative ones kept short by ZigZag.
inline uint64_t ZigZag(int64_t number) {
  return (static_cast<uint64_t>(number) << 1) ^ static_cast<uint64_t>(number >> 63);
}
inline uint64_t UnZigZag(uint64_t number) { return (number >> 1) ^ -(number & 1); }

inline void AppendVarint(std::string& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

// Removes one from the front of `in`.
inline uint64_t TakeVarint(std::string_view& in) {
  uint64_t number = 0;
  for (int shift = 0; !in.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(in.front());
    in.remove_prefix(1);
    number |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  return number;
}

}  // namespace tarn
