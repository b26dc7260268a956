#include "lake/row_edits.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "lake/pack.h"

namespace tarn {
namespace {

constexpr size_t kBlockBytes = 1900;

// An edit is its step from the end of the one before, its count with one of these in the two lowest
// bits, and for kMoved its position.
enum Fate : uint8_t { kRemoved, kKept, kMoved };

std::vector<RowEdit> Decode(std::string_view block) {
  std::vector<RowEdit> edits;
  for (int64_t end = 0; !block.empty(); end = edits.back().end()) {
    RowEdit& edit = edits.emplace_back(end + static_cast<int64_t>(TakeVarint(block)));
    const uint64_t count_and_fate = TakeVarint(block);
    edit.count = static_cast<int64_t>(count_and_fate / 4);
    if (count_and_fate % 4 == kKept) edit.position = kOnlyInLake;
    if (count_and_fate % 4 == kMoved) edit.position = static_cast<Position>(TakeVarint(block));
  }
  return edits;
}

}  // namespace

void RowEdits::Add(const RowEdit& edit) {
  if (edit.count == 0) return;
  removed_rows_ += edit.position ? 0 : edit.count;
  if (last_.end() == edit.first && last_.position == edit.position) {
    last_.count += edit.count;
    return;
  }
  if (!empty()) EncodeLast();
  last_ = edit;
}

void RowEdits::Add(const RowEdits& later) {
  Reader reader(later);
  for (const RowEdit* edit = reader.From(0); edit != nullptr; edit = reader.From(edit->end()))
    Add(*edit);
}

void RowEdits::EncodeLast() {
  const Fate fate = !last_.position ? kRemoved : last_.position == kOnlyInLake ? kKept : kMoved;
  AppendVarint(open_block_, last_.first - std::exchange(open_end_, last_.end()));
  AppendVarint(open_block_, (last_.count * 4) + fate);
  if (fate == kMoved) AppendVarint(open_block_, *last_.position);
  if (open_block_.size() < kBlockBytes) return;
  blocks_.push_back(
      {.bytes = Stash(std::exchange(open_block_, {})), .end = std::exchange(open_end_, 0)});
}

const RowEdit* RowEdits::Reader::From(int64_t row) {
  for (;;) {
    while (next_ < loaded_.size() && loaded_[next_].end() <= row) ++next_;
    if (next_ < loaded_.size()) return &loaded_[next_];
    if (has_last_ || edits_->empty()) return nullptr;
    const auto block = std::ranges::upper_bound(edits_->blocks_, row, {}, &Block::end);
    has_last_ = block == edits_->blocks_.end();
    loaded_ = Decode(has_last_ ? edits_->open_block_ : block->bytes.Read());
    if (has_last_) loaded_.push_back(edits_->last_);
    next_ = 0;
  }
}

}  // namespace tarn
