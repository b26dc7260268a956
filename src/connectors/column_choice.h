#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "connectors/source.h"
#include "connectors/values/converter.h"

// What a request says of a table's columns.
namespace tarn {

// The indexes in `names` of the columns to deliver, in their order. Throws for an unknown column,
// and if none is left. `label` names the table.
std::vector<size_t> PickedColumns(std::span<const std::string> names, const ReadRequest& request,
                                  std::string_view label);

// Throws kUsage for one of `names` that is not among those `found` so far, unless it has a --type.
void RequireColumns(std::span<const std::string> names, std::span<const std::string> found,
                    const ReadRequest& request);

// The refusal of a new column, without a --type, from a `place` that lacks an excluded one.
Error MayBeRenamed(const std::string& added, const std::string& excluded, std::string_view place);

// Ignores case.
bool ListsName(std::span<const std::string> names, std::string_view name);

// Whether --columns and --exclude let a column through.
template <typename Choice>
bool IsPicked(std::string_view column, const Choice& choice) {
  return (choice.columns.empty() || ListsName(choice.columns, column)) &&
         !ListsName(choice.exclude, column);
}

// The column of that name, ignoring case; null if there is none.
const SourceColumn* FindColumn(std::span<const SourceColumn> columns, std::string_view name);

// The column's --type, if it has one. Throws kUsage for an unknown type.
std::optional<ValueTarget> ChosenTarget(const std::string& column, const ReadRequest& request);

}  // namespace tarn
