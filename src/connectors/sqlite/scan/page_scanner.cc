#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/units.h"
#include "connectors/range_sums.h"
#include "connectors/sqlite/scan/btree.h"
#include "connectors/sqlite/scan/overflow_reader.h"
#include "connectors/sqlite/scan/record_decoder.h"
#include "connectors/sqlite/scan/scanner.h"

namespace tarn::sqlite {
namespace {

constexpr size_t kReadSize = 128 << 10;
constexpr int64_t kShareSize = 4 << 20;
constexpr size_t kSampledPages = 16;
// So that a value fits the 32-bit offsets of Arrow and Parquet, even once it is UTF-8.
constexpr uint64_t kLongestRecord = 1 << 30;

// A tree takes two bits for each page of its file, and may have a quarter of the memory.
void CheckRoomForPages(int64_t pages, const Resources& resources) {
  if (pages <= resources.memory_bytes) return;
  throw Error(ErrorKind::kSource,
              fmt::format("the database's {} need {} of memory, and there is {}",
                          FormatCount(pages, "page"), FormatSize(pages),
                          FormatSize(resources.memory_bytes)))
      .WithHint("raise --memory");
}

// One thread's passes over pages that hold rows.
class PageWorker {
 public:
  PageWorker(const Tree& tree, const RecordDecoder& decoder)
      : tree_(tree),
        decoder_(decoder),
        buffer_(kReadSize + kPadding, 0),
        overflow_(*tree.file),
        block_(decoder.MakeBlock()) {}

  // Puts a range for each page at `ranges` and, unless `sink` is null, decodes them.
  void Scan(std::span<const PageNumber> pages, Range* ranges, const Scanner::Sink* sink) {
    const uint32_t page_size = tree_.file->page_size();
    block_.Clear();
    while (!pages.empty()) {
      const size_t count = std::min(pages.size(), kReadSize / page_size);
      Load(pages.first(count));
      for (size_t i = 0; i < count; ++i) {
        const char* const bytes = &buffer_[i * page_size];
        uint64_t hash = Hash64({bytes, tree_.file->usable_size()}, pages[i]);
        const TreePage page = View(pages[i], bytes);
        sink != nullptr ? DecodeRows(page, pages[i], hash, *sink) : HashOverflow(page, hash);
        *ranges++ = {.positions = {.first = pages[i], .last = pages[i]}, .fingerprint = hash};
      }
      if (sink != nullptr) Deliver(*sink);  // Its values point into the buffer.
      pages = pages.subspan(count);
    }
  }

  // The bytes of a page and of its overflow.
  int64_t Weigh(PageNumber number) {
    Load({&number, 1});
    const TreePage page = View(number, buffer_.data());
    int64_t bytes = tree_.file->page_size();
    for (uint32_t i = 0; i < page.cell_count(); ++i) {
      const Cell cell = page.CellAt(i);
      bytes += static_cast<int64_t>(cell.size - cell.local.size());
    }
    return bytes;
  }

 private:
  void Load(std::span<const PageNumber> pages) {
    for (size_t start = 0; start < pages.size();) {
      uint32_t run = 1;
      while (start + run < pages.size() && pages[start + run] == pages[start] + run) ++run;
      start += tree_.file->Read(pages[start], run, &buffer_[start * tree_.file->page_size()]);
    }
  }

  TreePage View(PageNumber number, const char* bytes) const {
    const bool leaf = tree_.has_rowid || !tree_.interior_pages.Has(number);
    return {tree_, number, bytes, leaf};
  }

  void HashOverflow(const TreePage& page, uint64_t& hash) {
    if (!page.HasOverflow()) return;
    for (uint32_t i = 0; i < page.cell_count(); ++i) {
      const Cell cell = page.CellAt(i);
      if (cell.Overflows()) overflow_.Read(cell, hash, nullptr);
    }
  }

  void DecodeRows(const TreePage& page, PageNumber number, uint64_t& hash,
                  const Scanner::Sink& sink) {
    int64_t last_rowid = 0;
    for (uint32_t i = 0; i < page.cell_count(); ++i) {
      if (block_.Full()) Deliver(sink);
      const Cell cell = page.CellAt(i);
      if (cell.rowid <= last_rowid && i > 0 && tree_.has_rowid) {
        page.ThrowDamaged("has its rows out of order");
      }
      last_rowid = cell.rowid;
      const std::string_view record = cell.Overflows() ? Assemble(cell, number, hash) : cell.local;
      if (!decoder_.Decode(record, block_.AddRow(number, cell.rowid), block_.arena())) {
        page.ThrowDamaged("has a malformed row");
      }
    }
  }

  std::string_view Assemble(const Cell& cell, PageNumber number, uint64_t& hash) {
    if (cell.size > kLongestRecord) {
      throw Error(ErrorKind::kSource,
                  fmt::format("a row on page {} has {}, and tarn reads none over {}", number,
                              FormatSize(cell.size), FormatSize(kLongestRecord)))
          .WithHint("leave the row or its long column out with --query");
    }
    char* const record = block_.arena().Allocate(cell.size);
    overflow_.Read(cell, hash, record);
    return {record, cell.size};
  }

  void Deliver(const Scanner::Sink& sink) {
    decoder_.Finish(block_);
    sink(block_);
    block_.Clear();
  }

