#include "serve/http/query_body.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.h"

namespace tarn {
namespace {

using nlohmann::json;

Error Wrong(std::string message) {
  return Error(ErrorKind::kUsage, std::move(message))
      .WithHint(R"(send JSON such as {"sql": "FROM t WHERE id = $id", "params": {"id": 7}})");
}

// Takes the parser's events, since its tree would round numbers to doubles.
class BodyReader : public json::json_sax_t {
 public:
  QueryRequest request = {.style = {.format = Format::kJson}};

  bool null() override { return depth_ == 1 || Parameter(ParameterValue::Sql("NULL")); }
  bool number_integer(int64_t value) override { return Parameter(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return Parameter(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) override { return Parameter(text); }
  bool binary(json::binary_t& /*value*/) override { return false; }

  bool boolean(bool value) override {
    if (At("cache")) {
      request.use_cache = value;
    } else if (At("spreadsheet")) {
      request.style.for_spreadsheet = value;
    } else {
      Parameter(ParameterValue::Sql(value ? "true" : "false"));
    }
    return true;
  }

  bool string(std::string& text) override {
    if (At("sql")) {
      request.sql = std::move(text);
    } else if (At("format")) {
      request.style.format = ParseFormat(text);
    } else {
      Parameter(std::move(text));
    }
    return true;
  }

  bool key(std::string& name) override {
    static const std::vector<std::string> keys = {"sql", "params", "format", "spreadsheet",
                                                  "cache"};
    if (depth_ == 1 && std::ranges::find(keys, name) == keys.end()) {
      throw Error(ErrorKind::kUsage, fmt::format("the request has an unknown key '{}'", name))
          .WithHint(SuggestName(name, keys, "keys"));
    }
    (depth_ == 1 ? key_ : parameter_) = std::move(name);
    return true;
  }

  bool start_object(size_t /*size*/) override { return Open(true); }
  bool start_array(size_t /*size*/) override { return Open(false); }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const json::exception& /*error*/) override {
    throw Wrong(fmt::format("the request is not JSON in UTF-8, at byte {}", position));
  }

 private:
  bool At(std::string_view key) const { return depth_ == 1 && key_ == key; }

  bool Open(bool is_object) {
    if (!(depth_ == 0 && is_object) && !At("params")) throw Misplaced();
    named_ = is_object;
    ++depth_;
    return true;
  }

  bool Parameter(ParameterValue value) {
    if (depth_ != 2) throw Misplaced();
    if (named_) {
      request.parameters.named.insert_or_assign(Lowercase(parameter_), std::move(value));
    } else {
      request.parameters.positional.push_back(std::move(value));
    }
    return true;
  }

  Error Misplaced() const {
    if (depth_ == 0) return Wrong("the request is not a JSON object");
    if (depth_ == 1) return Wrong(fmt::format("'{}' cannot take this kind of value", key_));
    return Error(ErrorKind::kUsage, "a parameter must be text, a number, true, false or null")
        .WithHint("send a list as JSON text, and read it with $name::JSON::VARCHAR[]");
  }

  int depth_ = 0;
  std::string key_;
  std::string parameter_;
  bool named_ = false;
};

}  // namespace

QueryRequest ParseQueryBody(std::string_view body) {
  BodyReader reader;
  json::sax_parse(body, &reader);
  if (Trim(reader.request.sql).empty()) throw Wrong("the request has no 'sql'");
  return std::move(reader.request);
}

Format ParseFormat(const std::string& name) {
  if (const std::optional<Format> format = FormatNamed(name)) return *format;
  throw Error(ErrorKind::kUsage, fmt::format("there is no format '{}'", name))
      .WithHint("the formats are: json, jsonl, csv, markdown, table, parquet, arrow");
}

}  // namespace tarn
