#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "connectors/remote/pushed_tree.h"
#include "push/local_table.h"
#include "push/push_log.h"

// Who owns what in a pushed table.
namespace tarn {

// The files of a host's manifest, and those that it is adding.
std::vector<const PushedFile*> FilesOf(const HostState& host);

// Those of a table's Parquet files that neither a host nor `wanted` lists, in order.
std::vector<std::string> StrayFiles(const Store::Sizes& files, const HostStates& hosts,
                                    const Manifest& wanted);

struct OwnHosts {
  // Those that this lake may write as, its own first.
  std::vector<std::string> names;
  std::vector<std::string> notes;
};

// A lake that was moved and one that was copied look the same. Either goes on as the original only
// if that would take none of the original's partitions away.
OwnHosts FindOwnHosts(const HostStates& hosts, const LocalTable& table, const PushLog& log,
                      const std::vector<std::string>& take_over);

struct Clash {
  Error error;
  bool is_of_schemas = false;
};

// What keeps `wanted` from standing beside the files of the hosts other than `own`. A host that
// waits to change to the same schema does not.
std::optional<Clash> FindClash(const Manifest& wanted, const HostStates& hosts,
                               const std::vector<std::string>& own);

}  // namespace tarn