  const Tree& tree_;
  const RecordDecoder& decoder_;
  std::string buffer_;
  OverflowReader overflow_;
  RowBlock block_;
};

class PageScanner final : public Scanner {
 public:
  PageScanner(const Snapshot& snapshot, const Relation& relation, const Resources& resources)
      : snapshot_(snapshot),
        relation_(relation),
        resources_(resources),
        workers_(resources.threads) {}

  bool Sample(const std::function<void(const RowBlock&)>& look) override {
    Prepare();
    const std::vector<PageNumber> pages = SpreadPages(std::min(kSampledPages, PagesPerShare()));
    const Sink sink = look;
    ScanPages(pages, 0, &sink);
    return pages.size() == tree_.row_pages.size();
  }

  std::optional<std::vector<Range>> Fingerprint() override {
    Prepare();
    std::vector<Share> shares;
    InFileOrder([&](PageNumber page) { AddPage(shares, page); });
    RangeSums sums(MostRanges(resources_));
    ParallelFor(shares.size(), std::ssize(workers_), [&](size_t share, int worker) {
      if (snapshot_.Lost()) throw StateLost();
      sums.Add(ScanPages(PagesOf(shares[share]), worker, nullptr));
    });
    return sums.Take();
  }

  std::vector<Share> Split(std::optional<std::span<const Range>> ranges) override {
    Prepare();
    std::vector<Share> shares;
    InReadingOrder([&](PageNumber page) {
      if (!ranges || Overlaps(*ranges, {.first = page, .last = page})) AddPage(shares, page);
    });
    return shares;
  }

  std::vector<Range> Scan(const Share& share, int worker, const Sink& sink) override {
    return ScanPages(PagesOf(share), worker, &sink);
  }

 private:
  // Not in the constructor, since a sync that finds its stamp unchanged needs none of this.
  void Prepare() {
    if (bytes_per_page_ != 0) return;
    CheckRoomForPages(snapshot_.pages()->page_count(), resources_);
    decoder_.emplace(relation_, snapshot_.encoding());
    tree_ = Tree::Walk(*snapshot_.pages(), relation_.root_page, relation_.has_rowid,
                       MostRanges(resources_));
    const std::vector<PageNumber> pages = SpreadPages(kSampledPages);
    int64_t bytes = 0;
    for (const PageNumber page : pages) bytes += Worker(0).Weigh(page);
    bytes_per_page_ = bytes / std::ssize(pages);
  }

  PageWorker& Worker(int worker) {
    if (!workers_.at(worker)) workers_[worker] = std::make_unique<PageWorker>(tree_, *decoder_);
    return *workers_[worker];
  }

  std::vector<Range> ScanPages(std::span<const PageNumber> pages, int worker, const Sink* sink) {
    std::vector<Range> ranges(pages.size());
    Worker(worker).Scan(pages, ranges.data(), sink);
    return ranges;
  }

  void InFileOrder(const auto& visit) const {
    for (PageNumber page = 0; (page = tree_.row_pages.After(page)) != 0;) visit(page);
  }

  void InReadingOrder(const auto& visit) const {
    if (tree_.key_order.empty()) return InFileOrder(visit);
    std::ranges::for_each(tree_.key_order, visit);
  }

  std::vector<PageNumber> SpreadPages(size_t most) const {
    const size_t all = tree_.row_pages.size();
    const size_t wanted = std::min(most, all);
    std::vector<PageNumber> pages;
    size_t index = 0;
    size_t next = 0;
    InReadingOrder([&](PageNumber page) {
      if (index++ != next) return;
      pages.push_back(page);
      next = pages.size() * all / wanted;
    });
    return pages;
  }

  size_t PagesPerShare() const { return std::max<int64_t>(kShareSize / bytes_per_page_, 1); }

  void AddPage(std::vector<Share>& shares, PageNumber page) const {
    if (shares.empty() || shares.back().bytes + bytes_per_page_ > kShareSize) shares.emplace_back();
    Share& share = shares.back();
    share.bytes += bytes_per_page_;
    if (share.stretches.empty() || tree_.row_pages.After(share.stretches.back().last) != page)
      share.stretches.push_back({.first = page});
    share.stretches.back().last = page;
  }

  std::vector<PageNumber> PagesOf(const Share& share) const {
    std::vector<PageNumber> pages;
    for (const auto [first, last] : share.stretches) {
      pages.push_back(first);
      while (pages.back() != last) pages.push_back(tree_.row_pages.After(pages.back()));
    }
    return pages;
  }

  const Snapshot& snapshot_;
  const Relation& relation_;
  const Resources resources_;
  std::optional<RecordDecoder> decoder_;
  Tree tree_;
  int64_t bytes_per_page_ = 0;  // With overflow; an estimate.
  std::vector<std::unique_ptr<PageWorker>> workers_;
};

}  // namespace

std::unique_ptr<Scanner> MakePageScanner(const Snapshot& snapshot, const Relation& relation,
                                         const Resources& resources) {
  if (snapshot.pages() == nullptr || !relation.IsStored()) return nullptr;
  return std::make_unique<PageScanner>(snapshot, relation, resources);
}

}  // namespace tarn::sqlite
