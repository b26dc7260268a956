#include <fmt/format.h>

#include "base/terminal_text.h"
#include "base/utf8.h"
#include "serve/http/http_server.h"
#include "sql/scalar_text.h"

namespace tarn {
namespace {

std::string JsonText(std::string_view text) {
  std::string json;
  AppendJsonString(IsUtf8(text) ? std::string(text) : Printable(text), json);
  return json;
}

}  // namespace

HttpReply HttpReply::Refusal(int status, std::string_view kind, const Error& error) {
  return {.status = status,
          .body = fmt::format(R"({{"error":{{"kind":{},"message":{},"hint":{}}}}})"
                              "\n",
                              JsonText(kind), JsonText(error.what()),
                              error.hint().empty() ? "null" : JsonText(error.hint()))};
}

}  // namespace tarn
