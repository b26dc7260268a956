#include "cli/json.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/terminal_text.h"
#include "cli/output.h"

namespace tarn {
namespace {

// JSON lets DEL and the C1 controls stand as they are, but a terminal may obey them.
std::string Dump(const nlohmann::json& value) {
  std::string text = value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  if (Printable(text) == text) return text;
  return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

const char* KindName(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kUsage:
      return "usage";
    case ErrorKind::kBusy:
      return "busy";
    case ErrorKind::kSource:
    case ErrorKind::kDropped:
      return "source";
    case ErrorKind::kData:
      return "data";
    case ErrorKind::kLake:
      return "lake";
    case ErrorKind::kQuery:
      return "query";
    case ErrorKind::kIo:
      return "io";
    case ErrorKind::kInterrupted:
      return "interrupted";
  }
  return "";
}

}  // namespace

Json::Json(double value) : text_(fmt::format("{:.3f}", value)) {}

Json::Json(std::string_view value) : text_(Dump(value)) {}

Json::Json(const Error& error)
    : Json(Object({{"kind", KindName(error.kind())},
                   {"message", error.what()},
                   {"hint", TextOrNull(error.hint())}})) {}

Json::Json(const TableVersion& version) : Json(Object({{"table", version.name}})) {
  AddContents(version)
      .Add("time", Instant(version.time))
      .Add("operation", version.operation)
      .Add("rows_added", version.rows_added)
      .Add("rows_removed", version.rows_removed);
}

Json::Json(const Column& column)
    : Json(Object({{"name", column.name}, {"type", column.type.SqlName()}})) {}

Json Json::Object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object(nullptr);
  object.text_ = "{}";
  for (const auto& [name, value] : members) object.Add(name, value);
  return object;
}

Json Json::Parse(std::string_view text) {
  Json value(nullptr);
  const auto parsed = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!parsed.is_discarded()) value.text_ = Dump(parsed);
  return value;
}

Json Json::TextOrNull(std::string_view text) { return text.empty() ? nullptr : Json(text); }

Json Json::Instant(std::optional<int64_t> time) {
  return time ? Json(FormatInstant(*time)) : Json(nullptr);
}

Json& Json::Add(std::string_view name, const Json& value) {
  text_.pop_back();
  text_ += fmt::format("{}{}:{}}}", text_.size() > 1 ? "," : "", Dump(name), value.text_);
  return *this;
}

Json& Json::AddContents(const std::optional<TableVersion>& table) {
  return Add("snapshot", table ? Json(table->snapshot) : nullptr)
      .Add("rows", table ? Json(table->rows) : nullptr)
      .Add("bytes", table ? Json(table->bytes) : nullptr)
      .Add("files", table ? Json(table->files) : nullptr);
}

void Json::Write() const { WriteResult(text_ + "\n"); }

}  // namespace tarn
