#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "connectors/sqlite/file/page_file.h"
#include "connectors/sqlite/scan/page_set.h"

// SQLite's b-trees. Nothing here trusts the file: what is out of bounds throws kSource.
namespace tarn::sqlite {

// Reads up to nine bytes.
inline uint64_t ReadVarint(const char*& at) {
  uint64_t number = static_cast<uint8_t>(*at++);
  if (number < 0x80) [[likely]]
    return number;
  number &= 0x7f;
  for (int i = 1; i < 8; ++i) {
    const auto byte = static_cast<uint8_t>(*at++);
    number = (number << 7) | (byte & 0x7f);
    if (byte < 0x80) return number;
  }
  return (number << 8) | static_cast<uint8_t>(*at++);
}

// One row on a page.
struct Cell {
  int64_t rowid = 0;
  uint64_t size = 0;       // Of its record.
  std::string_view local;  // The start of the record.

  bool Overflows() const { return size > local.size(); }
  PageNumber FirstOverflowPage() const { return LoadBig32(local.data() + local.size()); }
};

// The tree of one table.
struct Tree {
  const PageFile* file = nullptr;
  PageNumber root = 0;
  bool has_rowid = true;  // If not, it is shaped as an index, whose interior pages hold rows too.
  PageSet row_pages;
  PageSet interior_pages;
  // The row pages, with the leaves in the order of their keys. Empty if they are too many.
  std::vector<PageNumber> key_order;

  // Reads the interior pages, and no leaf but the first.
  static Tree Walk(const PageFile& file, PageNumber root, bool has_rowid, size_t most_in_order);
};

// A view of a page's bytes, which must be followed by kPadding more.
class TreePage {
 public:
  TreePage(const Tree& tree, PageNumber number, const char* bytes, bool leaf);

  uint32_t cell_count() const { return cell_count_; }

  // An interior page has one child more than it has cells.
  PageNumber Child(uint32_t index) const {
    return LoadBig32(index == cell_count_ ? bytes_ + 8 : CellStart(index));
  }

  // REQUIRES: it is among the tree's row_pages.
  [[gnu::always_inline]] Cell CellAt(uint32_t index) const {
    const char* at = CellStart(index) + child_size_;
    Cell cell;
    cell.size = ReadVarint(at);
    if (has_rowid_) cell.rowid = static_cast<int64_t>(ReadVarint(at));
    const bool whole = cell.size <= most_local_;
    cell.local = {at, whole ? cell.size : LocalSize(cell.size)};
    if (at + cell.local.size() + (whole ? 0 : 4) > bytes_ + usable_size_) {
      ThrowDamaged("has a row that runs past its end");
    }
    return cell;
  }

  // Cheaper than looking at each Cell.
  bool HasOverflow() const;

  [[noreturn]] void ThrowDamaged(std::string_view problem) const;

 private:
  const char* CellStart(uint32_t index) const {
    const uint32_t offset = LoadBig16(offsets_ + (2 * index));
    if (offset < first_offset_ || offset > usable_size_ - 4) ThrowDamaged("has a misplaced cell");
    return bytes_ + offset;
  }
  size_t LocalSize(uint64_t record_size) const;

  const PageFile* file_;
  PageNumber number_;
  const char* bytes_;
  const char* offsets_;
  bool has_rowid_;
  uint32_t child_size_;
  uint32_t usable_size_;
  uint32_t cell_count_;
  uint32_t first_offset_;
  uint32_t most_local_;
};

}  // namespace tarn::sqlite
