#pragma once

#include <string>
#include <string_view>

#include "catalog/lake_paths.h"
#include "catalog/table.h"

// The catalog records the failures of the tables and views that it has. `tarn serve` leaves the
// others in notes beside it, for `tarn status`: a first sync that fails, or a block that is wrong.
namespace tarn {

// These do nothing if the note cannot be written. The log has the failure too.
void NoteFailure(const LakePaths& lake, const std::string& name, std::string_view error);
void ForgetFailure(const LakePaths& lake, const std::string& name);
void ForgetFailures(const LakePaths& lake);

// Marks `health` as failed if a note is newer than its last sync.
void AddNotedFailure(const LakePaths& lake, const std::string& name, TableHealth& health);

}  // namespace tarn
