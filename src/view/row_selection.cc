#include "view/row_selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/row_ids.h"
#include "sql/table_scan.h"

namespace tarn {
namespace {

constexpr int kRowBits = 32;
// Past this many, looking each row up is quicker than comparing it with each span.
constexpr size_t kMostComparedSpans = 24;

void Append(std::vector<Span>& spans, Span span) {
  if (span.first >= span.end) return;
  if (!spans.empty() && spans.back().end == span.first) {
    spans.back().end = span.end;
  } else {
    spans.push_back(span);
  }
}

std::vector<Span> RowsOf(const DataFile& file, const IdSet& ids, bool inside) {
  std::vector<Span> rows;
  int64_t row = 0;
  for (const IdRun& run : RowIdsOf(file)) {
    const int64_t shift = row - run.first;
    const int64_t end = row + run.count;
    for (auto id = std::ranges::upper_bound(ids, run.first, {}, &Span::end);
         id != ids.end() && id->first + shift < end; ++id) {
      const Span shared = {std::max(id->first + shift, row), std::min(id->end + shift, end)};
      Append(rows, inside ? shared : Span{row, shared.first});
      row = shared.end;
    }
    if (!inside) Append(rows, {row, end});
    row = end;
  }
  return rows;
}

}  // namespace

IdSet IdsOf(std::span<const DataFile> files) {
  std::vector<Span> runs;
  for (const DataFile& file : files) {
    for (const IdRun& run : RowIdsOf(file)) runs.push_back({run.first, run.first + run.count});
  }
  std::ranges::sort(runs);
  IdSet ids;
  for (const Span& run : runs) Append(ids, run);
  return ids;
}

PartitionValues ValuesOf(const TableLayout& layout, const PartitionValues& partition,
                         std::span<const size_t> columns) {
  const std::vector<size_t>& keys = layout.partition_keys;
  PartitionValues values;
  for (const size_t column : columns) {
    values.push_back(partition.at(std::ranges::find(keys, column) - keys.begin()));
  }
  return values;
}

RowSelection::RowSelection(std::span<const DataFile> files, const IdSet& ids, bool inside) {
  for (const DataFile& file : files) {
    const std::vector<Span> rows = RowsOf(file, ids, inside);
    for (const Span& span : rows) rows_ += span.end - span.first;
    if (rows.empty()) continue;
    if (rows[0] == Span{0, file.rows}) {
      whole_.push_back({.path = file.path, .partition = file.partition});
      continue;
    }
    const int64_t base = std::ssize(partial_) << kRowBits;
    for (const Span& span : rows) spans_.push_back({base + span.first, base + span.end});
    partial_.push_back({.path = file.path, .partition = file.partition});
  }
}

std::vector<PartitionValues> RowSelection::Partitions() const {
  std::vector<PartitionValues> partitions;
  for (const auto* files : {&whole_, &partial_}) {
    for (const DataFile& file : *files) partitions.push_back(file.partition);
  }
  return partitions;
}

std::string RowSelection::Sql(SqlSession& session, const std::string& folder,
                              const TableLayout& layout) const {
  const auto whole = [&] { return ScanSql(session, folder, layout, whole_, false); };
  if (partial_.empty()) return whole();
  const std::string place = fmt::format("(__tarn_file << {}) + __tarn_row", kRowBits);
  const bool compares = spans_.size() <= kMostComparedSpans;
  constexpr int64_t kRowMask = (int64_t{1} << kRowBits) - 1;
  Span bounds = {.first = kRowMask};
  std::vector<std::string> terms;
  for (const Span& span : spans_) {
    bounds = {std::min(bounds.first, span.first & kRowMask),
              std::max(bounds.end, span.end & kRowMask)};
    terms.push_back(compares ? fmt::format("{} BETWEEN {} AND {}", place, span.first, span.end - 1)
                             : fmt::format("[{},{}]", span.first, span.end));
  }
  const std::string wanted = compares ? Join(terms, " OR ")
                                      : fmt::format(
                                            "{} IN (SELECT unnest(range(span[1], span[2])) "
                                            "FROM unnest('[{}]'::BIGINT[][]) AS spans(span))",
                                            place, Join(terms, ","));
  // The bounds let DuckDB skip row groups.
  return fmt::format(
      "SELECT * EXCLUDE (__tarn_file, __tarn_row) FROM ({}) "
      "WHERE __tarn_row >= {} AND __tarn_row < {} AND ({}){}",
      ScanSql(session, folder, layout, partial_, true), bounds.first, bounds.end, wanted,
      whole_.empty() ? "" : " UNION ALL " + whole());
}

}  // namespace tarn
