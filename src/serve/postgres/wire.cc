#include "serve/postgres/wire.h"

#include <algorithm>
#include <utility>

#include "base/utf8.h"
#include "serve/query_failure.h"

namespace tarn::pgwire {
namespace {

const char* CodeOfWrongQuery(std::string_view message) {
  static constexpr auto kOpenings = std::to_array<std::pair<std::string_view, const char*>>({
      {"Parser Error", state::kSyntax},
      {"Binder Error: Referenced column", state::kUndefinedColumn},
      {"Binder Error: No function matches", state::kUndefinedFunction},
      {"Catalog Error: Scalar Function", state::kUndefinedFunction},
      {"Conversion Error", state::kInvalidText},
      {"Out of Range Error", state::kDataException},
      {"Invalid Input Error", state::kDataException},
  });
  for (const auto& [opening, code] : kOpenings) {
    if (message.starts_with(opening)) return code;
  }
  return state::kAccessRuleOrSyntax;
}

const char* CodeOf(const Error& error) {
  switch (FailureOf(error)) {
    case QueryFailure::kWrong:
      return CodeOfWrongQuery(error.what());
    case QueryFailure::kForbidden:
      return state::kInsufficientPrivilege;
    case QueryFailure::kNoTable:
      return state::kUndefinedTable;
    case QueryFailure::kTooLarge:
      return state::kLimitExceeded;
    case QueryFailure::kTimedOut:
    case QueryFailure::kCancelled:
      return state::kCancelled;
    case QueryFailure::kOutOfMemory:
      return state::kOutOfMemory;
    case QueryFailure::kBusy:
      return state::kInsufficientResources;
    default:
      return state::kInternal;
  }
}

}  // namespace

Rejection Rejection::Of(const Error& error) { return {CodeOf(error), error.what(), error.hint()}; }

Message& Message::Int16(int number) {
  AppendBigEndian(static_cast<uint16_t>(number), bytes_);
  return *this;
}

Message& Message::Int32(int64_t number) {
  AppendBigEndian(static_cast<uint32_t>(number), bytes_);
  return *this;
}

Message& Message::Bytes(std::string_view bytes) {
  bytes_ += bytes;
  return *this;
}

Message& Message::Text(std::string_view text) {
  std::ranges::remove_copy(text, std::back_inserter(bytes_), '\0');
  bytes_ += '\0';
  return *this;
}

std::string Message::Finish() {
  postgres::Put(static_cast<uint32_t>(bytes_.size() - 1), &bytes_[1]);
  return std::move(bytes_);
}

std::string ErrorResponse(const Rejection& rejection, std::string_view severity) {
  Message message('E');
  message.Bytes("S").Text(severity).Bytes("V").Text(severity);
  message.Bytes("C").Text(rejection.code).Bytes("M").Text(rejection.what());
  if (!rejection.hint.empty()) message.Bytes("H").Text(rejection.hint);
  if (rejection.routine != nullptr) message.Bytes("R").Text(rejection.routine);
  return message.Text("").Finish();
}

std::string_view TakeMessage(std::string_view& messages) {
  std::string_view length = messages.substr(1);
  return postgres::TakeBytes(messages, 1 + size_t{postgres::Take<uint32_t>(length)});
}

std::string_view Fields::Bytes(size_t size) {
  if (size > rest_.size()) throw Rejection(state::kProtocolViolation, "a message ends too early");
  return postgres::TakeBytes(rest_, size);
}

uint16_t Fields::Int16() {
  std::string_view bytes = Bytes(2);
  return postgres::Take<uint16_t>(bytes);
}

int32_t Fields::Int32() {
  std::string_view bytes = Bytes(4);
  return postgres::Take<int32_t>(bytes);
}

std::string Fields::Text() {
  std::string text(Bytes(rest_.find('\0')));
  Bytes(1);
  if (IsUtf8(text)) return text;
  throw Rejection(state::kNotInRepertoire, "a message holds text that is not UTF-8",
                  "set the client's encoding to UTF8");
}

std::optional<std::string_view> Fields::Value() {
  const int32_t size = Int32();
  return size == -1 ? std::nullopt : std::optional(Bytes(static_cast<uint32_t>(size)));
}

std::vector<bool> Fields::Formats() {
  std::vector<bool> formats(Int16());
  for (auto&& is_binary : formats) {
    const uint16_t code = Int16();
    if (code > 1) throw Rejection(state::kProtocolViolation, "a format is neither text nor binary");
    is_binary = code == 1;
  }
  return formats;
}

}  // namespace tarn::pgwire
