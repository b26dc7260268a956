#include "connectors/values/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/utf8.h"
#include "connectors/values/numbers.h"
#include "connectors/values/value_text.h"

namespace tarn {
namespace {

using Json = nlohmann::ordered_json;

Json ToJson(const Value& value) {
  if (value.kind == Kind::kNull) return nullptr;
  if (value.kind == Kind::kInteger) return value.integer();
  if (value.kind == Kind::kReal) {
    return std::isinf(value.real()) ? Json(NumberText(value)) : Json(value.real());
  }
  if (value.kind == Kind::kText && IsUtf8(value.bytes())) return value.bytes();
  return Json::object({{"hex", Hex(value.bytes())}});
}

}  // namespace

bool IsJson(std::string_view text) {
  // The parser would stop at a NUL, and skip a byte order mark.
  return text.find('\0') == std::string_view::npos && !text.starts_with(kByteOrderMark) &&
         Json::accept(text);
}

std::string RowAsJson(std::span<const SourceColumn> columns, const RowBlock& block, size_t row) {
  std::vector<std::string> names;
  std::vector<Value> values;
  for (size_t i = 0; i < columns.size(); ++i) {
    names.push_back(columns[i].name);
    values.push_back(block.Column(i)[row]);
  }
  return FieldsAsJson(names, values);
}

std::string FieldsAsJson(std::span<const std::string> names, std::span<const Value> values) {
  Json object = Json::object();
  for (size_t i = 0; i < values.size(); ++i) object[names[i]] = ToJson(values[i]);
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void WithholdData(BadRow& bad) {
  bad.data = "{}";
  bad.reason += "; its text is not kept, as it may hold a column that is left out";
}

}  // namespace tarn
