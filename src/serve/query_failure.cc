#include <array>
#include <utility>

#include "serve/query_service.h"

namespace tarn {

QueryFailure FailureOf(const Error& error) {
  using enum QueryFailure;
  static constexpr auto kOpenings = std::to_array<std::pair<std::string_view, QueryFailure>>({
      {"--safe does not allow", kForbidden},
      {"Permission Error", kForbidden},
      {"--safe reads only", kNoTable},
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

}  // namespace tarn
