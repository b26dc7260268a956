#include "push/hosts.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_set>

#include "base/file.h"
#include "base/text.h"
#include "catalog/partition_keys.h"
#include "push/signs.h"

namespace tarn {
namespace {

std::set<PartitionValues> PartitionsOf(const Manifest& manifest) {
  std::set<PartitionValues> partitions;
  for (const PushedFile& file : manifest.files) partitions.insert(file.partition);
  return partitions;
}

bool KeepsEveryPartition(const LocalTable& table, const HostState& host) {
  if (!table.manifest) return false;
  const std::set<PartitionValues> kept = PartitionsOf(*table.manifest);
  return std::ranges::all_of(FilesOf(host), [&](const PushedFile* file) {
    return file->is_placeholder() || kept.contains(file->partition);
  });
}

std::string Difference(const TableLayout& here, const TableLayout& there) {
  for (const Column& column : here.columns) {
    const auto other = std::ranges::find(there.columns, column.name, &Column::name);
    if (other == there.columns.end()) return fmt::format("column '{}' is only here", column.name);
    if (other->type == column.type) continue;
    return fmt::format("column '{}' is {} here and {} there", column.name, column.type.SqlName(),
                       other->type.SqlName());
  }
  for (const Column& column : there.columns) {
    if (!here.Find(column.name)) return fmt::format("column '{}' is only there", column.name);
  }
  if (PartitionKeyNames(here) == PartitionKeyNames(there))
    return "the columns are in another order";
  return fmt::format("it is partitioned by ({}) here and by ({}) there",
                     Join(PartitionKeyNames(here), ", "), Join(PartitionKeyNames(there), ", "));
}

std::string TakeOverHint(const std::string& host) {
  return fmt::format("if this lake replaces that one, --take-over {} removes its files", host);
}

Clash SchemaClash(const TableLayout& here, const TableLayout& there, const std::string& host) {
  return {
      .error = Error(ErrorKind::kData, fmt::format("its schema differs from that of host {}: {}",
                                                   host, Difference(here, there)))
                   .WithHint("give every host the same one, with --type or --columns if need "
                             "be, and push from each; " +
                             TakeOverHint(host)),
      .is_of_schemas = true};
}

Clash PartitionClash(const PushedFile& file, const std::string& host) {
  if (file.is_placeholder()) {
    return {.error = Error(ErrorKind::kData,
                           fmt::format("host {} has pushed it as an empty table", host))
                         .WithHint(fmt::format(
                             "its file without rows cannot lie beside others; remove that with "
                             "--take-over {}",
                             host))};
  }
  const std::string folder = ParentPath(file.path);
  const std::string fault =
      folder.empty() ? fmt::format("it has no partitions, and host {} has pushed it too", host)
                     : fmt::format("partition {} belongs to host {}", folder, host);
  return {.error = Error(ErrorKind::kData, fault)
                       .WithHint("give each host its own partitions, as with --set site=a "
                                 "--partition-by site; " +
                                 TakeOverHint(host))};
}

}  // namespace

std::vector<const PushedFile*> FilesOf(const HostState& host) {
  std::vector<const PushedFile*> files;
  for (const std::optional<Manifest>* manifest : {&host.manifest, &host.claim}) {
    if (!*manifest) continue;
    for (const PushedFile& file : (*manifest)->files) files.push_back(&file);
  }
  return files;
}

std::vector<std::string> StrayFiles(const Store::Sizes& files, const HostStates& hosts,
                                    const Manifest& wanted) {
  std::unordered_set<std::string_view> listed;
  for (const PushedFile& file : wanted.files) listed.insert(file.path);
  for (const HostState& host : std::views::values(hosts)) {
    for (const PushedFile* file : FilesOf(host)) listed.insert(file->path);
    if (host.claim) listed.insert(host.claim->leaving.begin(), host.claim->leaving.end());
  }
  std::vector<std::string> strays;
  for (const std::string& path : std::views::keys(files)) {
    if (path.ends_with(".parquet") && !listed.contains(path) && !IsSign(path))
      strays.push_back(path);
  }
  std::ranges::sort(strays);
  return strays;
}

OwnHosts FindOwnHosts(const HostStates& hosts, const LocalTable& table, const PushLog& log,
                      const std::vector<std::string>& take_over) {
  OwnHosts own;
  for (const auto& [name, host] : hosts) {
    if (!host.manifest && !host.claim) continue;
    // A claim is the later word, or of the same run.
    const PushLog::Author author = log.AuthorOf((host.claim ? host.claim : host.manifest)->stamp);
    if (author == PushLog::Author::kThisLake) {
      own.names.insert(own.names.begin(), name);
    } else if (std::ranges::count(take_over, name) > 0 ||
               (author == PushLog::Author::kOriginal && KeepsEveryPartition(table, host))) {
      own.names.push_back(name);
    } else if (author == PushLog::Author::kOriginal) {
      own.notes.push_back(
          fmt::format("host {} is the lake that this one was copied from, and keeps its files; {}",
                      name, TakeOverHint(name)));
    }
  }
  return own;
}

std::optional<Clash> FindClash(const Manifest& wanted, const HostStates& hosts,
                               const std::vector<std::string>& own) {
  if (wanted.files.empty()) return std::nullopt;
  const std::set<PartitionValues> partitions = PartitionsOf(wanted);
  for (const auto& [name, host] : hosts) {
    const std::vector<const PushedFile*> files = FilesOf(host);
    if (files.empty() || std::ranges::count(own, name) > 0) continue;
    if (files[0]->is_placeholder() && files.size() == 1) return PartitionClash(*files[0], name);
    const TableLayout& layout = (host.claim ? host.claim : host.manifest)->layout;
    if (layout != wanted.layout && !(host.claim && host.claim->next_layout == wanted.layout))
      return SchemaClash(wanted.layout, layout, name);
    // A host with other keys looks for a clash when it takes up these.
    if (PartitionKeyNames(layout) != PartitionKeyNames(wanted.layout)) continue;
    for (const PushedFile* file : files) {
      if (partitions.contains(file->partition) || wanted.files[0].is_placeholder())
        return PartitionClash(*file, name);
    }
  }
  return std::nullopt;
}

}  // namespace tarn
