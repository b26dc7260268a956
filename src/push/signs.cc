#include "push/signs.h"

#include <algorithm>
#include <ranges>

#include "base/file.h"
#include "catalog/partition_keys.h"
#include "push/hosts.h"

namespace tarn {
namespace {

// Spark would skip a file without bytes.
constexpr std::string_view kWords =
    "The files here are not all of one state, so this note keeps a glob from reading them.\n"
    "It goes once each host of this table has finished a `tarn push`.\n";

// A glob takes the first file's types, and casts the rest. A column that some files lack is an
// error to it, or NULL.
bool Conflict(const TableLayout& one, const TableLayout& other) {
  return PartitionKeyNames(one) != PartitionKeyNames(other) ||
         std::ranges::any_of(one.columns, [&](const Column& column) {
           const std::optional<size_t> same = other.Find(column.name);
           return same && other.columns[*same].type != column.type;
         });
}

}  // namespace

bool IsSign(std::string_view path) {
  return path.ends_with(kPartitionSign) || path.ends_with(kSchemaSign);
}

void PutSign(Store& store, const std::string& path) { store.Write(path, kWords); }

bool MixesSchemas(const HostStates& hosts, const std::optional<Manifest>& wanted) {
  std::vector<const TableLayout*> layouts;
  const auto conflicts = [&](const std::optional<Manifest>& manifest) {
    if (!manifest || manifest->files.empty()) return false;
    for (const TableLayout* other : layouts) {
      if (*other == manifest->layout) return false;
      if (Conflict(*other, manifest->layout)) return true;
    }
    layouts.push_back(&manifest->layout);
    return false;
  };
  return std::ranges::any_of(std::views::values(hosts), conflicts, &HostState::manifest) ||
         conflicts(wanted);
}

bool ChangesSchema(const HostState& host) {
  return host.claim && std::ranges::count(host.claim->leaving, kSchemaSign) > 0;
}

}  // namespace tarn
