#include "cli/text_table.h"

#include <algorithm>
#include <utility>

#include "base/terminal_text.h"

namespace tarn {

TextTable::TextTable(std::initializer_list<std::string_view> headings) : widths_(headings.size()) {
  std::vector<std::string> cells;
  for (const std::string_view heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    cells.emplace_back(heading.substr(right_aligned_.back() ? 1 : 0));
  }
  AddRow(std::move(cells));
}

void TextTable::AddRow(std::vector<std::string> cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = Printable(cells[i]);
    widths_.at(i) = std::max(widths_.at(i), TerminalWidth(cells[i]));
  }
  rows_.push_back(std::move(cells));
}

std::string TextTable::Render(std::string_view indent) const {
  std::string text;
  for (const std::vector<std::string>& cells : rows_) {
    std::string line(indent);
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths_[i] - TerminalWidth(cells[i]), ' ');
      line += (right_aligned_[i] ? padding + cells[i] : cells[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + "\n";
  }
  return text;
}

}  // namespace tarn
