#include "sync/rows/rejects.h"

#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "lake/arrow_types.h"
#include "lake/gather.h"
#include "lake/rewrite.h"
#include "lake/value_text.h"
#include "sync/rows/file_changes.h"
#include "sync/table_options.h"

namespace tarn {
namespace {

constexpr size_t kPendingBytes = size_t{4} << 20;

TableLayout RejectsLayout(const Checkpoint& checkpoint, std::span<const Column> origin) {
  TableLayout layout = {
      .columns = {{.name = "row"}, {.name = "column"}, {.name = "reason"}, {.name = "data"}}};
  layout.columns.insert(layout.columns.end(), origin.begin(), origin.end());
  for (std::string name : checkpoint.ConstantNames()) {
    while (layout.Find(name)) name += '_';
    layout.columns.push_back({.name = std::move(name)});
  }
  return layout;
}

Rows ToRows(std::span<const BadRow> bad_rows, const RowRuns& origins, const Shard& shard,
            const FileFormat& format) {
  arrow::ArrayVector columns;
  for (const auto field : {&BadRow::row, &BadRow::column, &BadRow::reason, &BadRow::data}) {
    arrow::StringBuilder builder;
    for (const BadRow& row : bad_rows) Check(builder.Append(row.*field));
    columns.push_back(Unwrap(builder.Finish()));
  }
  if (origins.size() > 0) {
    const Rows joined = origins.Joined();
    std::ranges::copy(joined.values->columns(), std::back_inserter(columns));
  }
  for (const auto& [name, value] : shard.constants)
    columns.push_back(RepeatValue({}, value, std::ssize(bad_rows)));
  Rows rows = {.values =
                   arrow::RecordBatch::Make(format.stored_schema(), std::ssize(bad_rows), columns)};
  for (const BadRow& row : bad_rows) rows.positions.push_back(row.position);
  return rows;
}

}  // namespace

Rejects::Rejects(Lake& lake, const std::string& table, bool wanted) : table_(table) {
  const std::string name = RejectsName(table);
  const std::optional<TableVersion> version = lake.catalog().Current(name);
  const bool exists = version && !version->dropped();
  const bool own =
      exists && EqualsIgnoringCase(Definition::FromJson(version->definition).rejects_of, table);
  if (wanted && exists && !own) {
    throw Error(ErrorKind::kLake,
                fmt::format("bad rows would go to '{}', which is a table of its own", name))
        .WithHint("give one of the two another name with --as");
  }
  if (wanted || own) held_.emplace(lake, name);
}

void Rejects::Mend() {
  if (held_ && held_->version()) held_->Mend();
}

void Rejects::Begin(const Checkpoint& checkpoint, std::span<const Column> origin) {
  if (!held_) return;
  writer_.reset();
  format_.emplace(RejectsLayout(checkpoint, origin), Compression());
  files_.clear();
  total_ = 0;
  if (held_->layout() != format_->layout()) return;
  for (const DataFile& file : held_->files()) {
    shards_with_rows_.insert(file.shard);
    if (checkpoint.shards.contains(file.shard)) files_[file.shard].push_back({.file = file});
  }
}

void Rejects::BeginShard(const Shard& shard, const Rereading& rereading) {
  if (!held_ || !format_) return;
  shard_ = shard;
  pending_.clear();
  pending_origins_ = {};
  pending_bytes_ = 0;
  std::vector<DataFile> old;
  for (const EditedFile& edited : files_[shard.Id()]) old.push_back(edited.file);
  // Bad rows cannot be picked by their values, so there a row is only kept from coming twice.
  const Rereading adding = {.stale = {kEveryPosition}, .only_adds = true};
  matcher_.emplace(held_->stage(), format_->layout(), std::move(old),
                   rereading.pick ? adding : rereading);
  writer_.emplace(held_->stage(), *format_, FilePlace{.shard = shard.Id()});
}

void Rejects::Add(std::vector<BadRow> rows, std::shared_ptr<arrow::RecordBatch> origins) {
  if (rows.empty()) return;
  const std::scoped_lock lock(mutex_);
  if (origins) {
    const BadRow& first = rows[0];
    if (example_.empty()) {
      example_ =
          fmt::format("{}{}: {}", first.row,
                      first.column.empty() ? "" : ", column '" + first.column + "'", first.reason);
    }
    // A stream's bad rows share one position, so sorting leaves them in step with these.
    pending_origins_.Append(
        Rows{.values = std::move(origins), .positions = std::vector<Position>(rows.size())});
  }
  for (BadRow& row : rows) {
    pending_bytes_ += sizeof row + row.reason.size() + row.data.size();
    pending_.push_back(std::move(row));
  }
  if (pending_bytes_ >= kPendingBytes) WritePending();
}

void Rejects::WritePending() {
  if (pending_.empty()) return;
  if (!held_ || !format_ || !matcher_ || !writer_)
    throw Error(ErrorKind::kData, pending_[0].reason);
  std::ranges::stable_sort(pending_, {}, &BadRow::position);
  RowRuns rows;
  rows.Append(matcher_->Unmatched(
      ToRows(std::exchange(pending_, {}), std::exchange(pending_origins_, {}), shard_, *format_)));
  pending_bytes_ = 0;
  if (rows.size() == 0) return;
  writer_->Append(EncodeRowGroup(*format_, rows),
                  StorePositions(held_->stage().pack, rows.Positions()));
}

void Rejects::EndShard() {
  WritePending();
  if (!matcher_ || !writer_) return;
  std::vector<DataFile> written = writer_->Finish();
  std::vector<EditedFile>& files = files_[shard_.Id()];
  files = matcher_->Finish(written);
  std::ranges::move(Unedited(std::move(written)), std::back_inserter(files));
}

void Rejects::EditFiles(const Shard& shard, const std::function<void(FileSet&)>& edit) {
  if (!held_ || !format_) return;
  FileSet set = {
      .stage = &held_->stage(), .layout = format_->layout(), .files = files_[shard.Id()]};
  edit(set);
  files_[shard.Id()] = std::move(set.files);
}

std::optional<HeldTable::Change> Rejects::Finish() {
  if (!held_ || !format_) return std::nullopt;
  std::vector<EditedFile> all;
  for (auto& [shard, files] : files_) std::ranges::move(files, std::back_inserter(all));
  const RowCounts counts = CountRows(all);
  added_ = counts.added;
  std::vector<DataFile> files =
      RewriteFiles(held_->stage(), *format_, std::move(all), Merging::kNearby);
  for (const DataFile& file : files) total_ += file.rows;
  if (SameFiles(files, held_->files())) return std::nullopt;
  return HeldTable::Change{
      .table = &*held_,
      .next = {.version = {.operation = "sync",
                           .rows_added = counts.added,
                           .rows_removed = counts.removed,
                           .definition = Definition{.rejects_of = table_}.ToJson()},
               .layout = format_->layout(),
               .files = std::move(files)}};
}

}  // namespace tarn
