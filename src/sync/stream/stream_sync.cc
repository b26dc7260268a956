#include "sync/stream/stream_sync.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/calendar.h"
#include "base/daemon.h"
#include "connectors/registry.h"
#include "sync/rows/file_changes.h"
#include "sync/source_pool.h"
#include "sync/stream/stream_update.h"
#include "sync/sync_steps.h"

namespace tarn {
namespace {

using Clock = std::chrono::steady_clock;

// Null if there is no table, or if --full gives it a stream in place of a database.
const RecordedTable* Continued(const std::optional<RecordedTable>& recorded, const Target& target) {
  if (!recorded) return nullptr;
  const bool replaces = target.full && recorded->kept_rows == 0 &&
                        !recorded->definition.sources.empty() && !IsStream(recorded->definition);
  return replaces ? nullptr : &*recorded;
}

// To pass over such a source would lose its rows.
bool IsReadOnce(const SourceSpec& source) {
  const std::optional<StreamTraits> traits = StreamTraitsOf(source.address);
  return traits && traits->identity.empty();
}

class StreamSync {
 public:
  StreamSync(Lake& lake, HeldTable& table, StreamPool& streams, const Target& target,
             const std::optional<RecordedTable>& recorded, SyncReport& report)
      : lake_(lake),
        table_(table),
        streams_(streams),
        target_(target),
        report_(report),
        plan_(target, Continued(recorded, target)),
        rejects_(lake, table.name(), plan_.options().keep_bad_rows),
        replaces_(recorded && Continued(recorded, target) == nullptr) {}

  std::optional<CatalogWriter::Outcome> Run() {
    rejects_.Mend();
    report_.rows_added = report_.rows_removed = 0;
    BeginCommit();
    for (auto& [id, shard] : plan_.checkpoint().shards) {
      if (!plan_.Reads(id)) continue;
      report_.sources.push_back(shard.shard.address);
      RetryLostState([&] { ReadShard(shard); });
    }
    if (!plan_.has_columns()) {
      report_.outcome = SyncOutcome::kSkipped;
      if (report_.notes.empty()) report_.notes.emplace_back("it has had no rows yet");
      return std::nullopt;
    }
    const bool committed = Commit();
    NoteBadRows(rejects_, report_);
    if (report_.outcome == SyncOutcome::kRebuilt) report_.rows_added = report_.rows_removed = {};
    if (committed) return std::nullopt;
    return CatalogWriter::Outcome{
        .name = table_.name(), .snapshot = table_.version()->snapshot, .health = Health()};
  }

 private:
  TableHealth Health() const { return {.synced_at = start_}; }

  void BeginCommit() {
    update_.emplace(lake_, table_, plan_, rejects_, replaces_);
    last_commit_ = Clock::now();
    lake_.progress().Begin(table_.name() + ": reading", 0);
  }

  // A commit bounds what a kill can waste. Under a key it also costs a rewrite, and ends the
  // stretch in which the stream decides which row is last.
  bool IsCommitDue() const {
    using std::chrono::seconds;
    if (plan_.rereads()) return false;
    const bool is_keyed = !plan_.options().key.empty();
    const Clock::duration spent = Clock::now() - last_commit_;
    if (!streams_.follows()) return !is_keyed && spent > seconds(30);
    return InterruptShield::HidesInterrupt() || spent > seconds(is_keyed ? 30 : 2);
  }

  void ReadShard(ShardCheckpoint& shard) {
    StreamRequest request = plan_.RequestFor(shard);
    request.follows = streams_.follows();
    try {
      const std::unique_ptr<StreamReader> reader =
          streams_.Open(table_.name(), shard.shard, plan_.options(), target_.secret_options)
              .Open(request);
      Read(*reader, shard);
      std::ranges::move(reader->Notes(), std::back_inserter(report_.notes));
    } catch (const Error& error) {
      // The next round is the next try, and the other tables need not wait for it.
      if (error.kind() != ErrorKind::kDropped || !streams_.follows() || !table_.exists()) throw;
      throw Error(ErrorKind::kSource, error.what()).WithHint(error.hint());
    }
  }

  void Read(StreamReader& reader, ShardCheckpoint& shard) {
    update_->BeginShard(shard.shard);
    while (const std::optional<StreamBatch> batch = reader.Next()) {
      update_->Add(reader, *batch);
      if (batch->slices == 0 || !IsCommitDue()) continue;
      report_.is_behind = streams_.follows();
      if (report_.is_behind) break;
      shard.stream_position = reader.Finish();
      update_->EndShard();
      Commit();
      BeginCommit();
      update_->BeginShard(shard.shard);
    }
    shard.stream_position = reader.Finish();
    update_->EndShard();
  }

