#include "serve/query_failure.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tarn {

QueryFailure FailureOf(const Error& error) {
  using enum QueryFailure;
  static constexpr auto kOpenings = std::to_array<std::pair<std::string_view, QueryFailure>>({
      {"the server does not allow", kForbidden},
      {"Permission Error", kForbidden},
      {"the server reads only", kNoTable},
      {"the request is larger", kTooLarge},
      {"the query timed out", kTimedOut},
      {"Out of Memory", kOutOfMemory},
      {"FATAL Error", kServer},
      {"INTERNAL Error", kServer},
  });
  for (const auto& [opening, failure] : kOpenings) {
    if (std::string_view(error.what()).starts_with(opening)) return failure;
  }
  switch (error.kind()) {
    case ErrorKind::kUsage:
    case ErrorKind::kQuery:
    case ErrorKind::kData:
      return kWrong;
    case ErrorKind::kBusy:
      return kBusy;
    case ErrorKind::kInterrupted:
      return kCancelled;
    default:
      return kServer;
  }
}

Error ForClient(const Error& error) {
  static constexpr auto kHints = std::to_array<std::pair<std::string_view, const char*>>({
      {"--param", "send a value for each parameter"},
      {"--arg", "send one value for each parameter"},
      {"the shell", "send only the parameters that the SQL names"},
      {"--memory", "narrow the query, or raise the server's --memory"},
      {"--lake", "sync a table first"},
      {"--at", ""},
      {"--threads", ""},
  });
  std::string message = error.what();
  message.resize(std::min(message.find("\n\nStack Trace:"), message.size()));
  for (const auto& [option, words] :
       {std::pair<std::string_view, const char*>("--safe", "the server"),
        {"--arg", "the request"}}) {
    const size_t found = message.find(option);
    if (found == 0 || (found != std::string::npos && error.kind() == ErrorKind::kUsage)) {
      message.replace(found, option.size(), words);
    }
  }
  std::string hint = error.hint();
  for (const auto& [phrase, replacement] : kHints) {
    if (error.hint().find(phrase) != std::string::npos) hint = replacement;
  }
  return Error(error.kind(), std::move(message)).WithHint(std::move(hint));
}

}  // namespace tarn
