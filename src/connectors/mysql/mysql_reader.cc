#include "connectors/mysql/mysql_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"
#include "connectors/column_choice.h"
#include "connectors/mysql/checksums.h"
#include "connectors/mysql/padded_keys.h"
#include "connectors/mysql/slice_decoder.h"
#include "connectors/range_sums.h"
#include "connectors/values/value_text.h"

namespace tarn::mysql {
namespace {

// Raise it when the same rows would give other values or other checksums.
constexpr int kReaderVersion = 1;
constexpr int64_t kSliceBytes = 6 << 20;
// The optimizer gives up on an index past some thousands of ranges.
constexpr size_t kMostSpansInSlice = 64;
// Both ways to checksum are tried only on a table of which the try is a small part.
constexpr size_t kTriesInTable = 32;
// What a thread keeps to itself so as to pass a shared connection on sooner.
constexpr size_t kMostHeldBatches = 12;

// Holds for at least the rows within `bound`. Empty where the server orders the column otherwise
// than the lake does.
std::string CursorCondition(const ColumnPlan& plan, const CursorBound& bound,
                            const ReadRequest& request) {
  const std::string name = Backquote(plan.column.name);
  const Form form = plan.fetch.form;
  if (ChosenTarget(plan.column.name, request)) return "";
  if (form == Form::kNumber) return fmt::format("{0} >= {1} OR {0} IS NULL", name, bound.text);
  if (form == Form::kTime || form == Form::kTimeOrNull) {
    // A zero date is NULL in the lake, and no zone is a day away from UTC.
    return fmt::format("{0} >= '{1}' - INTERVAL {2} DAY OR {0} IS NULL OR {0} < '0001-01-01'", name,
                       bound.text, request.timezone.empty() ? 0 : 1);
  }
  if (form != Form::kText || plan.column.type.id != TypeId::kText) return "";
  return fmt::format("CAST(CONVERT({0} USING utf8mb4) AS BINARY) >= x'{1}' OR {0} IS NULL", name,
                     Hex(bound.text));
}

class Reader final : public TableReader {
 public:
  Reader(ConnectionPool& pool, ReadRequest request, const Resources& resources)
      : request_(std::move(request)),
        checksums_(pool.settings().checksums),
        snapshot_(pool, request_, resources.threads),
        relation_(snapshot_.relation()),
        most_ranges_(MostRanges(resources)),
        decoders_(resources.threads) {
    for (const ColumnPlan& plan : relation_.columns) columns_.push_back(plan.column);
  }

  const std::vector<SourceColumn>& columns() const override { return columns_; }
  PrimaryKey primary_key() const override { return {.columns = relation_.primary_key}; }

  // Checksums cover the values themselves, so little else bears on them.
  std::string Meaning() const override {
    std::string meaning = fmt::format("mysql {} {} {:?} {:?}", kReaderVersion, relation_.steady,
                                      relation_.Select(""), request_.timezone);
    for (const auto& [name, type] : request_.types) meaning += fmt::format("{:?}={:?}", name, type);
    return meaning;
  }

  // A table's UPDATE_TIME is in whole seconds, and misses cascades and restarts.
  std::optional<std::string> Stamp() override { return std::nullopt; }

  std::optional<std::vector<Range>> Fingerprint(std::span<const Range> /*previous*/) override {
    if (!relation_.steady) return std::nullopt;
    const size_t spans = Spans().size();
    const size_t wave = snapshot_.connections().size();
    summed_.assign(spans, {});
    room_for_sums_ = static_cast<int64_t>(most_ranges_ * sizeof(RangeSum));
    RangeSums all(most_ranges_);
    if (checksums_ == Checksums::kAuto && spans >= kTriesInTable * wave) {
      const double on_server = Sum(0, wave, SumOnServer, all);
      const double by_reading = Sum(wave, 2 * wave, SumByReading, all);
      // Reading must win clearly, as it also loads the network.
      Sum(2 * wave, spans, 1.5 * by_reading < on_server ? SumByReading : SumOnServer, all);
    } else {
      Sum(0, spans, checksums_ == Checksums::kClient ? SumByReading : SumOnServer, all);
    }
    return all.Take();
  }

