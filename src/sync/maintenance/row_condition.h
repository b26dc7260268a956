#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/resources.h"
#include "catalog/file_index.h"
#include "catalog/table.h"
#include "lake/rewrite.h"
#include "sql/session.h"

namespace tarn {

// A user's SQL condition on the rows of one table. It throws kQuery where DuckDB refuses it, or
// where it is neither true nor false. Not thread-safe.
class RowCondition {
 public:
  RowCondition(const Resources& resources, std::string table, std::string sql);

  // The files of a version in which, by partition values and statistics, no row matches.
  FileIndex::Ids RulesOut(const FileIndex& index, const TableLayout& layout);

  // Those of the `files` below `folder` that have matching rows, each edited to lose them.
  std::vector<EditedFile> Matches(const std::string& folder, const TableLayout& layout,
                                  std::span<const DataFile> files);

  // The same for files of bad rows, which are read as rows of `owner`. A value that is not of its
  // column's type counts as NULL.
  std::vector<EditedFile> MatchesInRejects(const std::string& folder, const TableLayout& layout,
                                           std::span<const DataFile> files,
                                           const TableLayout& owner);

 private:
  std::vector<EditedFile> Select(const std::string& scan, std::span<const DataFile> files);

  SqlSession session_;
  std::string table_;
  std::string sql_;
};

}  // namespace tarn
