#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/config.h"
#include "cli/engine/commands.h"
#include "cli/engine/job.h"
#include "cli/engine/sync_advice.h"
#include "connectors/registry.h"
#include "sync/plan/shards.h"
#include "sync/plan/suggest_partitions.h"

namespace tarn {
namespace {

constexpr std::string_view kOpening =
    R"(# `tarn sync` keeps the lake equal to the tables below. A block takes the options of
# `tarn sync --help`, spelled with underscores. Paths start at this file's folder.

lake = {}
{}
{}

# A block can also say:
#   exclude = ["password_hash"]
#   type = {{ created = "epoch_s" }}  # a DuckDB type, or the unit of a time kept as a number
#   keep_deleted = true             # rows that leave the source stay in the lake...
#   key = ["id"]                    # ...and these columns tell rows apart
#   max_delete = "20%"              # refuse a sync that would delete more
#   every = "1h"                    # `tarn status --check` fails once it is twice as old
)";

// JSON's strings are TOML's too.
std::string TomlKey(const std::string& name) {
  const bool bare =
      std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
  return bare ? name : Json(name).text();
}

std::string TomlText(std::string text) {
  for (size_t at = 0; (at = text.find("${", at)) != std::string::npos; at += 3)
    text.insert(at, "$");
  return Json(text).text();
}

// `typed` as a file in `folder` must spell it. `canonical` is absolute and has no password.
std::string AddressFrom(const std::string& folder, const std::string& typed,
                        const std::string& canonical) {
  if (typed.starts_with('/') || !canonical.starts_with('/')) return canonical;
  return std::filesystem::path(canonical).lexically_relative(folder).string();
}

std::string SettingLine(const Options& options, std::string_view name, const std::string& example) {
  const std::string value = options.Value(name).value_or(example);
  return fmt::format("{}{} = {}", options.Has(name) ? "" : "# ", name,
                     name == "threads" ? value : TomlText(value));
}

std::string Opening(const Invocation& invocation, const std::string& folder) {
  const Options& options = invocation.options;
  const auto lake = options.Value("lake");
  return fmt::format(kOpening,
                     TomlText(lake ? AddressFrom(folder, *lake, invocation.lake.root()) : "lake"),
                     SettingLine(options, "threads", "4"), SettingLine(options, "memory", "2GB"));
}

std::string BlockText(const std::string& table, const std::string& address,
                      const PartitionSuggestion& suggestion, size_t shards) {
  std::string block =
      fmt::format("\n# About {}{}: {}\n[tables.{}]\nsource = {}\n",
                  FormatCount(suggestion.rows, "row"), shards > 1 ? " in the first shard" : "",
                  Printable(Join(suggestion.columns, ", ")), TomlKey(table), TomlText(address));
  if (suggestion.keys.empty()) return block;
  std::vector<std::string> keys;
  std::ranges::transform(suggestion.keys, std::back_inserter(keys), TomlText);
  const int64_t folders = suggestion.partitions * static_cast<int64_t>(shards);
  return block +
         fmt::format("partition_by = [{}]  # {}\n", Join(keys, ", "),
                     folders == 0 ? "as it was pushed" : "about " + FormatCount(folders, "folder"));
}

// Two digits are all that a sample knows.
int64_t Roughly(int64_t count) {
  int64_t unit = 1;
  while (count / unit >= 100) unit *= 10;
  return (count + (unit / 2)) / unit * unit;
}

PartitionSuggestion Suggest(Source& source, const std::string& table) try {
  PartitionSuggestion suggestion = SuggestPartitions(source, table);
  suggestion.rows = Roughly(suggestion.rows);
  return suggestion;
} catch (const Error& error) {
  throw PointToSync(error);
}

std::string PasswordLine(const Options& options) {
  if (const auto file = options.Value("password_file"))
    return fmt::format("password_file = {}\n", TomlText(AbsolutePath(*file)));
  const auto variable = options.Value("password_env");
  return variable ? fmt::format("password_env = {}\n", TomlText(*variable)) : "";
}

void WriteNewFile(const std::string& path, std::string_view text) {
  const File file = File::Open(path, O_WRONLY | O_CREAT | O_EXCL);
  try {
    file.WriteAt(0, text);
  } catch (const Error&) {
    FileSystem().RemoveFile(path);
    throw;
  }
}

}  // namespace

int RunInit(const Invocation& invocation) {
  const std::string path = invocation.options.Value("config").value_or(kConfigName);
  if (PathExists(path)) {
    throw Error(ErrorKind::kIo, fmt::format("'{}' exists already", path))
        .WithHint("edit it, or name a new file with --config");
  }
  const std::string folder = ParentPath(AbsolutePath(path));
  const std::string& typed = invocation.arguments[0];
  const std::string canonical = CanonicalAddress(typed, AbsolutePath("."));
  const std::string address = AddressFrom(folder, typed, canonical);
  const std::vector<Shard> shards = ExpandShards({.address = canonical});
  Job job(invocation);
  const auto source = OpenSource(shards.at(0).address, invocation.resources);

  std::string text = Opening(invocation, folder);
  std::string left_out;
  std::vector<Json> entries;
  for (const SourceTable& table : source->ListTables()) {
    if (!table.skipped_as.empty()) {
      left_out += fmt::format("# Left out: {}, {}\n", Printable(table.name), table.skipped_as);
      continue;
    }
    PartitionSuggestion suggestion = Suggest(*source, table.name);
    // Shards never share a file, so folders for them cost nothing.
    auto position = suggestion.keys.begin();
    for (const auto& [name, value] : shards[0].constants) {
      position = suggestion.keys.insert(position, name) + 1;
    }
    text += BlockText(table.name, address, suggestion, shards.size()) +
            PasswordLine(invocation.options);
    job.Say(fmt::format(
        "{}: about {}, {}", table.name, FormatCount(suggestion.rows, "row"),
        suggestion.keys.empty() ? "no partitions" : "by " + Join(suggestion.keys, ", ")));
    entries.push_back(Json::Object({{"table", table.name},
                                    {"estimated_rows", suggestion.rows},
                                    {"partition_by", suggestion.keys}}));
  }
  if (entries.empty()) {
    throw Error(ErrorKind::kSource, fmt::format("'{}' has no tables", address))
        .WithHint("check that it is the database you mean");
  }
  FileSystem().MakeFolders(folder);
  WriteNewFile(path, text + (left_out.empty() ? "" : "\n") + left_out);
  job.Say(fmt::format("Wrote {}. Look it over, then run `tarn sync{}`.", path,
                      invocation.options.Has("config") ? " --config " + path : ""));
  if (invocation.json)
    job.ShowJson(Json::Object({{"config", AbsolutePath(path)}, {"tables", entries}}));
  return kExitDone;
}

}  // namespace tarn
