#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connectors/files/file_parts.h"
#include "connectors/files/listing.h"

namespace tarn::files {

// Some files as one table, with the columns of them all and of their folders. Its calls may throw
// FileChanged. Only Read is thread-safe.
class FileTable {
 public:
  // It opens no file if the request is repeated.
  FileTable(Listing listing, ReadRequest request, int threads);

  const std::vector<InputFile>& files() const { return listing_.files; }
  const PushedTable* pushed() const { return listing_.pushed.get(); }
  std::vector<size_t> AllFiles() const;
  const std::vector<SourceColumn>& columns() const { return columns_; }
  bool has_headings() const { return format_->has_headings(); }
  // As FileScan's.
  std::vector<SourceColumn> HeadingOf(const InputFile& file) const;

  // As TableReader's.
  void Survey();
  std::vector<std::string> Notes() const;

  // Throws TypeMisfit if a column is left in no file. It looks at these files first.
  void CheckColumnsRemain(std::span<const size_t> first);

  // Begins a pass over these files.
  std::unique_ptr<FileParts> Split(std::span<const size_t> files);
  // Each row has the position 0. It may throw TypeMisfit.
  void Read(FileParts& parts, size_t index, const BatchSink& sink);

 private:
  std::vector<SourceColumn> UnitedHeadings() const;
  void Glance();
  void ListColumns();
  void Complete(SourceBatch& batch, const InputFile& file,
                std::span<const SourceColumn> heading) const;

  const Listing listing_;
  const ReadRequest request_;
  ReadRequest of_files_;  // The same, for the columns that are not those of folders.
  const int threads_;
  std::vector<SourceColumn> folder_columns_;
  std::unique_ptr<Format> format_;
  bool surveyed_ = false;
  std::vector<SourceColumn> columns_;
  std::vector<int> origins_;  // The index of each among the format's, or -1.
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace tarn::files
