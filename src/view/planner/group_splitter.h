#pragma once

#include <optional>
#include <string>
#include <vector>

#include "view/planner/flat_query.h"

namespace tarn::planner {

// A SELECT that groups, cut in two where it does.
struct SplitGroups {
  // The rows that it groups: each key as Grouping::Column(N), then the calls' operands.
  Node core;
  size_t keys = 0;

  struct Call {
    std::string function;
    std::string argument;  // A column of the core, or empty. So is the filter.
    std::string filter;
  };
  std::vector<Call> calls;

  // The SELECT over the table kGroups, whose columns are the keys and then the value of each call,
  // named as ValueName says.
  static constexpr std::string_view kGroups = "__tarn_groups";
  static std::string ValueName(size_t index);
  Node rest;
  // For each item of that, the column of kGroups that it is, if any.
  std::vector<std::optional<size_t>> items;
};

// Throws Unprovable. Names that it cannot place are left for DuckDB to refuse.
SplitGroups SplitAtGroups(const FlatQuery& query, const Node& select);

}  // namespace tarn::planner
