#include "connectors/sqlite/scan/overflow_reader.h"

#include <algorithm>
#include <string_view>

#include "base/hash.h"

namespace tarn::sqlite {
namespace {

constexpr uint32_t kWindowSize = 128 << 10;

}  // namespace

void OverflowReader::Read(const Cell& cell, uint64_t& hash, char* record) {
  if (record != nullptr) cell.local.copy(record, cell.local.size());
  PageNumber next = cell.FirstOverflowPage();
  for (uint64_t done = cell.local.size(); done < cell.size;) {
    const char* const page = Page(next);
    const std::string_view part(page + 4,
                                std::min<uint64_t>(file_->usable_size() - 4, cell.size - done));
    hash = Hash64(part, hash);
    if (record != nullptr) part.copy(record + done, part.size());
    done += part.size();
    // A chain that loops has no end, so this finds those too.
    if ((LoadBig32(page) == 0) != (done == cell.size)) {
      file_->ThrowDamaged(next, "is in a chain that is not as long as its row");
    }
    next = LoadBig32(page);
  }
}

const char* OverflowReader::Page(PageNumber number) {
  const uint32_t page_size = file_->page_size();
  if (number - first_ >= count_) {
    // Read further ahead while the chains run through the file in order, as they mostly do.
    const bool in_order = number - (first_ + count_) <= 2;
    const uint32_t wanted = std::clamp(in_order ? 2 * count_ : 1, 1U, kWindowSize / page_size);
    window_.resize(kWindowSize);
    count_ = 0;
    count_ = file_->Read(number, wanted, window_.data());
    first_ = number;
  }
  return &window_[size_t{number - first_} * page_size];
}

}  // namespace tarn::sqlite
