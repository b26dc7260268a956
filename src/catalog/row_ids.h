#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "catalog/table.h"

// A commit gives each new row of a table an id, which follows the row through rewrites and merges.
// So two versions differ by the ids that one has and the other lacks, whatever became of their
// files. A row may lose its id and get a new one, but an id never passes to other values.
namespace tarn {

// Neighbouring rows of a file, whose ids count up from `first`.
struct IdRun {
  static constexpr int64_t kUnassigned = -1;

  int64_t first = kUnassigned;
  int64_t count = 0;
};

// A file with more gets new ids.
inline constexpr size_t kMostIdRuns = 8192;

// Splits off the first `count` rows, or as many as there are.
IdRun TakeFront(IdRun& run, int64_t count);
// Adds to the last run if it can.
void AppendRun(std::vector<IdRun>& runs, IdRun run);

// They cover the file, in its order.
std::vector<IdRun> RowIdsOf(const DataFile& file);
// DataFile::row_ids. Runs that are too many to be worth keeping become unassigned.
std::string RowIdsToText(std::span<const IdRun> runs);

// DataFile::row_ids, with ids from `next` on for the rows that have none.
std::string AssignRowIds(const DataFile& file, int64_t& next);

}  // namespace tarn
