// The formats that give each row a line of its own.

#include <algorithm>
#include <array>

#include "base/terminal_text.h"
#include "sql/formats/formats.h"

namespace tarn {
namespace {

// Defuses the text that runs from `start` to the end of `out`. A spreadsheet that expects another
// separator overlooks the quotes, so a cell can also begin after a semicolon, tab or line break.
void DefuseFormulas(size_t start, std::string& out) {
  static constexpr auto kMarks =
      std::to_array<std::string_view>({"=", "+", "-", "@", "＝", "＋", "－", "＠"});
  const std::string text = out.substr(start);
  out.resize(start);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view cell =
        rest.substr(0, std::min(rest.find_first_of(";\t\r\n"), rest.size() - 1) + 1);
    const std::string_view first =
        cell.substr(std::min(cell.find_first_not_of(" \""), cell.size()));
    if (std::ranges::any_of(kMarks, [&](auto mark) { return first.starts_with(mark); }) ||
        (rest.size() == text.size() && (cell == "\t" || cell == "\r"))) {
      out += '\'';
    }
    out += cell;
    rest.remove_prefix(cell.size());
  }
}

// Quotes the field that runs from `start` to the end of `out`, if a reader could misread it.
void QuoteCsvField(const ResultStyle& style, size_t start, std::string& out) {
  const std::string_view field = std::string_view(out).substr(start);
  const auto is_special = [](char c) { return c == '"' || c == '\n' || c == '\r'; };
  if (!field.empty() && field != style.null_text && std::ranges::none_of(field, is_special) &&
      field.find(style.separator) == std::string_view::npos) {
    return;
  }
  const std::string text(field);
  out.resize(start);
  out += '"';
  for (const char c : text) {
    if (c == '"') out += c;
    out += c;
  }
  out += '"';
}

void AppendCsvHeader(const ValuePrinter& table, const ResultStyle& style, std::string& out) {
  for (const ValuePrinter& column : table.children()) {
    if (&column != table.children().data()) out += style.separator;
    const size_t start = out.size();
    out += column.name();
    if (style.for_spreadsheet) DefuseFormulas(start, out);
    QuoteCsvField(style, start, out);
  }
  out += '\n';
}

void AppendCsvRow(const ValuePrinter& table, const ArrowArray& batch, int64_t row,
                  const ResultStyle& style, std::string& out) {
  for (size_t i = 0; i < table.children().size(); ++i) {
    const ValuePrinter& column = table.children()[i];
    if (i > 0) out += style.separator;
    if (column.IsNull(*batch.children[i], row)) {
      out += style.null_text;
    } else {
      const size_t start = out.size();
      column.AppendText(*batch.children[i], row, out);
      if (style.for_spreadsheet && !column.IsNumber()) DefuseFormulas(start, out);
      QuoteCsvField(style, start, out);
    }
  }
  out += '\n';
}

void AppendMarkdownCell(std::string_view text, std::string& out) {
  out += ' ';
  for (const char c : Printable(text)) {
    if (std::string_view("\\|<[*`&").find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  out += " |";
}

void AppendMarkdownHeader(const ValuePrinter& table, std::string& out) {
  out += '|';
  for (const ValuePrinter& column : table.children()) AppendMarkdownCell(column.name(), out);
  out += "\n|";
  for (const ValuePrinter& column : table.children()) out += column.IsNumber() ? "--:|" : "---|";
  out += '\n';
}

void AppendMarkdownRow(const ValuePrinter& table, const ArrowArray& batch, int64_t row,
                       std::string& out) {
  out += '|';
  for (size_t i = 0; i < table.children().size(); ++i) {
    AppendMarkdownCell(table.children()[i].Text(*batch.children[i], row).value_or("NULL"), out);
  }
  out += '\n';
}

}  // namespace

void WriteLines(const ValuePrinter& table, QueryResult& result, const ResultStyle& style,
                const ByteSink& sink) {
  std::string out;
  if (style.format == Format::kJson) out += '[';
  if (style.format == Format::kCsv && style.for_spreadsheet) out += "\uFEFF";
  if (style.format == Format::kCsv && style.header) AppendCsvHeader(table, style, out);
  if (style.format == Format::kMarkdown) AppendMarkdownHeader(table, out);
  bool first = true;
  while (const ArrowOwner<ArrowArray> batch = result.Next()) {
    for (int64_t row = 0; row < batch->length; ++row, first = false) {
      if (style.format == Format::kCsv) {
        AppendCsvRow(table, *batch, row, style, out);
      } else if (style.format == Format::kMarkdown) {
        AppendMarkdownRow(table, *batch, row, out);
      } else {
        if (style.format == Format::kJson && !first) out += ",\n";
        table.AppendText(*batch, row, out);
        if (style.format == Format::kJsonLines) out += '\n';
      }
    }
    sink(out);
    out.clear();
  }
  if (style.format == Format::kJson) out += "]\n";
  sink(out);
}

}  // namespace tarn
