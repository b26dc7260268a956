#include "view/view_layout.h"

#include <fmt/format.h>

#include "base/text.h"
#include "lake/partition_folders.h"

namespace tarn {
namespace {

// Those of the largest input that has any among the columns. Files need one column of their own.
std::vector<size_t> InheritedKeys(const TableLayout& view, const InputTables& inputs) {
  std::vector<size_t> best;
  int64_t best_rows = -1;
  for (const auto& [name, input] : inputs) {
    std::vector<size_t> keys;
    for (const size_t key : input.layout.partition_keys) {
      const Column& column = input.layout.columns[key];
      const std::optional<size_t> own = view.Find(column.name);
      if (own && view.columns[*own].type == column.type && keys.size() + 1 < view.columns.size()) {
        keys.push_back(*own);
      }
    }
    if (keys.empty() || input.version.rows <= best_rows) continue;
    best = std::move(keys);
    best_rows = input.version.rows;
  }
  return best;
}

}  // namespace

TableLayout ViewLayout(const ViewDefinition& definition, const AnswerColumns& answer,
                       const InputTables& inputs) {
  TableLayout layout = {.columns = StoredColumns(answer)};
  if (!definition.partition_by) layout.partition_keys = InheritedKeys(layout, inputs);
  for (const std::string& name : definition.partition_by.value_or(std::vector<std::string>())) {
    const std::optional<size_t> column = layout.Find(name);
    if (!column) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("the query has no column '{}' to partition by", name))
          .WithHint(name.find('=') != std::string::npos
                        ? "compute the column in the query, and name it here"
                        : SuggestName(name, answer.names, "columns"));
    }
    if (!layout.IsPartitionKey(*column)) layout.partition_keys.push_back(*column);
  }
  CheckLayout(layout);
  return layout;
}

}  // namespace tarn
