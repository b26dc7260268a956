#include "sync/plan/suggest_partitions.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/calendar.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "connectors/partitioned_source.h"
#include "sync/source_pool.h"

namespace tarn {
namespace {

constexpr size_t kSampledSlices = 8;
// Below this, opening a file costs a query more than skipping its neighbours saves.
constexpr int64_t kLeastRowsPerPartition = 100'000;
constexpr int64_t kMostPartitions = 1000;
constexpr size_t kMostTextValues = 64;
constexpr size_t kLongestTextValue = 40;

struct ColumnSample {
  Column column;
  int64_t nulls = 0;
  bool fits_folders = true;               // Whether its texts so far make good folder names.
  std::map<std::string, int64_t> counts;  // Of each text.
  std::map<int64_t, int64_t> days;        // The rows on each.
};

struct Sample {
  std::vector<ColumnSample> columns;
  int64_t rows = 0;
  int64_t table_rows = 0;
};

void AddText(ColumnSample& sample, std::string_view text) {
  ++sample.counts[std::string(text)];
  // Other readers would take a folder such as zip=007 for a number.
  const bool numeric = !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
  sample.fits_folders =
      !numeric && text.size() <= kLongestTextValue && sample.counts.size() <= kMostTextValues;
}

void AddValues(ColumnSample& sample, const arrow::Array& values) {
  const DataType& type = sample.column.type;
  sample.nulls += values.null_count();
  for (int64_t row = 0; row < values.length() && sample.fits_folders; ++row) {
    if (values.IsNull(row)) continue;
    if (type.id == TypeId::kText) {
      AddText(sample, static_cast<const arrow::StringArray&>(values).GetView(row));
    } else if (type.id == TypeId::kDate) {
      ++sample.days[values.data()->GetValues<int32_t>(1)[row]];
    } else if (type.IsTimestamp()) {
      ++sample.days[FloorDivide(values.data()->GetValues<int64_t>(1)[row], kMicrosPerDay)];
    } else {
      return;
    }
  }
}

Sample ReadSample(TableReader& reader) {
  Sample sample;
  for (const SourceColumn& column : reader.columns()) {
    sample.columns.push_back({.column = {.name = column.name, .type = column.type}});
  }
  const std::vector<Slice> slices = reader.Plan();
  const auto weight = [](const Slice& slice) { return static_cast<double>(slice.work + 1); };
  const size_t count = std::min(slices.size(), kSampledSlices);
  double sampled_weight = 0;
  for (size_t i = 0; i < count; ++i) {
    ThrowIfInterrupted();
    // The first and the last are among them, as rows tend to lie in the order of their times.
    const Slice& slice = slices[count == 1 ? 0 : i * (slices.size() - 1) / (count - 1)];
    sampled_weight += weight(slice);
    reader.Read(slice, 0, [&](const SourceBatch& batch) {
      const arrow::RecordBatch& values = *batch.rows.values;
      sample.rows += values.num_rows();
      for (int column = 0; column < values.num_columns(); ++column) {
        AddValues(sample.columns[static_cast<size_t>(column)], *values.column(column));
      }
    });
  }
  double total_weight = 0;
  for (const Slice& slice : slices) total_weight += weight(slice);
  const double scale = count == 0 ? 0 : total_weight / sampled_weight;
  sample.table_rows = static_cast<int64_t>(static_cast<double>(sample.rows) * scale);
  return sample;
}

Sample SampleTable(Source& source, const std::string& table) {
  return RetryLostState([&] {
    const auto reader = source.OpenTable({.table = table, .keep_bad_rows = true});
    try {
      return ReadSample(*reader);
    } catch (const TypeMisfit&) {
      reader->Survey();
      return ReadSample(*reader);
    }
  });
}

// A name that needs no quotes in --partition-by, and whose folders no reader skips.
bool IsPlainName(std::string_view name) {
  return !name.starts_with('_') && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c >= 0x80;
  });
}

