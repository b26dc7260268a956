#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/terminal_text.h"
#include "base/units.h"
#include "sql/formats/formats.h"

namespace tarn {
namespace {

using Cells = std::vector<std::string>;

// A terminal shows this many rows from each end of a longer result.
constexpr size_t kEndRows = 20;
// Elsewhere these rows set the widths, and a later cell that is wider sticks out.
constexpr size_t kMeasuredRows = 4096;
constexpr size_t kNarrowestCut = 12;
constexpr size_t kWidestPadding = 200;
constexpr size_t kFrame = 3;  // A bar and two spaces.

Cells CellsOf(const ValuePrinter& table, const ArrowArray& batch, int64_t row) {
  Cells cells;
  for (size_t i = 0; i < table.children().size(); ++i) {
    cells.push_back(Printable(table.children()[i].Text(*batch.children[i], row).value_or("NULL")));
  }
  return cells;
}

class Box {
 public:
  Box(const ValuePrinter& table, const std::vector<Cells>& rows, size_t terminal_width)
      : table_(&table), cuts_(terminal_width > 0) {
    for (const ValuePrinter& column : table.children()) {
      size_t width =
          std::max<size_t>(1, TerminalWidth(names_.emplace_back(Printable(column.name()))));
      for (const Cells& row : rows) width = std::max(width, TerminalWidth(row[widths_.size()]));
      widths_.push_back(std::min(width, cuts_ ? terminal_width : kWidestPadding));
    }
    if (cuts_) Fit(terminal_width);
  }

  size_t columns() const { return widths_.size(); }
  std::string Top() const { return Rule("┌", "┬", "┐") + Line(names_) + Rule("├", "┼", "┤"); }
  std::string Bottom() const { return Rule("└", "┴", "┘"); }

  std::string Line(const Cells& cells) const {
    std::string line;
    for (size_t i = 0; i < widths_.size(); ++i) {
      std::string cell = cells[i];
      if (cuts_ && TerminalWidth(cell) > widths_[i]) {
        cell = std::string(FitToWidth(cell, widths_[i] - 1)) + "…";
      }
      const std::string padding(widths_[i] - std::min(widths_[i], TerminalWidth(cell)), ' ');
      line += "│ " + (table_->children()[i].IsNumber() ? padding + cell : cell + padding) + " ";
    }
    return line + "│\n";
  }

 private:
  // Leaves out the last columns until the rest can fit, then cuts the widest. Numbers stay whole.
  void Fit(size_t terminal_width) {
    const auto spare = [&](size_t i) {
      const bool whole = table_->children()[i].IsNumber() || widths_[i] < kNarrowestCut;
      return whole ? 0 : widths_[i] - kNarrowestCut;
    };
    size_t narrowest = 1;
    for (size_t i = 0; i < widths_.size(); ++i) {
      narrowest += widths_[i] - spare(i) + kFrame;
      if (i > 0 && narrowest > terminal_width) widths_.resize(i);
    }
    size_t total = std::accumulate(widths_.begin(), widths_.end(), 1 + (kFrame * widths_.size()));
    for (; total > terminal_width; --total) {
      size_t widest = 0;
      for (size_t i = 1; i < widths_.size(); ++i) {
        if (spare(i) > spare(widest)) widest = i;
      }
      if (spare(widest) == 0) break;
      --widths_[widest];
    }
  }

  std::string Rule(std::string_view left, std::string_view middle, std::string_view right) const {
    std::string rule;
    for (const size_t width : widths_) {
      rule += fmt::format("{}{:─<{}}", rule.empty() ? left : middle, "", width + 2);
    }
    return fmt::format("{}{}\n", rule, right);
  }

  const ValuePrinter* table_;
  bool cuts_;
  Cells names_;
  std::vector<size_t> widths_;
};

void WriteEnds(const ValuePrinter& table, QueryResult& result, size_t terminal_width,
               const ByteSink& sink) {
  std::vector<Cells> rows;
  std::deque<Cells> last;
  int64_t count = 0;
  while (const ArrowOwner<ArrowArray> batch = result.Next()) {
    int64_t row = 0;
    while (row < batch->length && rows.size() < kEndRows) {
      rows.push_back(CellsOf(table, *batch, row++));
    }
    for (row = std::max(row, batch->length - int64_t{kEndRows}); row < batch->length; ++row) {
      last.push_back(CellsOf(table, *batch, row));
      if (last.size() > kEndRows) last.pop_front();
    }
    count += batch->length;
  }
  const size_t columns = table.children().size();
  const bool all_rows = std::cmp_equal(rows.size() + last.size(), count);
  if (!all_rows) rows.emplace_back(columns, "⋮");
  rows.insert(rows.end(), last.begin(), last.end());
  const Box box(table, rows, terminal_width);
  std::string out = box.Top();
  for (const Cells& row : rows) out += box.Line(row);
  out += box.Bottom() + FormatCount(count, "row");
  if (!all_rows) out += fmt::format(", {} shown", 2 * kEndRows);
  if (box.columns() < columns) out += fmt::format("; {} columns, {} shown", columns, box.columns());
  sink(out + "\n");
}

void WriteAll(const ValuePrinter& table, QueryResult& result, const ByteSink& sink) {
  std::optional<Box> box;
  std::vector<Cells> rows;
  const auto flush = [&] {
    if (!box) sink(box.emplace(table, rows, 0).Top());
    for (const Cells& row : rows) sink(box->Line(row));
    rows.clear();
  };
  while (const ArrowOwner<ArrowArray> batch = result.Next()) {
    for (int64_t row = 0; row < batch->length; ++row) rows.push_back(CellsOf(table, *batch, row));
    if (rows.size() >= kMeasuredRows) flush();
  }
  flush();
  sink(box->Bottom());
}

// EXPLAIN draws boxes of its own.
void WritePlan(const ValuePrinter& plan, QueryResult& result, const ByteSink& sink) {
  while (const ArrowOwner<ArrowArray> batch = result.Next()) {
    for (int64_t row = 0; row < batch->length; ++row) {
      const std::string text = plan.Text(*batch->children[1], row).value_or("");
      for (const auto line : std::views::split(text, '\n')) {
        sink(Printable(std::string_view(line.begin(), line.end())) + "\n");
      }
    }
  }
}

}  // namespace

void WriteTable(const ValuePrinter& table, QueryResult& result, size_t terminal_width,
                const ByteSink& sink) {
  if (table.children().size() == 2 && table.children()[1].name() == "explain_value") {
    WritePlan(table.children()[1], result, sink);
  } else if (terminal_width > 0) {
    WriteEnds(table, result, terminal_width, sink);
  } else {
    WriteAll(table, result, sink);
  }
}

}  // namespace tarn
