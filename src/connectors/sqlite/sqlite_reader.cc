#include "connectors/sqlite/sqlite_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/text.h"
#include "connectors/sqlite/cursor_filter.h"
#include "connectors/sqlite/repeatable.h"
#include "connectors/sqlite/scan/scanner.h"
#include "connectors/sqlite/types/type_choice.h"
#include "connectors/values/batch_builder.h"
#include "connectors/values/value_text.h"

namespace tarn::sqlite {
namespace {

// Raise it when the same pages would give other rows or other fingerprints.
constexpr int kReaderVersion = 1;

// "rowid 7", or failing that by its key or its place.
std::string DescribeRow(const Relation& relation, const RowBlock& block, size_t row) {
  const Position page = block.positions()[row];
  if (page != 0 ? relation.has_rowid : relation.rowid_index.has_value()) {
    return fmt::format("rowid {}", block.Id(row));
  }
  std::vector<std::string> key;
  for (const std::string& name : relation.key.columns) {
    const auto column = std::ranges::find(relation.columns, name, &RelationColumn::name);
    if (column == relation.columns.end()) continue;
    const Value& value = block.Column(column - relation.columns.begin())[row];
    key.push_back(fmt::format("{} = {}", name, DescribeValue(value)));
  }
  if (!key.empty()) return fmt::format("the row ({})", Join(key, ", "));
  return page != 0 ? fmt::format("a row on page {}", page) : fmt::format("row {}", block.Id(row));
}

class Reader final : public TableReader {
 public:
  Reader(std::shared_ptr<const Snapshot> snapshot, ReadRequest request, const Resources& resources,
         std::atomic<bool>& state_lost)
      : snapshot_(std::move(snapshot)),
        request_(std::move(request)),
        resources_(resources),
        state_lost_(state_lost),
        builders_(resources.threads) {
    Guard([&] { Open(); });
  }

  const std::vector<SourceColumn>& columns() const override { return columns_; }
  PrimaryKey primary_key() const override { return relation_.key; }

  std::string Meaning() const override {
    const PageFile* const pages = snapshot_->pages();
    std::string meaning = fmt::format("{} {} {} {:?} {:?}", static_cast<int>(snapshot_->encoding()),
                                      pages != nullptr ? pages->page_size() : 0, by_page_,
                                      relation_.definition, request_.timezone);
    for (const RelationColumn& column : relation_.columns)
      meaning += fmt::format("{:?}", column.name);
    for (const auto& [name, type] : request_.types) meaning += fmt::format("{:?}={:?}", name, type);
    return fmt::format("sqlite {} {}", kReaderVersion, WideHash(meaning).ToHex());
  }

  std::optional<std::string> Stamp() override {
    return repeatable_ ? snapshot_->stamp() : std::nullopt;
  }

  std::optional<std::vector<Range>> Fingerprint(std::span<const Range> /*previous*/) override {
    std::optional<std::vector<Range>> ranges;
    Guard([&] { ranges = scanner_->Fingerprint(); });
    return ranges;
  }

  std::vector<Slice> Plan() override { return PlanShares(std::nullopt); }
  std::vector<Slice> Plan(std::span<const Range> ranges) override { return PlanShares(ranges); }

  std::vector<Slice> PlanFrom(const CursorBound& bound) override {
    const SourceColumn& column = columns_.at(bound.column);
    const auto stated = request_.types.find(Lowercase(column.name));
    filtered_scanner_.reset();
    Guard([&] {
      filtered_ = FilterByCursor(*snapshot_, relation_, bound, column.type,
                                 stated == request_.types.end() ? "" : stated->second);
      if (filtered_) filtered_scanner_ = MakeStatementScanner(*snapshot_, *filtered_);
    });
    if (!filtered_) return Plan();
    shares_ = {Scanner::Share()};
    return {Slice()};
  }

  std::vector<Range> Read(const Slice& slice, int worker,
                          const std::function<void(SourceBatch)>& sink) override {
    std::unique_ptr<BatchBuilder>& builder = builders_.at(worker);
    if (!builder) builder = MakeBuilder();
    if (!builder->Empty()) builder->Finish();  // Left by a call that threw.
    const auto deliver = [&] {
      ThrowIfInterrupted();
      ThrowIfLost();
      sink(builder->Finish());
    };
    std::vector<Range> ranges;
    Guard([&] {
      Scanner& scanner = filtered_scanner_ ? *filtered_scanner_ : *scanner_;
      ranges = scanner.Scan(shares_.at(slice.id), worker, [&](RowBlock& block) {
        builder->Add(block);
        if (builder->Full()) deliver();
      });
    });
    if (!builder->Empty()) deliver();
    return ranges;
  }

