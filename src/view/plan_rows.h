#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "view/input_table.h"
#include "view/plan.h"

namespace tarn {

using InputTables = std::map<std::string, InputTable>;  // By name.

// Spells SQL for the rows of a plan's inputs and core: those of now, and those that have come or
// gone since the clock stood at `then`. All that it is given must outlive it.
class PlanRows {
 public:
  enum class Side : uint8_t { kAdded, kRemoved };

  PlanRows(SqlSession& session, const ViewPlan& plan, const InputTables& tables, int64_t then,
           int64_t now)
      : session_(session), plan_(plan), tables_(tables), then_(then), now_(now) {}

  const InputTable& Table(size_t input) const { return tables_.at(plan_.inputs[input].table); }
  // Whether the clock may have moved rows in or out of an input.
  bool WindowMoved(size_t input) const;
  bool Changed(size_t input) const;

  // The plan's SQL over the inputs as they are.
  std::string Current(const std::string& sql) const;
  // The core over some whole partitions of the keyed input, as queries that share no group. Small
  // ones keep their hash tables in the processor's cache, which makes them three times as fast.
  std::vector<std::string> CoreInPieces(std::span<const DataFile> files, int threads) const;

  // These are empty if there can be no such rows. The core's are each in its old or its new answer.
  std::string InputChange(size_t input, Side side) const;
  std::string CoreChange(Side side) const;

 private:
  std::string Current(const std::string& sql, std::span<const DataFile> keyed_files) const;
  std::string Window(size_t input, int64_t time) const;
  std::string Filtered(size_t input, const std::string& rows, const std::string& condition) const;
  std::string Scan(size_t input, std::span<const DataFile> files) const;
  std::string Scan(size_t input, const RowSelection& rows) const;
  std::string Kept(size_t input, const std::string& condition) const;
  std::string Beside(size_t input, size_t changing, Side side) const;

  SqlSession& session_;
  const ViewPlan& plan_;
  const InputTables& tables_;
  int64_t then_;
  int64_t now_;
};

// Those that are not empty, one after another.
std::string UnionAll(const std::vector<std::string>& queries);

}  // namespace tarn
