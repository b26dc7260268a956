#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

// Lines up cells under headings, for people to read.
class TextTable {
 public:
  // A heading that starts with '>' names a column that is aligned to the right.
  TextTable(std::initializer_list<std::string_view> headings);

  // One cell per heading. Any bytes may be given.
  void AddRow(std::vector<std::string> cells);
  std::string Render(std::string_view indent = "") const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace tarn
