#include "sync/plan/redefine.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "connectors/registry.h"
#include "connectors/url.h"

namespace tarn {
namespace {

bool Contains(const std::vector<SourceSpec>& specs, const SourceSpec& spec) {
  return std::ranges::find(specs, spec) != specs.end();
}

Error AnotherSource(const Target& target, const std::string& was, const std::string& now) {
  return Error(ErrorKind::kLake,
               fmt::format("table '{}' comes from {}, not from {}", target.name, was, now))
      .WithHint(fmt::format("add --full to {} its rows, or give this one another name with --as",
                            target.is_stream ? "add to" : "replace"));
}

std::string Origin(const Definition& definition) {
  return definition.table.empty() ? "a query" : fmt::format("the source's '{}'", definition.table);
}

void ApplySettings(const Target& target, Definition& definition) {
  for (const auto& [name, values] : target.settings) {
    const bool clears = std::ranges::all_of(values, &std::string::empty) ||
                        ((name == "keep_deleted" || name == "cdc") && values.back() == "false");
    if (clears) {
      definition.settings.erase(name);
    } else {
      definition.settings[name] = values;
    }
  }
  if (IsStream(target.sources.empty() ? definition : Definition{.sources = target.sources})) {
    const std::string& address =
        (target.sources.empty() ? definition.sources : target.sources)[0].address;
    if (StreamTraitsOf(address)->keeps_bad_rows)
      definition.settings.try_emplace("bad_rows", 1, "keep");
  } else if (target.table) {
    definition.table = *target.table;
    definition.settings.erase("query");
  } else if (definition.settings.contains("query")) {
    definition.table.clear();
  } else if (definition.table.empty()) {
    throw Error(
        ErrorKind::kUsage,
        fmt::format("table '{}' would have neither a query nor a table as its source", target.name))
        .WithHint("name the source and --table");
  }
}

// A stream's rows exist only in the lake, and its position means nothing to another system.
void CheckKindOfSource(const Target& target, const RecordedTable* recorded) {
  std::vector<SourceSpec> specs = target.sources;
  if (recorded != nullptr) specs.push_back(recorded->definition.sources.at(0));
  for (const SourceSpec& spec : specs) {
    const std::string& first = specs[0].address;
    const bool is_stream = StreamTraitsOf(first).has_value();
    if (is_stream == StreamTraitsOf(spec.address).has_value() &&
        (!is_stream || SchemeOf(first) == SchemeOf(spec.address)))
      continue;
    throw Error(ErrorKind::kLake, fmt::format("table '{}' comes from '{}', not from '{}'",
                                              target.name, spec.address, first))
        .WithHint("give this one another name with --as, or drop the table first");
  }
}

std::vector<std::string> ConstantNames(const SourceSpec& spec) {
  return ExpandShards(spec).front().ConstantNames();
}

std::string DescribeConstants(const std::vector<std::string>& names) {
  return names.empty() ? "no constants" : "the constants " + Join(names, ", ");
}

// A source takes the place of a recorded one with the same --set; any other adds shards.
void ApplySources(const Target& target, const RecordedTable* recorded, Redefinition& next) {
  std::vector<SourceSpec>& specs = next.definition.sources;
  const auto is_replaced = [&](const SourceSpec& old) {
    const auto successor = std::ranges::find(target.sources, old.constants, &SourceSpec::constants);
    if (successor == target.sources.end() || Contains(target.sources, old)) return false;
    if (target.full) return true;
    throw AnotherSource(target, fmt::format("'{}'", old.address),
                        fmt::format("'{}'", successor->address));
  };
  const bool adds =
      !std::ranges::all_of(target.sources, [&](auto& spec) { return Contains(specs, spec); });
  if (!adds) return;

  const std::vector<std::string> names = ConstantNames(target.sources.front());
  if (recorded != nullptr && !next.checkpoint.shards.empty() &&
      names != next.checkpoint.ConstantNames()) {
    const bool may_start_over = next.checkpoint.shards.size() == 1 &&
                                !recorded->options.keep_deleted && recorded->kept_rows == 0;
    if (!may_start_over || !target.full) {
      throw Error(
          ErrorKind::kLake,
          fmt::format("table '{}' has {}, but this source has {}", target.name,
                      DescribeConstants(next.checkpoint.ConstantNames()), DescribeConstants(names)))
          .WithHint(fmt::format(
              "give the same names with --set or {{name}}, or another table with --as{}",
              may_start_over ? "; --full replaces its rows" : ""));
    }
    specs.clear();
    next.checkpoint.shards.clear();
  }
  std::erase_if(specs, is_replaced);
  for (const SourceSpec& spec : target.sources) {
    if (!Contains(specs, spec)) specs.push_back(spec);
  }
}

Error MissingShard(const Target& target, const Shard& shard) {
  return Error(ErrorKind::kSource, fmt::format("the shard {} of table '{}' is missing: it was '{}'",
                                               shard.Label(), target.name, shard.address))
      .WithHint(fmt::format("put it back, give its new path with --full, or remove its rows with "
                            "`tarn drop {} --shard {}`",
                            ShellWord(target.name), ShellWord(shard.Label())));
}

void FindShards(const Target& target, const std::vector<SourceSpec>& specs, Redefinition& next) {
  std::map<std::string, ShardCheckpoint>& shards = next.checkpoint.shards;
  for (const SourceSpec& spec : specs) {
    for (const Shard& shard : shards.empty() ? ExpandShards(spec) : MatchShards(spec)) {
      if (!shards.empty() && shard.ConstantNames() != next.checkpoint.ConstantNames()) {
        throw Error(ErrorKind::kUsage,
                    fmt::format("'{}' has {}, but the other shards have {}", shard.address,
                                DescribeConstants(shard.ConstantNames()),
                                DescribeConstants(next.checkpoint.ConstantNames())))
            .WithHint("give every shard the same names");
      }
      const auto [entry, is_new] = shards.try_emplace(shard.Id());
      const Shard& other = entry->second.shard;
      const bool read_already = !next.to_read.insert(shard.Id()).second;
      const bool contested =
          read_already || (other.spec != spec && Contains(next.definition.sources, other.spec));
      if (!is_new && contested && other.address != shard.address) {
        throw Error(ErrorKind::kUsage,
                    fmt::format("'{}' and '{}' would be the same shard of table '{}'",
                                other.address, shard.address, target.name))
            .WithHint(SourceTraits::Of(shard.address).is_files()
                          ? "give one pattern in quotes, such as 'data/*.csv'"
                          : "tell them apart with {name} in the path, or "
                            "sync each with a --set of its own");
      }
      if (is_new || !contested) entry->second.shard = shard;
    }
  }
  for (const auto& [id, state] : shards) {
    const Shard& shard = state.shard;
    const bool found = next.to_read.contains(id);
    const bool wanted =
        Contains(specs, shard.spec) || !Contains(next.definition.sources, shard.spec);
    const bool gone = found && !shard.constants.empty() &&
                      !SourceTraits::Of(shard.address).is_files() && IsMissing(shard.address);
    if ((wanted && !found) || (gone && !state.columns.empty())) throw MissingShard(target, shard);
  }
}

void CheckKeptColumns(const Target& target, const RecordedTable& recorded,
                      const TableOptions& options) {
  for (const Column& column : recorded.layout.columns) {
    if (options.Picks(column.name) || !recorded.ComesFromSource(column.name)) continue;
    throw Error(
        ErrorKind::kLake,
        fmt::format(
            "leaving out column '{}' would lose its values in {} that only table '{}' holds",
            column.name, FormatCount(recorded.kept_rows, "row"), target.name))
        .WithHint("add --full if they are meant to go");
  }
}

std::optional<int64_t> FirstDay(const TableOptions& options, const RecordedTable* recorded) {
  if (!options.retain) return std::nullopt;
  const int64_t day = FloorDivide(Now() - options.retain->count(), kMicrosPerDay);
  // If the clock goes back, the rows that were dropped do not return by themselves.
  const bool goes_on = recorded != nullptr && options.ReadsAs(recorded->options);
  return goes_on ? std::max(day, recorded->checkpoint.first_day.value_or(day)) : day;
}

}  // namespace

Redefinition Redefine(const Target& target, const RecordedTable* recorded) {
  Redefinition next;
  if (recorded != nullptr) {
    next.definition = recorded->definition;
    next.checkpoint = recorded->checkpoint;
  }
  if (!next.definition.rejects_of.empty()) {
    throw Error(ErrorKind::kLake, fmt::format("table '{}' holds the bad rows of '{}'", target.name,
                                              next.definition.rejects_of))
        .WithHint("give this one another name with --as");
  }
  CheckKindOfSource(target, recorded);
  ApplySettings(target, next.definition);
  next.options = TableOptions::Parse(next.definition.settings);
  if (next.options.cursor.empty() && target.settings.contains("lookback") &&
      !next.options.lookback.empty()) {
    throw Error(ErrorKind::kUsage, "--lookback needs a cursor to look back from")
        .WithHint("add --cursor COLUMN");
  }
  if (next.options.cdc && !next.options.cursor.empty()) {
    throw Error(ErrorKind::kUsage, "--cdc and --cursor exclude each other")
        .WithHint("turn one off, with --no-cdc or --cursor ''");
  }
  next.checkpoint.first_day = FirstDay(next.options, recorded);
  if (recorded != nullptr && !target.full &&
      !EqualsIgnoringCase(next.definition.table, recorded->definition.table)) {
    throw AnotherSource(target, Origin(recorded->definition), Origin(next.definition));
  }
  if (recorded != nullptr && recorded->kept_rows > 0 && !next.options.keep_deleted &&
      !IsStream(next.definition)) {
    throw Error(ErrorKind::kLake, fmt::format("table '{}' has {} that only the lake holds",
                                              target.name, FormatCount(recorded->kept_rows, "row")))
        .WithHint("leave --keep-deleted on, or remove them first with `tarn erase`");
  }
  if (recorded != nullptr && recorded->kept_rows > 0 && !target.full)
    CheckKeptColumns(target, *recorded, next.options);
  ApplySources(target, recorded, next);

  // New options hold for every shard.
  const bool reads_all =
      target.sources.empty() || recorded == nullptr || !next.options.ReadsAs(recorded->options) ||
      next.options.key != recorded->options.key || next.options.cdc != recorded->options.cdc ||
      next.definition.table != recorded->definition.table;
  FindShards(target, reads_all ? next.definition.sources : target.sources, next);
  if (next.checkpoint.shards.empty()) {
    throw Error(ErrorKind::kUsage, fmt::format("table '{}' has no source", target.name))
        .WithHint("name one after `tarn sync`");
  }
  return next;
}

}  // namespace tarn
