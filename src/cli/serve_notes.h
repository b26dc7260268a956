#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/lake_paths.h"
#include "catalog/table.h"

// What `tarn serve` leaves beside the catalog for `tarn status`: its --every, and the failures of
// tables and views that the catalog lacks, such as a first sync that fails or a block that is
// wrong.
namespace tarn {

// These do nothing if a note cannot be written. The log has each failure too.
void StartNotes(const LakePaths& lake, const std::optional<std::string>& every);  // Afresh.
void NoteFailure(const LakePaths& lake, const std::string& name, std::string_view error);
void ForgetFailure(const LakePaths& lake, const std::string& name);
void RemoveNotes(const LakePaths& lake);

// It outlasts a server that was killed, whose tables then turn stale.
std::optional<std::string> NotedEvery(const LakePaths& lake);

// Marks `health` as failed if a note is newer than its last sync.
void AddNotedFailure(const LakePaths& lake, const std::string& name, TableHealth& health);

}  // namespace tarn
