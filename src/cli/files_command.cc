#include <fmt/format.h>

#include "base/file.h"
#include "catalog/catalog.h"
#include "catalog/partition_keys.h"
#include "cli/commands.h"
#include "cli/input_lines.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/snapshot_argument.h"

namespace tarn {
namespace {

// With the parts of its type, so that a reader need not parse SQL.
std::vector<Json> Outline(const std::vector<Column>& columns) {
  std::vector<Json> outlines;
  for (const Column& column : columns) {
    outlines.push_back(Json(column)
                           .Add("kind", column.type.DuckLakeName())
                           .Add("children", Outline(column.type.children)));
  }
  return outlines;
}

Json Document(const Catalog& catalog, const TableVersion& table, int64_t snapshot) {
  const TableLayout layout = catalog.Layout(table);
  std::vector<Json> files;
  for (const DataFile& file : catalog.Files(table)) {
    files.push_back(Json::Object({{"path", file.path},
                                  {"rows", file.rows},
                                  {"bytes", file.bytes},
                                  {"partition", file.partition}}));
  }
  return Json::Object({{"table", table.name},
                       {"snapshot", snapshot},
                       {"folder", catalog.paths().Data(table.name)},
                       {"columns", Outline(layout.columns)},
                       {"partition_keys", PartitionKeyNames(layout)},
                       {"files", files}});
}

}  // namespace

int RunFiles(const Invocation& invocation) {
  const auto catalog = Catalog::Open(invocation.lake);
  const std::optional<std::string> at = invocation.options.Value("at");
  const SnapshotPin pin =
      catalog->Pin(at ? std::optional(ResolveSnapshot(*catalog, *at)) : std::nullopt);
  const TableVersion table = catalog->Table(invocation.arguments[0], pin.snapshot);
  if (table.is_plain_view()) {
    throw Error(ErrorKind::kLake, fmt::format("'{}' is a plain view, and has no files", table.name))
        .WithHint("create it with --materialized");
  }
  if (invocation.json) {
    Document(*catalog, table, pin.snapshot).Write();
  } else {
    const std::string folder = invocation.lake.Data(table.name);
    std::string paths;
    for (const DataFile& file : catalog->Files(table)) paths += JoinPath(folder, file.path) + "\n";
    WriteResult(paths);
  }
  if (invocation.options.Flag("hold")) {
    for (InputLines lines; lines.Next();) {
    }
  }
  return kExitDone;
}

}  // namespace tarn
