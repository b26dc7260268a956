// The columns as the rules have them. json_widening.cc changes them.
#include "connectors/json/json_types.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "connectors/column_choice.h"
#include "connectors/names_of.h"

namespace tarn {
namespace {

using Names = std::vector<std::string>;
using Use = JsonField::Use;

SourceColumn ColumnOf(const JsonField& field) {
  return {.name = field.name,
          .type = field.Type(),
          .declared = field.Describe(),
          .guessed = !field.chosen && field.kind == JsonKind::kNull};
}

}  // namespace

JsonTypes::JsonTypes(JsonRules rules) : rules_(std::make_shared<JsonRules>(std::move(rules))) {
  const ReadRequest& request = rules_->request;
  if (!request.timezone.empty()) zone_ = TimeZone(request.timezone);
  for (const auto& [name, type] : request.types) ChosenTarget(name, request);
  for (const SourceColumn& column : request.known) {
    if (ListsName(rules_->reserved, column.name) || ListsName(request.exclude, column.name) ||
        Find(root_, column.name) != kNew)
      continue;
    JsonField& field = root_.AddChild(column.name);
    if (!column.guessed) field.Restore(column.type, column.declared);
    ApplyRules(field, true);
  }
  // CheckNames waits for an object to bring the others, and in a first sync, all.
  for (const std::string& name : request.exclude) {
    if (!request.known.empty() && !ListsName(request.unmet, name))
      ApplyRules(root_.AddChild(name), true);
  }
  fields_ = root_.CountFields() - 1;
}

void JsonTypes::ApplyRules(JsonField& field, bool is_column) const {
  if (std::optional<ValueTarget> target = ChosenTarget(field.path, rules_->request)) {
    field.chosen = std::move(target);
    field.children.clear();
  }
  for (JsonField& child : field.children) ApplyRules(child, false);
  if (!is_column) return;
  if (ListsName(rules_->folders, field.name)) field.use = Use::kFolder;
  if (ListsName(rules_->times, field.name)) field.use = Use::kTime;
  if (ListsName(rules_->request.exclude, field.name)) field.use = Use::kSkipped;
}

std::string JsonTypes::ColumnName(const JsonField& object, std::string_view name) const {
  std::string column(name.empty() ? "_" : name);
  while (&object == &root_ && ListsName(rules_->reserved, column)) column += '_';
  return column;
}

size_t JsonTypes::Find(const JsonField& object, std::string_view name) const {
  const std::string column = ColumnName(object, name);
  const auto found = object.by_name.find(Lowercase(column));
  if (found != object.by_name.end()) return found->second;
  const ReadRequest& request = rules_->request;
  const bool wanted = &object != &root_ || request.columns.empty() ||
                      ListsName(request.columns, column) || ListsName(request.exclude, column);
  return wanted ? kNew : kUnwanted;
}

// The columns that must be there, even while no object has had them.
Names JsonTypes::WantedNames() const {
  Names names;
  for (const Names* some :
       {&rules_->request.columns, &rules_->key, &rules_->times, &rules_->folders}) {
    for (const std::string& name : *some) {
      if (!ListsName(names, name) && !ListsName(rules_->reserved, name)) names.push_back(name);
    }
  }
  return names;
}

std::vector<SourceColumn> JsonTypes::Columns() const {
  std::vector<SourceColumn> columns;
  for (const JsonField& field : root_.children) {
    if (field.use != Use::kSkipped) columns.push_back(ColumnOf(field));
  }
  for (const std::string& name : WantedNames()) {
    if (Find(root_, name) != kNew || ListsName(rules_->request.exclude, name)) continue;
    JsonField field = {.name = name, .path = name};
    ApplyRules(field, true);
    columns.push_back(ColumnOf(field));
  }
  if (const Names& order = rules_->request.columns; !order.empty()) {
    std::ranges::stable_sort(columns, {}, [&](const SourceColumn& column) {
      return std::ranges::find_if(
          order, [&](auto& name) { return EqualsIgnoringCase(name, column.name); });
    });
  }
  return columns;
}

void JsonTypes::CheckNames() const {
  Names named = WantedNames();
  named.insert(named.end(), rules_->request.exclude.begin(), rules_->request.exclude.end());
  std::erase_if(named, [&](const std::string& name) { return ListsName(rules_->reserved, name); });
  RequireColumns(named, NamesOf(root_.children), rules_->request);
}

}  // namespace tarn
