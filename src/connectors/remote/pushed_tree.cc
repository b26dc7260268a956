#include "connectors/remote/pushed_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/calendar.h"
#include "base/error.h"
#include "base/file.h"
#include "base/number_text.h"
#include "base/parallel.h"
#include "base/units.h"

namespace tarn {
namespace {

// Room for about five million files.
constexpr int64_t kMostManifestBytes = 1'000'000'000;
constexpr int kMostListings = 10;
// Serials are times in microseconds, or just above the last.
constexpr size_t kMostSerialDigits = 18;

bool IsPlain(std::string_view name) {
  return std::ranges::all_of(name, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '.';
  });
}

// The serial of "HOST.SERIAL<ending>", or 0 for any other name.
int64_t SerialOf(std::string_view name, std::string_view ending) {
  if (!name.ends_with(ending)) return 0;
  name.remove_suffix(ending.size());
  name.remove_prefix(name.find('.') + 1);
  return name.size() <= kMostSerialDigits ? NumberFrom<int64_t>(name).value_or(0) : 0;
}

HostStates HostsOfNames(const std::vector<std::string>& names) {
  HostStates hosts;
  for (const std::string& name : names) {
    const size_t dot = name.find('.');
    if (dot == 0 || dot == std::string::npos || !IsPlain(name)) continue;
    HostState& host = hosts[name.substr(0, dot)];
    host.names.push_back(name);
    for (auto [ending, newest] :
         {std::pair(".json", &host.manifest_name), std::pair(".claim", &host.claim_name)}) {
      const int64_t serial = SerialOf(name, ending);
      if (serial > SerialOf(*newest, ending)) *newest = name;
      host.serial = std::max(host.serial, serial);
    }
  }
  return hosts;
}

std::optional<Manifest> ReadManifest(Store& store, const std::string& path) try {
  std::string text;
  const bool found = store.Read(path, [&](int64_t offset, std::string_view bytes) {
    if (offset > kMostManifestBytes)
      throw Error(ErrorKind::kSource, "it is larger than " + FormatSize(kMostManifestBytes));
    text.resize(offset);
    text += bytes;
  });
  return found ? std::optional(Manifest::FromJson(text)) : std::nullopt;
} catch (Error& error) {
  error.AddContext(fmt::format("reading '{}'", path));
  throw;
}

// Returns the name that it took.
std::string Add(Store& store, std::string_view table_folder, std::string_view host,
                std::string_view ending, const Manifest& manifest, HostState& state) {
  state.serial = std::max(state.serial + 1, Now());
  std::string name = fmt::format("{}.{}{}", host, state.serial, ending);
  const std::string path = JoinPath(ManifestsFolder(table_folder), name);
  const std::string draft = store.writes_whole() ? path : path + ".part";
  const std::string text = manifest.ToJson();
  store.Write(draft, text);
  if (draft != path && !MoveWritten(store, draft, path, std::ssize(text)))
    throw Error(ErrorKind::kBusy, fmt::format("another run has just written '{}'", path));
  store.Flush();
  state.names.push_back(name);
  return name;
}

}  // namespace

std::string ManifestsFolder(std::string_view table_folder) {
  return JoinPath(kManifestsFolder, table_folder);
}

std::string IncomingFolder(std::string_view table_folder, std::string_view host) {
  return fmt::format("{}/{}.incoming", ManifestsFolder(table_folder), host);
}

std::string IncomingPath(std::string_view table_folder, std::string_view host,
                         const PushedFile& file) {
  const std::string name = FileName(file.path);
  return fmt::format("{}/{}-{}.part", IncomingFolder(table_folder, host),
                     name.substr(0, name.rfind('.')), file.hash);
}

bool MoveWritten(Store& store, const std::string& from, const std::string& to, int64_t bytes) {
  const Store::Renamed renamed = store.Rename(from, to);
  if (renamed != Store::Renamed::kMissing || store.Size(to) == bytes)
    return renamed != Store::Renamed::kRefused;
  throw Error(ErrorKind::kSource, fmt::format("'{}' vanished after it was sent", from))
      .WithHint("run `tarn push --full`, and let nothing else change that folder");
}

HostStates ReadHosts(Store& store, std::string_view table_folder, HostStates known) {
  const std::string folder = ManifestsFolder(table_folder);
  // A host may replace a manifest between the listing and the read.
  for (int listing = 1;; ++listing) {
    HostStates hosts = HostsOfNames(store.List(folder));
    std::vector<std::pair<std::string, std::optional<Manifest>*>> unread;
    for (auto& [name, host] : hosts) {
      HostState& old = known[name];
      if (host.manifest_name == old.manifest_name) host.manifest = std::move(old.manifest);
      if (host.claim_name == old.claim_name) host.claim = std::move(old.claim);
      if (!host.manifest && !host.manifest_name.empty())
        unread.emplace_back(JoinPath(folder, host.manifest_name), &host.manifest);
      if (!host.claim && !host.claim_name.empty())
        unread.emplace_back(JoinPath(folder, host.claim_name), &host.claim);
    }
    ParallelFor(unread.size(), store.streams(),
                [&](size_t i, int) { *unread[i].second = ReadManifest(store, unread[i].first); });
    const auto gone = std::ranges::find_if(unread, [](const auto& one) { return !*one.second; });
    if (gone == unread.end()) return hosts;
    if (listing == kMostListings) {
      throw Error(ErrorKind::kSource, fmt::format("'{}' is listed but cannot be read", gone->first))
          .WithHint("check its permissions");
    }
    known = std::move(hosts);
  }
}

void WriteManifest(Store& store, std::string_view table_folder, std::string_view host,
                   Manifest manifest, HostState& state) {
  state.manifest_name = Add(store, table_folder, host, ".json", manifest, state);
  state.manifest = std::move(manifest);
}

void WriteClaim(Store& store, std::string_view table_folder, std::string_view host, Manifest claim,
                HostState& state) {
  state.claim_name = Add(store, table_folder, host, ".claim", claim, state);
  state.claim = std::move(claim);
}

}  // namespace tarn
