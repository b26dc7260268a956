#include "serve/http/query_route.h"

#include <memory>
#include <utility>

#include "serve/http/query_body.h"

namespace tarn {
namespace {

std::string_view ContentType(Format format) {
  switch (format) {
    case Format::kJson:
      return "application/json";
    case Format::kJsonLines:
      return "application/x-ndjson";
    case Format::kCsv:
      return "text/csv; charset=utf-8";
    case Format::kMarkdown:
      return "text/markdown; charset=utf-8";
    case Format::kParquet:
      return "application/vnd.apache.parquet";
    case Format::kArrow:
      return "application/vnd.apache.arrow.stream";
    case Format::kTable:
      break;
  }
  return "text/plain; charset=utf-8";
}

HttpReply Refusal(const Error& error) {
  switch (FailureOf(error)) {
    case QueryFailure::kWrong:
    case QueryFailure::kNoTable:
      return HttpReply::Refusal(400, error.kind() == ErrorKind::kUsage ? "usage" : "query", error);
    case QueryFailure::kForbidden:
      return HttpReply::Refusal(403, "forbidden", error);
    case QueryFailure::kTooLarge:
      return HttpReply::Refusal(413, "limit", error);
    case QueryFailure::kTimedOut:
      return HttpReply::Refusal(504, "limit", error);
    case QueryFailure::kOutOfMemory:
      return HttpReply::Refusal(507, "limit", error);
    case QueryFailure::kBusy:
    case QueryFailure::kCancelled:
      return HttpReply::Refusal(503, "busy", error);
    case QueryFailure::kServer:
      break;
  }
  return HttpReply::Refusal(500, "server", error);
}

HttpReply AnswerQuery(QueryService& service, const HttpRequest& http) try {
  QueryRequest request = ParseQueryBody(http.body);
  if (const auto format = http.Parameter("format")) request.style.format = ParseFormat(*format);
  request.abandoned = [&client = http.client] { return client.HasLeft(); };
  HttpReply reply = {.content_type = ContentType(request.style.format)};
  const std::shared_ptr<Answer> answer = service.Start(std::move(request));
  reply.body = answer->Next();
  if (!answer->done()) reply.rest = [answer] { return answer->Next(); };
  return reply;
} catch (const Error& error) {
  return Refusal(error);
}

}  // namespace

HttpRoute QueryRoute(QueryService& service) {
  return {.method = "POST", .path = "/query", .handle = [&service](const HttpRequest& request) {
            return AnswerQuery(service, request);
          }};
}

}  // namespace tarn
