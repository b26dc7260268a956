#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "catalog/table.h"

namespace tarn {

// A value of a --json report, on one line. It spares the commands nlohmann/json's header, which
// takes longer to compile than all of them. Bytes that are not UTF-8 become U+FFFD.
class Json {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a report reads as a literal.
  Json(std::nullptr_t /*none*/) : text_("null") {}
  Json(bool value) : text_(value ? "true" : "false") {}
  Json(std::integral auto value) : text_(std::to_string(value)) {}
  Json(double value);
  Json(std::string_view value);
  Json(const std::string& value) : Json(std::string_view(value)) {}
  Json(const char* value) : Json(std::string_view(value)) {}
  Json(const Error& error);
  Json(const TableVersion& version);
  Json(const Column& column);

  template <typename Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json(nullptr)) {}

  template <typename Value>
  Json(const std::vector<Value>& values) : text_("[") {
    for (const Value& value : values) text_ += (text_.size() > 1 ? "," : "") + Json(value).text_;
    text_ += ']';
  }
  // NOLINTEND(google-explicit-constructor)

  static Json Object(std::initializer_list<std::pair<std::string_view, Json>> members);
  // Null unless `text` is JSON.
  static Json Parse(std::string_view text);
  // Null for empty text.
  static Json TextOrNull(std::string_view text);
  static Json Instant(std::optional<int64_t> time);

  // Adds a member to an object.
  Json& Add(std::string_view name, const Json& value);
  // Adds snapshot, rows, bytes and files, which are null without a table.
  Json& AddContents(const std::optional<TableVersion>& table);

  const std::string& text() const { return text_; }
  // Writes it, and a line break, to standard output.
  void Write() const;

 private:
  std::string text_;
};

}  // namespace tarn
