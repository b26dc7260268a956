#include "connectors/json/picked_fields.h"

#include <algorithm>

#include "connectors/column_choice.h"
#include "sql/scalar_text.h"

namespace tarn {

std::optional<std::string> PickedFields(std::string_view text, const JsonValue* object,
                                        const JsonRules& rules) {
  const ReadRequest& request = rules.request;
  const auto is_reserved = [&](const std::string& name) { return ListsName(rules.reserved, name); };
  if (request.columns.empty() && std::ranges::all_of(request.exclude, is_reserved))
    return std::string(text);
  if (object == nullptr) return std::nullopt;
  std::string kept = "{";
  for (const JsonValue* child = object->first_child(); child != object->next();
       child = child->next()) {
    const std::string name(child->name);
    if (!IsPicked(is_reserved(name) ? name + "_" : name, request)) continue;
    if (kept.size() > 1) kept += ',';
    AppendJsonString(name, kept);
    kept.append(":").append(child->raw);
  }
  return kept + "}";
}

}  // namespace tarn
