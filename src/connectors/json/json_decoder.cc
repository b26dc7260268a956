#include "connectors/json/json_decoder.h"

#include <arrow/array/util.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/text.h"
#include "base/time_text.h"
#include "base/units.h"
#include "catalog/lake_paths.h"

namespace tarn {
namespace {

using enum JsonKind;
using Use = JsonField::Use;

// Each element of an array has a cell in every field inside it, so a short text can ask for many.
constexpr size_t kMostCells = 16 * kMostJsonValues;
constexpr size_t kCellBytes = 8;

bool Suits(const JsonField& field, std::string_view text) {
  constexpr size_t kLongestFolder = 255;
  if (field.use == Use::kTime) return text.empty() || ParseTime(text);
  return field.use != Use::kFolder ||
         field.name.size() + 1 + EscapePartitionValue(std::string(text), false).size() <=
             kLongestFolder;
}

}  // namespace

void JsonCounts::Add(const JsonCounts& other) {
  for (const auto& [path, counts] : other.counts_) {
    for (size_t i = 0; i < counts.size(); ++i) counts_[path][i] += counts[i];
  }
}

std::vector<std::string> JsonCounts::Notes() const {
  std::vector<std::string> notes;
  for (const auto& [path, counts] : counts_) notes.push_back(NoteConversions("", path, counts));
  return notes;
}

JsonDecoder::JsonDecoder(const JsonTypes& types) : types_(types), root_{.field = &types.root()} {
  const std::vector<SourceColumn> columns = types.Columns();
  const std::vector<JsonField>& fields = types.root().children;
  std::vector<ArrayBuilder*> array_of(fields.size());
  arrays_.reserve(columns.size());
  for (const SourceColumn& column : columns) {
    ArrayBuilder* const array = &arrays_.emplace_back(column.type);
    const size_t index = types.Find(types.root(), column.name);
    (index < fields.size() ? array_of[index] : absent_.emplace_back()) = array;
  }
  for (size_t i = 0; i < fields.size(); ++i)
    root_.children.push_back(MakeSlot(fields[i], array_of[i]));
  root_.fields = types.root().CountFields() + absent_.size();
}

JsonDecoder::Slot JsonDecoder::MakeSlot(const JsonField& field, ArrayBuilder* array) const {
  Slot slot = {.field = &field, .array = array, .fields = field.CountFields()};
  if (field.children.empty()) {
    slot.converter.emplace(field.chosen.value_or(ValueTarget{.type = field.Type(), .chosen = true}),
                           types_.zone());
  }
  for (size_t i = 0; i < field.children.size(); ++i)
    slot.children.push_back(MakeSlot(field.children[i], &array->field(i)));
  return slot;
}

bool JsonDecoder::Add(const JsonValue& object) {
  cells_ = root_.fields;
  outcomes_.clear();
  fault_.reset();
  misfit_ = {};
  if (AddFields(root_, object) && HasKey(object)) {
    for (ArrayBuilder* array : absent_) array->AddNull();
    for (const auto& [field, outcome] : outcomes_) counts_.Count(field->path, outcome);
    ++rows_;
    bytes_ += object.raw.size() + (cells_ * kCellBytes);
    return true;
  }
  for (ArrayBuilder& array : arrays_) array.Truncate(rows_);
  if (!fault_) fault_ = types_.FaultOf(object);
  if (!fault_ && types_.Holds(object)) fault_ = MisfitOf(*misfit_.first, *misfit_.second);
  return false;
}

void JsonDecoder::AddNull() {
  for (ArrayBuilder& array : arrays_) array.AddNull();
  ++rows_;
  bytes_ += root_.fields * kCellBytes;
}

bool JsonDecoder::HasKey(const JsonValue& object) {
  for (const std::string& name : types_.rules().key) {
    const JsonValue* child = object.first_child();
    while (child != object.next() && !EqualsIgnoringCase(child->name, name)) child = child->next();
    const size_t index =
        child == object.next() ? JsonTypes::kNew : types_.Find(types_.root(), name);
    const auto is_emptied = [&](const auto& outcome) {
      return outcome == std::pair(root_.children[index].field, Outcome::kEmptyAsNull);
    };
    if (index < root_.children.size() && child->kind != kNull &&
        std::ranges::none_of(outcomes_, is_emptied))
      continue;
    fault_ = {.column = name, .reason = "it has no value for this column of --key"};
    return false;
  }
  return true;
}

bool JsonDecoder::AddFields(Slot& object, const JsonValue& value) {
  const uint64_t turn = ++objects_;
  std::vector<Slot>& slots = object.children;
  size_t next = 0;
  size_t found = 0;
  for (const JsonValue* child = value.first_child(); child != value.next(); child = child->next()) {
    const bool is_next = next < slots.size() && slots[next].field->name == child->name;
    const size_t index = is_next ? next : types_.Find(*object.field, child->name);
    if (index == JsonTypes::kUnwanted) continue;
    if (index == JsonTypes::kNew) return false;
    Slot& slot = slots[index];
    if (std::exchange(slot.seen_in, turn) == turn) {
      fault_ = {.column = slot.field->path, .reason = "it has this field twice, ignoring case"};
      return false;
    }
    if (slot.array != nullptr && !AddValue(slot, *child)) return false;
    next = index + 1;
    ++found;
  }
  if (found == slots.size()) return true;
  for (Slot& slot : slots) {
    if (slot.seen_in != turn && slot.array != nullptr) slot.array->AddNull();
  }
  return true;
}

bool JsonDecoder::AddValue(Slot& slot, const JsonValue& value) {
  const JsonKind kind = slot.field->kind;
  ArrayBuilder& array = *slot.array;
  misfit_ = {slot.field, &value};
  if (value.kind == kNull) {
    array.AddNull();
    return true;
  }
  if (slot.field->chosen) return AddChosen(slot, value);
  if (kind == kText) return !value.IsNested() && value.kind != kMixed && AddText(slot, value);
  if (value.kind == kEmpty && kind != kEmpty && kind != kMixed && kind != kNull) {
    array.AddNull();
    outcomes_.emplace_back(slot.field, Outcome::kEmptyAsNull);
    return true;
  }
  switch (kind) {
    case kBoolean:
    case kInteger:
    case kLong:
      array.Add(value.bits);
      return value.kind == kind || (kind == kLong && value.kind == kInteger);
    case kReal:
      array.Add(value.kind == kReal ? value.bits
                                    : std::bit_cast<uint64_t>(
                                          static_cast<double>(static_cast<int64_t>(value.bits))));
      return value.kind == kReal || value.kind == kInteger;
    case kHuge:
      return (value.kind == kInteger || value.kind == kLong || value.kind == kHuge) &&
             AddChosen(slot, value);
    case kDate:
    case kTimestamp:
    case kInstant:
      return value.kind == kText && AddTime(slot, value);
    case kEmpty:
      return value.kind == kEmpty && AddText(slot, value);
    case kMixed:
      array.AddBytes(value.raw);
      return true;
    case kObject:
      if (value.kind != kObject) return false;
      slot.children.empty() ? array.AddBytes("{}") : array.StartStruct();
      return AddFields(slot, value);
    case kArray:
      return value.kind == kArray && AddElements(slot, value);
    default:
      return false;
  }
}

bool JsonDecoder::AddElements(Slot& slot, const JsonValue& value) {
  slot.array->StartList();
  Slot& element = slot.children[0];
  for (const JsonValue* child = value.first_child(); child != value.next(); child = child->next()) {
    cells_ += element.fields;
    if (cells_ > kMostCells) {
      fault_ = {.column = slot.field->path,
                .reason = fmt::format("its arrays take more than {}, counting missing fields",
                                      FormatCount(kMostCells, "value")),
                .fix = fmt::format("--type {}=JSON", slot.field->path)};
      return false;
    }
    if (!AddValue(element, *child)) return false;
  }
  return true;
}

bool JsonDecoder::AddText(Slot& slot, const JsonValue& value) {
  if (value.kind != kText && value.kind != kEmpty && !slot.field->chosen)
    outcomes_.emplace_back(slot.field, Outcome::kNumberAsText);
  slot.array->AddBytes(value.text);
  return slot.field->use == Use::kPlain || Suits(*slot.field, value.text);
}

bool JsonDecoder::AddTime(Slot& slot, const JsonValue& value) {
  const std::optional<WrittenTime> time = ParseTime(value.text);
  const JsonKind kind = slot.field->kind;
  if (!time || (kind == kDate && time->has_clock) || (kind == kTimestamp && time->offset))
    return false;
  if (kind == kDate || (kind == kInstant && !time->offset))
    return AddConverted(slot, Value::Bytes(Kind::kText, value.text));
  slot.array->Add(time->local - time->offset.value_or(0));
  return true;
}

// A number goes by its digits, so that none passes through a double on its way to a decimal.
bool JsonDecoder::AddChosen(Slot& slot, const JsonValue& value) {
  const DataType& type = slot.converter->target().type;
  if (type.id == TypeId::kText) return AddText(slot, value);
  if (type.id == TypeId::kJson) {
    slot.array->AddBytes(value.raw);
    return true;
  }
  if (value.kind == kInteger || value.kind == kLong)
    return AddConverted(slot, Value::Integer(static_cast<int64_t>(value.bits)));
  if (value.kind == kReal && type.id != TypeId::kDecimal && type.id != TypeId::kBlob)
    return AddConverted(slot, Value::Real(std::bit_cast<double>(value.bits)));
  return AddConverted(slot, Value::Bytes(Kind::kText, value.text));
}

bool JsonDecoder::AddConverted(Slot& slot, const Value& value) {
  const Outcome outcome = slot.array->AddConverted(*slot.converter, value);
  if (outcome != Outcome::kExact) outcomes_.emplace_back(slot.field, outcome);
  return outcome != Outcome::kMisfit;
}

arrow::ArrayVector JsonDecoder::Finish(JsonCounts& counts) {
  counts.Add(std::exchange(counts_, {}));
  rows_ = bytes_ = 0;
  arrow::ArrayVector arrays;
  for (ArrayBuilder& array : arrays_) arrays.push_back(arrow::MakeArray(array.Finish()));
  return arrays;
}

}  // namespace tarn
