#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/remote/manifest.h"
#include "connectors/remote/store.h"

// What pushes leave in a store. TABLE is a table's TableFolder, and HOST names one lake.
//
//   TABLE/key=value/ID.parquet              a plain Hive tree
//   _tarn/TABLE/HOST.SERIAL.json            a manifest; a host's highest serial counts
//   _tarn/TABLE/HOST.SERIAL.claim           likewise, while a push is unfinished
//   _tarn/TABLE/HOST.incoming/ID-HASH.part  a file that has not taken its place yet
//
// A push commits by writing its manifest. Only then do its files move to their places, where older
// ones may lie until then. So a reader looks for a file with the listed hash at its place, then at
// IncomingPath, then at its place again. If that fails too, a newer manifest has replaced the file.
namespace tarn {

inline constexpr std::string_view kManifestsFolder = "_tarn";

std::string ManifestsFolder(std::string_view table_folder);
std::string IncomingFolder(std::string_view table_folder, std::string_view host);
std::string IncomingPath(std::string_view table_folder, std::string_view host,
                         const PushedFile& file);

// Moves a file of that size, which has just been written. Returns false, with nothing changed, if
// the server will not replace a file at `to`. Throws kSource if it has vanished.
bool MoveWritten(Store& store, const std::string& from, const std::string& to, int64_t bytes);

// One host's part of a pushed table.
struct HostState {
  std::optional<Manifest> manifest;  // Unset until its first push commits.
  std::optional<Manifest> claim;
  std::string manifest_name;  // Their names in ManifestsFolder.
  std::string claim_name;
  int64_t serial = 0;              // The highest of those.
  std::vector<std::string> names;  // All that it has in that folder.
};
using HostStates = std::map<std::string, HostState>;

// Every host of a table, by name; none if nobody has pushed it. A host that is waiting for its
// turn to change the schema has another layout than those that have had theirs. What `known`
// holds is not read again. Throws kSource for a manifest that is damaged.
HostStates ReadHosts(Store& store, std::string_view table_folder, HostStates known = {});

// Adds a manifest or a claim in one step, durably, with a serial above `state`'s, and notes it
// there. The host's earlier ones stay.
void WriteManifest(Store& store, std::string_view table_folder, std::string_view host,
                   Manifest manifest, HostState& state);
void WriteClaim(Store& store, std::string_view table_folder, std::string_view host, Manifest claim,
                HostState& state);

}  // namespace tarn
