#pragma once

#include <optional>
#include <string_view>

#include "connectors/source.h"
#include "connectors/sqlite/relation.h"

namespace tarn::sqlite {

// The relation cut down to the rows that may lie within `bound`, by a condition that an index can
// serve. Nullopt where SQLite orders the values otherwise than the lake. `stated` is the column's
// --type, if it has one.
std::optional<Relation> FilterByCursor(const Snapshot& snapshot, Relation relation,
                                       const CursorBound& bound, const DataType& type,
                                       std::string_view stated);

}  // namespace tarn::sqlite
