#include "connectors/files/standard_input.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "connectors/column_choice.h"
#include "connectors/files/batch_log.h"
#include "connectors/files/file_table.h"
#include "connectors/files/last_rows.h"
#include "connectors/files/rename_check.h"
#include "connectors/names_of.h"
#include "sql/pipe_input.h"

namespace tarn::files {
namespace {

class Reader final : public StreamReader {
 public:
  Reader(StreamRequest request, int threads)
      : request_(std::move(request)), log_(request_.position) {
    if (request_.named) Take(Receive(), threads);
    CheckExclusions();
  }

  std::optional<StreamBatch> Next() override {
    if (!table_ || parts_) return std::nullopt;
    parts_ = table_->Split(table_->AllFiles());
    return StreamBatch{.columns = table_->columns(), .slices = parts_->size()};
  }

  void Read(size_t slice, int /*worker*/, const std::function<void(StreamRows)>& sink) override {
    constexpr int kRowBits = 36;
    Position next = static_cast<Position>(slice) << kRowBits;
    table_->Read(*parts_, slice, [&](SourceBatch batch) {
      if (!request_.key.empty()) RequireKeys(*batch.rows.values, request_.key, table_->files()[0]);
      std::vector<Position>& positions = batch.rows.positions;
      std::iota(positions.begin(), positions.end(),
                std::exchange(next, next + std::ssize(positions)));
      sink({.rows = std::move(batch.rows), .bad_rows = std::move(batch.bad_rows)});
    });
  }

  std::string Finish() override { return table_ ? log_.ToText() : request_.position; }
  std::vector<std::string> Notes() const override { return table_ ? table_->Notes() : notes_; }

 private:
  InputFile Receive() const {
    if (request_.read.format.empty()) {
      throw Error(ErrorKind::kUsage, "standard input does not tell its format")
          .WithHint("add --format csv, tsv, jsonl, parquet or arrow");
    }
    if (request_.follows || isatty(STDIN_FILENO) != 0) {
      throw Error(ErrorKind::kUsage, "standard input must be a pipe or a file that ends")
          .WithHint("pipe one batch into each run, without --follow");
    }
    InputFile input = {.path = "/dev/stdin", .name = "standard input", .compressed = true};
    Spool(STDIN_FILENO, input.path);
    input.Look();
    return input;
  }

  void Take(const InputFile& input, int threads) {
    const std::string& id = request_.flags.batch_id;
    log_.CheckOrder(id);
    if (!id.empty() && log_.Has(id)) {
      notes_.push_back(DescribeBatch(id) + " is committed already, and was skipped");
    } else if (input.bytes == 0) {
      notes_.emplace_back("standard input is empty");
    } else {
      table_ = std::make_unique<FileTable>(
          Listing{.files = {input}, .format = request_.read.format}, request_.read, threads);
      table_->Survey();
      if (!id.empty()) log_.Add(id);
    }
  }

  void CheckExclusions() const {
    const ReadRequest& read = request_.read;
    // JSON checks its own names, and without any rows there is no table to remember them.
    if (read.exclude.empty() || (table_ ? !table_->has_headings() : read.known.empty())) return;
    const std::vector<SourceColumn> heading =
        table_ ? table_->HeadingOf(table_->files()[0]) : read.known;
    RequireColumns(read.unmet, NamesOf(heading), read);
    RenameCheck(read, read.exclude).Add("standard input", heading);
  }

  const StreamRequest request_;
  BatchLog log_;
  std::vector<std::string> notes_;
  std::unique_ptr<FileTable> table_;
  std::unique_ptr<FileParts> parts_;
};

class StandardInput final : public Stream {
 public:
  explicit StandardInput(int threads) : threads_(threads) {}

  std::unique_ptr<StreamReader> Open(const StreamRequest& request) override {
    return std::make_unique<Reader>(request, threads_);
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Stream> OpenStandardInput(const Resources& resources) {
  return std::make_unique<StandardInput>(resources.threads);
}

}  // namespace tarn::files
