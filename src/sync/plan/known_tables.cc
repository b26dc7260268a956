#include "sync/plan/known_tables.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "catalog/catalog_writer.h"
#include "sync/plan/stated_settings.h"
#include "sync/table_options.h"

namespace tarn {

KnownTables::KnownTables(Lake& lake) {
  if (!lake.Exists()) return;
  const CatalogWriter& catalog = lake.catalog();
  for (const TableVersion& table : catalog.TablesAndViews(catalog.Pin().snapshot)) {
    if (table.is_view()) views_.insert(Lowercase(table.name));
    Definition definition = Definition::FromJson(table.definition);
    if (definition.sources.empty()) continue;
    tables_[Lowercase(table.name)] = {.name = table.name, .definition = std::move(definition)};
  }
  for (const auto& [key, table] : tables_) {
    if (!StatesPassword(table.definition.settings)) continue;
    const PasswordPlace place = TableOptions::Parse(table.definition.settings).password;
    if (place.empty()) continue;
    for (const SourceSpec& spec : table.definition.sources) passwords_.emplace(spec.address, place);
  }
}

std::vector<std::string> KnownTables::Names() const {
  std::vector<std::string> names;
  for (const auto& [key, table] : tables_) names.push_back(table.name);
  return names;
}

const Definition* KnownTables::Find(const std::string& name) const {
  const auto found = tables_.find(Lowercase(name));
  return found == tables_.end() ? nullptr : &found->second.definition;
}

bool KnownTables::IsView(const std::string& name) const { return views_.contains(Lowercase(name)); }

std::vector<std::string> KnownTables::SyncedFrom(std::span<const SourceSpec> sources) const {
  std::vector<std::string> names;
  for (const auto& [key, table] : tables_) {
    const bool shares_source = std::ranges::any_of(sources, [&](const SourceSpec& spec) {
      return std::ranges::count(table.definition.sources, spec) > 0;
    });
    if (shares_source && EqualsIgnoringCase(table.definition.table, table.name))
      names.push_back(table.name);
  }
  return names;
}

PasswordPlace KnownTables::PasswordFor(const Target& target) const {
  if (StatesPassword(target.settings)) return TableOptions::Parse(target.settings).password;
  if (target.sources.empty()) return {};
  const auto found = passwords_.find(target.sources.front().address);
  return found == passwords_.end() ? PasswordPlace() : found->second;
}

}  // namespace tarn
