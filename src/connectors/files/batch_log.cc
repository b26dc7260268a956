#include "connectors/files/batch_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/hash.h"

namespace tarn::files {

BatchLog::BatchLog(const std::string& text) {
  std::istringstream words(text);
  for (Run run; words >> std::hex >> run.stem >> run.first >> run.last;) runs_.push_back(run);
}

BatchLog::Run BatchLog::RunOf(std::string_view id) {
  constexpr size_t kMostDigits = 18;
  const size_t digits = std::min(id.size() - (id.find_last_not_of("0123456789") + 1), kMostDigits);
  // The count of digits keeps "07" from being "7".
  Run run = {.stem = Hash64(id.substr(0, id.size() - digits), digits)};
  std::from_chars(id.end() - digits, id.end(), run.first);
  run.last = run.first;
  return run;
}

bool BatchLog::Has(std::string_view id) const {
  const Run one = RunOf(id);
  return std::ranges::any_of(runs_, [&](const Run& run) {
    return run.stem == one.stem && run.first <= one.first && one.first <= run.last;
  });
}

void BatchLog::Add(std::string_view id) {
  constexpr size_t kMostRuns = 10'000;
  Run joined = RunOf(id);
  std::erase_if(runs_, [&](const Run& run) {
    if (run.stem != joined.stem || run.first > joined.last + 1 || joined.first > run.last + 1)
      return false;
    joined.first = std::min(joined.first, run.first);
    joined.last = std::max(joined.last, run.last);
    return true;
  });
  if (runs_.size() == kMostRuns) runs_.erase(runs_.begin());
  runs_.push_back(joined);
}

std::string BatchLog::ToText() const {
  std::string text;
  for (const Run& run : runs_)
    text += fmt::format("{:x} {:x} {:x} ", run.stem, run.first, run.last);
  return text + ".";
}

}  // namespace tarn::files
