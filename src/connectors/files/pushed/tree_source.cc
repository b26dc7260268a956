#include "connectors/files/pushed/tree_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "catalog/lake_paths.h"
#include "catalog/partition_keys.h"
#include "connectors/files/listing_reader.h"
#include "connectors/files/pushed/pushed_format.h"
#include "connectors/partitioned_source.h"
#include "connectors/s3/address.h"
#include "connectors/url.h"

namespace tarn::files {
namespace {

bool HasPushed(const HostStates::value_type& host) { return host.second.manifest.has_value(); }

Listing ListingOf(PushedTable table, const std::string& address) {
  Listing listing;
  const auto add = [&](const std::string& name, PushedTable::Entry entry, std::string_view hash) {
    const std::string path = JoinPath(address, JoinPath(table.folder, name));
    if (!table.entries.emplace(name, entry).second) {
      throw Error(ErrorKind::kSource, fmt::format("two hosts claim to have pushed '{}'", path))
          .WithHint("remove the manifest of the one that is a copy of the other");
    }
    listing.files.push_back(
        {.path = path,
         .name = name,
         .bytes = entry.file != nullptr ? std::max<int64_t>(entry.file->bytes, 1) : 1,
         .stamp = Hash64(hash),
         .is_remote = true});
  };
  for (const auto& host : *table.hosts) {
    if (!HasPushed(host)) continue;
    table.writers.push_back(host.first);
    const size_t before = listing.files.size();
    for (const PushedFile& file : host.second.manifest->files) {
      if (!file.is_placeholder()) add(file.path, {.host = &host, .file = &file}, file.hash);
    }
    // A host without rows still has columns.
    if (listing.files.size() == before) add(host.first, {.host = &host}, "");
  }
  std::ranges::sort(listing.files, {}, &InputFile::name);
  listing.pushed = std::make_shared<const PushedTable>(std::move(table));
  return listing;
}

struct Parent {
  std::string address;
  std::string child;  // The name that the place has there.
};

std::optional<Parent> ParentOf(const std::string& address) {
  if (address.starts_with('/') || s3::IsAddress(address)) {
    if (s3::IsAddress(address) && s3::Address::Parse(address).key.empty()) return std::nullopt;
    return Parent{.address = ParentPath(address), .child = FileName(address)};
  }
  Url url = Url::Parse(address);
  AddTargetSecrets(url, {});
  const std::string path = std::exchange(url.database, ParentPath(url.database));
  KeepSecrets(url);
  return Parent{.address = url.ToText(), .child = FileName(path)};
}

class Tree final : public PartitionedSource {
 public:
  Tree(std::string address, const Resources& resources, const PasswordPlace& password)
      : address_(std::move(address)),
        resources_(resources),
        store_(OpenStore(address_, {.password = password})) {
    folders_ = store_->List(std::string(kManifestsFolder));
    if (!folders_.empty()) return;
    const std::optional<Parent> parent = ParentOf(address_);
    if (!parent || parent->child.empty() || parent->address.empty()) throw NothingPushed();
    store_ = OpenStore(parent->address, {.password = password});
    if (!HasManifests(parent->child)) throw NothingPushed();
    address_ = parent->address;
    folders_ = {parent->child};
  }

  std::vector<SourceTable> ListTables() override {
    std::vector<SourceTable> tables;
    for (const std::string& folder : folders_) {
      // A server can list any name, such as "..".
      const std::string name = TableOfFolder(folder);
      if (!name.empty() && TableFolder(name) == folder &&
          std::ranges::any_of(*Hosts(name), HasPushed))
        tables.push_back({.name = name});
    }
    if (tables.empty()) throw NothingPushed();
    std::ranges::sort(tables, {}, &SourceTable::name);
    return tables;
  }

  std::vector<std::string> PartitionKeys(const std::string& table) override {
    const std::shared_ptr<const HostStates> hosts = PushedHosts(table);
    const TableLayout& layout = std::ranges::find_if(*hosts, HasPushed)->second.manifest->layout;
    return PartitionKeyNames(layout);
  }

  std::unique_ptr<TableReader> OpenTable(const ReadRequest& request) override {
    if (!request.query.empty()) {
      throw Error(ErrorKind::kUsage, "a pushed tree takes no --query")
          .WithHint("sync its tables, and put the SQL in a view: `tarn view create`");
    }
    // As in a database, the types are the source's to change, and a key picks no rows.
    ReadRequest plain = request;
    plain.known.clear();
    plain.is_repeated = false;
    plain.key.clear();
    PushedTable table = {
        .store = store_, .folder = TableFolder(request.table), .hosts = PushedHosts(request.table)};
    Losses& losses = losses_.try_emplace(request.table, 20, "sync when its host pushes less often")
                         .first->second;
    return ReadListing(ListingOf(std::move(table), address_), plain, resources_, losses);
  }

 private:
  // The user need have no rights above the address.
  bool HasManifests(const std::string& folder) const try {
    return !store_->List(ManifestsFolder(folder)).empty();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kDropped || error.kind() == ErrorKind::kInterrupted) throw;
    return false;
  }

  // A manifest is read once.
  std::shared_ptr<const HostStates> Hosts(const std::string& table) {
    std::shared_ptr<const HostStates>& last = hosts_[table];
    return last = std::make_shared<const HostStates>(
               ReadHosts(*store_, TableFolder(table), last ? *last : HostStates()));
  }

  std::shared_ptr<const HostStates> PushedHosts(const std::string& table) {
    std::shared_ptr<const HostStates> hosts = Hosts(table);
    if (std::ranges::any_of(*hosts, HasPushed)) return hosts;
    throw Error(ErrorKind::kSource,
                fmt::format("'{}' has no manifest of table '{}'", address_, table))
        .WithHint("push it again, or remove it here with `tarn drop`");
  }

  Error NothingPushed() const {
    const std::string glob = ShellWord(address_ + "/**");
    return Error(ErrorKind::kSource, fmt::format("no table has been pushed to '{}'", address_))
        .WithHint(
            fmt::format("give the address that `tarn push --to` was given{}",
                        s3::IsAddress(address_) ? "; plain files are read with " + glob : ""));
  }

  std::string address_;
  const Resources resources_;
  std::shared_ptr<Store> store_;
  std::vector<std::string> folders_;  // Those of the tables.
  std::map<std::string, std::shared_ptr<const HostStates>> hosts_;
  std::map<std::string, Losses> losses_;
};

}  // namespace

std::unique_ptr<Source> OpenPushedTree(const std::string& address, const Resources& resources,
                                       const PasswordPlace& password) {
  return std::make_unique<Tree>(address, resources, password);
}

}  // namespace tarn::files
