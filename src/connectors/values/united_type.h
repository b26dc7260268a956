#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "connectors/source.h"

namespace tarn {

// The narrowest type that may hold the values of both, and failing that text. Whether it does
// shows when they are read. Structs unite their fields by name, those of `a` first.
DataType UnitedType(const DataType& a, const DataType& b);

// Unites `more` with the columns so far, whose `indexes` are by their names in lower case.
void UniteColumns(std::span<const SourceColumn> more, std::vector<SourceColumn>& united,
                  std::unordered_map<std::string, size_t>& indexes);

}  // namespace tarn
