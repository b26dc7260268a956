#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "lake/lake.h"
#include "lake/table_lock.h"
#include "verify/verify.h"

namespace tarn {

// A user who cannot write the lake cannot lock it, and can still check one that is at rest.
std::optional<TableLock> LockIfWritable(Lake& lake, const std::string& table);

// Holds a table's files, stored and published, against the catalog, and adds what is wrong to
// `report`. Returns the files whose published copy is sound.
std::vector<DataFile> CheckFiles(const Lake& lake, const TableVersion& table,
                                 std::vector<DataFile> files, VerifyReport& report);

}  // namespace tarn
