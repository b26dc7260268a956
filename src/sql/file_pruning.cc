#include "sql/file_pruning.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <variant>

#include "base/number_text.h"
#include "base/time_text.h"

namespace tarn {
namespace {

using Kind = Condition::Kind;
// Dates and timestamps are both microseconds, as DuckDB compares them in UTC.
using Value = std::variant<int64_t, std::string_view>;

// Times in other zones are left to DuckDB, whose casts treat them in more than one way.
std::optional<int64_t> ReadTime(std::string_view text, bool clock) {
  const std::optional<WrittenTime> time = ParseTime(text);
  if (!time || (time->has_clock ? !clock : time->offset.has_value())) return std::nullopt;
  return time->offset.value_or(0) == 0 ? std::optional(time->local) : std::nullopt;
}

std::optional<Value> ReadValue(std::string_view text, const DataType& type) {
  if (type.id == TypeId::kText) return text;
  if (type.IsInteger()) return NumberFrom<int64_t>(text);
  if (type.id == TypeId::kDate || type.IsTimestamp()) return ReadTime(text, type.IsTimestamp());
  return std::nullopt;
}

std::optional<Value> ReadLiteral(const Literal& literal, const DataType& column) {
  if (literal.type == "VARCHAR") return ReadValue(literal.text, column);
  const std::optional<DataType> type = ParseSqlType(literal.type);
  const auto is_time = [](const DataType& t) { return t.id == TypeId::kDate || t.IsTimestamp(); };
  if (!type || !(column.IsInteger() ? type->IsInteger() : is_time(column) && is_time(*type))) {
    return std::nullopt;
  }
  return ReadValue(literal.text, *type);
}

// The values of one column in one file or partition.
struct Range {
  bool only_nulls = false;
  std::optional<Value> min;
  std::optional<Value> max;

  bool MayHold(Kind kind, const Value& value) const {
    if (only_nulls) return false;
    const bool below = !min || (kind == Kind::kLess ? *min < value : *min <= value);
    const bool above = !max || (kind == Kind::kGreater ? *max > value : *max >= value);
    if (kind == Kind::kEqual) return below && above;
    return kind == Kind::kLess || kind == Kind::kAtMost ? below : above;
  }
};

// What a comparison holds its column against, if it is understood.
std::optional<Value> Bound(const TableLayout& layout, const Condition& comparison) {
  const std::optional<size_t> column = layout.Find(comparison.column);
  return column ? ReadLiteral(comparison.literal, layout.columns[*column].type) : std::nullopt;
}

bool Compares(const TableLayout& layout, const Condition& condition, size_t column) {
  return layout.Find(condition.column) == column ||
         std::ranges::any_of(condition.terms,
                             [&](const Condition& term) { return Compares(layout, term, column); });
}

// Judges some items, such as files, by their statistics.
class Pruner {
 public:
  // Gives a column's statistics for each item, or none at all.
  using StatsReader = std::function<std::vector<ColumnStats>(size_t column)>;

  Pruner(size_t items, const TableLayout& layout, StatsReader read_stats)
      : items_(items), layout_(&layout), read_stats_(std::move(read_stats)) {}

  // The ascending indexes of the items that may hold a matching row.
  std::vector<size_t> Keep(const Condition& condition) {
    std::vector<size_t> all(items_);
    std::iota(all.begin(), all.end(), 0);
    return Keep(condition, std::move(all));
  }

 private:
  std::vector<size_t> Keep(const Condition& condition, std::vector<size_t> candidates) {
    // DuckDB casts all three sides to one type, so one bound can change how the other compares.
    if (condition.kind == Kind::kBetween &&
        !(Bound(*layout_, condition.terms[0]) && Bound(*layout_, condition.terms[1]))) {
      return candidates;
    }
    if (condition.kind == Kind::kAll || condition.kind == Kind::kBetween) {
      for (const Condition& term : condition.terms) candidates = Keep(term, std::move(candidates));
    } else if (condition.kind == Kind::kAny) {
      std::vector<bool> kept(items_);
      for (const Condition& term : condition.terms) {
        for (const size_t item : Keep(term, candidates)) kept[item] = true;
      }
      std::erase_if(candidates, [&](size_t item) { return !kept[item]; });
    } else if (const auto value = Bound(*layout_, condition); value && !candidates.empty()) {
      const std::vector<Range>& ranges = Ranges(*layout_->Find(condition.column));
      std::erase_if(candidates,
                    [&](size_t item) { return !ranges[item].MayHold(condition.kind, *value); });
    }
    return candidates;
  }

