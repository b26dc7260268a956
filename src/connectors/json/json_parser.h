#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// JSON objects become rows in three steps, none of which knows where the objects come from:
//   JsonParser   checks one object, and lists its values;
//   JsonTypes    finds the columns and types that hold the objects which it is shown;
//   JsonDecoder  gathers the objects that fit those types in Arrow arrays.
namespace tarn {

// An object past one of these is a bad row.
inline constexpr size_t kMostJsonBytes = size_t{32} << 20;
inline constexpr size_t kMostJsonValues = 1'000'000;
inline constexpr int kMostJsonDepth = 32;
inline constexpr size_t kMostJsonFields = 2'000;  // In a table, nested ones included.

// What a value is, or what all values of a field have been. Lakes store these letters.
enum class JsonKind : char {
  kNull = 'n',
  kBoolean = 'b',
  kInteger = 'i',  // Both BIGINT and DOUBLE hold it.
  kLong = 'l',     // Only BIGINT does.
  kHuge = 'h',     // A whole number of up to 38 digits.
  kReal = 'r',     // A DOUBLE gives back every digit that was written.
  kDigits = 'x',   // A number that only text holds.
  kEmpty = 'e',    // ""
  kText = 's',
  kObject = 'o',
  kArray = 'a',
  // The parser calls these three text.
  kDate = 'd',
  kTimestamp = 't',
  kInstant = 'z',
  kMixed = 'j',  // Of a field that is kept as JSON.
};

struct JsonValue {
  JsonKind kind = JsonKind::kNull;
  uint32_t span = 1;      // This value and all inside it, which follow it directly.
  uint64_t bits = 0;      // Of a boolean, a BIGINT or a DOUBLE.
  std::string_view name;  // In an object.
  std::string_view raw;   // As it is written.
  std::string_view text;  // A string's characters; else `raw`.

  bool IsNested() const { return kind == JsonKind::kObject || kind == JsonKind::kArray; }
  const JsonValue* first_child() const { return this + 1; }
  const JsonValue* next() const { return this + span; }
};

// Why an object is a bad row.
struct JsonFault {
  std::string column;  // "user.id"; empty if the whole object is at fault.
  std::string reason;
  std::string fix;  // An option that would take it, if there is one.
};

// For one thread.
class JsonParser {
 public:
  JsonParser();
  JsonParser(JsonParser&& other) noexcept;
  JsonParser& operator=(JsonParser&& other) noexcept;
  ~JsonParser();

  // REQUIRES: kPadding bytes after `text` can be read.
  std::optional<JsonFault> Parse(std::string_view text);
  // What the last call found, unless it was a fault. It points into the text.
  const JsonValue& object() const;

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

}  // namespace tarn
