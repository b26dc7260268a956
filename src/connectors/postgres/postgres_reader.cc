#include "connectors/postgres/postgres_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "connectors/postgres/page_ranges.h"
#include "connectors/postgres/shared_relation.h"
#include "connectors/postgres/types/row_decoder.h"
#include "connectors/range_sums.h"
#include "connectors/shared_state.h"

namespace tarn::postgres {
namespace {

// For one statement: long beside a round trip, and short beside a statement_timeout.
constexpr int64_t kReadBytes = 8 << 20;
constexpr int64_t kFingerprintBytes = 32 << 20;

constexpr size_t kWhereSlice = SIZE_MAX;
constexpr const char* kIndexSettings =
    "SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL enable_indexscan TO DEFAULT;"
    "SET LOCAL enable_bitmapscan TO DEFAULT";

// Empty where the server orders the column otherwise than the lake does.
std::string CursorCondition(const Relation& relation, const ColumnPlan& plan,
                            const CursorBound& bound) {
  const std::string column = ColumnSql(relation, plan);
  const SourceColumn& source = plan.column;
  std::string least = Literal(bound.text + (plan.wire == Wire::kTimestampTz ? "+00" : ""));
  // A number that a lookback has taken below the column's range must not be cast to its type.
  if (source.type.IsInteger()) least = bound.text;
  if (source.type.id == TypeId::kText) {
    const bool is_plain =
        source.declared == "text" || source.declared.starts_with("character varying");
    if (!is_plain || !relation.orders_text_as_utf8) return "";
    least += " COLLATE \"C\"";
  }
  if (!plan.natural || plan.wire == Wire::kOid) return "";
  return fmt::format("{0} >= {1} OR {0} IS NULL", column, least);
}

using Sink = std::function<void(SourceBatch)>;

class Reader final : public RelationReader, public SharingReader {
 public:
  Reader(Snapshot& snapshot, Relation relation, const ReadRequest& request,
         const Resources& resources)
      : snapshot_(snapshot),
        relation_(std::move(relation)),
        keep_bad_rows_(request.keep_bad_rows),
        is_new_(request.known.empty()),
        most_ranges_(MostRanges(resources)),
        decoders_(resources.threads) {
    for (const ColumnPlan& plan : relation_.plans.columns) columns_.push_back(plan.column);
    if (relation_.leaves) pages_.emplace(relation_);
  }
  ~Reader() override { snapshot_.EndReading(); }

  const std::vector<SourceColumn>& columns() const override { return columns_; }
  PrimaryKey primary_key() const override { return {.columns = relation_.primary_key}; }
  std::string Meaning() const override { return relation_.meaning + relation_.server; }
  std::string ValueMeaning() const override { return relation_.meaning; }
  const Relation& relation() const override { return relation_; }

  // Every change to a table, its partitions or its types is a commit, but that a crash empties
  // unlogged tables.
  std::optional<std::string> Stamp() override {
    if (!pages_ || relation_.visible.empty()) return std::nullopt;
    const auto filled =
        std::ranges::count_if(*relation_.leaves, [](const Leaf& leaf) { return leaf.pages > 0; });
    return fmt::format("{}{} {}", Meaning(), relation_.visible, filled);
  }

  std::optional<std::vector<Range>> Fingerprint(std::span<const Range> /*previous*/) override {
    if (!pages_) return std::nullopt;
    const std::vector<PageSlice> slices = pages_->Split(kFingerprintBytes);
    RangeSums sums(most_ranges_);
    snapshot_.Recruit(std::min(slices.size(), decoders_.size()));
    ParallelFor(slices.size(), static_cast<int>(decoders_.size()), [&](size_t i, int) {
      snapshot_.Use([&](Connection& connection) {
        sums.Add(Uncounted(pages_->Fingerprint(connection, slices[i])));
      });
    });
    return sums.Take();
  }

  std::vector<Slice> Plan() override {
    return pages_ ? Adopt(pages_->Split(kReadBytes)) : std::vector<Slice>(1);
  }

  std::vector<Slice> Plan(std::span<const Range> ranges) override {
    return pages_ ? Adopt(pages_->Split(kReadBytes, ranges)) : Plan();
  }

  std::vector<Slice> PlanFrom(const CursorBound& bound) override {
    const ColumnPlan& plan = relation_.plans.columns.at(bound.column);
    const std::string condition = CursorCondition(relation_, plan, bound);
    return condition.empty() ? Plan() : PlanWhere(condition);
  }

  std::vector<Slice> PlanWhere(const std::string& condition) override {
    where_ = " WHERE " + condition;
    return {{.id = kWhereSlice}};
  }

  std::optional<SharedState> Share() override {
    if (!pages_) return std::nullopt;
    return SharedState{.token = TokenOf(snapshot_, relation_),
                       .slices = Numbered(pages_->Split(kReadBytes))};
  }

