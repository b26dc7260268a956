#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "lake/edited_file.h"
#include "lake/table_writer.h"
#include "sql/session.h"

namespace tarn {

// The files of a view, or of its state, on their way to the next version. SQL says which rows
// come and go. Not thread-safe.
class StoredRows {
 public:
  // `types` are DuckDB's for the layout's columns. `files` have that layout.
  StoredRows(SqlSession& session, Stage& stage, const TableLayout& layout,
             std::vector<std::string> types, std::vector<DataFile> files);

  const TableLayout& layout() const { return format_.layout(); }
  const std::vector<std::string>& types() const { return types_; }
  const std::vector<DataFile>& files() const { return files_; }
  int threads() const { return stage_.resources.threads; }

  // The files that may hold rows with one of `values` in `columns`, which are partition keys.
  std::vector<DataFile> FilesOf(std::span<const size_t> columns,
                                const std::set<PartitionValues>& values) const;
  // A SELECT of the stored columns as c0, c1..., then `__tarn_file` and `__tarn_row`.
  std::string Scan(std::span<const DataFile> some) const;

  // `query` gives those last two from a Scan of `some`. Returns how many rows it gave.
  int64_t Remove(std::span<const DataFile> some, const std::string& query);
  void RemoveFiles(std::span<const DataFile> some);
  // Queries give the columns in DuckDB's types. If there are several, each runs on one thread, in
  // a session that has no tables.
  void Add(const std::vector<std::string>& queries);
  // This one gives the layout's types.
  void AddStored(const std::string& query);
  // Adds and removes at once. A file that comes out the same stays.
  void ReplaceAll(const std::vector<std::string>& queries);

  // Writes what is left of the files that lose rows, and merges small ones.
  void Apply();
  int64_t rows_added() const { return rows_added_; }
  int64_t rows_removed() const { return rows_removed_; }

 private:
  void Write(size_t slices, const SliceReader& read);
  EditedFile& EditsOf(const DataFile& file);

  SqlSession& session_;
  Stage& stage_;
  FileFormat format_;
  std::vector<std::string> types_;
  std::vector<DataFile> files_;
  std::map<std::string, EditedFile> edited_;  // By path.
  std::vector<DataFile> written_;
  int64_t rows_added_ = 0;
  int64_t rows_removed_ = 0;
};

}  // namespace tarn
