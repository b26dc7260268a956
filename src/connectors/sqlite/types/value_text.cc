#include "connectors/sqlite/types/value_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "base/utf8.h"
#include "connectors/sqlite/types/numbers.h"

namespace tarn::sqlite {

std::string Hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return hex;
}

std::string DescribeValue(const Value& value) {
  constexpr size_t kLongest = 60;
  if (value.kind == Kind::kNull) return "NULL";
  if (value.IsNumber()) return NumberText(value);
  const bool is_text = value.kind == Kind::kText && IsUtf8(value.bytes());
  const std::string_view start =
      is_text ? Utf8Prefix(value.bytes(), kLongest) : value.bytes().substr(0, kLongest / 2);
  return (is_text ? QuoteText(start) : "x'" + Hex(start) + "'") +
         (start.size() < value.size ? "..." : "");
}

std::string DescribeRow(const Relation& relation, const RowBlock& block, size_t row) {
  const Position page = block.positions()[row];
  if (page != 0 ? relation.has_rowid : relation.rowid_index.has_value()) {
    return fmt::format("rowid {}", block.Id(row));
  }
  std::vector<std::string> key;
  for (const std::string& name : relation.key.columns) {
    const auto column = std::ranges::find(relation.columns, name, &RelationColumn::name);
    if (column == relation.columns.end()) continue;
    const Value& value = block.Column(column - relation.columns.begin())[row];
    key.push_back(fmt::format("{} = {}", name, DescribeValue(value)));
  }
  if (!key.empty()) return fmt::format("the row ({})", Join(key, ", "));
  return page != 0 ? fmt::format("a row on page {}", page) : fmt::format("row {}", block.Id(row));
}

}  // namespace tarn::sqlite
