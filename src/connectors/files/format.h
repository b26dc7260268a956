#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connectors/files/input_file.h"
#include "connectors/source.h"

namespace tarn::files {

using BatchSink = std::function<void(SourceBatch)>;

// Which of a file's parts a thread is to take. Parts may be empty, and are each taken once.
struct Part {
  size_t index = 0;
  size_t count = 1;
  size_t share = 0;  // Its place among the parts of all files.

  bool is_last() const { return index + 1 == count; }
};

// One pass over one file. Any thread may call it.
class FileScan {
 public:
  FileScan() = default;
  FileScan(const FileScan&) = delete;
  FileScan& operator=(const FileScan&) = delete;
  virtual ~FileScan() = default;

  // The columns that the file declares, picked or not. Those whose types it leaves open are
  // `guessed`.
  virtual std::span<const SourceColumn> heading() const = 0;
  // Called once before any part is taken, perhaps well before, to fetch what the parts need.
  virtual void Prepare() {}
  // Tells the format about the part's values.
  virtual void Observe(const Part& /*part*/) {}
  // Batches have the format's columns; their positions are for the caller to set.
  virtual void Read(const Part& part, const BatchSink& sink) = 0;
};

// Reads the files of one table, and settles the types of their columns.
class Format {
 public:
  Format() = default;
  Format(const Format&) = delete;
  Format& operator=(const Format&) = delete;
  virtual ~Format() = default;

  // Any thread may call it. The file and the format must outlive the result.
  virtual std::unique_ptr<FileScan> Open(const InputFile& file) = 0;

  // Whether the types depend on values, and whether the names do too.
  virtual bool has_types() const { return false; }
  virtual bool has_headings() const { return true; }

  // Begins to settle the columns: `headings` are the picked ones of all files, united.
  virtual void Start(std::span<const SourceColumn> headings) = 0;
  // Returns false if only `complete` evidence can settle them. Until it has that, a scan throws
  // TypeMisfit for a value that another type may hold.
  virtual bool Decide(bool complete) = 0;

  virtual const std::vector<SourceColumn>& columns() const = 0;
  // Has the counts in Notes start again.
  virtual void ForgetCounts() = 0;
  virtual std::vector<std::string> Notes() const = 0;
};

// `request` must outlive the result.
std::unique_ptr<Format> MakeCsvFormat(const ReadRequest& request);
std::unique_ptr<Format> MakeJsonFormat(const ReadRequest& request);
std::unique_ptr<Format> MakeParquetFormat(const ReadRequest& request);
std::unique_ptr<Format> MakeArrowFormat(const ReadRequest& request);

}  // namespace tarn::files
