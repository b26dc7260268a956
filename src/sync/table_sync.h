#pragma once

#include <optional>

#include "catalog/catalog_writer.h"
#include "lake/lake.h"
#include "sync/plan/target.h"
#include "sync/source_pool.h"
#include "sync/sync.h"

namespace tarn {

// Makes one table equal to its sources, and fills in `report`. If that needs no commit, it returns
// what the caller should record of the table's health instead.
std::optional<CatalogWriter::Outcome> SyncTable(Lake& lake, SourcePool& pool, const Target& target,
                                                SyncReport& report);

// Fills in what SyncTable would report, as far as that is known without writing. It takes no lock
// and creates nothing.
void PreviewSync(Lake& lake, SourcePool& pool, const Target& target, SyncReport& report);

}  // namespace tarn
