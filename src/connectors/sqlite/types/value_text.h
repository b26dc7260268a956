#pragma once

#include <string>
#include <string_view>

#include "connectors/sqlite/relation.h"
#include "connectors/sqlite/row_block.h"

// Values and rows as messages name them.
namespace tarn::sqlite {

std::string Hex(std::string_view bytes);

// As an SQL literal, cut short if it is long.
std::string DescribeValue(const Value& value);

// "rowid 7", or failing that by its key or its place.
std::string DescribeRow(const Relation& relation, const RowBlock& block, size_t row);

}  // namespace tarn::sqlite
