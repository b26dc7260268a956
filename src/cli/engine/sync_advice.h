#pragma once

#include "cli/invocation.h"
#include "lake/lake.h"
#include "sync/sync.h"

// What `tarn sync` can tell a user from knowing the command line, tarn.toml and the lake together.
namespace tarn {

// Throws kUsage for a table's name in a source's place, and for a new lake inside another or
// away from the one beside --config.
void RefuseLikelyMistakes(const Invocation& invocation);

// Whether tarn.toml names a table or view that the lake does not have yet.
bool LacksABlocksTable(const Invocation& invocation);

// The report, with a hint for a table whose source has moved or dropped it, and a note of the
// remembered options that its block in tarn.toml does not show.
SyncReport WithAdvice(SyncReport report, const Invocation& invocation, Lake& lake);

// For a command that reads a source without the options by which a sync settles its values.
Error PointToSync(Error error);

}  // namespace tarn
