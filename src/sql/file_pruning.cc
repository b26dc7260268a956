#include "sql/file_pruning.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <variant>

#include "base/time_text.h"

namespace tarn {
namespace {

using Kind = Condition::Kind;
// Dates and timestamps are both microseconds, as DuckDB compares them in UTC.
using Value = std::variant<int64_t, std::string_view>;

std::optional<int64_t> ReadInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

// Times in other zones are left to DuckDB, whose casts treat them in more than one way.
std::optional<int64_t> ReadTime(std::string_view text, bool clock) {
  const std::optional<WrittenTime> time = ParseTime(text);
  if (!time || (time->has_clock ? !clock : time->offset.has_value())) return std::nullopt;
  return time->offset.value_or(0) == 0 ? std::optional(time->local) : std::nullopt;
}

std::optional<Value> ReadValue(std::string_view text, const DataType& type) {
  if (type.id == TypeId::kText) return text;
  if (type.IsInteger()) return ReadInteger(text);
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

// The values of one column in one file.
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

class Pruner {
 public:
  Pruner(std::span<const DataFile> files, const TableLayout& layout, const StatsReader& read_stats)
      : files_(files), layout_(&layout), read_stats_(&read_stats) {}

  // Those of `candidates`, which are ascending indexes of files, that may hold a matching row.
  std::vector<size_t> Keep(const Condition& condition, std::vector<size_t> candidates) {
    // DuckDB casts all three sides to one type, so one bound can change how the other compares.
    if (condition.kind == Kind::kBetween &&
        !(Bound(condition.terms[0]) && Bound(condition.terms[1]))) {
      return candidates;
    }
    if (condition.kind == Kind::kAll || condition.kind == Kind::kBetween) {
      for (const Condition& term : condition.terms) candidates = Keep(term, std::move(candidates));
    } else if (condition.kind == Kind::kAny) {
      std::vector<bool> kept(files_.size());
      for (const Condition& term : condition.terms) {
        for (const size_t file : Keep(term, candidates)) kept[file] = true;
      }
      std::erase_if(candidates, [&](size_t file) { return !kept[file]; });
    } else if (const std::optional<Value> value = Bound(condition)) {
      const std::vector<Range>& ranges = Ranges(*layout_->Find(condition.column));
      std::erase_if(candidates,
                    [&](size_t file) { return !ranges[file].MayHold(condition.kind, *value); });
    }
    return candidates;
  }

 private:
  // What a comparison holds its column against, if it is understood.
  std::optional<Value> Bound(const Condition& comparison) const {
    const std::optional<size_t> column = layout_->Find(comparison.column);
    return column ? ReadLiteral(comparison.literal, layout_->columns[*column].type) : std::nullopt;
  }

  const std::vector<Range>& Ranges(size_t column) {
    std::vector<Range>& ranges = ranges_[column];
    if (!ranges.empty()) return ranges;
    const auto read = [&](const std::optional<std::string>& text) {
      return text ? ReadValue(*text, layout_->columns[column].type) : std::nullopt;
    };
    const auto key = std::ranges::find(layout_->partition_keys, column);
    if (key != layout_->partition_keys.end()) {
      for (const DataFile& file : files_) {
        const auto& text = file.partition.at(key - layout_->partition_keys.begin());
        const std::optional<Value> value = read(text);
        ranges.push_back({.only_nulls = !text, .min = value, .max = value});
      }
      return ranges;
    }
    const auto& all = stats_[column] = (*read_stats_)(layout_->ColumnIds()[column]);
    for (const DataFile& file : files_) {
      Range& range = ranges.emplace_back();
      if (const auto found = all.find(file.id); found != all.end()) {
        const ColumnStats& stats = found->second;
        range = {
            .only_nulls = stats.nulls == file.rows, .min = read(stats.min), .max = read(stats.max)};
      }
    }
    return ranges;
  }

  std::span<const DataFile> files_;
  const TableLayout* layout_;
  const StatsReader* read_stats_;
  std::map<size_t, std::unordered_map<int64_t, ColumnStats>> stats_;  // Ranges point into these.
  std::map<size_t, std::vector<Range>> ranges_;
};

}  // namespace

std::vector<DataFile> PruneFiles(std::span<const DataFile> files, const TableLayout& layout,
                                 const Condition& condition, const StatsReader& read_stats) {
  std::vector<size_t> all(files.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = i;
  std::vector<DataFile> kept;
  for (const size_t file : Pruner(files, layout, read_stats).Keep(condition, std::move(all))) {
    kept.push_back(files[file]);
  }
  return kept;
}

}  // namespace tarn
