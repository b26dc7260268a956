#include "connectors/sqlite/file/page_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/units.h"

namespace tarn::sqlite {

Error DamagedError(std::string_view path, std::string_view detail) {
  return Error(ErrorKind::kSource, fmt::format("'{}' is corrupt: {}", path, detail))
      .WithHint(
          "check it with PRAGMA integrity_check; restore it from a backup, or use .recover "
          "in the sqlite3 shell");
}

FileHeader FileHeader::Read(const File& file, int64_t offset) {
  constexpr std::string_view kMagic("SQLite format 3\0", 16);
  std::array<char, kSize> bytes{};
  const size_t size = file.ReadAt(offset, bytes);
  if (size == 0) return {};
  if (!std::string_view(bytes.data(), size).starts_with(kMagic)) {
    throw Error(ErrorKind::kSource,
                fmt::format("'{}' is not a SQLite database, or is encrypted", file.path()))
        .WithHint(
            "decrypt it first if it is one; other files must be CSV, JSON Lines, Parquet or Arrow, "
            "and end in .csv, .jsonl, .parquet or .arrow");
  }
  if (size < kSize) throw DamagedError(file.path(), "it is truncated within its header");

  FileHeader header;
  header.page_size = LoadBig16(&bytes[16]) == 1 ? 65536 : LoadBig16(&bytes[16]);
  header.usable_size = header.page_size - static_cast<uint8_t>(bytes[20]);
  if (header.page_size < 512 || !std::has_single_bit(header.page_size) ||
      header.usable_size < 480) {
    throw DamagedError(file.path(), "its header has no valid page size");
  }
  header.wal_mode = bytes[19] == 2;
  header.change_counter = LoadBig32(&bytes[24]);
  if (LoadBig32(&bytes[92]) == header.change_counter) header.page_count = LoadBig32(&bytes[28]);
  return header;
}

void FileHeader::CheckWhole(const File& file) const {
  if (page_size == 0) return;
  const int64_t size = file.Size();
  // libsqlite would fill a partial last page with zeros.
  const int64_t pages = page_count != 0 ? page_count : (size + page_size - 1) / page_size;
  if (size < pages * page_size) {
    throw Error(ErrorKind::kSource,
                fmt::format("'{}' is truncated: it has {} of its {}", file.path(),
                            FormatCount(size), FormatCount(pages * page_size, "byte")))
        .WithHint("copy it again, with .backup in the sqlite3 shell if it is in use");
  }
}

PageFile::PageFile(const File& main, const FileHeader& header, PageNumber page_count, WalPages wal)
    : main_(&main), header_(header), page_count_(page_count), wal_(std::move(wal)) {
  // VACUUM may change the reserved bytes, and the header with them is then in the WAL.
  if (const auto first = wal_.offsets.find(1); first != wal_.offsets.end()) {
    header_.usable_size = FileHeader::Read(*wal_.file, first->second).usable_size;
  }
}

uint32_t PageFile::Read(PageNumber first, uint32_t count, char* out) const {
  CheckExists(first);
  count = std::min(count, page_count_ - first + 1);
  const size_t size = page_size();
  const size_t in_main =
      main_->ReadAt(int64_t{first - 1} * page_size(), {out, count * size}) / size;

  // The main file may end before the pages that only the WAL holds.
  size_t filled = in_main;
  for (auto frame = wal_.offsets.lower_bound(first);
       frame != wal_.offsets.end() && frame->first - first < count; ++frame) {
    const size_t index = frame->first - first;
    if (wal_.file->ReadAt(frame->second, {out + (index * size), size}) != size) {
      ThrowDamaged(frame->first, "is cut off in the -wal file");
    }
    if (index == filled) ++filled;
  }
  if (filled == 0) ThrowDamaged(first, "lies past the end of the truncated file");
  return filled;
}

void PageFile::ThrowDamaged(PageNumber page, std::string_view problem) const {
  throw DamagedError(main_->path(), fmt::format("page {} {}", page, problem));
}

}  // namespace tarn::sqlite
