#include "connectors/files/csv/settings.h"

#include <fmt/format.h>

#include <iterator>
#include <map>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text.h"

namespace tarn::files {

CsvSettings CsvSettings::Of(const ReadRequest& request) {
  using enum Spelling;
  CsvSettings settings;
  const std::map<std::string, std::optional<bool>*> switches = {{"header", &settings.header},
                                                                {"totals", &settings.totals},
                                                                {"units", &settings.units},
                                                                {"repeats", &settings.repeats}};
  if (request.format == "tsv") settings.separator = '\t';
  for (const auto& [name, value] : request.csv) {
    const auto require = [&](bool holds, std::string_view what) {
      if (holds) return;
      throw Error(ErrorKind::kUsage, fmt::format("--csv {} cannot be '{}'", name, value))
          .WithHint(fmt::format("give {}", what));
    };
    const bool is_mark = value.size() == 1 && value != "\n" && value != "\r";
    if (name == "separator") {
      require(is_mark || value == "tab" || value == "\\t", "one character, or tab");
      settings.separator = is_mark ? value[0] : '\t';
    } else if (name == "quote") {
      require(is_mark || value == "none", "one character, or none");
      settings.quote = is_mark ? value[0] : '\0';
    } else if (name == "skip") {
      settings.skip = NumberFrom<int64_t>(value);
      require(settings.skip >= 0, "the number of lines above the table");
    } else if (switches.contains(name)) {
      require(value == "true" || value == "false", "true or false");
      *switches.at(name) = value == "true";
    } else if (name == "symbols") {
      require(value.find_first_of("0123456789-.,") == std::string::npos,
              "such symbols as $ or %, with spaces between");
      std::istringstream words(value);
      settings.symbols.assign(std::istream_iterator<std::string>(words), {});
    } else if (name == "decimal") {
      require(value == "." || value == ",", "a point or a comma");
      settings.spellings &= ~Bit(value == "." ? kDecimalComma : kGrouped);
    } else if (name == "dates") {
      require(value == "dmy" || value == "mdy", "dmy or mdy");
      settings.spellings &= ~Bit(value == "dmy" ? kMonthFirst : kDayFirst);
    } else if (name == "null") {
      settings.null = value;
    } else if (name == "encoding") {
      settings.encoding = value;
    } else {
      const std::vector<std::string> names = {"separator", "quote", "skip",    "header",
                                              "totals",    "units", "repeats", "symbols",
                                              "decimal",   "dates", "null",    "encoding"};
      throw Error(ErrorKind::kUsage, fmt::format("--csv has no setting '{}'", name))
          .WithHint(SuggestName(name, names, "settings"));
    }
  }
  if (settings.separator == settings.quote) {
    throw Error(ErrorKind::kUsage, "--csv gives the separator and the quote one character")
        .WithHint("change one of them");
  }
  return settings;
}

}  // namespace tarn::files
