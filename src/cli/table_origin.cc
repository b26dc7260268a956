#include "cli/table_origin.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace tarn {

TableOrigin TableOrigin::Of(const TableVersion& table) {
  using nlohmann::json;
  TableOrigin origin;
  const json definition = json::parse(table.definition, nullptr, /*allow_exceptions=*/false);
  if (definition.is_object()) {
    origin.rejects_of = definition.at("rejects_of");
    origin.follows_log = definition.at("settings").contains("cdc");
  }
  const json checkpoint = json::parse(table.checkpoint, nullptr, /*allow_exceptions=*/false);
  origin.is_stream =
      checkpoint.is_object() && std::ranges::any_of(checkpoint.at("shards"), [](const json& shard) {
        return !shard.value("stream_position", "").empty();
      });
  return origin;
}

}  // namespace tarn
