// How JsonTypes learns from an object.
#include <fmt/format.h>

#include <type_traits>
#include <utility>

#include "base/time_text.h"
#include "base/units.h"
#include "connectors/json/json_types.h"

namespace tarn {
namespace {

using enum JsonKind;
using Use = JsonField::Use;

bool IsTime(JsonKind kind) { return kind == kDate || kind == kTimestamp || kind == kInstant; }
bool IsNested(JsonKind kind) { return kind == kObject || kind == kArray || kind == kMixed; }
bool IsNumber(JsonKind kind) {
  return kind == kInteger || kind == kLong || kind == kHuge || kind == kReal || kind == kDigits;
}

// The kind that holds both without loss, and without turning one into text.
std::optional<JsonKind> Unite(JsonKind a, JsonKind b) {
  // Each kind in a chain holds those before it.
  for (const std::string_view chain : {"ilh", "ir", "dtz"}) {
    const size_t first = chain.find(static_cast<char>(a));
    const size_t second = chain.find(static_cast<char>(b));
    if (first != std::string_view::npos && second != std::string_view::npos)
      return first > second ? a : b;
  }
  return std::nullopt;
}

bool Suits(Use use, JsonKind kind) {
  if (use == Use::kTime) return IsTime(kind) || kind == kEmpty;
  return use != Use::kFolder || kind == kBoolean || kind == kInteger || kind == kLong ||
         kind == kDate || kind == kText || kind == kEmpty;
}

}  // namespace

JsonKind JsonTypes::KindOf(const JsonField& field, const JsonValue& value) const {
  if (value.kind != kText || field.kind == kText) return value.kind;
  const std::optional<WrittenTime> time = ParseTime(value.text);
  if (!time) return kText;
  if (!time->has_clock) return kDate;
  if (field.use == Use::kFolder) return kText;
  const bool has_zone = !rules_->request.timezone.empty() && field.kind != kTimestamp;
  return time->offset || has_zone ? kInstant : kTimestamp;
}

std::optional<JsonKind> JsonTypes::Widened(const JsonField& field, JsonKind kind) const {
  // The lake's empty texts are not NULL, as they would be in a column of another type.
  const JsonKind old = field.kind == kEmpty && field.stored && kind != kEmpty ? kText : field.kind;
  if (kind == old || old == kMixed) return old;
  if (old == kNull || old == kEmpty) return kind == kDigits ? kText : kind;
  if (kind == kEmpty || (old == kText && !IsNested(kind))) return old;
  // The lake's values would be taken for UTC, and later ones for the zone.
  const bool moves_times = field.stored && IsTime(old) && old != kInstant && kind == kInstant &&
                           !rules_->request.timezone.empty();
  if (const std::optional<JsonKind> both = Unite(old, kind); both && !moves_times) return both;
  if (IsNested(old) || IsNested(kind)) return field.stored ? std::nullopt : std::optional(kMixed);
  if (IsNumber(old) && IsNumber(kind) && rules_->numbers_stay_numbers) return std::nullopt;
  return !field.stored || rules_->request.may_become_text ? std::optional(kText) : std::nullopt;
}

void JsonTypes::Widen(JsonField& field, JsonKind kind, const JsonValue& value) {
  const bool had_values = field.kind != kNull && field.kind != kEmpty;
  if (had_values && (kind == kText || kind == kMixed)) {
    notes_.push_back(fmt::format("column '{}' is {}, as {}", field.path,
                                 kind == kText ? "VARCHAR" : "JSON",
                                 MisfitOf(field, value).reason));
  }
  const bool keeps_texts = field.kind == kEmpty && kind == kText;
  const bool moves_dates = field.kind == kDate && !rules_->request.timezone.empty();
  if (field.kind != kNull && !keeps_texts && (moves_dates || !Unite(field.kind, kind))) ++recasts_;
  fields_ -= field.CountFields() - 1;
  field.kind = kind;
  field.children.clear();
  field.by_name.clear();
  if (kind != kArray) return;
  field.AddChild("element");
  ++fields_;
}

template <typename Self, typename Field>
bool JsonTypes::Visit(Self& self, Field& field, const JsonValue& value, Verdict& verdict) {
  if (field.chosen || field.use == Use::kSkipped || value.kind == kNull) return true;
  const std::optional<JsonKind> kind = self.Widened(field, self.KindOf(field, value));
  if (kind != field.kind) {
    if (!kind || !Suits(field.use, *kind)) {
      verdict.fault = MisfitOf(field, value);
      return false;
    }
    verdict.changes = true;
    if constexpr (std::is_const_v<Field>) {
      return false;
    } else {
      self.Widen(field, *kind, value);
    }
  }
  if (field.kind == kObject) return VisitFields(self, field, value, verdict);
  if (field.kind != kArray) return true;
  for (const JsonValue* child = value.first_child(); child != value.next(); child = child->next()) {
    if (!Visit(self, field.children[0], *child, verdict)) return false;
  }
  return true;
}

template <typename Self, typename Field>
bool JsonTypes::VisitFields(Self& self, Field& object, const JsonValue& value, Verdict& verdict) {
  size_t next = 0;
  for (const JsonValue* child = value.first_child(); child != value.next(); child = child->next()) {
    const bool is_next = next < object.children.size() && object.children[next].name == child->name;
    size_t index = is_next ? next : self.Find(object, child->name);
    if (index == kUnwanted) continue;
    if (index == kNew) {
      if (self.fields_ >= kMostJsonFields) {
        verdict.fault = {
            .column = object.path,
            .reason = fmt::format("its new fields would take the table past {}",
                                  FormatCount(kMostJsonFields, "field")),
            .fix = object.path.empty() ? "--columns" : fmt::format("--type {}=JSON", object.path)};
      } else if (child->name.find('\0') != std::string_view::npos) {
        verdict.fault = {.column = object.path, .reason = "the name of a field holds U+0000"};
      }
      if (verdict.fault) return false;
      verdict.changes = true;
      if constexpr (std::is_const_v<Field>) {
        return false;
      } else {
        index = object.children.size();
        self.ApplyRules(object.AddChild(self.ColumnName(object, child->name)),
                        &object == &self.root_);
        ++self.fields_;
      }
    }
    if (!Visit(self, object.children[index], *child, verdict)) return false;
    next = index + 1;
  }
  return true;
}

bool JsonTypes::Holds(const JsonValue& object) const {
  Verdict verdict;
  return VisitFields(*this, root_, object, verdict);
}

std::optional<JsonFault> JsonTypes::FaultOf(const JsonValue& object) const {
  Verdict verdict;
  if (!VisitFields(*this, root_, object, verdict) && !verdict.fault) {
    JsonTypes wider = *this;
    VisitFields(wider, wider.root_, object, verdict);
  }
  return verdict.fault;
}

std::optional<JsonFault> JsonTypes::Learn(const JsonValue& object) {
  Verdict verdict;
  if (VisitFields(std::as_const(*this), std::as_const(root_), object, verdict) || verdict.fault)
    return verdict.fault;
  JsonTypes wider = *this;
  if (!VisitFields(wider, wider.root_, object, verdict)) return verdict.fault;
  ++wider.version_;
  *this = std::move(wider);
  return std::nullopt;
}

}  // namespace tarn
