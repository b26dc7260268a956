#include "view/input_table.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "catalog/file_index.h"

namespace tarn {
namespace {

std::string Digest(const IdSet& ids, const TableVersion& version) {
  return WideHash({reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof(Span)},
                  version.table_id)
      .ToHex();
}

}  // namespace

InputTable::InputTable(const Catalog& catalog, TableVersion now)
    : version(std::move(now)),
      layout(catalog.Layout(version)),
      folder(catalog.paths().Data(version.name)),
      files(catalog.Files(version)),
      ids(IdsOf(files)) {}

SeenInput InputTable::Seen() const {
  return {.name = version.name,
          .snapshot = version.snapshot,
          .end_id = ids.empty() ? 0 : ids.back().end,
          .digest = Digest(ids, version)};
}

bool InputTable::Compare(const Catalog& catalog, const SeenInput& before) {
  // While rows only come, the old ones are those with the low ids, and no history is needed.
  for (const Span& span : ids) {
    if (span.first < before.end_id)
      old_ids.push_back({span.first, std::min(span.end, before.end_id)});
  }
  if (Digest(old_ids, version) != before.digest) {
    old_files = catalog.Pin(before.snapshot);
    const std::vector<TableVersion> history = catalog.History(version.name);
    const auto old = std::ranges::find(history, before.snapshot, &TableVersion::snapshot);
    if (old == history.end()) return false;
    std::vector<DataFile> listed = files;
    ExchangeFiles(catalog, version, *old, listed);
    old_ids = IdsOf(listed);
    if (Digest(old_ids, version) != before.digest) return false;
    removed = RowSelection(listed, ids, /*inside=*/false);
  }
  added = RowSelection(files, old_ids, /*inside=*/false);
  return true;
}

}  // namespace tarn
