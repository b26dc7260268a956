#include "sync/table_options.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text.h"
#include "base/units.h"
#include "connectors/column_choice.h"
#include "connectors/registry.h"

namespace tarn {
namespace {

std::string Last(const Settings& settings, const std::string& name) {
  const auto found = settings.find(name);
  return found == settings.end() || found->second.empty() ? "" : found->second.back();
}

std::vector<std::string> Items(const Settings& settings, const std::string& name) {
  std::vector<std::string> items;
  const auto found = settings.find(name);
  if (found == settings.end()) return items;
  for (const std::string& value : found->second) {
    std::ranges::move(SplitList(value), std::back_inserter(items));
  }
  return items;
}

std::vector<std::string> Names(const Settings& settings, const std::string& name) {
  std::vector<std::string> names = Items(settings, name);
  for (std::string& item : names) item = Unquote(item);
  return names;
}

PartitionKey ParsePartitionKey(std::string_view item) {
  const size_t open = item.find('(');
  if (open == std::string_view::npos || !item.ends_with(')')) return {.name = Unquote(item)};
  const size_t equals = item.substr(0, open).rfind('=');
  const size_t start = equals == std::string_view::npos ? 0 : equals + 1;
  const std::string function = Lowercase(Trim(item.substr(start, open - start)));
  const std::map<std::string, DatePart> parts = {{"date", DatePart::kDate},
                                                 {"year", DatePart::kYear},
                                                 {"month", DatePart::kMonth},
                                                 {"hour", DatePart::kHour}};
  const auto part = parts.find(function);
  if (part == parts.end()) {
    throw Error(ErrorKind::kUsage, fmt::format("cannot partition by '{}'", item))
        .WithHint("write a column, or NAME=date(COLUMN); year, month and hour also work");
  }
  return {.name = start == 0 ? function : Unquote(Trim(item.substr(0, equals))),
          .part = part->second,
          .of = Unquote(Trim(item.substr(open + 1, item.size() - open - 2)))};
}

double ParsePercent(std::string_view text) {
  const double percent = NumberFrom<double>(Trim(text.substr(0, text.find('%')))).value_or(-1);
  // Without the sign, 0.2 could mean a fifth and 500 could mean rows.
  const bool has_unit = Trim(text).ends_with('%') || percent == 0;
  if (has_unit && percent >= 0 && percent <= 100) return percent;
  throw Error(ErrorKind::kUsage, fmt::format("--max-delete '{}' is not a percentage", text))
      .WithHint("write it from 0% to 100%, such as 20%");
}

}  // namespace

TableOptions TableOptions::Parse(const Settings& settings) {
  TableOptions options = {.query = Last(settings, "query"),
                          .columns = Names(settings, "columns"),
                          .exclude = Names(settings, "exclude"),
                          .timezone = Last(settings, "timezone"),
                          .key = Names(settings, "key"),
                          .keep_deleted = Last(settings, "keep_deleted") == "true",
                          .cursor = Unquote(Last(settings, "cursor")),
                          .lookback = Last(settings, "lookback"),
                          .cdc = Last(settings, "cdc") == "true",
                          .keep_bad_rows = EqualsIgnoringCase(Last(settings, "bad_rows"), "keep")};
  options.apply_row_security = Last(settings, "row_security") == "apply";
  options.format = Last(settings, "format");
  if (const auto csv = settings.find("csv"); csv != settings.end()) {
    for (const std::string& pair : csv->second) {
      const size_t equals = pair.find('=');
      if (pair.empty()) continue;
      options.csv[pair.substr(0, equals)] = pair.substr(std::min(equals, pair.size() - 1) + 1);
    }
  }
  options.start = Last(settings, "start");
  for (const auto& [name, values] : settings) {
    if (name.starts_with(kOptionPrefix))
      options.stream_options[name.substr(kOptionPrefix.size())] = Last(settings, name);
  }
  options.password = {.variable = Last(settings, "password_env"),
                      .file = Last(settings, "password_file")};
  if (!options.password.variable.empty() && !options.password.file.empty()) {
    throw Error(ErrorKind::kUsage, "--password-env and --password-file exclude each other")
        .WithHint("give one of them");
  }
  for (const std::string& item : Items(settings, "type")) {
    const size_t equals = item.rfind('=');
    if (equals == std::string::npos) {
      throw Error(ErrorKind::kUsage, fmt::format("--type '{}' names no type", item))
          .WithHint("write COLUMN=TYPE, such as price=DOUBLE");
    }
    options.types[Lowercase(Unquote(Trim(item.substr(0, equals))))] = Trim(item.substr(equals + 1));
  }
  for (const std::string& item : Items(settings, "partition_by")) {
    options.partition_by.push_back(ParsePartitionKey(item));
  }
  if (const std::string text = Last(settings, "retain"); !text.empty())
    options.retain = ParseDuration(text);
  if (const std::string text = Last(settings, "max_delete"); !text.empty())
    options.max_delete_percent = ParsePercent(text);
  if (const std::string text = Last(settings, "compression"); !text.empty())
    options.compression = Compression::Parse(text);
  return options;
}

bool IsStream(const Definition& definition) {
  return !definition.sources.empty() && StreamTraitsOf(definition.sources[0].address);
}

bool TableOptions::ReadsAs(const TableOptions& other) const {
  return query == other.query && columns == other.columns && exclude == other.exclude &&
         types == other.types && timezone == other.timezone && partition_by == other.partition_by &&
         retain == other.retain && cursor == other.cursor && keep_bad_rows == other.keep_bad_rows &&
         apply_row_security == other.apply_row_security && format == other.format &&
         csv == other.csv;
}

bool TableOptions::Picks(const std::string& column) const { return IsPicked(column, *this); }

std::string TableOptions::TypeOf(const std::string& column) const {
  const auto found = types.find(Lowercase(column));
  return found == types.end() ? "" : found->second;
}

}  // namespace tarn
