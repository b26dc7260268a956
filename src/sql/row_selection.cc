#include "sql/row_selection.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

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

std::string IsAmong(std::span<const Span> places) {
  const std::string place = fmt::format("(__tarn_file << {}) + __tarn_row", kRowBits);
  const bool compares = places.size() <= kMostComparedSpans;
  std::vector<std::string> terms;
  for (const Span& span : places) {
    terms.push_back(compares ? fmt::format("{} BETWEEN {} AND {}", place, span.first, span.end - 1)
                             : fmt::format("[{},{}]", span.first, span.end));
  }
  if (compares) return Join(terms, " OR ");
  return fmt::format(
      "{} IN (SELECT unnest(range(span[1], span[2])) FROM unnest('[{}]'::BIGINT[][]) AS "
      "spans(span))",
      place, Join(terms, ","));
}

// A condition that each of the places meets, by which DuckDB can skip row groups.
std::string RowHint(std::span<const Span> places) {
  constexpr int64_t kRowMask = (int64_t{1} << kRowBits) - 1;
  constexpr int64_t kMostListed = 256;
  Span bounds = {.first = kRowMask};
  int64_t count = 0;
  std::set<int64_t> listed;
  for (const Span& place : places) {
    const Span rows = {place.first & kRowMask, place.end & kRowMask};
    bounds = {std::min(bounds.first, rows.first), std::max(bounds.end, rows.end)};
    count += rows.end - rows.first;
    for (int64_t row = rows.first; count <= kMostListed && row < rows.end; ++row)
      listed.insert(row);
  }
  if (count <= kMostListed && bounds.end - bounds.first > kMostListed)
    return fmt::format("__tarn_row IN ({})", fmt::join(listed, ", "));
  return fmt::format("__tarn_row >= {} AND __tarn_row < {}", bounds.first, bounds.end);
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
    if (rows.empty()) continue;
    for (const Span& span : rows) {
      rows_ += span.end - span.first;
      bytes_ += file.bytes / file.rows * (span.end - span.first);
    }
    DataFile outline = {.path = file.path,
                        .rows = file.rows,
                        .footer_bytes = file.footer_bytes,
                        .partition = file.partition};
    if (rows[0] == Span{0, file.rows}) {
      whole_.push_back(std::move(outline));
      continue;
    }
    const int64_t base = std::ssize(partial_) << kRowBits;
    for (const Span& span : rows) spans_.push_back({base + span.first, base + span.end});
    partial_.push_back(std::move(outline));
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
                              const TableLayout& layout, bool with_row_identity) const {
  std::string whole = ScanSql(session, folder, layout, whole_, with_row_identity);
  if (partial_.empty()) return whole;
  const std::string partial = fmt::format(
      "SELECT * {} FROM ({}) WHERE {} AND ({})",
      with_row_identity ? fmt::format("REPLACE (__tarn_file + {} AS __tarn_file)", whole_.size())
                        : "EXCLUDE (__tarn_file, __tarn_row)",
      ScanSql(session, folder, layout, partial_, true), RowHint(spans_), IsAmong(spans_));
  return whole_.empty() ? partial : partial + " UNION ALL " + whole;
}

}  // namespace tarn