  // Returns false if there was nothing to commit.
  bool Commit() {
    lake_.progress().Begin(table_.name() + ": committing", 0);
    const Clock::time_point begun = Clock::now();
    StagedTable staged = update_->Finish();
    const std::chrono::duration<double> rewriting = Clock::now() - begun;
    report_.pace_seconds = plan_.options().key.empty() || staged.afresh ? 0 : rewriting.count();
    std::optional<HeldTable::Change> bad_rows = rejects_.Finish();
    report_.bad_rows += rejects_.added();
    const bool changes_files = staged.afresh || !SameFiles(staged.files, table_.files());
    Describe(staged, changes_files);

    TableChange next = {.version = {.operation = "sync",
                                    .definition = plan_.definition().ToJson(),
                                    .checkpoint = staged.checkpoint.ToJson()},
                        .layout = report_.layout,
                        .files = std::move(staged.files),
                        .health = Health()};
    if (!staged.afresh || !table_.exists()) {
      next.version.rows_added = staged.rows_added;
      next.version.rows_removed = staged.rows_removed;
    }
    if (!changes_files && !bad_rows && next.version.definition == table_.version()->definition &&
        staged.checkpoint.shards == Checkpoint::FromJson(table_.version()->checkpoint).shards)
      return false;
    CommitWithRejects(table_, std::move(next), std::move(bad_rows));
    report_.version = table_.version();
    replaces_ = false;
    plan_.Settle();
    return true;
  }

  void Describe(const StagedTable& staged, bool changes_files) {
    report_.layout = plan_.Layout();
    SyncOutcome outcome = changes_files ? SyncOutcome::kUpdated : SyncOutcome::kUnchanged;
    if (staged.afresh) outcome = table_.exists() ? SyncOutcome::kRebuilt : SyncOutcome::kCreated;
    report_.outcome = std::min(report_.outcome, outcome);
    *report_.rows_added += staged.rows_added;
    *report_.rows_removed += staged.rows_removed;
    if (table_.exists()) NoteLayoutChanges(table_.layout(), report_.layout, report_.notes);
    report_.notes.insert(report_.notes.end(), staged.notes.begin(), staged.notes.end());
    if (changes_files) NoteFiles(table_, staged.files, staged.afresh, report_);
  }

  Lake& lake_;
  HeldTable& table_;
  StreamPool& streams_;
  const Target& target_;
  SyncReport& report_;
  StreamPlan plan_;
  Rejects rejects_;
  bool replaces_;
  const int64_t start_ = Now();
  Clock::time_point last_commit_;
  std::optional<StreamUpdate> update_;
};

}  // namespace

std::optional<CatalogWriter::Outcome> SyncStreams(Lake& lake, StreamPool& streams,
                                                  const Target& target, SyncReport& report) {
  HeldTable table(lake, target.name);
  report.table = table.name();
  table.Mend();
  std::optional<RecordedTable> recorded;
  if (table.exists()) {
    report.version = table.version();
    if (SkipsPaused(target, lake.catalog().Health(table.name()), report)) {
      if (!std::ranges::any_of(target.sources, IsReadOnce)) return std::nullopt;
      throw Error(ErrorKind::kLake, "it was restored, and takes no input while it is paused")
          .WithHint("send the input again with --resume");
    }
    recorded.emplace(*report.version, table.layout(), table.files());
  }
  return StreamSync(lake, table, streams, target, recorded, report).Run();
}

void PreviewStreams(Lake& lake, StreamPool& streams, const Target& target, SyncReport& report) {
  const std::optional<RecordedTable> recorded = RecordedForPreview(lake, target, report);
  if (report.outcome == SyncOutcome::kSkipped) return;
  StreamPlan plan(target, Continued(recorded, target));
  bool has_rows = false;
  for (const auto& [id, shard] : plan.checkpoint().shards) {
    if (!plan.Reads(id)) continue;
    report.sources.push_back(shard.shard.address);
    Stream& stream = streams.Open(report.table, shard.shard, plan.options(), target.secret_options);
    const auto batch = RetryLostState([&] { return stream.Open(plan.RequestFor(shard))->Next(); });
    if (batch) plan.Adopt(batch->columns);
    has_rows = has_rows || (batch && batch->slices > 0);
  }
  if (plan.has_columns()) report.layout = plan.Layout();
  if (!recorded) {
    report.outcome = SyncOutcome::kCreated;
  } else if (plan.rereads() || report.layout != recorded->layout) {
    report.outcome = SyncOutcome::kRebuilt;
    NoteLayoutChanges(recorded->layout, report.layout, report.notes);
  } else {
    report.outcome = has_rows ? SyncOutcome::kUpdated : SyncOutcome::kUnchanged;
  }
}

}  // namespace tarn
