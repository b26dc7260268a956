#include "connectors/files/columnar/parquet_scan.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>

#include <algorithm>
#include <array>

#include "lake/arrow_types.h"

namespace tarn::files {
namespace {

constexpr int64_t kMostBatchRows = 16'384;

class ParquetScan final : public FileScan {
 public:
  ParquetScan(TypedFormat& format, const InputFile& file,
              std::shared_ptr<arrow::io::RandomAccessFile> bytes)
      : format_(format), file_(file), bytes_(std::move(bytes)) {
    std::shared_ptr<arrow::Schema> schema;
    Guard([&] {
      footer_ = parquet::ReadMetaData(bytes_);
      Check(MakeReader(1)->GetSchema(&schema));
    });
    heading_ = format.HeadingOf(*schema, file);
    for (int leaf = 0; leaf < footer_->num_columns(); ++leaf) {
      const std::string& name = footer_->schema()->GetColumnRoot(leaf)->name();
      if (!format.Picks(name)) continue;
      leaves_.push_back(leaf);
      if (footer_->schema()->Column(leaf)->logical_type()->is_interval()) {
        throw Error(ErrorKind::kSource,
                    fmt::format("column '{}' of '{}' holds intervals, which a lake cannot", name,
                                file.name))
            .WithHint("write them as numbers, or leave the column out with --exclude");
      }
    }
  }

  std::span<const SourceColumn> heading() const override { return heading_; }

  void Read(const Part& part, const BatchSink& sink) override {
    const auto groups = static_cast<size_t>(footer_->num_row_groups());
    const auto first = static_cast<int>(part.index * groups / part.count);
    const auto end = static_cast<int>((part.index + 1) * groups / part.count);
    int64_t row = 0;
    for (int group = 0; group < first && first < end; ++group)
      row += footer_->RowGroup(group)->num_rows();
    for (int group = first; group < end; ++group) ReadGroup(group, row, sink);
  }

 private:
  template <typename Action>
  void Guard(Action action) const {
    try {
      action();
    } catch (const std::exception& error) {
      throw file_.Unreadable("Parquet", error.what());
    }
  }

  std::unique_ptr<parquet::arrow::FileReader> MakeReader(int64_t batch_rows) const {
    parquet::ReaderProperties pages;
    pages.enable_buffered_stream();  // A row group may be larger than memory.
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties columns;
    columns.set_pre_buffer(false);  // It would start threads of its own.
    columns.set_arrow_extensions_enabled(true);
    columns.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    columns.set_batch_size(batch_rows);
    return Unwrap(parquet::arrow::FileReader::Make(
        arrow::default_memory_pool(), parquet::ParquetFileReader::Open(bytes_, pages, footer_),
        columns));
  }

  // The library drops their nanoseconds without a word.
  void CheckOldTimestamps(parquet::RowGroupReader& group) const {
    for (const int leaf : leaves_) {
      const parquet::ColumnDescriptor& column = *footer_->schema()->Column(leaf);
      if (column.physical_type() != parquet::Type::INT96) continue;
      const auto reader = std::static_pointer_cast<parquet::Int96Reader>(group.Column(leaf));
      std::array<parquet::Int96, 1024> times{};
      std::array<int16_t, times.size()> depths{};
      std::array<int16_t, times.size()> repeats{};
      for (int64_t count = 0; reader->HasNext();) {
        reader->ReadBatch(times.size(), depths.data(), repeats.data(), times.data(), &count);
        for (const parquet::Int96& time : std::span(times).first(count)) {
          if (parquet::DecodeInt96Timestamp(time).nanoseconds % 1000 == 0) continue;
          throw Error(ErrorKind::kData, fmt::format("column '{}' has nanoseconds, which a lake "
                                                    "cannot hold",
                                                    column.name()));
        }
      }
    }
  }

  void ReadGroup(int group, int64_t& row, const BatchSink& sink) {
    const auto outline = footer_->RowGroup(group);
    const int64_t row_bytes =
        outline->total_byte_size() / std::max<int64_t>(outline->num_rows(), 1);
    std::unique_ptr<parquet::arrow::FileReader> reader;
    std::unique_ptr<arrow::RecordBatchReader> batches;
    Guard([&] {
      reader = MakeReader(std::clamp<int64_t>(kPartBytes / (row_bytes + 1), 1, kMostBatchRows));
      CheckOldTimestamps(*reader->parquet_reader()->RowGroup(group));
      batches = Unwrap(reader->GetRecordBatchReader({group}, leaves_));
    });
    for (std::shared_ptr<arrow::RecordBatch> batch;; row += batch->num_rows()) {
      Guard([&] { Check(batches->ReadNext(&batch)); });
      if (!batch) return;
      sink(format_.Conform(*batch, file_, row));
    }
  }

  TypedFormat& format_;
  const InputFile& file_;
  std::shared_ptr<arrow::io::RandomAccessFile> bytes_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::vector<SourceColumn> heading_;
  std::vector<int> leaves_;  // Of the picked columns.
};

class ParquetFormat final : public TypedFormat {
 public:
  using TypedFormat::TypedFormat;

  std::unique_ptr<FileScan> Open(const InputFile& file) override {
    return ScanParquet(*this, file, file.Open());
  }
};

}  // namespace

std::unique_ptr<FileScan> ScanParquet(TypedFormat& format, const InputFile& file,
                                      std::shared_ptr<arrow::io::RandomAccessFile> bytes) {
  return std::make_unique<ParquetScan>(format, file, std::move(bytes));
}

std::unique_ptr<Format> MakeParquetFormat(const ReadRequest& request) {
  return std::make_unique<ParquetFormat>(request);
}

}  // namespace tarn::files
