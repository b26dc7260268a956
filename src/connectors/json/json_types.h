#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/json/json_field.h"
#include "connectors/source.h"

namespace tarn {

struct JsonRules {
  // Its columns, exclude, types, timezone, known and may_become_text. A type may name a nested
  // field, as in "user.id". `known` takes what Columns() gave before, or any other columns.
  ReadRequest request;
  // As in StreamRequest. An object without a value for each of `key` is a bad row, and a field with
  // a reserved name gets a `_` after it.
  std::vector<std::string> key;
  std::vector<std::string> times;
  std::vector<std::string> folders;
  std::vector<std::string> reserved;
  // A number that its column's other numbers share no type with makes a bad row, never text.
  bool numbers_stay_numbers = false;
};

// The narrowest columns that hold some objects exactly. They only ever widen, so an object that
// fits goes on fitting. Names ignore case. Any thread may call the const methods.
class JsonTypes {
 public:
  // Throws kUsage for an unknown type or zone.
  explicit JsonTypes(JsonRules rules);

  // Widens the columns to hold the object. After a fault they are as before.
  std::optional<JsonFault> Learn(const JsonValue& object);
  // Whether Learn would change nothing and find no fault.
  bool Holds(const JsonValue& object) const;
  // The fault that Learn would find.
  std::optional<JsonFault> FaultOf(const JsonValue& object) const;

  // Those found so far, and then any that the rules name. A reserved name is never among them.
  std::vector<SourceColumn> Columns() const;
  // Throws kUsage for a name in the rules, other than that of a type, which no object has had.
  void CheckNames() const;
  // Sentences: which columns became text or JSON, and why.
  const std::vector<std::string>& Notes() const { return notes_; }

  // Grows whenever Learn changes something, after which decoders must be made anew.
  int64_t version() const { return version_; }
  // Grows when rows that were decoded before cannot be converted, and must be decoded again.
  int64_t recasts() const { return recasts_; }

  // For JsonDecoder.
  const JsonField& root() const { return root_; }
  const JsonRules& rules() const { return *rules_; }
  const TimeZone& zone() const { return zone_; }
  static constexpr size_t kNew = SIZE_MAX;
  static constexpr size_t kUnwanted = SIZE_MAX - 1;
  // The index of an object's field among its children, or one of those two.
  size_t Find(const JsonField& object, std::string_view name) const;

 private:
  struct Verdict {
    bool changes = false;
    std::optional<JsonFault> fault;
  };
  // These go through a value. With a const field they stop at the first change, and do not make it.
  template <typename Self, typename Field>
  static bool Visit(Self& self, Field& field, const JsonValue& value, Verdict& verdict);
  template <typename Self, typename Field>
  static bool VisitFields(Self& self, Field& object, const JsonValue& value, Verdict& verdict);

  std::string ColumnName(const JsonField& object, std::string_view name) const;
  std::vector<std::string> WantedNames() const;
  void ApplyRules(JsonField& field, bool is_column) const;
  JsonKind KindOf(const JsonField& field, const JsonValue& value) const;
  std::optional<JsonKind> Widened(const JsonField& field, JsonKind kind) const;
  void Widen(JsonField& field, JsonKind kind, const JsonValue& value);

  std::shared_ptr<const JsonRules> rules_;
  TimeZone zone_;
  JsonField root_ = {.kind = JsonKind::kObject};
  size_t fields_ = 0;
  int64_t version_ = 0;
  int64_t recasts_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace tarn
