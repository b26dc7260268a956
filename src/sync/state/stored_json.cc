// The JSON in which a lake stores each table's definition and checkpoint, and in which a sync
// passes them to its crew.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "catalog/data_type_json.h"
#include "sync/definition.h"
#include "sync/spread/messages.h"
#include "sync/state/checkpoint.h"
#include "sync/state/log_progress.h"

namespace tarn {
namespace {

using nlohmann::json;

json ToJsonValue(const SourceSpec& spec) {
  return {{"address", spec.address}, {"constants", spec.constants}};
}

SourceSpec ReadSpec(const json& value) {
  return {.address = value.at("address"), .constants = value.at("constants")};
}

DataType ReadType(const json& value) {
  const std::optional<DataType> type = TypeFromJson(value);
  if (!type) throw Error(ErrorKind::kLake, "the catalog names an unknown type: " + value.dump());
  return *type;
}

json ToJsonValue(const ShardCheckpoint& state) {
  json columns = json::array();
  for (const SourceColumn& column : state.columns) {
    columns.push_back(
        json::array({column.name, TypeToJson(column.type), column.declared, column.guessed}));
  }
  json value = {{"source", ToJsonValue(state.shard.spec)},
                {"address", state.shard.address},
                {"constants", state.shard.constants},
                {"columns", columns},
                {"primary_key", state.primary_key},
                {"reuses_keys", state.reuses_keys},
                {"meaning", state.meaning},
                {"ranges", state.ranges},
                {"contents", state.contents},
                {"cursor", state.cursor},
                {"log_position", state.log_position},
                {"unplaced", state.unplaced}};
  if (!state.writers.empty()) value["writers"] = state.writers;
  // `tarn status` looks for the name.
  if (!state.stream_position.empty()) value["stream_position"] = state.stream_position;
  return value;
}

ShardCheckpoint ReadShard(const json& value) {
  ShardCheckpoint state = {.shard = {.spec = ReadSpec(value.at("source")),
                                     .address = value.at("address"),
                                     .constants = value.at("constants")},
                           .primary_key = value.at("primary_key"),
                           .reuses_keys = value.at("reuses_keys"),
                           .meaning = value.at("meaning"),
                           .ranges = value.at("ranges"),
                           .contents = value.at("contents"),
                           .cursor = value.at("cursor"),
                           .log_position = value.at("log_position"),
                           .stream_position = value.value("stream_position", ""),
                           .writers = value.value("writers", std::vector<std::string>()),
                           .unplaced = value.at("unplaced")};
  for (const json& column : value.at("columns")) {
    state.columns.push_back({.name = column.at(0),
                             .type = ReadType(column.at(1)),
                             .declared = column.at(2),
                             .guessed = column.at(3)});
  }
  return state;
}

template <typename Reader>
auto Parse(std::string_view text, Reader read) {
  try {
    return read(json::parse(text));
  } catch (const json::exception& error) {
    throw Error(ErrorKind::kLake, fmt::format("the catalog is damaged: {}", error.what()))
        .WithHint("put back .tarn/catalog.sqlite from a backup");
  }
}

// Rises with each change to a plan, a receipt or a parcel, and to how a source is sliced.
constexpr int kSpreadVersion = 1;

template <typename Reader>
auto ParseMessage(std::string_view text, std::string_view what, std::string_view hint,
                  Reader read) {
  try {
    return read(json::parse(text));
  } catch (const json::exception&) {
    throw Error(ErrorKind::kUsage, fmt::format("the input is not {}", what))
        .WithHint(std::string(hint));
  }
}

std::string Dump(const json& value) {
  try {
    return value.dump();
  } catch (const json::exception&) {
    throw Error(ErrorKind::kUsage, "a path, name or option is not valid UTF-8")
        .WithHint("rename it, or reach the file through a link");
  }
}

}  // namespace

Definition Definition::FromJson(std::string_view text) {
  if (text.empty()) return {};
  return Parse(text, [](const json& value) {
    Definition definition = {.table = value.at("table"),
                             .settings = value.at("settings"),
                             .rejects_of = value.at("rejects_of")};
    for (const json& spec : value.at("sources")) definition.sources.push_back(ReadSpec(spec));
    return definition;
  });
}

std::string Definition::ToJson() const {
  json specs = json::array();
  for (const SourceSpec& spec : sources) specs.push_back(ToJsonValue(spec));
  return Dump(
      {{"sources", specs}, {"table", table}, {"settings", settings}, {"rejects_of", rejects_of}});
}

LogProgress LogProgress::FromJson(std::string_view text) {
  LogProgress progress;
  if (!text.empty()) Parse(text, [&](const json& value) { value.get_to(progress.positions_); });
  return progress;
}

std::string LogProgress::ToJson(const Checkpoint& checkpoint) const {
  json kept;
  for (const auto& [id, shard] : checkpoint.shards) {
    if (positions_.contains(KeyOf(shard))) kept[KeyOf(shard)] = PositionOf(shard);
  }
  return kept.is_null() ? "" : Dump(kept);
}

std::vector<std::string> Checkpoint::ConstantNames() const {
  if (shards.empty()) return {};
  return shards.begin()->second.shard.ConstantNames();
}

Checkpoint Checkpoint::FromJson(std::string_view text) {
  if (text.empty()) return {};
  return Parse(text, [](const json& value) {
    Checkpoint checkpoint = {.key = value.at("key")};
    if (!value.at("first_day").is_null())
      checkpoint.first_day = value.at("first_day").get<int64_t>();
    for (const json& shard : value.at("shards")) {
      ShardCheckpoint state = ReadShard(shard);
      checkpoint.shards.emplace(state.shard.Id(), std::move(state));
    }
    return checkpoint;
  });
}

std::string Checkpoint::ToJson() const {
  json states = json::array();
  for (const auto& [id, state] : shards) states.push_back(ToJsonValue(state));
  return Dump({{"key", key},
               {"constants", ConstantNames()},
               {"first_day", first_day ? json(*first_day) : json()},
               {"shards", states}});
}

SpreadPlan SpreadPlan::FromJson(std::string_view text) {
  constexpr std::string_view kHint = "give it the `plan` that `tarn sync --staging` wrote";
  return ParseMessage(text, "a plan", kHint, [&](const json& value) {
    if (value.at("version") != kSpreadVersion) {
      throw Error(ErrorKind::kUsage, "the plan is from another version of tarn")
          .WithHint("install the same version on every machine");
    }
    SpreadPlan plan = {.staging = value.at("staging"),
                       .job = value.at("job"),
                       .definition = Definition::FromJson(value.at("definition").dump()),
                       .checkpoint = Checkpoint::FromJson(value.at("checkpoint").dump()),
                       .layout = {.columns = ReadType(value.at("row")).children,
                                  .partition_keys = value.at("partition_keys")},
                       .token = value.at("token"),
                       .bounds = value.at("bounds")};
    const auto is_column = [&](size_t key) { return key < plan.layout.columns.size(); };
    if (plan.checkpoint.shards.size() != 1 || plan.bounds.size() < 2 ||
        !std::ranges::is_sorted(plan.bounds) ||
        !std::ranges::all_of(plan.layout.partition_keys, is_column))
      throw Error(ErrorKind::kUsage, "the plan is damaged").WithHint(std::string(kHint));
    return plan;
  });
}

std::string SpreadPlan::ToJson() const {
  return Dump({{"version", kSpreadVersion},
               {"staging", staging},
               {"job", job},
               {"definition", json::parse(definition.ToJson())},
               {"checkpoint", json::parse(checkpoint.ToJson())},
               {"row", TypeToJson(DataType{.id = TypeId::kStruct, .children = layout.columns})},
               {"partition_keys", layout.partition_keys},
               {"token", token},
               {"bounds", bounds}});
}

Receipt Receipt::FromJson(std::string_view text) {
  return ParseMessage(text, "a receipt", "give it the lines that `tarn stage` wrote",
                      [](const json& value) {
                        return Receipt{.job = value.at("job"),
                                       .part = value.at("part"),
                                       .parcel = value.at("parcel"),
                                       .hash = value.at("hash")};
                      });
}

std::string Receipt::ToJson() const {
  return Dump({{"job", job}, {"part", part}, {"parcel", parcel}, {"hash", hash}});
}

}  // namespace tarn
