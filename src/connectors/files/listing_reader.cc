#include "connectors/files/listing_reader.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "base/hash.h"
#include "connectors/file_reader.h"
#include "connectors/files/file_table.h"
#include "connectors/files/last_rows.h"
#include "connectors/files/pushed/pushed_format.h"
#include "lake/arrow_types.h"
#include "lake/gather.h"

namespace tarn::files {
namespace {

// Raise it when the same files would give other rows.
constexpr int kReaderVersion = 1;

Position PositionOf(const InputFile& file) { return static_cast<Position>(Hash64(file.name) >> 1); }

Range RangeOf(const InputFile& file) {
  return {.positions = {.first = PositionOf(file), .last = PositionOf(file)},
          .fingerprint = file.stamp};
}

std::string HashOf(arrow::io::InputStream& bytes) {
  Hasher hasher;
  while (const auto block = Unwrap(bytes.Read(256 << 10))) {
    if (block->size() == 0) break;
    hasher.Add(std::string_view(*block));
  }
  return hasher.Result().ToHex();
}

class Reader final : public FileReader {
 public:
  Reader(Listing listing, const ReadRequest& request, const Resources& resources, Losses& losses)
      : key_(request.key), resources_(resources), losses_(losses) {
    Guard([&] {
      table_ = std::make_unique<FileTable>(std::move(listing), request, resources.threads);
    });
    for (const InputFile& file : table_->files()) {
      const auto [other, is_new] = by_position_.emplace(PositionOf(file), by_position_.size());
      if (is_new) continue;
      throw Error(ErrorKind::kSource, fmt::format("the names '{}' and '{}' have the same hash",
                                                  table_->files()[other->second].name, file.name))
          .WithHint("rename one of them");
    }
  }

  const std::vector<SourceColumn>& columns() const override { return table_->columns(); }
  bool IsOfObjects() const override { return !table_->has_headings(); }
  PrimaryKey primary_key() const override { return {}; }
  std::string Meaning() const override { return fmt::format("files {}", kReaderVersion); }

  std::optional<std::string> Stamp() override {
    Hasher hasher;
    for (const InputFile& file : table_->files())
      hasher.Add(fmt::format("{}/{}/", file.name, file.stamp));
    return hasher.Result().ToHex();
  }

  std::optional<std::vector<Range>> Fingerprint(std::span<const Range> previous) override {
    std::vector<Range> ranges;
    for (const auto& [position, file] : by_position_)
      ranges.push_back(RangeOf(table_->files()[file]));
    const auto key = [](const Range& range) {
      return std::pair(range.positions.first, range.fingerprint);
    };
    only_adds_ = !previous.empty() && std::ranges::includes(ranges, previous, {}, key, key);
    return ranges;
  }

  uint64_t Contents(Position position) const override {
    const InputFile& file = table_->files()[by_position_.at(position)];
    std::string contents;
    Guard([&] { WhileUnchanged(file, [&] { contents = HashOf(*file.Open()); }); });
    for (const FolderValue& value : file.folders)
      contents +=
          fmt::format("{:?}{}{:?}", value.column, value.text.has_value(), value.text.value_or(""));
    return Hash64(contents);
  }

  bool AreLast(std::span<const Range> files) const override {
    return files.empty() || Indexes(files)[0] == by_position_.size() - files.size();
  }

  std::vector<std::string> Writers() const override {
    return table_->pushed() != nullptr ? table_->pushed()->writers : std::vector<std::string>();
  }

  std::vector<Original> Originals(std::span<const Range> files,
                                  const TableLayout& layout) const override {
    std::vector<Original> originals;
    const PushedTable* const pushed = table_->pushed();
    if (pushed == nullptr) return originals;
    for (const size_t index : Indexes(files)) {
      const InputFile& input = table_->files()[index];
      const PushedFile* const file = pushed->entries.at(input.name).file;
      if (file != nullptr && pushed->LayoutOf(input) == layout)
        originals.push_back({.range = RangeOf(input), .partition = file->partition});
    }
    return originals;
  }

