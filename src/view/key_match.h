#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "view/stored_rows.h"

namespace tarn {

// A column of the few rows that are sought, called `wanted`, and what it must be among the many.
struct MatchedKey {
  std::string column;
  std::string other;  // SQL.
  std::string type;   // DuckDB's.
  // Which of the stored columns that is, if the many are StoredRows.
  size_t stored = 0;
};

// How to join the few rows of `relation` to many, NULL to NULL. A view's joins pass no filters to
// its scans, so the conditions repeat the few's values as constants, by which DuckDB skips files
// and row groups of the many.
class KeyMatch {
 public:
  KeyMatch(SqlSession& session, std::string relation, std::vector<MatchedKey> keys);

  int64_t rows() const { return rows_; }
  const std::string& condition() const { return condition_; }
  // SQL for whether a value is among the few's values of one key.
  std::string IsAmong(size_t key, const std::string& value) const;
  // The files of the partitions that the few are in.
  std::vector<DataFile> FilesOf(const StoredRows& stored) const;

 private:
  std::string AndNarrowed(size_t key, const std::string& value) const;

  SqlSession& session_;
  std::string relation_;
  std::vector<MatchedKey> keys_;
  int64_t rows_ = 0;
  std::vector<bool> has_null_;
  std::vector<std::string> narrowings_;
  std::string condition_ = "true";
};

// Whether reading all of the many costs less than finding out what to skip.
bool IsSmall(const StoredRows& stored);
// The condition for that.
std::string BlindMatch(std::span<const MatchedKey> keys);

}  // namespace tarn
