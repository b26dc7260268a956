#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/target.h"

// Which values the types of MySQL and MariaDB hold unchanged.
namespace tarn::mysql {

// As LoadTarget's methods of these names. A declared type is a COLUMN_TYPE of information_schema.
std::string DeclaredTypeFor(const QueryColumn& column, bool in_key, bool is_mariadb);
ValueForm FormFor(const TargetColumn& target, const QueryColumn& source);

// Whether `declared` holds text or bytes of a bounded length, as `type` does of any.
bool IsShortFormOf(const std::string& declared, const DataType& type);

// Finds the values that a column would change without a warning.
class SilentChanges {
 public:
  explicit SilentChanges(const TargetColumn& column);

  bool possible() const { return kind_ != Kind::kNone; }
  // As RefusedValue takes it; empty for a value that is kept. A number is given as its text.
  std::string_view FaultOf(std::string_view value) const;

 private:
  enum class Kind : uint8_t { kNone, kChar, kBinary, kEnum, kSet, kJson, kFloat, kDouble };

  bool IsLabel(std::string_view text) const;

  Kind kind_ = Kind::kNone;
  size_t size_ = 0;  // The bytes of a BINARY; the digits after the point of a FLOAT or DOUBLE.
  std::vector<std::string> labels_;
};

}  // namespace tarn::mysql