  File Fetch(const Original& original) const override {
    const InputFile& input = table_->files()[by_position_.at(original.range.positions.first)];
    std::optional<File> copy;
    Guard([&] { copy = table_->pushed()->Fetch(input); });
    return std::move(*copy);
  }

  std::vector<Slice> Plan() override { return PlanFiles(table_->AllFiles()); }
  std::vector<Slice> Plan(std::span<const Range> ranges) override {
    return PlanFiles(Indexes(ranges));
  }

  std::vector<Range> Read(const Slice& slice, int /*worker*/, const BatchSink& sink) override {
    Range range = RangeOf(table_->files()[parts_->FileOf(slice.id)]);
    const std::vector<bool> last = key_.empty() ? std::vector<bool>() : last_rows_[slice.id].Load();
    size_t row = 0;
    Guard([&] {
      table_->Read(*parts_, slice.id, [&](SourceBatch batch) {
        std::ranges::fill(batch.rows.positions, range.positions.first);
        for (BadRow& bad : batch.bad_rows) bad.position = range.positions.first;
        if (!key_.empty()) KeepLast(batch.rows, last, row);
        sink(std::move(batch));
      });
    });
    if (!parts_->PartOf(slice.id).is_last()) range.fingerprint = 0;
    return {range};
  }

  void Survey() override {
    parts_.reset();
    Guard([&] { table_->Survey(); });
  }

  std::vector<std::string> Notes() const override { return table_->Notes(); }

 private:
  std::vector<size_t> Indexes(std::span<const Range> ranges) const {
    std::vector<size_t> files;
    for (const Range& range : ranges) files.push_back(by_position_.at(range.positions.first));
    std::ranges::sort(files);
    return files;
  }

  std::vector<Slice> PlanFiles(const std::vector<size_t>& files) {
    parts_.reset();
    Guard([&] {
      if (!only_adds_) table_->CheckColumnsRemain(files);
      if (!key_.empty()) last_rows_ = FindLastRows(*table_, files, key_, resources_);
    });
    parts_ = table_->Split(files);
    std::vector<Slice> slices;
    for (size_t i = 0; i < parts_->size(); ++i) {
      const auto count = static_cast<int64_t>(parts_->PartOf(i).count);
      slices.push_back({.id = i, .work = table_->files()[parts_->FileOf(i)].bytes / count});
    }
    return slices;
  }

  // `row` is the first of these rows in their part, and moves on.
  static void KeepLast(Rows& rows, const std::vector<bool>& last, size_t& row) {
    std::vector<uint32_t> kept;
    for (uint32_t i = 0; i < rows.positions.size(); ++i, ++row) {
      if (row < last.size() && last[row]) kept.push_back(i);
    }
    if (kept.size() < rows.positions.size()) rows = TakeRows(rows, kept);
  }

  void Guard(const std::function<void()>& work) const {
    try {
      work();
    } catch (const FileChanged& file) {
      if (!lost_.exchange(true)) ++losses_.count;
      if (losses_.count <= losses_.most) throw StateLost();
      throw Error(ErrorKind::kSource,
                  fmt::format("'{}' keeps changing while it is read", file.name))
          .WithHint(losses_.hint);
    }
  }

  const std::vector<std::string> key_;
  const Resources resources_;
  Losses& losses_;
  mutable std::atomic<bool> lost_ = false;
  std::unique_ptr<FileTable> table_;
  std::map<Position, size_t> by_position_;
  bool only_adds_ = false;  // Each file of the last sync is as it was.
  std::unique_ptr<FileParts> parts_;
  std::vector<RowFlags> last_rows_;
};

}  // namespace

std::unique_ptr<TableReader> ReadListing(Listing listing, const ReadRequest& request,
                                         const Resources& resources, Losses& losses) {
  return std::make_unique<Reader>(std::move(listing), request, resources, losses);
}

}  // namespace tarn::files
