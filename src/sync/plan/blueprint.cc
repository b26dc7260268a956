#include "sync/plan/blueprint.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "connectors/registry.h"
#include "sync/rows/shaper.h"
#include "sync/sync_steps.h"

namespace tarn {
namespace {

using Names = std::vector<std::string>;

// In lower case and sorted, as the order of a key's columns does not matter.
Names AsSet(Names names) {
  for (std::string& name : names) name = Lowercase(name);
  std::ranges::sort(names);
  return names;
}

}  // namespace

Blueprint::Blueprint(SourcePool& pool, const Target& target, const RecordedTable* recorded)
    : recorded_(recorded),
      full_(target.full),
      crew_(target.crew),
      next_(Redefine(target, recorded)),
      readers_(pool, next_, recorded, target.full),
      keeps_dropped_columns_(recorded != nullptr && recorded->kept_rows > 0) {
  const bool has_new_shard = std::ranges::any_of(
      next_.checkpoint.shards, [](auto& shard) { return shard.second.columns.empty(); });
  if (recorded == nullptr || full_ || has_new_shard || next_.definition != recorded->definition)
    readers_.Describe(false);
  Lay();
}

void Blueprint::Describe(bool survey) {
  readers_.Describe(survey);
  Lay();
}

bool Blueprint::KeepDroppedColumns() {
  if (keeps_dropped_columns_ || DroppedColumns().empty()) return false;
  keeps_dropped_columns_ = true;
  Lay();
  return true;
}

std::vector<Column> Blueprint::DroppedColumns() const {
  if (recorded_ == nullptr) return {};
  std::unordered_set<std::string> accounted;
  for (const Column& column : readers_.UnitedColumns()) accounted.insert(Lowercase(column.name));
  std::vector<Column> dropped;
  for (const Column& column : recorded_->layout.columns) {
    if (!accounted.contains(Lowercase(column.name)) && recorded_->ComesFromSource(column.name) &&
        options().Picks(column.name))
      dropped.push_back(column);
  }
  return dropped;
}

void Blueprint::Lay() {
  std::vector<Column> columns = readers_.UnitedColumns();
  if (keeps_dropped_columns_) std::ranges::move(DroppedColumns(), std::back_inserter(columns));
  layout_ = BuildLayout(std::move(columns), next_.checkpoint.ConstantNames(), options());
  next_.checkpoint.key = ChooseKey();
  if (recorded_ != nullptr && recorded_->options.keep_deleted && options().keep_deleted)
    CheckKeyContinues();
}

Names Blueprint::ChooseKey() const {
  const auto& shards = next_.checkpoint.shards;
  Names key = options().key.empty() ? shards.begin()->second.primary_key : options().key;
  for (std::string& name : key) {
    name = options().key.empty() && !layout_.Find(name) ? "" : KeyColumn(layout_, name).name;
  }
  if (!options().key.empty()) return key;

  const bool shared = std::ranges::all_of(
      shards, [&](auto& shard) { return AsSet(shard.second.primary_key) == AsSet(key); });
  if (!shared) key.clear();
  const bool has_files = std::ranges::all_of(
      shards, [](auto& shard) { return SourceTraits::Of(shard.second.shard.address).is_files(); });
  if (!options().keep_deleted || has_files) return key;
  if (key.empty()) {
    throw Error(ErrorKind::kUsage, "--keep-deleted needs a key to tell a deletion from an update")
        .WithHint("give --key, with columns that are unique together");
  }
  if (std::ranges::any_of(shards, [](auto& shard) { return shard.second.reuses_keys; })) {
    throw Error(ErrorKind::kUsage, fmt::format("the source may give a deleted row's '{}' to a new "
                                               "row, which would replace the kept one",
                                               Join(key, ", ")))
        .WithHint(
            fmt::format("give --key, with columns that never come back; --key {} accepts the risk",
                        ShellWord(Join(key, ","))));
  }
  return key;
}

// If old and new rows cannot be compared by key, all would seem deleted, and be kept as twins.
void Blueprint::CheckKeyContinues() const {
  const Names& key = next_.checkpoint.key;
  const Names& before = recorded_->checkpoint.key;
  if (options().key.empty() && AsSet(key) != AsSet(before)) {
    throw Error(ErrorKind::kLake,
                fmt::format("rows are kept by the key ({}), but the source's is now ({})",
                            Join(before, ", "), Join(key, ", ")))
        .WithHint(
            "say which holds with --key; for a renamed column, give it its old name with --query "
            "and --full");
  }
  for (const std::string& name : key) {
    const std::optional<size_t> old = recorded_->layout.Find(name);
    if (!old) {
      throw Error(ErrorKind::kLake,
                  fmt::format("the table's rows have no '{}' yet to be compared by", name))
          .WithHint("sync once with the old --key, then change it");
    }
    const bool is_time = recorded_->layout.columns[*old].type.IsTimestamp();
    const bool reread = options().timezone != recorded_->options.timezone ||
                        options().TypeOf(name) != recorded_->options.TypeOf(name);
    if (is_time && reread) {
      throw Error(ErrorKind::kLake, fmt::format("another --timezone or --type would change the key "
                                                "column '{}', and keep every row twice",
                                                name))
          .WithHint("sync into a new table with --as");
    }
  }
}

bool Blueprint::KeepsFormat() const {
  return recorded_ != nullptr && layout_ == recorded_->layout &&
         options().compression == recorded_->options.compression &&
         options().partition_by == recorded_->options.partition_by;
}

bool Blueprint::KeepsRows() const {
  return !full_ && KeepsFormat() && options().ReadsAs(recorded_->options) &&
         next_.checkpoint.key == recorded_->checkpoint.key &&
         options().keep_deleted == recorded_->options.keep_deleted;
}

bool Blueprint::KeyIsEnforced(const ShardCheckpoint& shard) const {
  return !shard.primary_key.empty() &&
         std::ranges::includes(AsSet(next_.checkpoint.key), AsSet(shard.primary_key));
}

Names Blueprint::Addresses() const {
  Names addresses;
  for (const std::string& id : next_.to_read)
    addresses.push_back(next_.checkpoint.shards.at(id).shard.address);
  return addresses;
}

Names Blueprint::Notes() const {
  Names notes = readers_.Notes();
  for (const auto& [id, shard] : next_.checkpoint.shards) {
    if (!Reads(id))
      notes.push_back(fmt::format("the shard {} was not named, and keeps the rows that it had",
                                  shard.shard.Label()));
  }
  if (recorded_ == nullptr || layout_ == recorded_->layout) return notes;
  NoteLayoutChanges(recorded_->layout, layout_, notes);
  for (const Column& column : keeps_dropped_columns_ ? DroppedColumns() : std::vector<Column>()) {
    notes.push_back(
        fmt::format("column '{}' has left the source, and stays for the kept rows", column.name));
  }
  return notes;
}

}  // namespace tarn