  std::vector<Slice> Plan() override {
    std::vector<Share> shares;
    for (const Span& span : Spans()) {
      shares.push_back({.conditions = {Within(relation_, span)},
                        .bytes = relation_.bytes_estimate / std::ssize(spans_)});
    }
    return Adopt(std::move(shares));
  }

  std::vector<Slice> Plan(std::span<const Range> ranges) override {
    std::vector<Share> shares;
    for (size_t span = 0; span < summed_.size(); ++span) {
      if (Overlaps(ranges, summed_[span].bounds)) AddShares(span, ranges, shares);
    }
    return Adopt(std::move(shares));
  }

  std::vector<Slice> PlanFrom(const CursorBound& bound) override {
    std::string condition = CursorCondition(relation_.columns.at(bound.column), bound, request_);
    if (condition.empty()) return Plan();
    if (!relation_.key.empty()) {
      // The table is read by its key's index; only a subquery can use the cursor's.
      std::vector<std::string> names;
      for (const KeyPart& part : relation_.key) names.push_back(Backquote(part.name));
      condition = fmt::format("({0}) IN (SELECT {0} FROM {1} WHERE {2})", Join(names, ", "),
                              Backquote(request_.table), condition);
    }
    return Adopt({{.conditions = {condition}, .summed = false}});
  }

  std::vector<Range> Read(const Slice& slice, int worker,
                          const std::function<void(SourceBatch)>& sink) override {
    // The sink may take long, and other threads may be waiting for this connection.
    const size_t most_held =
        snapshot_.connections().size() < decoders_.size() ? kMostHeldBatches : 0;
    std::vector<SourceBatch> held;
    const auto deliver = [&] {
      for (SourceBatch& batch : std::exchange(held, {})) sink(std::move(batch));
    };
    std::vector<RangeSum> sums;
    queue_->WithConnection(slice.id, [&](Connection& connection) {
      std::unique_ptr<SliceDecoder>& decoder = decoders_.at(worker);
      if (!decoder) decoder = std::make_unique<SliceDecoder>(relation_, request_.keep_bad_rows);
      sums =
          decoder->Read(connection, Join(shares_.at(slice.id).conditions, " OR "),
                        shares_.at(slice.id).summed && relation_.steady && !request_.plain_reader,
                        [&](SourceBatch batch) {
                          held.push_back(std::move(batch));
                          if (held.size() > most_held) deliver();
                        });
    });
    deliver();
    return RangesOf(sums);
  }

  void Survey() override {}  // The server enforces its types.

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes;
    for (size_t i = 0; i < columns_.size(); ++i) {
      OutcomeCounts counts{};
      int64_t zero_dates = 0;
      for (const auto& decoder : decoders_) {
        if (!decoder) continue;
        zero_dates += decoder->zero_dates(i);
        std::ranges::transform(counts, decoder->counts(i), counts.begin(), std::plus());
      }
      const SourceColumn& column = columns_[i];
      const bool is_news = std::ranges::find(request_.known, column) == request_.known.end();
      std::string note = is_news ? relation_.columns[i].note : "";
      if (zero_dates > 0) {
        note = fmt::format("column '{}': {} became NULL", column.name,
                           FormatCount(zero_dates, "zero date"));
      }
      notes.push_back(NoteConversions(std::move(note), column.name, counts));
    }
    if (request_.known.empty()) notes.push_back(snapshot_.note());
    std::erase(notes, "");
    return notes;
  }

 private:
  // What a slice reads: the rows that meet any of the conditions.
  struct Share {
    std::vector<std::string> conditions;
    int64_t bytes = 0;
    bool summed = true;  // It holds whole ranges.
  };

  // What Fingerprint found in a span.
  struct SummedSpan {
    Interval bounds = {.first = INT64_MAX, .last = INT64_MIN};  // Of its positions.
    std::vector<RangeSum> sums;  // In the key's order. Empty if there was no room for them.
  };

