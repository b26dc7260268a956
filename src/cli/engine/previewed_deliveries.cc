#include "cli/engine/previewed_deliveries.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/catalog.h"
#include "cli/engine/view_runs.h"

namespace tarn {
namespace {

// A load's `table` is the one that it writes.
bool Reads(DeliveryKind kind, const Block& block, const std::string& name) {
  if (kind.noun == kLoads.noun) return Mentions(block, name);
  return std::ranges::any_of(block.options.Values("table"),
                             [&](const auto& pattern) { return MatchesWildcard(pattern, name); });
}

}  // namespace

std::vector<Block> PreviewedDeliveries(Job& job, const Config& config, DeliveryKind kind,
                                       std::vector<Block> blocks,
                                       std::span<const SyncReport> reports) {
  std::vector<std::string> unmade;
  for (const SyncReport& report : reports) {
    if (report.outcome == SyncOutcome::kCreated) unmade.push_back(report.table);
  }
  const auto catalog = Catalog::OpenIfPresent(job.lake().paths());
  for (const Block& view : config.views) {
    if (!catalog || !catalog->FindTable(view.name, catalog->Pin().snapshot))
      unmade.push_back(view.name);
  }
  std::erase_if(blocks, [&](const Block& block) {
    const auto awaited =
        std::ranges::find_if(unmade, [&](const auto& name) { return Reads(kind, block, name); });
    if (awaited == unmade.end()) return false;
    job.Say(fmt::format("{}: would {} once '{}' is created", block.name, kind.noun, *awaited));
    return true;
  });
  return blocks;
}

}  // namespace tarn
