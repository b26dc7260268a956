#include "connectors/files/csv/header.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "connectors/files/text/written_date.h"

namespace tarn::files {
namespace {

constexpr size_t kSampleRows = 40;
constexpr size_t kMostColumns = 10'000;

struct Row {
  std::vector<std::string> cells;  // Trimmed.
  std::vector<std::string> fields;
  int64_t line = 0;
  size_t rest = 0;  // The bytes after it.
  bool follows_blank = false;

  size_t Filled() const { return cells.size() - std::ranges::count(cells, ""); }
};

// The first rows that are not blank, as one punctuation splits them.
struct Sample {
  Punctuation punctuation;
  std::vector<Row> rows;
  size_t width = 1;    // That of most rows.
  int64_t agreed = 0;  // How many have it.
  std::optional<int64_t> broken_at;

  Sample(std::string_view text, int64_t first_line, Punctuation marks) : punctuation(marks) {
    Records records(text, first_line, punctuation);
    Arena arena;
    std::map<size_t, int64_t> widths;
    for (bool blank = false; rows.size() < kSampleRows && records.Next(arena);) {
      const bool was_blank = std::exchange(blank, records.IsBlank());
      if (blank) continue;
      Row& row = rows.emplace_back(
          Row{.line = records.line(), .rest = records.rest().size(), .follows_blank = was_blank});
      for (const Value& field : records.fields()) {
        row.cells.emplace_back(Trim(field.bytes()));
        row.fields.emplace_back(field.bytes());
      }
      const int64_t count = ++widths[row.cells.size()];
      if (count > agreed || (count == agreed && row.follows_blank)) {
        width = row.cells.size();
        agreed = count;
      }
    }
    if (records.broken()) broken_at = records.line();
  }

  auto Merit() const { return std::tuple(width > 1, agreed, width); }
};

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return line;
}

// Whether the first line with a separator has a space after each.
bool IsSpaced(std::string_view text, char separator) {
  std::string_view line;
  while (!text.empty() && line.find(separator) == std::string_view::npos) line = TakeLine(text);
  const std::string bare(1, separator);
  size_t count = 0;
  for (size_t at = 0; (at = line.find(bare + ' ', at)) != std::string_view::npos; ++at) ++count;
  return count > 0 && std::cmp_equal(count, std::ranges::count(line, separator));
}

Sample BestSample(std::string_view text, int64_t first_line, std::string_view separators,
                  char quote) {
  std::optional<Sample> best;
  for (const char separator : separators) {
    if (best && text.find(separator) == std::string_view::npos) continue;
    Sample sample(text, first_line,
                  {.separator = separator, .quote = quote, .spaced = IsSpaced(text, separator)});
    if (!best || sample.Merit() > best->Merit()) best = std::move(sample);
  }
  return std::move(*best);
}

// A title is set off by an empty line or marked by '#', or else fills few cells of a wide sheet.
size_t FindHeader(const Sample& sample, const InputFile& file) {
  const auto is_full = [&](const Row& row) {
    const size_t trailing =
        std::ranges::find_if_not(row.cells.rbegin(), row.cells.rend(), &std::string::empty) -
        row.cells.rbegin();
    return row.cells.size() - trailing <= sample.width && 2 * row.Filled() > sample.width;
  };
  const auto full = std::ranges::find_if(sample.rows, is_full);
  if (full == sample.rows.begin() || full == sample.rows.end()) return 0;
  const auto is_comment = [](const Row& row) { return row.cells[0].starts_with('#'); };
  const auto is_title = [&](const Row& row) { return row.Filled() == 1 && sample.width > 3; };
  if (full->follows_blank || std::all_of(sample.rows.begin(), full, is_comment) ||
      std::all_of(sample.rows.begin(), full, is_title))
    return full - sample.rows.begin();
  const int64_t first = sample.rows[0].line;
  throw Error(ErrorKind::kData,
              fmt::format("{} has {}, but the rows below have {}: it may be a title or the header",
                          file.Place("line", first), FormatCount(sample.rows[0].Filled(), "name"),
                          sample.width))
      .WithHint(fmt::format("add --csv skip={} if line {} is the header, or --csv skip={} if line "
                            "{} is",
                            full->line - 1, full->line, first - 1, first));
}

bool IsNumberOrDate(const std::string& cell) {
  const bool is_number = cell.find_first_not_of("0123456789-+.,") == std::string::npos &&
                         cell.find_first_of("0123456789") != std::string::npos;
  return is_number || !IsoTime(cell, Spelling::kDayFirst).empty();
}

// Whether each column of numbers or dates has one in its first row too.
bool LooksLikeData(std::span<const Row> rows) {
  bool found = false;
  for (size_t column = 0; column < rows[0].cells.size(); ++column) {
    const std::string& first = rows[0].cells[column];
    const auto below = [&](auto is) {
      return std::ranges::any_of(rows.subspan(1), [&](const Row& row) {
        return column < row.cells.size() && !row.cells[column].empty() && is(row.cells[column]);
      });
    };
    if (first.empty() || below(std::not_fn(IsNumberOrDate))) continue;
    if (IsNumberOrDate(first)) {
      found = true;
    } else if (below(IsNumberOrDate)) {
      return false;
    }
  }
  return found;
}

// The cell that makes the second row look like one of units: it holds no number or date itself, and
// a word above a column of them. Empty if there is none.
std::string UnitIn(std::span<const Row> rows, const CsvSettings& settings) {
  constexpr std::array kNulls = {"na", "n/a", "#n/a", "nan", "null", "none",     "-",
                                 "--", "?",   "\\n",  "inf", "-inf", "infinity", "-infinity"};
  if (rows.size() < 4 || std::ranges::any_of(rows[1].cells, IsNumberOrDate)) return "";
  for (size_t column = 0; column < rows[1].cells.size(); ++column) {
    const std::string& cell = rows[1].cells[column];
    if (cell.empty() || std::isdigit(static_cast<unsigned char>(cell[0])) != 0 ||
        cell == settings.null || std::ranges::count(kNulls, Lowercase(cell)) > 0)
      continue;
    size_t filled = 0;
    size_t numbers = 0;
    for (const Row& row : rows.subspan(2)) {
      if (column >= row.cells.size() || row.cells[column].empty()) continue;
      ++filled;
      numbers += IsNumberOrDate(row.cells[column]) ? 1 : 0;
    }
    if (numbers >= 2 && numbers == filled) return cell;
  }
  return "";
}

std::vector<std::string> NamesIn(const Row& row, const InputFile& file) {
  std::vector<std::string> names = row.cells;
  while (names.size() > 1 && names.back().empty()) names.pop_back();
  // pandas and R leave their row numbers unnamed.
  if (names[0].empty()) names[0] = "column1";
  std::set<std::string> seen;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto fault = [&](std::string_view what, std::string hint) {
      return Error(ErrorKind::kData,
                   fmt::format("column {} in {} {}", i + 1, file.Place("line", row.line), what))
          .WithHint(std::move(hint));
    };
    if (!IsUtf8(names[i]) || names[i].find('\0') != std::string::npos)
      throw fault("has a name that is not UTF-8 text", "name the encoding: --csv encoding=NAME");
    if (names[i].empty()) {
      throw fault(
          "has no name",
          fmt::format("name it, or add --csv skip={} if the header is further down", row.line));
    }
    if (!seen.insert(Lowercase(names[i])).second)
      throw fault(fmt::format("repeats the name '{}'", names[i]), "rename one of them");
  }
  return names;
}

}  // namespace

