#include "connectors/json/json_parser.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <vector>

#include "base/units.h"
#include "connectors/json/json_number.h"
#include "connectors/values/row_block.h"

namespace tarn {
namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

// What lies deeper stays JSON. DuckDB takes twice as long over a file for each level of lists.
constexpr int kMostTypedDepth = 12;

static_assert(kPadding >= simdjson::SIMDJSON_PADDING);

// simdjson's tokens run up to the next one.
std::string_view WithoutFinalSpace(std::string_view token) {
  while (!token.empty() && static_cast<uint8_t>(token.back()) <= ' ') {
    const char last = token.back();
    if (last != ' ' && last != '\n' && last != '\r' && last != '\t') break;
    token.remove_suffix(1);
  }
  return token;
}

bool ReadWord(JsonValue& value) {
  if (value.raw == "null") return true;
  value.kind = JsonKind::kBoolean;
  value.bits = value.raw == "true" ? 1 : 0;
  return value.bits == 1 || value.raw == "false";
}

std::string Reason(error_code error) {
  switch (error) {
    case simdjson::EMPTY:
      return "it is empty, which is not valid JSON";
    case simdjson::UTF8_ERROR:
      return "it is not valid UTF-8";
    case simdjson::INCORRECT_TYPE:
      return "it is not a JSON object";
    case simdjson::DEPTH_ERROR:
      return fmt::format("it is nested more than {} deep", kMostJsonDepth);
    case simdjson::CAPACITY:
      return fmt::format("it has more than {}", FormatCount(kMostJsonValues, "value"));
    default:
      return "it is not valid JSON";
  }
}

}  // namespace

// The On Demand interface, unlike the DOM, shows each number as it was written. It checks only what
// is visited, so this visits all.
class JsonParser::Walker {
 public:
  error_code Walk(std::string_view text) {
    values_.clear();
    has_escapes_ = text.find('\\') != std::string_view::npos;
    SIMDJSON_TRY(parser_.iterate(text, text.size() + kPadding).get(document_));
    ondemand::object object;
    SIMDJSON_TRY(document_.get_object().get(object));
    values_.push_back({.kind = JsonKind::kObject, .raw = text, .text = text});
    SIMDJSON_TRY(AddFields(object, 1));
    values_[0].span = values_.size();
    return document_.at_end() ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
  }

  const JsonValue& object() const { return values_[0]; }

 private:
  error_code AddFields(ondemand::object& object, int depth) {
    for (auto result : object) {
      ondemand::field field;
      SIMDJSON_TRY(std::move(result).get(field));
      std::string_view name = field.escaped_key();
      if (IsEscaped(name)) SIMDJSON_TRY(field.unescaped_key().get(name));
      SIMDJSON_TRY(Add(name, field.value(), depth));
    }
    return simdjson::SUCCESS;
  }

  [[gnu::always_inline]] error_code Add(std::string_view name, ondemand::value& from, int depth) {
    if (values_.size() > kMostJsonValues) return simdjson::CAPACITY;
    const std::string_view raw = WithoutFinalSpace(from.raw_json_token());
    JsonValue& value = values_.emplace_back(JsonKind::kNull, 1, 0, name, raw, raw);
    switch (raw.empty() ? '\0' : raw[0]) {
      case '"':
        return ReadString(from, value);
      case '{':
      case '[':
        return AddNested(from, depth + 1);
      case 't':
      case 'f':
      case 'n':
        return ReadWord(value) ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
      default:
        return ReadJsonNumber(value) ? simdjson::SUCCESS : simdjson::NUMBER_ERROR;
    }
  }

  error_code ReadString(ondemand::value& from, JsonValue& value) const {
    value.text = value.raw.substr(1, value.raw.size() - 2);
    value.kind = value.text.empty() ? JsonKind::kEmpty : JsonKind::kText;
    if (IsEscaped(value.text)) return from.get_string().get(value.text);
    return from.get_raw_json_string().error();
  }

  // Fills in the last of `values_`.
  [[gnu::noinline]] error_code AddNested(ondemand::value& from, int depth) {
    if (depth > kMostJsonDepth) return simdjson::DEPTH_ERROR;
    const size_t index = values_.size() - 1;
    const char* const start = values_[index].raw.data();
    if (*start == '{') {
      ondemand::object object;
      SIMDJSON_TRY(from.get_object().get(object));
      SIMDJSON_TRY(AddFields(object, depth));
    } else {
      ondemand::array array;
      SIMDJSON_TRY(from.get_array().get(array));
      for (auto result : array) {
        ondemand::value element;
        SIMDJSON_TRY(std::move(result).get(element));
        SIMDJSON_TRY(Add({}, element, depth));
      }
    }
    const char* end = nullptr;
    SIMDJSON_TRY(document_.current_location().get(end));
    JsonValue& value = values_[index];
    value.kind = *start == '{' ? JsonKind::kObject : JsonKind::kArray;
    if (depth > kMostTypedDepth) {
      value.kind = JsonKind::kMixed;
      values_.resize(index + 1);
    }
    value.span = values_.size() - index;
    value.text = value.raw = WithoutFinalSpace({start, end});
    return simdjson::SUCCESS;
  }

  bool IsEscaped(std::string_view text) const {
    return has_escapes_ && text.find('\\') != std::string_view::npos;
  }

  ondemand::parser parser_;
  ondemand::document document_;
  std::vector<JsonValue> values_;
  bool has_escapes_ = false;
};

JsonParser::JsonParser() : walker_(std::make_unique<Walker>()) {}
JsonParser::JsonParser(JsonParser&& other) noexcept = default;
JsonParser& JsonParser::operator=(JsonParser&& other) noexcept = default;
JsonParser::~JsonParser() = default;

std::optional<JsonFault> JsonParser::Parse(std::string_view text) {
  if (text.size() > kMostJsonBytes)
    return JsonFault{.reason = fmt::format("it is larger than {} MiB", kMostJsonBytes >> 20)};
  const error_code error = walker_->Walk(text);
  if (error == simdjson::SUCCESS) return std::nullopt;
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  return JsonFault{.reason = Reason(error)};
}

const JsonValue& JsonParser::object() const { return walker_->object(); }

}  // namespace tarn
