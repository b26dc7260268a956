#include <algorithm>

#include "base/calendar.h"
#include "base/units.h"
#include "catalog/catalog.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/text_table.h"

namespace tarn {
namespace {

std::string CountIfKnown(std::optional<int64_t> count) { return count ? FormatCount(*count) : "-"; }

std::string LogTable(const std::vector<TableVersion>& versions) {
  TextTable table = {">snapshot", "time (UTC)", "table", "operation", ">added",
                     ">removed",  ">rows",      ">size", ">files"};
  for (const TableVersion& version : versions) {
    table.AddRow({std::to_string(version.snapshot),
                  FormatTimestamp(version.time - (version.time % kMicrosPerSecond)), version.name,
                  version.operation, CountIfKnown(version.rows_added),
                  CountIfKnown(version.rows_removed), FormatCount(version.rows),
                  FormatSize(version.bytes), FormatCount(version.files)});
  }
  return table.Render();
}

}  // namespace

int RunLog(const Invocation& invocation) {
  const auto catalog = Catalog::Open(invocation.lake);
  std::optional<std::string_view> name;
  if (!invocation.arguments.empty()) name = invocation.arguments[0];
  std::vector<TableVersion> versions = catalog->History(name);
  if (name && versions.empty()) versions = {catalog->Table(*name, catalog->Pin().snapshot)};
  std::ranges::reverse(versions);
  if (invocation.json) {
    Json::Object({{"snapshots", versions}}).Write();
  } else {
    WriteResult(LogTable(versions));
  }
  return kExitDone;
}

}  // namespace tarn
