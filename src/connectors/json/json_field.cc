#include "connectors/json/json_field.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "base/utf8.h"

namespace tarn {
namespace {

constexpr std::string_view kDescriptionStart = "json ";
// Of the kinds that share a type, the first is the one that promises least.
constexpr std::string_view kLeafKinds = "blhrsdtzjinoe";

DataType LeafType(JsonKind kind) {
  switch (kind) {
    case JsonKind::kBoolean:
      return {.id = TypeId::kBoolean};
    case JsonKind::kInteger:
    case JsonKind::kLong:
      return {.id = TypeId::kInt64};
    case JsonKind::kHuge:
      return {.id = TypeId::kDecimal, .precision = 38};
    case JsonKind::kReal:
      return {.id = TypeId::kDouble};
    case JsonKind::kDate:
      return {.id = TypeId::kDate};
    case JsonKind::kTimestamp:
      return {.id = TypeId::kTimestamp};
    case JsonKind::kInstant:
      return {.id = TypeId::kTimestampTz};
    case JsonKind::kObject:
    case JsonKind::kMixed:
      return {.id = TypeId::kJson};
    default:
      return {.id = TypeId::kText};
  }
}

void AddLetters(const JsonField& field, std::string& letters) {
  letters += field.chosen ? '-' : static_cast<char>(field.kind);
  for (const JsonField& child : field.children) AddLetters(child, letters);
}

void RestoreFrom(JsonField& field, const DataType& type, std::string_view& letters) {
  const std::string_view letter = letters.substr(0, 1);
  letters.remove_prefix(letter.size());
  field.stored = letter != "n";
  if (type.id == TypeId::kStruct || type.id == TypeId::kList) {
    field.kind = type.id == TypeId::kStruct ? JsonKind::kObject : JsonKind::kArray;
    for (const Column& child : type.children)
      RestoreFrom(field.AddChild(child.name), child.type, letters);
    return;
  }
  const bool is_known = kLeafKinds.find(letter) != std::string_view::npos;
  for (const char candidate : std::string(is_known ? letter : "") + std::string(kLeafKinds)) {
    field.kind = static_cast<JsonKind>(candidate);
    if (LeafType(field.kind) == type) return;
  }
  field.chosen = {.type = type, .chosen = true};
}

}  // namespace

JsonField& JsonField::AddChild(std::string child_name) {
  by_name.emplace(Lowercase(child_name), children.size());
  std::string child_path = path;
  if (kind != JsonKind::kArray) child_path += (path.empty() ? "" : ".") + child_name;
  return children.emplace_back(std::move(child_name), std::move(child_path));
}

DataType JsonField::Type() const {
  if (chosen) return chosen->type;
  if (children.empty()) return LeafType(kind);
  DataType type = {.id = kind == JsonKind::kArray ? TypeId::kList : TypeId::kStruct};
  for (const JsonField& child : children)
    type.children.push_back({.name = child.name, .type = child.Type()});
  return type;
}

size_t JsonField::CountFields() const {
  size_t count = 1;
  for (const JsonField& child : children) count += child.CountFields();
  return count;
}

std::string JsonField::Describe() const {
  std::string description(kDescriptionStart);
  AddLetters(*this, description);
  return description;
}

void JsonField::Restore(const DataType& type, std::string_view description) {
  std::string_view letters;
  if (description.starts_with(kDescriptionStart))
    letters = description.substr(kDescriptionStart.size());
  RestoreFrom(*this, type, letters);
}

JsonFault MisfitOf(const JsonField& field, const JsonValue& value) {
  constexpr size_t kLongest = 60;
  const auto shorten = [](std::string_view text) {
    return fmt::format("{}{}", Utf8Prefix(text, kLongest), text.size() > kLongest ? "..." : "");
  };
  JsonFault fault = {.column = field.path, .reason = shorten(value.raw)};
  const bool is_nested = value.IsNested() || !field.children.empty();
  fault.fix = fmt::format("--type {}={}", field.path, is_nested ? "JSON" : "VARCHAR");
  if (field.use == JsonField::Use::kTime) {
    fault.reason += " is no time to partition by";
    const bool is_number = value.kind == JsonKind::kInteger || value.kind == JsonKind::kReal;
    fault.fix = is_number ? fmt::format("--type {}=epoch_s or epoch_ms", field.path) : "";
  } else if (field.use == JsonField::Use::kFolder && field.Type().id == TypeId::kText) {
    fault.reason += " cannot name a partition";
    fault.fix.clear();
  } else {
    fault.reason += " does not fit " + shorten(field.Type().SqlName());
  }
  return fault;
}

}  // namespace tarn
