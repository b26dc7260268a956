#include "sync/plan/exclusions.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "catalog/catalog_writer.h"
#include "connectors/column_choice.h"
#include "sync/plan/named_columns.h"

namespace tarn {
namespace {

// Whether the shard has the column in one of the tables that exclude it.
bool StillHas(Lake& lake, SourcePool& pool, const Definition& own, const Shard& shard,
              const std::string& column) {
  std::vector<Definition> tables = {own};
  const CatalogWriter& catalog = lake.catalog();
  for (const TableVersion& table : catalog.Tables(catalog.Pin().snapshot)) {
    Definition other = Definition::FromJson(table.definition);
    if (other.sources == own.sources && other.table != own.table &&
        ListsName(TableOptions::Parse(other.settings).exclude, column))
      tables.push_back(std::move(other));
  }
  for (Definition& table : tables)
    table.sources = {{.address = shard.address, .constants = shard.constants}};
  return NamedColumns({.exclude = {column}}).Find(pool, tables);
}

}  // namespace

void CheckExclusions(Lake& lake, SourcePool& pool, Blueprint& blueprint) {
  const RecordedTable* recorded = blueprint.recorded();
  const TableOptions& options = blueprint.options();
  // A user who has just changed the choice of columns has had its names checked.
  if (recorded == nullptr || options.exclude != recorded->options.exclude ||
      !options.columns.empty() || !recorded->options.columns.empty())
    return;
  const auto is_new = [&](const SourceColumn& column) {
    return !recorded->layout.Find(column.name) && options.TypeOf(column.name).empty();
  };
  for (const std::string& excluded : options.exclude) {
    for (const auto& [id, state] : blueprint.checkpoint().shards) {
      const auto added = std::ranges::find_if(state.columns, is_new);
      if (added == state.columns.end()) continue;
      blueprint.readers().Close();
      if (StillHas(lake, pool, blueprint.definition(), state.shard, excluded)) continue;
      const std::string label = state.shard.Label();
      throw MayBeRenamed(added->name, excluded,
                         label.empty() ? "the source" : "the shard " + label);
    }
  }
}

}  // namespace tarn
