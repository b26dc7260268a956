#pragma once

#include <vector>

#include "connectors/source.h"

namespace tarn {

// Sorts what TableReader::Read returned, and adds up the parts of each range.
std::vector<Range> JoinParts(std::vector<Range> parts);

}  // namespace tarn
