#pragma once

#include <optional>

#include "catalog/catalog_writer.h"
#include "sync/plan/target.h"
#include "sync/stream/stream_pool.h"

namespace tarn {

// Like SyncTable and PreviewSync, for a table whose sources are streams. It reads them up to where
// they ended when it came to them, in one commit or, for a long backlog, in several. Under --follow
// it makes one, and may leave the table behind.
std::optional<CatalogWriter::Outcome> SyncStreams(Lake& lake, StreamPool& streams,
                                                  const Target& target, SyncReport& report);
void PreviewStreams(Lake& lake, StreamPool& streams, const Target& target, SyncReport& report);

}  // namespace tarn
