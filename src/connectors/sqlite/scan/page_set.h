#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "connectors/sqlite/file/page_file.h"

namespace tarn::sqlite {

// Some pages of a file, as a bit for each that it has.
class PageSet {
 public:
  explicit PageSet(PageNumber page_count = 0) : words_((page_count / 64) + 1) {}

  size_t size() const { return size_; }
  bool Has(PageNumber page) const { return ((words_[page / 64] >> (page % 64)) & 1) != 0; }

  // REQUIRES: it lacks the page.
  void Add(PageNumber page) {
    words_[page / 64] |= uint64_t{1} << (page % 64);
    ++size_;
  }

  // Its least page above that one, or 0.
  PageNumber After(PageNumber page) const {
    size_t word = page / 64;
    uint64_t bits = words_[word] & (~uint64_t{1} << (page % 64));
    while (bits == 0) {
      if (++word == words_.size()) return 0;
      bits = words_[word];
    }
    return static_cast<PageNumber>((word * 64) + std::countr_zero(bits));
  }

 private:
  std::vector<uint64_t> words_;
  size_t size_ = 0;
};

}  // namespace tarn::sqlite
