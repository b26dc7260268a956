#include "sync/stream/stream_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/column_choice.h"
#include "connectors/registry.h"
#include "sync/plan/shard_readers.h"
#include "sync/rows/shaper.h"
#include "sync/spread/spread.h"

namespace tarn {

StreamPlan::StreamPlan(const Target& target, const RecordedTable* recorded)
    : target_(target),
      next_(Redefine(target, recorded)),
      traits_(StreamTraitsOf(next_.definition.sources.at(0).address).value()),
      unmet_(options().exclude) {
  CheckOptions();
  if (recorded == nullptr) return;
  columns_ = recorded->checkpoint.shards.begin()->second.columns;
  decided_ = recorded->DecidedNames();
  std::erase_if(unmet_, [&](const std::string& name) {
    return recorded->layout.Find(name) || ListsName(recorded->options.exclude, name);
  });
  std::erase_if(columns_, [&](auto& column) { return !options().Picks(column.name); });
  // The values among the rejects must not turn their columns into text.
  may_become_text_ = (target.full && !options().keep_bad_rows) || recorded->kept_rows == 0;
  ChooseRereading(*recorded);
  if (rereads_) return;
  const ReadRequest request = tarn::RequestFor(definition(), options());
  for (SourceColumn& column : columns_) {
    if (const auto chosen = ChosenTarget(column.name, request)) column.type = chosen->type;
  }
}

void StreamPlan::CheckOptions() const {
  if (target_.crew != nullptr) throw CannotSpread();
  for (const char* name : {"query", "cursor", "cdc"}) {
    if (!definition().settings.contains(name)) continue;
    throw Error(ErrorKind::kUsage, fmt::format("--{} does not apply to a stream", name))
        .WithHint("leave it out; each row is read once, and a view can transform the table");
  }
}

void StreamPlan::ChooseRereading(const RecordedTable& recorded) {
  const TableOptions& before = recorded.options;
  const TableOptions& now = options();
  const bool can_reread =
      !ColumnsNamed(recorded.layout, traits_.identity).empty() &&
      std::ranges::all_of(traits_.identity, [&](auto& name) { return now.Picks(name); });
  const auto lacks = [&](auto& name) { return !ListsName(before.key, name); };
  changes_key_ = recorded.kept_rows > 0 && !now.key.empty() &&
                 (now.key.size() != before.key.size() || std::ranges::any_of(now.key, lacks));
  if (changes_key_ && !(can_reread && target_.full) && !target_.replace) {
    throw Error(
        ErrorKind::kLake,
        fmt::format("another --key would remove rows that only table '{}' holds", target_.name))
        .WithHint(fmt::format("{}sync into a new table with --as",
                              can_reread ? "add --full if they are meant to go, or " : ""));
  }
  new_start_ = now.start != before.start;
  const bool reads_otherwise = now.columns != before.columns || now.exclude != before.exclude ||
                               now.types != before.types || now.timezone != before.timezone;
  const bool is_empty = recorded.kept_rows == 0 && !traits_.identity.empty();
  rereads_ = (can_reread || is_empty) && (target_.full || reads_otherwise || new_start_);
}

StreamRequest StreamPlan::RequestFor(const ShardCheckpoint& shard) const {
  StreamRequest request = {.read = tarn::RequestFor(definition(), options()),
                           .position = shard.stream_position,
                           .start = options().start,
                           .flags = target_.stream_flags,
                           .reserved = shard.shard.ConstantNames(),
                           .named = std::ranges::count(target_.sources, shard.shard.spec) > 0,
                           .full = target_.full,
                           .rereads = rereads_,
                           .new_start = new_start_};
  request.read.known = columns_;
  request.read.decided = decided_;
  request.read.unmet = unmet_;
  request.read.may_become_text = may_become_text_;
  request.key = options().key;
  for (const PartitionKey& key : options().partition_by) {
    (key.part == DatePart::kNone ? request.folders : request.reserved).push_back(key.name);
    if (key.part != DatePart::kNone) request.times.push_back(key.of);
  }
  return request;
}

// The table's order stays. A new column goes before the next one of the batch that the table has.
void StreamPlan::Adopt(std::span<const SourceColumn> columns) {
  size_t place = columns_.size();
  for (auto column = columns.rbegin(); column != columns.rend(); ++column) {
    const SourceColumn* const found = FindColumn(columns_, column->name);
    if (found == nullptr) {
      columns_.insert(columns_.begin() + static_cast<ptrdiff_t>(place), *column);
      continue;
    }
    place = found - columns_.data();
    SourceColumn* const old = &columns_[place];
    if (column->guessed && !old->guessed) continue;
    const std::string name = old->name;
    *old = *column;
    old->name = name;
  }
}

void StreamPlan::Settle() {
  may_become_text_ = false;
  unmet_.clear();
}

TableLayout StreamPlan::Layout() const {
  TableLayout layout =
      BuildLayout(PlainColumns(columns_), next_.checkpoint.ConstantNames(), options());
  for (const std::string& name : options().key) KeyColumn(layout, name);
  return layout;
}

Checkpoint StreamPlan::NextCheckpoint() const {
  Checkpoint checkpoint = next_.checkpoint;
  for (auto& [id, shard] : checkpoint.shards) shard.columns = columns_;
  checkpoint.key.clear();
  for (const Column& column : ColumnsNamed(Layout(), options().key))
    checkpoint.key.push_back(column.name);
  return checkpoint;
}

std::vector<Column> ColumnsNamed(const TableLayout& layout, std::span<const std::string> names) {
  std::vector<Column> columns;
  for (const std::string& name : names) {
    const std::optional<size_t> column = layout.Find(name);
    if (!column) return {};
    columns.push_back(layout.columns[*column]);
  }
  return columns;
}

}  // namespace tarn
