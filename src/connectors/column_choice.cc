#include "connectors/column_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"

namespace tarn {
namespace {

std::string HowToDeclare(const std::string& column) {
  return "declare it with --type " + ShellWord(column + "=TYPE");
}

}  // namespace

std::vector<size_t> PickedColumns(std::span<const std::string> names, const ReadRequest& request,
                                  std::string_view label) {
  std::vector<size_t> picked(request.columns.empty() ? names.size() : 0);
  std::iota(picked.begin(), picked.end(), 0);
  for (const std::string& name : request.columns) {
    const auto found =
        std::ranges::find_if(names, [&](auto& other) { return EqualsIgnoringCase(other, name); });
    if (found == names.end()) {
      throw Error(ErrorKind::kSource, fmt::format("{} has no column '{}'", label, name))
          .WithHint(SuggestName(name, names, "columns"));
    }
    const size_t index = found - names.begin();
    if (std::ranges::find(picked, index) == picked.end()) picked.push_back(index);
  }
  for (const std::string& name : request.exclude)
    std::erase_if(picked, [&](size_t index) { return EqualsIgnoringCase(names[index], name); });
  if (picked.empty()) {
    throw Error(ErrorKind::kUsage, fmt::format("every column of {} is excluded", label))
        .WithHint("leave at least one out of --exclude");
  }
  return picked;
}

void RequireColumns(std::span<const std::string> names, std::span<const std::string> found,
                    const ReadRequest& request) {
  for (const std::string& name : names) {
    // A --type with a dot is that of a nested field, which is no column.
    const bool is_nested = name.find('.') != std::string::npos;
    if (ListsName(found, name) || (!is_nested && ChosenTarget(name, request))) continue;
    const std::string advice = is_nested ? "name a whole column, not a field within one"
                                         : "if it is yet to come, " + HowToDeclare(name);
    throw Error(ErrorKind::kUsage, fmt::format("there is no column '{}' in any row so far", name))
        .WithHint(fmt::format("{} ({})", SuggestName(name, found, "columns"), advice));
  }
}

Error MayBeRenamed(const std::string& added, const std::string& excluded, std::string_view place) {
  return Error(ErrorKind::kData,
               fmt::format("the new column '{}' may be the excluded '{}', which {} lacks", added,
                           excluded, place))
      .WithHint(
          fmt::format("if it was renamed, add {} to --exclude; if it is another column, {}, or "
                      "take {} out of --exclude if that is gone everywhere",
                      ShellWord(added), HowToDeclare(added), ShellWord(excluded)));
}

bool ListsName(std::span<const std::string> names, std::string_view name) {
  return std::ranges::any_of(names, [&](auto& other) { return EqualsIgnoringCase(name, other); });
}

const SourceColumn* FindColumn(std::span<const SourceColumn> columns, std::string_view name) {
  const auto found = std::ranges::find_if(
      columns, [&](const SourceColumn& column) { return EqualsIgnoringCase(column.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

std::optional<ValueTarget> ChosenTarget(const std::string& column, const ReadRequest& request) {
  for (const auto& [name, type] : request.types) {
    if (!EqualsIgnoringCase(name, column)) continue;
    if (std::optional<ValueTarget> target = ValueTarget::Parse(type)) return target;
    throw Error(ErrorKind::kUsage, fmt::format("unknown type '{}' for column '{}'", type, name))
        .WithHint(
            "give one of DuckDB's names, such as BIGINT, DOUBLE, DECIMAL(10,2), VARCHAR, "
            "BLOB, DATE or TIMESTAMPTZ, or else epoch_s, epoch_ms or julian");
  }
  return std::nullopt;
}

}  // namespace tarn
