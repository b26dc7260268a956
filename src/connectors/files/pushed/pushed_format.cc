#include "connectors/files/pushed/pushed_format.h"

#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/hash.h"
#include "connectors/files/columnar/parquet_scan.h"
#include "lake/arrow_types.h"
#include "lake/value_text.h"

namespace tarn::files {
namespace {

enum class Found : uint8_t { kNothing, kAnother, kListed };
struct TooLong {};

Found Download(Store& store, const std::string& path, const PushedFile& listed,
               const File& copy) try {
  std::optional<Hasher> hasher(std::in_place);
  const bool found = store.Read(path, [&](int64_t offset, std::string_view bytes) {
    if (offset + std::ssize(bytes) > listed.bytes) throw TooLong();
    if (offset == 0) hasher.emplace();
    hasher->Add(bytes);
    copy.WriteAt(offset, bytes);
  });
  if (!found) return Found::kNothing;
  return hasher->Result().ToHex() == listed.hash ? Found::kListed : Found::kAnother;
} catch (const TooLong&) {
  return Found::kAnother;
}

class PushedScan final : public FileScan {
 public:
  PushedScan(TypedFormat& format, const PushedTable& table, const InputFile& file,
             std::vector<SourceColumn> heading)
      : format_(format), table_(table), file_(file), heading_(std::move(heading)) {}

  std::span<const SourceColumn> heading() const override { return heading_; }

  void Prepare() override {
    if (table_.entries.at(file_.name).file == nullptr) return;
    const int descriptor = fcntl(table_.Fetch(file_).descriptor(), F_DUPFD_CLOEXEC, 0);
    rows_ = ScanParquet(format_, file_, Unwrap(arrow::io::ReadableFile::Open(descriptor)));
  }

  void Read(const Part& part, const BatchSink& sink) override {
    if (rows_) rows_->Read(part, sink);
  }

 private:
  TypedFormat& format_;
  const PushedTable& table_;
  const InputFile& file_;
  std::vector<SourceColumn> heading_;
  std::unique_ptr<FileScan> rows_;
};

class PushedFormat final : public TypedFormat {
 public:
  PushedFormat(std::shared_ptr<const PushedTable> table, const ReadRequest& request)
      : TypedFormat(request), table_(std::move(table)) {}

  std::unique_ptr<FileScan> Open(const InputFile& file) override {
    std::vector<SourceColumn> heading;
    for (const Column& column : table_->LayoutOf(file).columns)
      heading.push_back({column.name, column.type});
    return std::make_unique<PushedScan>(*this, *table_, file, std::move(heading));
  }

  SourceBatch Conform(const arrow::RecordBatch& batch, const InputFile& file,
                      int64_t first_row) override {
    arrow::FieldVector fields = batch.schema()->fields();
    arrow::ArrayVector arrays = batch.columns();
    const TableLayout& layout = table_->LayoutOf(file);
    for (size_t i = 0; const auto& value : table_->entries.at(file.name).file->partition) {
      const Column& key = layout.columns[layout.partition_keys[i++]];
      auto values = RepeatValue(key.type, value, batch.num_rows());
      fields.push_back(arrow::field(key.name, values->type()));
      arrays.push_back(std::move(values));
    }
    return TypedFormat::Conform(
        *arrow::RecordBatch::Make(arrow::schema(fields), batch.num_rows(), arrays), file,
        first_row);
  }

 private:
  const std::shared_ptr<const PushedTable> table_;
};

}  // namespace

const TableLayout& PushedTable::LayoutOf(const InputFile& file) const {
  return entries.at(file.name).host->second.manifest->layout;
}

File PushedTable::Fetch(const InputFile& input) const {
  const auto& [host, file] = entries.at(input.name);
  File copy = File::Temporary(PrivateFolder("spill"));
  const std::string place = JoinPath(folder, file->path);
  Found best = Found::kNothing;
  for (const std::string& path : {place, IncomingPath(folder, host->first, *file), place}) {
    best = std::max(best, Download(*store, path, *file, copy));
    if (best == Found::kListed) return copy;
  }
  if (ReadHosts(*store, folder, {*host})[host->first].manifest_name != host->second.manifest_name)
    throw FileChanged(input.name);
  const char* const fault = best == Found::kNothing
                                ? "is missing, though its manifest lists it"
                                : "is damaged: it is not the file that its manifest lists";
  throw Error(ErrorKind::kSource, fmt::format("'{}' {}", input.path, fault))
      .WithHint("run `tarn push --full` on the host that sent it");
}

std::unique_ptr<Format> MakePushedFormat(std::shared_ptr<const PushedTable> table,
                                         const ReadRequest& request) {
  return std::make_unique<PushedFormat>(std::move(table), request);
}

}  // namespace tarn::files
