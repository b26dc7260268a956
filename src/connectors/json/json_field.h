#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "catalog/data_type.h"
#include "connectors/json/json_parser.h"
#include "connectors/values/converter.h"

namespace tarn {

// One place in the objects, and what has been found there.
struct JsonField {
  enum class Use : uint8_t { kPlain, kTime, kFolder, kSkipped };

  std::string name;
  std::string path;  // "user.id". An array's elements have the array's.
  JsonKind kind = JsonKind::kNull;
  Use use = Use::kPlain;
  bool stored = false;                // The lake holds values of it.
  std::optional<ValueTarget> chosen;  // By --type. It stands in for the kind.
  std::vector<JsonField> children;    // An object's fields, or the one for an array's elements.
  std::unordered_map<std::string, size_t> by_name;  // In lower case.

  JsonField& AddChild(std::string child_name);
  // An object without fields is JSON, as Parquet has no such struct.
  DataType Type() const;
  // Itself and all inside it.
  size_t CountFields() const;

  // For SourceColumn::declared: what the type does not tell.
  std::string Describe() const;
  // Makes it a field of that type. `description` need not be Describe's.
  void Restore(const DataType& type, std::string_view description);
};

JsonFault MisfitOf(const JsonField& field, const JsonValue& value);

}  // namespace tarn