  int64_t RowBytes() const {
    // A table's size lags behind a load more than its count of rows does.
    return std::max(relation_.bytes_estimate / std::max<int64_t>(relation_.rows_estimate, 1),
                    64 + (8 * std::ssize(relation_.fetches)));
  }

  const std::vector<Span>& Spans() {
    if (spans_.empty()) {
      RequireOneKeyOrder(*snapshot_.connections()[0], request_.table, relation_);
      spans_ = SplitTable(*snapshot_.connections()[0], relation_,
                          std::max(kSliceBytes / RowBytes(), kRowsPerRange));
    }
    return spans_;
  }

  // Sums the spans from `first` up to `end`, and returns the seconds that a row took.
  double Sum(size_t first, size_t end, decltype(SumOnServer)* way, RangeSums& all) {
    const std::span<Connection* const> connections = snapshot_.connections();
    const auto start = std::chrono::steady_clock::now();
    std::atomic<int64_t> rows = 1;
    ParallelFor(end - first, std::ssize(connections), [&](size_t i, int worker) {
      std::vector<RangeSum> sums = way(*connections[worker], relation_, spans_[first + i]);
      all.Add(RangesOf(sums));
      SummedSpan& span = summed_[first + i];
      size_t bytes = sums.capacity() * sizeof(RangeSum);
      for (const RangeSum& sum : sums) {
        rows += sum.rows;
        bytes += sum.start.key.size();
        span.bounds = {.first = std::min(span.bounds.first, sum.start.position),
                       .last = std::max(span.bounds.last, sum.start.position)};
      }
      const int64_t room = room_for_sums_ -= static_cast<int64_t>(bytes);
      if (room >= 0) span.sums = std::move(sums);
    });
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    return time.count() / static_cast<double>(rows);
  }

  // Has `shares` read the rows of a span that lie in `ranges`.
  void AddShares(size_t span, std::span<const Range> ranges, std::vector<Share>& shares) {
    std::vector<RangeSum> sums = summed_[span].sums;
    if (sums.empty()) {
      for (Boundary& start : FindBoundaries(*snapshot_.connections()[0], relation_, spans_[span]))
        sums.push_back({.start = std::move(start), .rows = kRowsPerRange});
    }
    const auto is_wanted = [&](size_t i) {
      return i < sums.size() &&
             Overlaps(ranges, {.first = sums[i].start.position, .last = sums[i].start.position});
    };
    for (size_t i = 0; i < sums.size();) {
      if (!is_wanted(i)) {
        ++i;
        continue;
      }
      if (shares.empty() || shares.back().bytes >= kSliceBytes ||
          shares.back().conditions.size() == kMostSpansInSlice) {
        shares.emplace_back();
      }
      Share& share = shares.back();
      const Boundary& from = sums[i].start;
      while (is_wanted(i) && share.bytes < kSliceBytes) share.bytes += sums[i++].rows * RowBytes();
      share.conditions.push_back(
          Within(relation_, {from, i < sums.size() ? sums[i].start : spans_[span].until}));
    }
  }

  std::vector<Slice> Adopt(std::vector<Share> shares) {
    shares_ = std::move(shares);
    queue_.emplace(snapshot_.connections());
    std::vector<Slice> slices;
    for (const Share& share : shares_) slices.push_back({.id = slices.size(), .work = share.bytes});
    return slices;
  }

  ReadRequest request_;
  Checksums checksums_;
  Snapshot snapshot_;
  const Relation& relation_;
  size_t most_ranges_;
  std::vector<SourceColumn> columns_;
  std::vector<Span> spans_;         // The whole table, once it has been split.
  std::vector<SummedSpan> summed_;  // By span.
  std::atomic<int64_t> room_for_sums_ = 0;
  std::vector<Share> shares_;
  std::optional<ConnectionQueue> queue_;
  std::vector<std::unique_ptr<SliceDecoder>> decoders_;  // One a worker.
};

}  // namespace

std::unique_ptr<TableReader> OpenReader(ConnectionPool& pool, const ReadRequest& request,
                                        const Resources& resources) {
  return std::make_unique<Reader>(pool, request, resources);
}

}  // namespace tarn::mysql