  const std::vector<Range>& Ranges(size_t column) {
    std::vector<Range>& ranges = ranges_[column];
    if (!ranges.empty()) return ranges;
    const auto read = [&](const std::optional<std::string>& text) {
      return text ? ReadValue(*text, layout_->columns[column].type) : std::nullopt;
    };
    for (const ColumnStats& stats : stats_[column] = read_stats_(column)) {
      ranges.push_back({.only_nulls = stats.nulls > 0 && stats.values == 0,
                        .min = read(stats.min),
                        .max = read(stats.max)});
    }
    ranges.resize(items_);
    return ranges;
  }

  size_t items_;
  const TableLayout* layout_;
  StatsReader read_stats_;
  std::map<size_t, std::vector<ColumnStats>> stats_;  // Ranges point into these.
  std::map<size_t, std::vector<Range>> ranges_;
};

// The only values that a key of text or integers can have, if the condition lists them.
std::optional<PartitionValues> ListedValues(const TableLayout& layout, const Condition& condition,
                                            size_t column) {
  if (condition.kind == Kind::kEqual && layout.Find(condition.column) == column) {
    const std::optional<Value> value = Bound(layout, condition);
    const DataType& type = layout.columns[column].type;
    if (value && type.id == TypeId::kText) return PartitionValues{condition.literal.text};
    if (value && type.IsInteger()) return PartitionValues{std::to_string(std::get<0>(*value))};
  }
  if (condition.kind != Kind::kAll && condition.kind != Kind::kAny) return std::nullopt;
  PartitionValues any;
  for (const Condition& term : condition.terms) {
    std::optional<PartitionValues> listed = ListedValues(layout, term, column);
    if (listed.has_value() == (condition.kind == Kind::kAll)) return listed;
    if (listed) std::ranges::move(*listed, std::back_inserter(any));
  }
  return condition.kind == Kind::kAny ? std::optional(std::move(any)) : std::nullopt;
}

// The values of a partition key that the condition lets pass, unless that is all of them.
std::optional<PartitionValues> PassingValues(const FileIndex& index, const TableLayout& layout,
                                             const Condition& condition, size_t key) {
  const size_t column = layout.partition_keys[key];
  if (!Compares(layout, condition, column)) return std::nullopt;
  if (auto listed = ListedValues(layout, condition, column)) return listed;
  const PartitionValues values = index.ValuesOf(key);
  Pruner pruner(values.size(), layout, [&](size_t wanted) {
    std::vector<ColumnStats> stats;
    for (size_t i = 0; wanted == column && i < values.size(); ++i)
      stats.push_back({.nulls = values[i] ? 0 : 1, .min = values[i], .max = values[i]});
    return stats;
  });
  PartitionValues passing;
  for (const size_t i : pruner.Keep(condition)) passing.push_back(values[i]);
  return passing.size() < values.size() ? std::optional(std::move(passing)) : std::nullopt;
}

FileIndex::Ids InPassingPartitions(const FileIndex& index, const TableLayout& layout,
                                   const Condition& condition) {
  std::optional<FileIndex::Ids> ids;
  for (size_t key = 0; key < layout.partition_keys.size(); ++key) {
    const std::optional<PartitionValues> values = PassingValues(index, layout, condition, key);
    if (!values) continue;
    FileIndex::Ids found = index.WithValues(key, *values);
    if (ids)
      std::erase_if(found, [&](int64_t id) { return !std::ranges::binary_search(*ids, id); });
    ids = std::move(found);
  }
  return ids ? std::move(*ids) : index.All();
}

}  // namespace

std::vector<DataFile> PruneFiles(const FileIndex& index, const TableLayout& layout,
                                 const Condition& condition) {
  // This bounds memory, and how long a commit waits for the catalog.
  constexpr size_t kFilesAtOnce = 4096;
  const FileIndex::Ids candidates = InPassingPartitions(index, layout, condition);
  const std::vector<int64_t> column_ids = layout.ColumnIds();
  std::vector<DataFile> files;
  for (std::span<const int64_t> rest = candidates; !rest.empty();) {
    const std::span ids = rest.first(std::min(rest.size(), kFilesAtOnce));
    rest = rest.subspan(ids.size());
    Pruner pruner(ids.size(), layout,
                  [&](size_t column) { return index.Stats(ids, column_ids[column]); });
    FileIndex::Ids kept;
    for (const size_t i : pruner.Keep(condition)) kept.push_back(ids[i]);
    std::ranges::move(index.Outlines(kept), std::back_inserter(files));
  }
  return files;
}

}  // namespace tarn