Error BrokenQuote(const InputFile& file, int64_t line) {
  return Error(ErrorKind::kData,
               fmt::format("the row at {} has a quote that does not close at the end of its field",
                           file.Place("line", line)))
      .WithHint(
          "double each quote within a quoted field; if quotes mean nothing in this file, add "
          "--csv quote=none");
}

Header Header::Of(std::string_view text, const CsvSettings& settings, const InputFile& file) {
  const size_t size = text.size();
  int64_t line = 1;
  for (; line <= settings.skip.value_or(0); ++line) {
    if (text.empty()) throw file.Unreadable("CSV", "--csv skip passes its end or its first 64 kB");
    TakeLine(text);
  }
  std::string separators = Ending::Of(file.name).format == "tsv" ? "\t" : ",;\t|";
  if (std::string_view rest = text; text.starts_with("sep=") && TakeLine(rest).size() == 5) {
    separators = std::exchange(text, rest).substr(4, 1);
    ++line;
  }
  if (settings.separator) separators = *settings.separator;

  const Sample sample = BestSample(text, line, separators, settings.quote);
  Header header = {.punctuation = sample.punctuation, .bytes = size - text.size()};
  if (sample.rows.empty() && sample.broken_at) throw BrokenQuote(file, *sample.broken_at);
  if (sample.rows.empty()) return header;
  if (sample.rows[0].cells.size() > kMostColumns)
    throw file.Unreadable("CSV",
                          fmt::format("it has over {}", FormatCount(kMostColumns, "column")));
  if (settings.header == false) {
    while (header.names.size() < sample.width)
      header.names.push_back(fmt::format("column{}", header.names.size() + 1));
    return header;
  }
  const auto rows = std::span(sample.rows).subspan(settings.skip ? 0 : FindHeader(sample, file));
  if (!settings.header && LooksLikeData(rows)) {
    throw Error(ErrorKind::kData, fmt::format("{} may be the header or a row of data",
                                              file.Place("line", rows[0].line)))
        .WithHint("say which with --csv header=true or --csv header=false");
  }
  header.names = NamesIn(rows[0], file);
  header.fields = rows[0].fields;
  if (const std::string unit = settings.units.has_value() ? "" : UnitIn(rows, settings);
      !unit.empty()) {
    throw Error(ErrorKind::kData,
                fmt::format("{} may be a row of units or of data: it has '{}' above numbers",
                            file.Place("line", rows[1].line), unit.substr(0, 40)))
        .WithHint("leave it out with --csv units=true, or take it with --csv units=false");
  }
  header.bytes = size - rows[settings.units == true && rows.size() > 1 ? 1 : 0].rest;
  header.has_title = rows.size() < sample.rows.size();
  return header;
}

}  // namespace tarn::files
