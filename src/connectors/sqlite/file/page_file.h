#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <string_view>

#include "base/error.h"
#include "base/file.h"

namespace tarn::sqlite {

using PageNumber = uint32_t;  // From 1.

enum class TextEncoding : uint8_t { kUtf8 = 1, kUtf16Little = 2, kUtf16Big = 3 };

// The file format is big-endian throughout.
static_assert(std::endian::native == std::endian::little);

template <typename Number>
Number LoadNative(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}
inline uint32_t LoadBig16(const char* at) { return __builtin_bswap16(LoadNative<uint16_t>(at)); }
inline uint32_t LoadBig32(const char* at) { return __builtin_bswap32(LoadNative<uint32_t>(at)); }
inline uint64_t LoadBig64(const char* at) { return __builtin_bswap64(LoadNative<uint64_t>(at)); }

Error DamagedError(std::string_view path, std::string_view detail);

// The first 100 bytes of a database.
struct FileHeader {
  static constexpr size_t kSize = 100;

  uint32_t page_size = 0;    // 0 for an empty file, which is an empty database.
  uint32_t usable_size = 0;  // Of a page, without the bytes that extensions reserve.
  bool wal_mode = false;
  uint32_t change_counter = 0;
  uint32_t page_count = 0;  // 0 if an old version of SQLite wrote last.

  // Throws kSource for a file that is not a database.
  static FileHeader Read(const File& file, int64_t offset = 0);
  // Throws kSource if `file` is too short. Only true of a database with nothing in its WAL.
  void CheckWhole(const File& file) const;
};

// The pages that are newer in a WAL than in the main file.
struct WalPages {
  const File* file = nullptr;
  std::map<PageNumber, int64_t> offsets;
};

// The pages of one state of a database. Whoever makes it keeps that state in place.
// Any thread may call.
class PageFile {
 public:
  PageFile(const File& main, const FileHeader& header, PageNumber page_count, WalPages wal);

  // Reads up to `count` pages from `first` on, and returns how many there were. Throws kSource if
  // there is not even one.
  uint32_t Read(PageNumber first, uint32_t count, char* out) const;
  void CheckExists(PageNumber page) const {
    if (page == 0 || page > page_count_)
      ThrowDamaged(page, "is referred to, but is not in the file");
  }

  [[noreturn]] void ThrowDamaged(PageNumber page, std::string_view problem) const;

  uint32_t page_size() const { return header_.page_size; }
  uint32_t usable_size() const { return header_.usable_size; }
  PageNumber page_count() const { return page_count_; }

 private:
  const File* main_;
  FileHeader header_;
  PageNumber page_count_;
  WalPages wal_;
};

}  // namespace tarn::sqlite