// Takes the first column that splits the rows fairly, and one without NULL before others.
void SuggestText(const Sample& sample, int64_t most, PartitionSuggestion& suggestion) {
  const ColumnSample* best = nullptr;
  for (const ColumnSample& column : sample.columns) {
    int64_t commonest = column.nulls;
    for (const auto& [text, count] : column.counts) commonest = std::max(commonest, count);
    const bool fits = column.fits_folders && IsPlainName(column.column.name) &&
                      !column.counts.empty() && std::ssize(column.counts) <= most &&
                      commonest <= sample.rows * 8 / 10;
    if (fits && (best == nullptr || (best->nulls > 0 && column.nulls == 0))) best = &column;
  }
  // A file needs a column of its own.
  if (best == nullptr || sample.columns.size() == 1) return;
  suggestion.keys.push_back(best->column.name);
  suggestion.partitions = std::ssize(best->counts) + (best->nulls > 0 ? 1 : 0);
}

// The first and last day, less the stray ones, such as a 1970 that stands for "unknown".
std::pair<int64_t, int64_t> UsualDays(const std::map<int64_t, int64_t>& days, int64_t rows) {
  std::pair<int64_t, int64_t> range;
  int64_t before = 0;
  for (const auto& [day, count] : days) {
    if (before <= rows / 100) range.first = day;
    if (before < rows - (rows / 100)) range.second = day;
    before += count;
  }
  return range;
}

std::string KeyName(std::string_view column, std::string_view part,
                    const std::vector<std::string>& taken) {
  if (column.ends_with("_at")) column.remove_suffix(3);
  std::string name = fmt::format("{}_{}", column, part);
  while (std::ranges::any_of(taken, [&](auto& other) { return EqualsIgnoringCase(name, other); })) {
    name += "_key";
  }
  return name;
}

// Takes the finest part that fits of the first time column that most rows have.
void SuggestTime(const Sample& sample, int64_t most, PartitionSuggestion& suggestion) {
  for (const ColumnSample& column : sample.columns) {
    const std::string& name = column.column.name;
    if (column.days.empty() || column.nulls > sample.rows / 10 || !IsPlainName(name)) continue;
    const auto [first_day, last_day] = UsualDays(column.days, sample.rows - column.nulls);
    const CivilDate first = DateOfDay(first_day);
    const CivilDate last = DateOfDay(last_day);
    const int64_t years = last.year - first.year;
    const auto add_key = [&](std::string_view part) {
      suggestion.keys.push_back(
          fmt::format("{}={}({})", KeyName(name, part, suggestion.columns), part, name));
    };
    for (const auto& [part, count] : {std::pair("date", last_day - first_day + 1),
                                      {"month", (12 * years) + last.month - first.month + 1},
                                      {"year", years + 1}}) {
      if (count < 2 || count > most) continue;
      // A month is 1 to 12, and alone would put every year's January in one folder.
      if (std::string_view(part) == "month") add_key("year");
      add_key(part);
      suggestion.partitions *= count;
      return;
    }
  }
}

}  // namespace

PartitionSuggestion SuggestPartitions(Source& source, const std::string& table) {
  const Sample sample = SampleTable(source, table);
  PartitionSuggestion suggestion = {.rows = sample.table_rows};
  for (const ColumnSample& column : sample.columns) {
    suggestion.columns.push_back(column.column.name);
  }
  if (auto* const partitioned = dynamic_cast<PartitionedSource*>(&source)) {
    for (const std::string& key : partitioned->PartitionKeys(table))
      suggestion.keys.push_back(IsPlainName(key) ? key : QuoteName(key));
    suggestion.partitions = 0;
    return suggestion;
  }
  const int64_t most = std::min(sample.table_rows / kLeastRowsPerPartition, kMostPartitions);
  SuggestText(sample, most, suggestion);
  SuggestTime(sample, most / suggestion.partitions, suggestion);
  return suggestion;
}

}  // namespace tarn
