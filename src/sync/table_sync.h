#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "catalog/catalog_writer.h"
#include "lake/held_table.h"
#include "lake/lake.h"
#include "sync/plan/target.h"
#include "sync/source_pool.h"
#include "sync/sync.h"

namespace tarn {

using HandOver = std::function<void(std::unique_ptr<HeldTable>, TableChange)>;

// Makes one table equal to its sources, and fills in `report`. If that needs no commit, it returns
// what the caller should record of the table's health instead. A small commit goes to `hand_over`
// if there is one, and the report's version is then still the old one.
std::optional<CatalogWriter::Outcome> SyncTable(Lake& lake, SourcePool& pool, const Target& target,
                                                SyncReport& report, const HandOver& hand_over);

// Fills in what SyncTable would report, as far as that is known without writing. It takes no lock
// and creates nothing.
void PreviewSync(Lake& lake, SourcePool& pool, const Target& target, SyncReport& report);

}  // namespace tarn
