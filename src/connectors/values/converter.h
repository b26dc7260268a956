#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/time_zone.h"
#include "catalog/data_type.h"
#include "connectors/values/numbers.h"
#include "connectors/values/row_block.h"

namespace tarn {

// What a number means in a column of times.
enum class TimeUnit : uint8_t { kNone, kEpochSeconds, kEpochMillis, kJulianDays };

// The type that a column's values are to become.
struct ValueTarget {
  DataType type;
  TimeUnit unit = TimeUnit::kNone;
  // The user chose it, so text may spell a number or a boolean, and a whole real is an integer.
  bool chosen = false;
  bool only_null = false;  // It stands in until a value is seen.

  // Reads the right side of --type.
  static std::optional<ValueTarget> Parse(std::string_view name);
};

enum class Outcome : uint8_t {
  kExact,
  // The conversions that a report counts.
  kNumberAsText,
  kBlobAsText,
  kRepeatedTime,
  kSkippedTime,
  kEmptyAsNull,
  // No value results from these.
  kNull,
  kMisfit,
};
using OutcomeCounts = std::array<int64_t, static_cast<size_t>(Outcome::kNull)>;

// What a message says of a misfit.
struct Refusal {
  std::string reason;  // "is not a DOUBLE"
  std::string fix;     // The --type that would take the value.

  static Refusal Of(const Value& misfit, const std::string& column, const DataType& type);
};

// Adds the conversions that were made to a report's `note` on a column, which may be empty.
std::string NoteConversions(std::string note, const std::string& column,
                            const OutcomeCounts& counts);

// The one place where a source's Value becomes a lake's. Not thread-safe.
class Converter {
 public:
  Converter(ValueTarget target, TimeZone zone) : target_(std::move(target)), zone_(zone) {}

  const ValueTarget& target() const { return target_; }

  Outcome Convert(const Value& value);

  // The last result. For a type of fixed width its low bytes are those that Arrow has.
  Int128 bits() const { return bits_; }
  // For text, JSON or a blob. It lasts as long as the value, or until the next call.
  std::string_view bytes() const { return bytes_; }

 private:
  Outcome Yield(std::optional<Int128> bits);
  Outcome ToBytes(const Value& value);
  Outcome ToInteger(const Value& value, Int128 least, Int128 most);
  Outcome ToBoolean(const Value& value);
  Outcome ToDate(const Value& value);
  Outcome ToTimestamp(const Value& value);

  ValueTarget target_;
  TimeZone zone_;
  Int128 bits_ = 0;
  std::string_view bytes_;
  std::string spelling_;
};

bool HasVariableWidth(const DataType& type);

}  // namespace tarn
