#include "connectors/sqlite/scan/btree.h"

#include <string>

#include "connectors/values/row_block.h"

namespace tarn::sqlite {
namespace {

constexpr int kMostLevels = 20;  // As in libsqlite.

char PageType(bool has_rowid, bool leaf) {
  return static_cast<char>((has_rowid ? 5 : 2) | (leaf ? 8 : 0));
}

class Walker {
 public:
  Walker(Tree& tree, size_t most_in_order) : tree_(tree), most_in_order_(most_in_order) {}

  void Visit(PageNumber number, int level) {
    const PageFile& file = *tree_.file;
    file.CheckExists(number);
    const bool seen = tree_.row_pages.Has(number) || tree_.interior_pages.Has(number);
    if (number == 1 || seen || level > kMostLevels) {
      file.ThrowDamaged(number, "is referred to twice, or from the wrong place");
    }
    // All leaves are on one level, so the others need not be read to be known.
    if (level == leaf_level_) return AddRowPage(number);

    std::string bytes(file.page_size() + kPadding, 0);
    file.Read(number, 1, bytes.data());
    if (leaf_level_ < 0 && bytes[0] == PageType(tree_.has_rowid, true)) {
      leaf_level_ = level;
      return AddRowPage(number);
    }
    const TreePage page(tree_, number, bytes.data(), false);
    tree_.interior_pages.Add(number);
    for (uint32_t i = 0; i <= page.cell_count(); ++i) Visit(page.Child(i), level + 1);
    if (!tree_.has_rowid) AddRowPage(number);
  }

 private:
  void AddRowPage(PageNumber number) {
    tree_.row_pages.Add(number);
    if (tree_.row_pages.size() <= most_in_order_) tree_.key_order.push_back(number);
  }

  Tree& tree_;
  const size_t most_in_order_;
  int leaf_level_ = -1;
};

}  // namespace

Tree Tree::Walk(const PageFile& file, PageNumber root, bool has_rowid, size_t most_in_order) {
  Tree tree{.file = &file,
            .root = root,
            .has_rowid = has_rowid,
            .row_pages = PageSet(file.page_count()),
            .interior_pages = PageSet(file.page_count())};
  Walker(tree, most_in_order).Visit(root, 0);
  if (tree.key_order.size() < tree.row_pages.size()) tree.key_order = std::vector<PageNumber>();
  return tree;
}

TreePage::TreePage(const Tree& tree, PageNumber number, const char* bytes, bool leaf)
    : file_(tree.file),
      number_(number),
      bytes_(bytes),
      offsets_(bytes + (leaf ? 8 : 12)),
      has_rowid_(tree.has_rowid),
      child_size_(leaf ? 0 : 4),
      usable_size_(file_->usable_size()),
      cell_count_(LoadBig16(bytes + 3)),
      first_offset_((offsets_ - bytes) + (2 * cell_count_)),
      most_local_(has_rowid_ ? usable_size_ - 35 : ((usable_size_ - 12) * 64 / 255) - 23) {
  if (bytes[0] != PageType(has_rowid_, leaf))
    ThrowDamaged("is not of the kind that its tree needs");
  if (first_offset_ > usable_size_ || (cell_count_ == 0 && number != tree.root)) {
    ThrowDamaged("has an impossible number of cells");
  }
}

bool TreePage::HasOverflow() const {
  for (uint32_t i = 0; i < cell_count_; ++i) {
    const char* at = CellStart(i) + child_size_;
    // Without a branch on the length of the size, which would be hard to predict.
    const uint32_t start = LoadBig16(at);
    const uint32_t two_byte_size = ((start >> 1) & 0x3f80) | (start & 0x7f);
    const uint32_t size = start < 0x8000 ? start >> 8 : two_byte_size;
    const bool doubtful = (size > most_local_) | ((start & 0x8080) == 0x8080);
    if (doubtful && ReadVarint(at) > most_local_) return true;
  }
  return false;
}

size_t TreePage::LocalSize(uint64_t record_size) const {
  if (record_size / usable_size_ > file_->page_count()) {
    ThrowDamaged("has a row that is longer than the file");
  }
  const size_t least = ((usable_size_ - 12) * 32 / 255) - 23;
  const size_t filling_last_page = least + ((record_size - least) % (usable_size_ - 4));
  return filling_last_page <= most_local_ ? filling_last_page : least;
}

void TreePage::ThrowDamaged(std::string_view problem) const {
  file_->ThrowDamaged(number_, problem);
}

}  // namespace tarn::sqlite