  void Survey() override {
    std::vector<std::vector<Evidence>> by_worker(builders_.size(), NoEvidence());
    Guard([&] {
      const std::vector<Scanner::Share> shares = scanner_->Split(std::nullopt);
      ParallelFor(shares.size(), std::ssize(builders_), [&](size_t share, int worker) {
        ThrowIfLost();
        scanner_->Scan(shares[share], worker,
                       [&](const RowBlock& block) { Observe(block, share, by_worker[worker]); });
      });
    });
    std::vector<Evidence> evidence = NoEvidence();
    for (const std::vector<Evidence>& part : by_worker) {
      for (size_t i = 0; i < evidence.size(); ++i) evidence[i].Merge(part[i]);
    }
    Decide(evidence, true);
    surveyed_ = true;
  }

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes;
    for (size_t column = 0; column < choices_.size(); ++column) {
      OutcomeCounts counts{};
      for (const auto& builder : builders_) {
        for (size_t i = 0; builder && i < counts.size(); ++i)
          counts[i] += builder->counts(column)[i];
      }
      std::string note = choices_[column].Note(counts);
      if (!note.empty()) notes.push_back(std::move(note));
    }
    return notes;
  }

 private:
  void Open() {
    const TimeZone zone = request_.timezone.empty() ? TimeZone() : TimeZone(request_.timezone);
    relation_ = Relation::Describe(*snapshot_, request_);
    repeatable_ = relation_.root_page != 0 || IsRepeatable(snapshot_->db(), relation_.select);
    for (const RelationColumn& column : relation_.columns) {
      choices_.emplace_back(column, request_, zone);
    }
    if (!request_.plain_reader) {
      scanner_ = MakePageScanner(*snapshot_, relation_, resources_);
    }
    by_page_ = scanner_ != nullptr;
    if (!scanner_) scanner_ = MakeStatementScanner(*snapshot_, relation_);

    // A few rows most often show the types, which saves a false start and a survey.
    std::vector<Evidence> evidence = NoEvidence();
    const bool complete =
        std::ranges::any_of(choices_, &TypeChoice::IsFresh) &&
        scanner_->Sample([&](const RowBlock& block) { Observe(block, 0, evidence); });
    if (!Decide(evidence, complete)) Survey();
  }

  std::unique_ptr<BatchBuilder> MakeBuilder() const {
    std::vector<Converter> converters;
    for (const TypeChoice& choice : choices_) converters.push_back(choice.MakeConverter());
    BatchBuilder::Policy policy = {.label = relation_.label,
                                   .keep_bad_rows = request_.keep_bad_rows,
                                   .name_row = std::bind_front(DescribeRow, std::cref(relation_)),
                                   .refuse = [this](size_t column, const Value& misfit) {
                                     if (!surveyed_ && choices_[column].CouldHold(misfit))
                                       throw TypeMisfit();
                                     return choices_[column].Refuse(misfit);
                                   }};
    return std::make_unique<BatchBuilder>(columns_, std::move(converters), std::move(policy));
  }

  std::vector<Evidence> NoEvidence() const { return std::vector<Evidence>(choices_.size()); }

  void Observe(const RowBlock& block, size_t share, std::vector<Evidence>& evidence) const {
    const std::function name_row = [&](size_t row) { return DescribeRow(relation_, block, row); };
    for (size_t i = 0; i < choices_.size(); ++i) {
      choices_[i].Observe(block.Column(i), share, name_row, evidence[i]);
    }
  }

  bool Decide(const std::vector<Evidence>& evidence, bool complete) {
    for (std::unique_ptr<BatchBuilder>& builder : builders_) builder.reset();
    columns_.clear();
    bool settled = true;
    for (size_t i = 0; i < choices_.size(); ++i) {
      settled &= choices_[i].Decide(evidence[i], complete);
      columns_.push_back(choices_[i].column());
    }
    return settled;
  }

  std::vector<Slice> PlanShares(std::optional<std::span<const Range>> ranges) {
    filtered_scanner_.reset();
    Guard([&] { shares_ = scanner_->Split(ranges); });
    std::vector<Slice> slices;
    for (const Scanner::Share& share : shares_) {
      slices.push_back({.id = slices.size(), .work = share.bytes});
    }
    return slices;
  }

  // Once the state is lost, neither results nor errors mean anything.
  void Guard(const std::function<void()>& work) const {
    try {
      work();
    } catch (const SqliteError& error) {
      ThrowIfLost();
      if (error.kind() != ErrorKind::kSource) throw;  // It came from the sink.
      throw snapshot_->Explain(error);
    } catch (...) {
      ThrowIfLost();
      throw;
    }
    ThrowIfLost();
  }

  void ThrowIfLost() const {
    if (!snapshot_->Lost()) return;
    state_lost_ = true;
    throw StateLost();
  }

  std::shared_ptr<const Snapshot> snapshot_;
  ReadRequest request_;
  const Resources resources_;
  std::atomic<bool>& state_lost_;
  Relation relation_;
  std::unique_ptr<Scanner> scanner_;
  std::optional<Relation> filtered_;
  std::unique_ptr<Scanner> filtered_scanner_;  // While PlanFrom's slice holds.
  bool by_page_ = false;
  bool repeatable_ = false;
  std::vector<Scanner::Share> shares_;
  std::vector<TypeChoice> choices_;
  std::vector<SourceColumn> columns_;
  bool surveyed_ = false;
  std::vector<std::unique_ptr<BatchBuilder>> builders_;  // One a worker.
};

}  // namespace

std::unique_ptr<TableReader> OpenReader(std::shared_ptr<const Snapshot> snapshot,
                                        const ReadRequest& request, const Resources& resources,
                                        std::atomic<bool>& state_lost) {
  return std::make_unique<Reader>(std::move(snapshot), request, resources, state_lost);
}

}  // namespace tarn::sqlite
