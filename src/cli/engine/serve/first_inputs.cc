#include "cli/engine/serve/first_inputs.h"

#include <fmt/format.h>

#include <vector>

#include "catalog/catalog.h"
#include "cli/engine/view_runs.h"
#include "cli/serve_notes.h"

namespace tarn {

void AwaitFirstInputs(const Invocation& invocation, const Block& block,
                      std::span<const std::string> followed) {
  const bool is_load = block.options.Has("from");
  std::vector<std::string> inputs;
  for (const Block* reader : WithViewsRead(invocation.config, block)) {
    // A view's job defines the views that it reads by itself.
    if (is_load && reader != &block) inputs.push_back(reader->name);
    for (const std::string& table : followed) {
      if (Mentions(*reader, table)) inputs.push_back(table);
    }
  }
  if (inputs.empty()) return;
  const auto catalog = Catalog::OpenIfPresent(invocation.lake);
  for (const std::string& name : inputs) {
    if (catalog && catalog->FindTable(name, catalog->Pin().snapshot)) continue;
    TableHealth health;
    AddNotedFailure(invocation.lake, name, health);
    if (health.error.empty())
      throw Error(ErrorKind::kBusy, fmt::format("'{}' is not made yet", name));
  }
}

}  // namespace tarn
