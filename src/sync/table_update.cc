#include "sync/table_update.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "lake/data_file_reader.h"
#include "lake/rewrite.h"
#include "lake/table_writer.h"
#include "sync/rows/carry.h"
#include "sync/rows/file_changes.h"
#include "sync/rows/shaper.h"
#include "sync/spread/spread.h"
#include "sync/state/stamps.h"
#include "sync/sync_steps.h"
#include "sync/tracking/resumption.h"

namespace tarn {
namespace {

// Whether a source's file that has the table's layout is what reading and writing it would give.
bool KeepsBytes(const Blueprint& blueprint, const Shard& shard) {
  const TableOptions& options = blueprint.options();
  const auto is_column = [](const PartitionKey& key) { return key.part == DatePart::kNone; };
  return shard.constants.empty() && options.types.empty() && options.timezone.empty() &&
         !options.retain && std::ranges::all_of(options.partition_by, is_column) &&
         !blueprint.definition().settings.contains("compression");
}

}  // namespace

TableUpdate::TableUpdate(Lake& lake, HeldTable& table, Blueprint& blueprint, Rejects& rejects,
                         Trackers& trackers, std::string stamps)
    : lake_(lake),
      table_(table),
      blueprint_(blueprint),
      rejects_(rejects),
      trackers_(trackers),
      old_stamps_(std::move(stamps)),
      keeps_format_(blueprint.KeepsFormat()),
      format_(blueprint.layout(), blueprint.options().compression),
      folders_(blueprint.layout(),
               keeps_format_ ? std::span(table.files()) : std::span<const DataFile>()),
      staged_{.checkpoint = blueprint.checkpoint(), .afresh = !keeps_format_},
      old_stats_(lake, table) {}

StagedTable TableUpdate::Run() {
  rejects_.Begin(staged_.checkpoint);
  std::map<std::string, std::vector<DataFile>> retained = RetainedFiles();
  std::vector<EditedFile> all;
  for (auto& [id, shard] : staged_.checkpoint.shards) {
    ShardFiles files;
    if (blueprint_.Reads(id)) {
      blueprint_.readers().ForShard(shard.shard, [&] { files = SyncShard(shard, retained[id]); });
    } else {
      files.old = Unedited(std::move(retained[id]));
      // Its rows may not be spelled as the source would spell them in the new types.
      if (!keeps_format_) shard.meaning.clear();
    }
    if (!keeps_format_) files.old = Unedited(Carry(shard.shard, std::move(files.old)));
    all.reserve(all.size() + files.old.size() + files.written.size());
    std::ranges::move(files.old, std::back_inserter(all));
    for (DataFile& file : files.written) all.push_back({.file = std::move(file)});
  }
  CheckDeletions(blueprint_.options(), key_counts_.deleted,
                 table_.exists() ? table_.version()->rows : 0);

  const RowCounts counts = CountRows(all);
  staged_.rows_added = counts.added;
  staged_.rows_removed = counts.removed + rows_past_retention_;
  if (counts.removed > 0) lake_.progress().Begin(table_.name() + ": rewriting files", 0);
  staged_.files = RewriteFiles(table_.stage(), format_, std::move(all), Merging::kNearby);
  AddNotes();
  return std::move(staged_);
}

// By shard. In a new format, Carry leaves out the old dates instead.
std::map<std::string, std::vector<DataFile>> TableUpdate::RetainedFiles() {
  std::map<std::string, std::vector<DataFile>> files;
  for (const DataFile& file : table_.files()) {
    if (keeps_format_ && !IsRetained(format_.layout(), file, staged_.checkpoint.first_day)) {
      rows_past_retention_ += file.rows;
    } else {
      files[file.shard].push_back(file);
    }
  }
  return files;
}

TableUpdate::ShardFiles TableUpdate::SyncShard(ShardCheckpoint& shard,
                                               const std::vector<DataFile>& files) {
  const std::string id = shard.shard.Id();
  const std::unique_ptr<Tracker> tracker = trackers_.For(blueprint_, shard, table_.stage());
  TableReader& reader = blueprint_.readers().Open(id);
  std::optional<Spread> spread;
  if (blueprint_.crew() != nullptr) spread.emplace(lake_, table_, blueprint_, reader);
  const std::string meaning = MeaningOf(reader);
  // A log must move on though no row has changed, and another lookback may find other rows.
  const TableOptions& options = blueprint_.options();
  const std::string mark = options.cdc ? "" : StampMark(id + options.lookback, reader.Stamp());
  const bool keeps_rows = blueprint_.KeepsRows() && !shard.meaning.empty();
  const bool same_values = keeps_rows && MeanSameValues(shard.meaning, meaning) &&
                           shard.columns == blueprint_.recorded()->checkpoint.shards.at(id).columns;
  const bool comparable = same_values && shard.meaning == meaning;
  const auto end_reading = [&] {
    blueprint_.readers().Close();
    staged_.stamps += mark;
  };
  if (comparable && HasMark(old_stamps_, mark)) {
    end_reading();
    return {.old = Unedited(files)};
  }

  Stage& stage = table_.stage();
  StoredRanges stored(stage.positions_folder,
                      comparable ? shard.ranges : std::vector<std::string>(),
                      MostRangesOf(reader, stage.resources));
  ShardChange change = {.rereading = {.kind = Rereading::Kind::kReplace}};
  if (keeps_format_ && !blueprint_.full()) {
    lake_.progress().Begin(table_.name() + ": looking for changes", 0);
    change = tracker->Find(reader, {.stage = stage,
                                    .files = files,
                                    .stats = std::ref(old_stats_),
                                    .ranges = stored,
                                    .same_values = same_values,
                                    .comparable = comparable,
                                    .unplaced = shard.unplaced,
                                    .has_bad_rows = rejects_.HasRows(shard.shard)});
  } else {
    tracker->Skip(reader);
  }
  if (change.IsNone()) {
    end_reading();
    tracker->Finish(shard, staged_.notes);
    return {.old = Unedited(files)};
  }

  RowMatcher matcher(stage, table_.layout(), files, change.rereading);
  rejects_.BeginShard(shard.shard, change.rereading);
  // Rows that are compared must meet the lake's, which only this machine has.
  const bool spreads =
      spread && spread->IsWorthwhile() && change.rereading.kind != Rereading::Kind::kCompare;
  ShardFiles result = {.written = spreads ? ReadByCrew(*spread, shard, change, *tracker)
                                          : Read(reader, shard, change, *tracker, matcher)};
  end_reading();
  rejects_.EndShard();
  result.old = matcher.Finish(result.written);
  staged_.afresh = staged_.afresh || change.rereading.kind != Rereading::Kind::kCompare;
  shard.meaning = meaning;
  shard.ranges = change.slices ? stored.entries() : stored.Store(stage.pack, change.ranges.value());
  tracker->Finish(shard, staged_.notes);
  Settle(shard, change.rereading, *tracker, result);
  return result;
}

// Sets `change.ranges` if it reads the whole shard.
std::vector<DataFile> TableUpdate::Read(TableReader& reader, const ShardCheckpoint& shard,
                                        ShardChange& change, Tracker& tracker,
                                        RowMatcher& matcher) {
  const bool replaces = change.rereading.kind == Rereading::Kind::kReplace;
  Resumption resumption(table_.stage(), format_, MostRangesOf(reader, lake_.resources()),
                        shard.shard.Id(),
                        replaces && tracker.CanResume() ? Recipe(reader, shard) : "", start_);
  if (const int64_t rows = resumption.Resume(reader, folders_, change); rows > 0) {
    staged_.notes.push_back(fmt::format(
        "resumed after {} that an earlier attempt had read; other counts leave those out",
        FormatCount(rows, "row")));
  }
  if (auto* const files = dynamic_cast<FileReader*>(&reader);
      files != nullptr && change.rereading.kind != Rereading::Kind::kCompare &&
      KeepsBytes(blueprint_, shard.shard))
    resumption.CopyOriginals(*files, folders_, change, lake_.progress());
  const std::vector<Slice> slices = change.Plan(reader, lake_.resources());
  int64_t work = 0;
  for (const Slice& slice : slices) work += slice.work;
  Progress& progress = lake_.progress();
  const std::string label = shard.shard.Label();
  progress.Begin(fmt::format("{}: reading{}{}", table_.name(), label.empty() ? "" : " ", label),
                 work);

  const Shaper shaper(PlainColumns(shard.columns), format_.layout(), blueprint_.options(),
                      shard.shard.constants, staged_.checkpoint.first_day);
  const auto read = [&](size_t slice, int worker, const RowSink& sink) {
    Resumption::SliceResult result;
    result.ranges = reader.Read(slices[slice], worker, [&](SourceBatch batch) {
      progress.Advance(0, std::ssize(batch.rows.positions));
      result.has_bad_rows = result.has_bad_rows || !batch.bad_rows.empty();
      if (change.slices) Unplace(batch);
      rejects_.Add(std::move(batch.bad_rows));
      if (!batch.rows.positions.empty())
        sink(matcher.Unmatched(tracker.Admit(shaper.Shape(std::move(batch.rows)))));
    });
    progress.Advance(slices[slice].work, 0);
    return result;
  };
  std::vector<DataFile> written = resumption.Write(folders_, slices.size(), read, change);
  if (&shard != &staged_.checkpoint.shards.rbegin()->second) resumption.SaveFinished(written);
  return written;
}

std::vector<DataFile> TableUpdate::ReadByCrew(Spread& spread, const ShardCheckpoint& shard,
                                              ShardChange& change, Tracker& tracker) {
  Part whole = spread.Read(shard, format_, folders_, rejects_);
  tracker.AdmitFiles(table_.stage(), whole.files);
  change.ranges = std::move(whole.ranges);
  std::ranges::move(whole.notes, std::back_inserter(staged_.notes));
  lake_.progress().Begin(table_.name() + ": merging parts", 0);
  return RewriteFiles(table_.stage(), format_, Unedited(std::move(whole.files)), Merging::kParts);
}

std::string TableUpdate::Recipe(const TableReader& reader, const ShardCheckpoint& shard) const {
  Definition definition = blueprint_.definition();
  definition.sources = {{.address = shard.shard.address}};
  std::string recipe = fmt::format("{} {} {}", definition.ToJson(), MeaningOf(reader),
                                   staged_.checkpoint.first_day.value_or(0));
  for (const Column& column : format_.layout().columns)
    recipe += QuoteName(column.name) + column.type.SqlName();
  return WideHash(recipe).ToHex();
}

void TableUpdate::Settle(const ShardCheckpoint& shard, const Rereading& rereading, Tracker& tracker,
                         ShardFiles& files) {
  const TableOptions& options = blueprint_.options();
  const std::vector<std::string>& key = staged_.checkpoint.key;
  const bool check_unique = !options.key.empty() && !blueprint_.KeyIsEnforced(shard);
  const bool replaces = rereading.replaces_by_key && !key.empty();
  if (!options.keep_deleted && !options.max_delete_percent && !check_unique && !replaces) return;

  const bool old_rows_have_key =
      std::ranges::all_of(key, [&](auto& name) { return table_.layout().Find(name).has_value(); });
  const bool old_rows_matter =
      options.keep_deleted || options.max_delete_percent || replaces ||
      std::ranges::any_of(files.old, [](auto& old) { return old.RemovedRows() < old.file.rows; });
  const bool by_key =
      options.keep_deleted || (!key.empty() && old_rows_matter && old_rows_have_key);
  if (!by_key) {
    // Without a key, only the net loss of rows is known.
    int64_t loss = CountRows(files.old).removed;
    for (const DataFile& file : files.written) loss -= file.id == 0 ? file.rows : 0;
    key_counts_.deleted += std::max<int64_t>(loss, 0);
    if (!check_unique) return;
  } else if (blueprint_.full()) {
    DropDamaged(files.old);
  }

  lake_.progress().Begin(table_.name() + ": comparing keys", 0);
  std::vector<EditedFile> none;
  const KeyedChange change = {.key = key,
                              .old_layout = table_.layout(),
                              .layout = format_.layout(),
                              .written = files.written,
                              .check_unique = check_unique,
                              .keep_deleted = options.keep_deleted,
                              .reread = replaces ? rereading.pick : nullptr};
  const KeyCounts counts = key.empty() ? tracker.KeepWithoutKey(change, files.old)
                                       : SettleKeys(table_.stage(), change, std::ref(old_stats_),
                                                    by_key ? files.old : none);
  key_counts_.deleted += counts.deleted;
  key_counts_.replaced += counts.replaced;
  if (options.keep_deleted && counts.deleted > 0 && blueprint_.KeepDroppedColumns())
    throw LayoutMoved();
}

// --full must get past a damaged file, but not at the price of a row that is known to be kept.
void TableUpdate::DropDamaged(std::vector<EditedFile>& files) {
  std::erase_if(files, [&](const EditedFile& old) {
    const std::string path = table_.stage().PathOf(old.file.path);
    if (IsSound(path, old.file)) return false;
    if (CountOnlyInLake(old.file) > 0) {
      throw Error(ErrorKind::kLake,
                  fmt::format("'{}' is damaged, and holds rows that only the lake has", path))
          .WithHint(
              "put the file back from a backup, or go back to a sound version with `tarn restore`");
    }
    staged_.notes.push_back(
        fmt::format("'{}' was damaged; its rows were read from the source", path));
    return true;
  });
  // Every old row is now either replaced or kept, so any position will do for a lost one.
  Stage& stage = table_.stage();
  for (EditedFile& old : files) {
    std::vector<GroupPositions> groups = PositionsFromText(old.file.positions);
    for (GroupPositions& group : groups) {
      try {
        LoadPositions(stage.positions_folder, group);
      } catch (const Error&) {
        group = StorePositions(stage.pack, std::vector<Position>(group.rows));
      }
    }
    old.file.positions = PositionsToText(groups);
  }
  stage.pack.Flush();
}

// Writes the rows that old files keep in the new format.
std::vector<DataFile> TableUpdate::Carry(const Shard& shard, std::vector<EditedFile> files) {
  if (files.empty()) return {};
  lake_.progress().Begin(table_.name() + ": converting rows", 0);
  const Shaper shaper(table_.layout().columns, format_.layout(), blueprint_.options(),
                      shard.constants, staged_.checkpoint.first_day);
  return CarryRows(table_.stage(), table_.layout(), std::move(files), shaper, format_, folders_);
}

void TableUpdate::AddNotes() {
  const auto note = [&](int64_t rows, std::string_view what) {
    if (rows > 0) staged_.notes.push_back(fmt::format("{}: {}", what, FormatCount(rows, "row")));
  };
  if (blueprint_.options().keep_deleted) {
    note(key_counts_.deleted, "deleted in the source and kept in the lake");
    note(key_counts_.replaced, "kept before, and replaced as the key came back");
  }
  note(rows_past_retention_, "dropped as older than --retain");
}

}  // namespace tarn
