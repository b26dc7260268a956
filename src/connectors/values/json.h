#pragma once

#include <span>
#include <string>
#include <string_view>

#include "connectors/source.h"
#include "connectors/values/row_block.h"

namespace tarn {

bool IsJson(std::string_view text);

// For BadRow::data.
std::string RowAsJson(std::span<const SourceColumn> columns, const RowBlock& block, size_t row);
std::string FieldsAsJson(std::span<const std::string> names, std::span<const Value> values);

// For a row that cannot be split into its columns, of which some must stay out of the lake.
void WithholdData(BadRow& bad);

}  // namespace tarn
