#include "lake/scatter.h"

#include <arrow/record_batch.h>

#include <utility>

#include "lake/dictionary.h"
#include "lake/gather.h"
#include "lake/row_hash.h"
#include "lake/value_text.h"

namespace tarn {

PartitionValues ScatteredRows::ValuesOf(size_t part, const TableLayout& layout) const {
  PartitionValues values;
  for (size_t i = 0; i < keys.size(); ++i) {
    values.push_back(ValueText(layout.columns[layout.partition_keys[i]].type, *keys[i],
                               static_cast<int64_t>(part)));
  }
  return values;
}

ScatteredRows Scatter(const FileFormat& format, Rows rows) {
  const std::shared_ptr<arrow::RecordBatch> all = rows.values;
  const std::vector<size_t>& keys = format.layout().partition_keys;
  arrow::ArrayVector stored;
  for (const size_t column : format.stored_columns()) stored.push_back(all->columns()[column]);
  rows.values = arrow::RecordBatch::Make(format.stored_schema(), all->num_rows(), stored);

  ScatteredRows scattered;
  if (keys.empty()) {
    scattered.parts.push_back({.count = all->num_rows()});
  } else {
    const std::vector<Hash128> hashes = HashRows(*all, keys);
    Dictionary<Hash128> distinct;
    std::vector<uint32_t> part_of(hashes.size());
    for (size_t row = 0; row < hashes.size(); ++row) part_of[row] = distinct.Add(hashes[row]);

    // A counting sort, while the batch is still in the cache.
    std::vector<uint32_t> next(distinct.values().size());
    for (const uint32_t part : part_of) ++next[part];
    for (uint32_t part = 0, first = 0; part < next.size(); ++part) {
      scattered.parts.push_back(
          {.key = distinct.values()[part], .first = first, .count = next[part]});
      first += std::exchange(next[part], first);
    }
    std::vector<uint32_t> order(hashes.size());
    for (uint32_t row = 0; row < order.size(); ++row) order[next[part_of[row]]++] = row;

    std::vector<uint32_t> samples;
    samples.reserve(scattered.parts.size());
    for (const ScatteredRows::Part& part : scattered.parts) samples.push_back(order[part.first]);
    for (const size_t key : keys) scattered.keys.push_back(TakeRows(*all->columns()[key], samples));
    if (scattered.parts.size() > 1) rows = TakeRows(rows, order);
  }
  scattered.bytes = SizeInMemory(rows);
  scattered.rows = std::make_shared<const Rows>(std::move(rows));
  return scattered;
}

}  // namespace tarn
