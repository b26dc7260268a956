#include "connectors/sqlite/types/type_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "connectors/column_choice.h"
#include "connectors/values/value_text.h"

namespace tarn::sqlite {
namespace {

bool IsTime(const DataType& type) {
  return type.id >= TypeId::kDate && type.id <= TypeId::kTimestampTz;
}

// Nullopt if the values must tell.
std::optional<DataType> DeclaredType(std::string_view declared) {
  const std::string name = Lowercase(Trim(declared.substr(0, declared.find('('))));
  if (name == "bool" || name == "boolean") return DataType{TypeId::kBoolean};
  if (name == "date") return DataType{TypeId::kDate};
  if (name == "time") return DataType{TypeId::kTime};
  if (name.starts_with("datetime") || name.starts_with("timestamp")) {
    return DataType{TypeId::kTimestampTz};
  }
  if (name == "decimal" || name == "numeric") {
    return declared.ends_with(')') ? ParseSqlType(declared) : std::nullopt;
  }
  if (name == "json" || name == "string") return DataType{TypeId::kText};
  switch (AffinityOf(declared)) {
    case Affinity::kInteger:
      return DataType{TypeId::kInt64};
    case Affinity::kReal:
      return DataType{TypeId::kDouble};
    case Affinity::kText:
      return DataType{TypeId::kText};
    case Affinity::kNone:
      return declared.empty() ? std::nullopt : std::optional(DataType{TypeId::kBlob});
    default:
      return std::nullopt;
  }
}

// `start` and what it may widen to. An `unused` type has held no value yet.
std::vector<ValueTarget> Candidates(const DataType& start, bool unused, bool may_become_text) {
  std::vector<ValueTarget> candidates = {{start}};
  const auto add = [&](const DataType& type) {
    if (type != start) candidates.push_back({type});
  };
  if (start.id == TypeId::kDate) add({TypeId::kTimestampTz});
  for (const int precision : {18, 38}) {
    if (start.id == TypeId::kDecimal && start.precision < precision) {
      add({.id = TypeId::kDecimal, .precision = precision, .scale = start.scale});
    }
  }
  const bool may_be_numbers = unused && IsTime(start);
  if (may_be_numbers || start.id <= TypeId::kUInt32) add({TypeId::kInt64});
  if (may_be_numbers || start.id <= TypeId::kDecimal) add({TypeId::kDouble});
  if (may_become_text && start.id != TypeId::kBlob) {
    add({TypeId::kText});
    add({TypeId::kBlob});
  }
  return candidates;
}

// Values of one class have the same holders, unless a candidate is a decimal or a time.
enum ValueClass : uint8_t { kZeroOrOne, kSmallInteger, kAnyReal, kAnyText, kUnclassed };

ValueClass ClassOf(const Value& value) {
  constexpr int64_t kExactInDouble = int64_t{1} << 53;
  if (value.kind == Kind::kInteger) {
    if (value.integer() < -kExactInDouble || value.integer() > kExactInDouble) return kUnclassed;
    return value.bits <= 1 ? kZeroOrOne : kSmallInteger;
  }
  if (value.kind == Kind::kReal) return kAnyReal;
  return value.kind == Kind::kText ? kAnyText : kUnclassed;
}

std::string UnitHint(const std::string& column) {
  return fmt::format("--type {}=epoch_s, epoch_ms or julian", column);
}

}  // namespace

TypeChoice::TypeChoice(const RelationColumn& column, const ReadRequest& request, TimeZone zone)
    : column_{.name = column.name, .declared = column.declared},
      zone_(zone),
      zone_name_(request.timezone.empty() ? "UTC" : request.timezone) {
  const std::optional<DataType> declared = DeclaredType(column.declared);
  untyped_ = !declared;
  declares_time_ = declared && IsTime(*declared);
  const auto known = std::ranges::find_if(request.known, [&](const SourceColumn& other) {
    return EqualsIgnoringCase(other.name, column.name) && other.declared == column.declared;
  });
  const bool is_known = known != request.known.end();

  if (const std::optional<ValueTarget> chosen = ChosenTarget(column.name, request)) {
    candidates_ = {*chosen};
  } else if (is_known && !known->guessed) {
    candidates_ = Candidates(known->type, false, request.may_become_text);
  } else {
    fresh_ = true;
    was_guessed_ = is_known;
    candidates_ = Candidates(declared.value_or(DataType{TypeId::kInt64}), true,
                             !is_known || untyped_ || request.may_become_text);
  }
  column_.type = candidates_[0].type;
}

Converter TypeChoice::MakeConverter() const {
  ValueTarget target = candidates_[choice_];
  target.only_null = column_.guessed;
  return {target, zone_};
}

uint32_t TypeChoice::Holders(const Value& value) const {
  // Only the user may decide that broken text is to be kept as bytes.
  if (value.kind == Kind::kText && !IsUtf8(value.bytes())) return 0;
  uint32_t holders = 0;
  for (size_t i = 0; i < candidates_.size(); ++i) {
    if (Converter(candidates_[i], zone_).Convert(value) != Outcome::kMisfit) holders |= 1U << i;
  }
  return holders;
}

void TypeChoice::Observe(RowBlock::ColumnView values, size_t share,
                         const std::function<std::string(size_t)>& name_row,
                         Evidence& evidence) const {
  if (candidates_.size() == 1) return;
  const DataType& start = candidates_[0].type;
  // Which candidate holds a time does not depend on its zone.
  Converter narrowest(candidates_[0], TimeZone());
  std::array<bool, kUnclassed + 1> seen{};
  for (size_t row = 0; row < values.size; ++row) {
    const Value& value = values[row];
    if (value.kind == Kind::kNull) continue;
    if (value.IsEmptyText()) {
      evidence.has_empty_text = true;
      continue;
    }
    ValueClass value_class = ClassOf(value);
    if (value.IsNumber() ? start.id == TypeId::kDecimal : IsTime(start)) {
      // All times that the narrowest type holds have the same holders, as have all such prices.
      const bool alike = value_class != kUnclassed && narrowest.Convert(value) != Outcome::kMisfit;
      if (!alike) value_class = kUnclassed;
    }
    if (seen[value_class]) continue;

    const uint32_t holders = Holders(value);
    if (holders == 0) continue;  // It is a bad row whatever the choice.
    seen[value_class] = value_class != kUnclassed;
    evidence.has_value = true;
    evidence.has_blob |= value.kind == Kind::kBlob;
    if (!evidence.by_holders.contains(holders)) {
      evidence.by_holders[holders] = {
          .share = share, .text = fmt::format("{} holds {}", name_row(row), DescribeValue(value))};
    }
  }
}

bool TypeChoice::Decide(const Evidence& evidence, bool complete) {
  const uint32_t holders = evidence.Holders();
  // Where no type holds all the values, those that the lake has already come first.
  choice_ = holders == 0 || holders == ~0U ? 0 : std::countr_zero(holders);

  const bool by_values = fresh_ && untyped_;
  if (by_values && evidence.has_blob) choice_ = candidates_.size() - 1;
  if (by_values && !evidence.has_value) choice_ = candidates_.size() - 2;  // Text.
  // A column of times may yet turn out to hold numbers. A sample is not taken for that, as the
  // first time in a sparse column would then cost a survey.
  const bool open = by_values || (fresh_ && declares_time_ && (complete || was_guessed_));
  column_.guessed = open && !evidence.has_value && !evidence.has_empty_text;
  column_.type = candidates_[choice_].type;
  reason_ = evidence.Against((1U << choice_) - 1);
  return complete || !by_values || evidence.has_value || !evidence.has_empty_text;
}

bool TypeChoice::HoldsTimesAsNumbers() const {
  return declares_time_ && (column_.type.IsInteger() || column_.type.IsFloat());
}

std::string TypeChoice::DecisionNote() const {
  if (column_.guessed) return "";
  const std::string decision =
      fmt::format("column '{}' is {}", column_.name, column_.type.SqlName());
  if (fresh_ && untyped_) {
    return decision + ", the type of its values" + (reason_.empty() ? "" : ": " + reason_);
  }
  if (choice_ > 0) {
    return fmt::format(
        "{}, not {}: {}{}", decision, candidates_[0].type.SqlName(), reason_,
        HoldsTimesAsNumbers() ? "; for times, give their unit with " + UnitHint(column_.name) : "");
  }
  if (fresh_ && column_.type.IsTimestamp()) {
    return fmt::format("{}; times that state no zone are read as {}", decision, zone_name_);
  }
  return "";
}

std::string TypeChoice::Note(const OutcomeCounts& counts) const {
  return NoteConversions(DecisionNote(), column_.name, counts);
}

Refusal TypeChoice::Refuse(const Value& misfit) const {
  if (misfit.IsNumber() && column_.type.IsTimestamp()) {
    const bool has_unit = candidates_[choice_].unit != TimeUnit::kNone;
    return {.reason = has_unit ? "is no time from the year 0 to 9999 in the unit given"
                               : "is a time of no known unit",
            .fix = UnitHint(column_.name)};
  }
  return Refusal::Of(misfit, column_.name, column_.type);
}

}  // namespace tarn::sqlite
