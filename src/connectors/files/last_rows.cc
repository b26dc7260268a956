#include "connectors/files/last_rows.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "lake/last_by_key.h"
#include "lake/row_hash.h"

namespace tarn::files {
namespace {

std::vector<size_t> KeyColumns(const arrow::RecordBatch& rows, std::span<const std::string> key) {
  std::vector<size_t> columns;
  for (const std::string& name : key) {
    int column = 0;
    while (column < rows.num_columns() && !EqualsIgnoringCase(rows.column_name(column), name))
      ++column;
    if (column == rows.num_columns()) {
      throw Error(ErrorKind::kData, fmt::format("--key names '{}', which the rows lack", name))
          .WithHint("give columns that every row has, and neither constants nor date parts");
    }
    columns.push_back(column);
  }
  return columns;
}

}  // namespace

void RequireKeys(const arrow::RecordBatch& rows, std::span<const std::string> key,
                 const InputFile& file) {
  arrow::ArrayVector arrays;
  for (const size_t column : KeyColumns(rows, key)) arrays.push_back(rows.columns()[column]);
  for (int64_t row = 0; arrays[0]->null_count() > 0 && row < rows.num_rows(); ++row) {
    if (std::ranges::any_of(arrays, [&](auto& array) { return array->IsValid(row); })) continue;
    throw Error(ErrorKind::kData, fmt::format("a row of '{}' has no value for the key {}",
                                              file.name, Join(key, ", ")))
        .WithHint("correct the row, or give --key columns that every row has");
  }
}

std::vector<RowFlags> FindLastRows(FileTable& table, std::span<const size_t> files,
                                   std::span<const std::string> key, const Resources& resources) {
  using Place = std::pair<size_t, size_t>;  // A part, and a row of it.
  const auto room = static_cast<size_t>(std::min(resources.memory_bytes / 2, int64_t{1} << 31)) /
                    LastByKey<Place>::kMostBytesPerKey;
  std::vector<RowFlags> last;
  // Each pass takes one share of all hashes. One that runs out of room only counts the rows.
  for (uint64_t pass = 0, passes = 1; pass < passes;) {
    const std::unique_ptr<FileParts> parts = table.Split(files);
    last.resize(parts->size());
    LastByKey<Place> places(pass, passes);
    const auto is_full = [&] { return passes == 1 && places.ranks().size() > room; };
    std::mutex mutex;
    size_t rows = 0;
    ParallelFor(parts->size(), resources.threads, [&](size_t part, int) {
      size_t row = 0;
      table.Read(*parts, part, [&](const SourceBatch& batch) {
        const arrow::RecordBatch& values = *batch.rows.values;
        RequireKeys(values, key, table.files()[parts->FileOf(part)]);
        const std::vector<Hash128> hashes = HashRows(values, KeyColumns(values, key));
        const std::scoped_lock lock(mutex);
        rows += hashes.size();
        for (const Hash128& hash : hashes) {
          const Place place(part, row++);
          if (!is_full()) places.Add(hash, place);
        }
      });
      if (pass == 0) last[part] = RowFlags(static_cast<int64_t>(row));
    });
    if (is_full()) {
      passes = (rows / room) + 1;
      continue;
    }
    std::vector<std::vector<uint32_t>> rows_by_part(last.size());
    for (const auto& [part, row] : places.ranks()) rows_by_part[part].push_back(row);
    for (size_t part = 0; part < last.size(); ++part) last[part].Raise(rows_by_part[part]);
    ++pass;
  }
  return last;
}

}  // namespace tarn::files
