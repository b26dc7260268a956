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

// Finds the text and bytes that a column would change without a warning.
class SilentChanges {
 public:
  explicit SilentChanges(const TargetColumn& column);

  bool possible() const { return kind_ != Kind::kNone; }
  // As RefusedValue takes it; empty for a value that is kept.
  std::string_view FaultOf(std::string_view value) const;

 private:
  enum class Kind : uint8_t { kNone, kChar, kBinary, kEnum, kJson };

  Kind kind_ = Kind::kNone;
  size_t size_ = 0;
  std::vector<std::string> labels_;
};

}  // namespace tarn::mysql
