#include "sync/stream/stream_update.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "lake/rewrite.h"
#include "sync/rows/carry.h"
#include "sync/rows/committed_stats.h"
#include "sync/sync_steps.h"

namespace tarn {
namespace {

int64_t RowsLeft(const FileSet& set) {
  int64_t rows = 0;
  for (const EditedFile& file : set.files) rows += file.file.rows - file.RemovedRows();
  return rows;
}

}  // namespace

StreamUpdate::StreamUpdate(Lake& lake, HeldTable& table, StreamPlan& plan, Rejects& rejects,
                           bool replaces)
    : lake_(lake), table_(table), plan_(plan), rejects_(rejects), replaces_(replaces) {
  if (table.exists())
    old_options_ = TableOptions::Parse(Definition::FromJson(table.version()->definition).settings);
  rejects.Begin(plan.checkpoint(), plan.traits().origin);
}

bool StreamUpdate::KeepsFormat(const TableLayout& layout) const {
  return table_.exists() && !replaces_ && layout == table_.layout() &&
         plan_.options().compression == old_options_.compression &&
         plan_.options().partition_by == old_options_.partition_by;
}

void StreamUpdate::UseLayout(TableLayout layout) {
  if (format_ && format_->layout() == layout) return;
  folders_.emplace(layout,
                   KeepsFormat(layout) ? std::span(table_.files()) : std::span<const DataFile>());
  format_.emplace(std::move(layout), plan_.options().compression);
}

void StreamUpdate::BeginShard(const Shard& shard) {
  shard_ = &shard;
  batches_.erase(shard.Id());
  batches_.try_emplace(shard.Id(), table_.stage(), plan_.options(), shard);
  rejects_.BeginShard(shard, {});
}

void StreamUpdate::Add(StreamReader& reader, const StreamBatch& batch) {
  if (batch.starts_over) BeginShard(*shard_);
  if (plan_.swaps_rows()) swapped_.insert(shard_->Id());
  plan_.Adopt(batch.columns);
  UseLayout(plan_.Layout());
  batches_.at(shard_->Id()).Add(reader, batch, *format_, *folders_, [&](StreamRows& part) {
    lake_.progress().Advance(0, std::ssize(part.rows.positions));
    for (BadRow& row : part.bad_rows) row.position = kOnlyInLake;
    rejects_.Add(std::move(part.bad_rows), std::move(part.bad_origins));
  });
}

StagedTable StreamUpdate::Finish() {
  UseLayout(plan_.Layout());
  staged_.checkpoint = plan_.NextCheckpoint();
  staged_.afresh = plan_.rereads() || !KeepsFormat(format_->layout());
  std::vector<EditedFile> all;
  all.reserve(2 * table_.files().size());  // Only the part that is used takes memory.
  for (const auto& [id, shard] : plan_.checkpoint().shards) FinishShard(shard.shard, all);
  const int64_t rows_before = table_.exists() ? table_.version()->rows : 0;
  CheckDeletions(plan_.options(), deleted_, rows_before);

  staged_.files = RewriteFiles(table_.stage(), *format_, std::move(all), Merging::kNearby);
  staged_.rows_removed = rows_before + staged_.rows_added;
  for (const DataFile& file : staged_.files) staged_.rows_removed -= file.rows;
  if (past_retention_ > 0) {
    staged_.notes.push_back("dropped as older than --retain: " +
                            FormatCount(past_retention_, "row"));
  }
  return std::move(staged_);
}

void StreamUpdate::FinishShard(const Shard& shard, std::vector<EditedFile>& all) {
  const TableLayout& layout = format_->layout();
  Stage& stage = table_.stage();
  FileSet old = {
      .stage = &stage, .layout = table_.layout(), .stats = CommittedStats(lake_, table_)};
  if (plan_.checkpoint().shards.size() == 1) old.files.reserve(table_.files().size());
  for (const DataFile& file : table_.files()) {
    if (file.shard == shard.Id() && !replaces_) old.files.push_back({.file = file});
  }
  const bool is_swapped = swapped_.contains(shard.Id());
  const int64_t swapped_rows = is_swapped ? RowsLeft(old) : 0;
  const int64_t added_before = staged_.rows_added;
  if (is_swapped) old.files.clear();
  StagedBatches& batches =
      batches_.try_emplace(shard.Id(), stage, plan_.options(), shard).first->second;
  if (plan_.rereads()) RemoveCopies(shard, batches, old);
  deleted_ += batches.KeepLast(layout, plan_.traits().deletion_key, old);
  if (plan_.changes_key() && RowsLeft(old) > 0) {
    throw Error(ErrorKind::kLake,
                fmt::format("the source no longer has {} of the table, so the last of each new key "
                            "cannot be told",
                            FormatCount(RowsLeft(old), "row")))
        .WithHint("keep the old --key, or sync into a new table with --as");
  }

  const auto take = [&](FileSet& set, bool keeps_format) {
    if (!keeps_format) {
      stage.pack.Flush();
      const Shaper shaper(set.layout.columns, layout, plan_.options(), shard.constants,
                          staged_.checkpoint.first_day);
      set.files =
          Unedited(CarryRows(stage, set.layout, std::move(set.files), shaper, *format_, *folders_));
    }
    std::ranges::move(set.files, std::back_inserter(all));
  };
  if (plan_.options().partition_by == old_options_.partition_by) DropPastRetention(old);
  take(old, KeepsFormat(layout));
  for (FileSet* set : batches.rows()) {
    DropPastRetention(*set);
    staged_.rows_added += RowsLeft(*set);
    if (!plan_.options().key.empty()) std::ranges::for_each(set->files, MarkOnlyInLake);
    take(*set, set->layout == layout);
  }
  deleted_ += std::max<int64_t>(swapped_rows - (staged_.rows_added - added_before), 0);
}

// A row that was read again replaces its copy, whether either is a good row or a bad one. Only a
// good row that has turned bad stays, as its source may soon lose it.
void StreamUpdate::RemoveCopies(const Shard& shard, StagedBatches& batches, FileSet& old) {
  const std::vector<Column> identity = ColumnsNamed(format_->layout(), plan_.traits().identity);
  std::vector<FileSet*> news = batches.rows();
  if (identity.empty()) return;
  RemoveSuperseded(identity, news, std::array{&old});
  rejects_.EditFiles(shard, [&](FileSet& bad) {
    news.push_back(&bad);
    RemoveSuperseded(identity, news, std::array{&bad});
  });
}

void StreamUpdate::DropPastRetention(FileSet& set) {
  std::erase_if(set.files, [&](const EditedFile& file) {
    if (IsRetained(set.layout, file.file, staged_.checkpoint.first_day)) return false;
    past_retention_ += file.file.rows - file.RemovedRows();
    return true;
  });
}

}  // namespace tarn
