#include "connectors/files/text/written_date.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/text.h"

namespace tarn::files {
namespace {

struct Word {
  int number = 0;
  size_t digits = 0;  // None in a month's name.

  bool IsYear() const { return digits == 4; }
  bool IsShort() const { return digits == 1 || digits == 2; }
  bool IsName() const { return digits == 0 && number > 0; }
};

void Skip(std::string_view& text, std::string_view marks) {
  text.remove_prefix(std::min(text.find_first_not_of(marks), text.size()));
}

Word TakeWord(std::string_view& text) {
  constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  Word word;
  if (!text.starts_with('-'))
    word.digits = std::from_chars(text.begin(), text.end(), word.number).ptr - text.begin();
  const size_t size = word.digits > 0 ? word.digits : text.find_first_of(" -/.,");
  if (word.digits == 0 && size >= 3) {
    const std::string name = Lowercase(text.substr(0, size));
    const auto* const month =
        std::ranges::find_if(kMonths, [&](auto full) { return full.starts_with(name); });
    if (month != kMonths.end()) word.number = static_cast<int>(month - kMonths.begin()) + 1;
  }
  text.remove_prefix(std::min(size, text.size()));
  return word;
}

std::string IsoClock(std::string_view text) {
  Word hour = TakeWord(text);
  const std::string half = Lowercase(text.substr(text.size() - std::min<size_t>(text.size(), 2)));
  if (half == "am" || half == "pm") {
    if (hour.number < 1 || hour.number > 12) return "?";
    hour.number = (hour.number % 12) + (half == "pm" ? 12 : 0);
    text = Trim(text.substr(0, text.size() - 2));
  }
  return hour.IsShort() ? fmt::format(" {:02}{}", hour.number, text) : "?";
}

}  // namespace

std::string IsoTime(std::string_view text, Spelling spelling) {
  constexpr size_t kLongest = 64;
  if (text.size() > kLongest) return "";
  std::array<Word, 3> words;
  std::string marks;
  for (Word& word : words) {
    word = TakeWord(text);
    if (&word == &words.back()) break;
    marks += text.substr(0, 1);
    Skip(text, " -/.,");
  }
  auto [day, month, year] = words;
  const bool has_name = day.IsName() || month.IsName();
  if (!has_name && marks != "--" && marks != "//" && marks != "..") return "";
  if (day.IsYear()) {
    std::swap(day, year);
  } else if (day.IsName() || (!has_name && marks != ".." && spelling == Spelling::kMonthFirst)) {
    std::swap(day, month);
  } else if (!has_name && marks != ".." && spelling != Spelling::kDayFirst &&
             day.number != month.number) {
    return "";
  }
  if (!year.IsYear() || !day.IsShort() || !(month.IsShort() || month.IsName())) return "";
  Skip(text, " ,T");
  return fmt::format("{:04}-{:02}-{:02}{}", year.number, month.number, day.number,
                     text.empty() ? "" : IsoClock(text));
}

}  // namespace tarn::files
