#pragma once

#include <vector>

#include "catalog/table.h"
#include "lake/lake.h"
#include "verify/verify.h"

namespace tarn {

// Holds a table's files, stored and published, against the catalog, and adds what is wrong to
// `report`. Returns the files whose published copy is sound.
std::vector<DataFile> CheckFiles(const Lake& lake, const TableVersion& table,
                                 std::vector<DataFile> files, VerifyReport& report);

}  // namespace tarn
