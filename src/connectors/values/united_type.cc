#include "connectors/values/united_type.h"

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace tarn {
namespace {

bool IsWhole(const DataType& type) { return type.IsInteger() || type.id == TypeId::kBoolean; }

// The digits before the point.
std::optional<int> WholeDigits(const DataType& type) {
  if (type.id == TypeId::kDecimal) return type.precision - type.scale;
  return IsWhole(type) ? std::optional(20) : std::nullopt;
}

DataType UniteChildren(DataType a, const DataType& b) {
  for (const Column& child : b.children) {
    const auto twin = std::ranges::find_if(a.children, [&](const Column& other) {
      return EqualsIgnoringCase(other.name, child.name);
    });
    if (twin == a.children.end()) {
      a.children.push_back(child);
    } else {
      twin->type = UnitedType(twin->type, child.type);
    }
  }
  return a;
}

}  // namespace

DataType UnitedType(const DataType& a, const DataType& b) {
  constexpr int kMostDigits = 38;
  if (a == b) return a;
  if (a.id == b.id && a.IsNested()) return UniteChildren(a, b);
  const auto both = [&](auto is) { return is(a) && is(b); };
  const auto either = [&](TypeId id) { return a.id == id || b.id == id; };
  if (both(IsWhole) && !either(TypeId::kUInt64)) return {.id = TypeId::kInt64};
  if (both(WholeDigits)) {
    const int scale = std::max(a.scale, b.scale);
    const int digits = std::max(*WholeDigits(a), *WholeDigits(b)) + scale;
    return {.id = TypeId::kDecimal, .precision = std::min(digits, kMostDigits), .scale = scale};
  }
  if (both([](const DataType& type) { return WholeDigits(type) || type.IsFloat(); }))
    return {.id = TypeId::kDouble};
  if (either(TypeId::kDate) && (a.IsTimestamp() || b.IsTimestamp())) return a.IsTimestamp() ? a : b;
  if (a.IsTimestamp() && b.IsTimestamp()) return {.id = TypeId::kTimestampTz};
  return {.id = either(TypeId::kBlob) ? TypeId::kBlob : TypeId::kText};
}

void UniteColumns(std::span<const SourceColumn> more, std::vector<SourceColumn>& united,
                  std::unordered_map<std::string, size_t>& indexes) {
  for (const SourceColumn& column : more) {
    const auto [entry, is_new] = indexes.emplace(Lowercase(column.name), united.size());
    if (is_new) united.push_back(column);
    SourceColumn& so_far = united[entry->second];
    if (column.guessed) continue;
    so_far.type = so_far.guessed ? column.type : UnitedType(so_far.type, column.type);
    so_far.guessed = false;
  }
}

}  // namespace tarn
