#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

enum class Method : uint8_t { kFull, kDelta, kPartition, kGroup };
const char* NameOf(Method method);

// One place where a view's query names a table.
struct PlanInput {
  enum class Role : uint8_t {
    kFollowed,  // The method follows its changes.
    kFixed,     // A change forces a full refresh.
    kFinish,    // Only Grouping::finish reads it.
  };

  std::string table;
  std::string alias;
  Role role = Role::kFixed;
  // A condition on its rows that reads the clock, taken out of the query. It may be empty.
  std::string window;
  std::vector<size_t> apart;  // The inputs in other branches of a UNION ALL.
};

// A running total of one group.
struct Total {
  enum class Kind : uint8_t { kCount, kExactSum, kFloatSum, kMin, kMax };

  Kind kind = Kind::kCount;
  std::string argument;  // A column of the core; empty for count(*).
  std::string filter;    // Another, or empty.
  size_t count = 0;      // For an exact sum, the total that counts its values.

  bool operator==(const Total& other) const = default;
};

// How groups are kept. Their state has a column for each key, then one for each total.
struct Grouping {
  static constexpr std::string_view kState = "__tarn_state";

  size_t keys = 0;
  std::vector<Total> totals;       // The first counts the rows. None if nothing is grouped.
  std::vector<std::string> types;  // DuckDB's, of the state's columns.
  std::vector<int> outputs;        // For each of those, the view's column that equals it, or -1.
  std::string finish;              // The view's rows from kState.
  bool by_row = false;             // Whether each of those comes from one group alone.
  bool in_view = false;            // Whether the view's rows hold the whole state.

  static std::string Column(size_t index);
};

// How a materialized view is refreshed. It holds while its query and its tables' columns do.
// Its SQL reads input N as InputName(N), and the clock as $today and $now.
struct ViewPlan {
  std::string key;  // Of all that it depends on.
  Method method = Method::kFull;
  std::vector<std::string> types;  // DuckDB's, of the view's columns. The rest is not for kFull.
  std::vector<PlanInput> inputs;
  // The query; or each row's keys, by group, and with a grouping the arguments of the totals too.
  std::string core;
  bool reads_clock = false;  // Outside the inputs' windows.
  Grouping grouping;
  // Partition keys of `keyed_input`, each of whose values gives rows and groups of its own, and the
  // view's column that carries each. By delta there may be none.
  size_t keyed_input = 0;
  std::vector<size_t> source_keys;
  std::vector<size_t> view_keys;
  // By group: the query, whose groups kWanted picks, and there the SQL for each of `view_keys`.
  static constexpr std::string_view kWanted = "__tarn_wanted";
  std::string whole;
  std::vector<std::string> group_keys;

  std::string WholeWhere(const std::string& wanted) const;

  static ViewPlan FromJson(std::string_view text);
  std::string ToJson() const;
};

std::string InputName(size_t input);
// `sql` with each input standing for its SELECT in `rows`.
std::string WithInputs(std::span<const std::string> rows, const std::string& sql);
// `sql` with the clock standing at `time`.
std::string AtTime(const std::string& sql, int64_t time);

}  // namespace tarn