  std::vector<Range> Read(const Slice& slice, int worker, const Sink& sink) override {
    std::unique_ptr<RowDecoder>& decoder = decoders_.at(worker);
    if (!decoder)
      decoder = std::make_unique<RowDecoder>(relation_.plans, relation_.label, keep_bad_rows_);
    std::vector<Range> ranges;
    // The sink may wait for an earlier slice, which must not then be waiting for this connection.
    std::vector<SourceBatch> held;
    const Sink hold = [&](SourceBatch batch) { held.push_back(std::move(batch)); };
    snapshot_.Use([&](Connection& connection) {
      if (slice.id == kWhereSlice) {
        connection.Query(kIndexSettings);
        ReadWhole(connection, where_, *decoder, sink);
      } else if (pages_) {
        ranges = ReadPages(connection, *pages_, slices_.at(slice.id), *decoder,
                           takes_turns_ ? hold : sink);
      } else {
        ReadWhole(connection, "", *decoder, sink);
      }
    });
    for (SourceBatch& batch : held) sink(std::move(batch));
    if (!decoder->Empty()) sink(decoder->Finish());
    return ranges;
  }

  // The server enforces its types.
  void Survey() override {}

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes;
    if (is_new_) notes = relation_.plans.notes;
    for (size_t column = 0; column < columns_.size(); ++column) {
      OutcomeCounts counts{};
      for (const std::unique_ptr<RowDecoder>& decoder : decoders_) {
        for (size_t i = 0; decoder && i < counts.size(); ++i)
          counts[i] += decoder->counts(column)[i];
      }
      std::string note = NoteConversions("", columns_[column].name, counts);
      if (!note.empty()) notes.push_back(std::move(note));
    }
    return notes;
  }

 private:
  static std::vector<Range> Uncounted(const std::vector<CountedRange>& counted) {
    std::vector<Range> ranges(counted.size());
    std::ranges::transform(counted, ranges.begin(), &CountedRange::range);
    return ranges;
  }

  std::vector<Slice> Adopt(std::vector<PageSlice> slices) {
    slices_ = std::move(slices);
    const size_t readers = std::min(slices_.size(), decoders_.size());
    takes_turns_ = snapshot_.Recruit(readers) < readers;
    return Numbered(slices_);
  }

  std::vector<Slice> Numbered(std::span<const PageSlice> slices) const {
    std::vector<Slice> numbered(slices.size());
    for (size_t i = 0; i < numbered.size(); ++i)
      numbered[i] = {.id = i, .work = pages_->BytesOf(slices[i])};
    return numbered;
  }

  void ReadWhole(Connection& connection, std::string_view where, RowDecoder& decoder,
                 const Sink& sink) const {
    int64_t rows = 0;
    CopyRows(connection,
             fmt::format("SELECT {} FROM {}{}", relation_.select_list, relation_.from, where),
             [&](std::string_view row) {
               ++rows;
               decoder.Add(row, 0, [&] { return fmt::format("row {}", rows); });
               if (decoder.Full()) sink(decoder.Finish());
             });
  }

  // The counts that come with the fingerprints tell each row's range, so no ctid need be sent.
  std::vector<Range> ReadPages(Connection& connection, const PageRanges& pages,
                               const PageSlice& slice, RowDecoder& decoder,
                               const Sink& sink) const {
    const std::vector<CountedRange> ranges = pages.Fingerprint(connection, slice);
    if (ranges.empty()) return {};
    auto next = ranges.begin();
    int64_t left = 0;
    Position position = 0;
    CopyRows(connection, pages.Select(slice), [&](std::string_view row) {
      if (left == 0) {
        if (next == ranges.end()) throw Miscounted();
        left = next->rows;
        position = next++->range.positions.first;
      }
      --left;
      decoder.Add(row, position, [&] { return PageRanges::Describe(slice, position); });
      if (decoder.Full()) sink(decoder.Finish());
    });
    if (left > 0 || next != ranges.end()) throw Miscounted();
    return Uncounted(ranges);
  }

  Error Miscounted() const {
    return Error(ErrorKind::kSource,
                 fmt::format("{} gave two numbers of rows in one snapshot", relation_.label))
        .WithHint("check the table with pg_amcheck, or sync it with --query");
  }

  Snapshot& snapshot_;
  const Relation relation_;
  bool keep_bad_rows_;
  bool is_new_;
  size_t most_ranges_;
  std::vector<SourceColumn> columns_;
  std::optional<PageRanges> pages_;
  std::vector<PageSlice> slices_;
  std::string where_;
  bool takes_turns_ = false;                           // There are more threads than connections.
  std::vector<std::unique_ptr<RowDecoder>> decoders_;  // By worker.
};

}  // namespace

std::unique_ptr<TableReader> MakeReader(Snapshot& snapshot, Relation relation,
                                        const ReadRequest& request, const Resources& resources) {
  return std::make_unique<Reader>(snapshot, std::move(relation), request, resources);
}

}  // namespace tarn::postgres
