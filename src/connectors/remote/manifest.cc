#include "connectors/remote/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <unordered_set>

#include "base/error.h"
#include "base/file.h"
#include "catalog/data_type_json.h"
#include "lake/partition_folders.h"

namespace tarn {
namespace {

using nlohmann::json;

// Far beyond any real type. Reading one takes a stack frame for each level.
constexpr int kMostDepth = 400;
// Of objects other than files, such as columns.
constexpr int kMostObjects = 50'000;

Error Malformed(std::string_view fault) {
  return Error(ErrorKind::kSource, fmt::format("the manifest is damaged: {}", fault))
      .WithHint("remove it, and run tarn push on the host that wrote it");
}

// "key=value/key=value/name.parquet", which leaves no room for "..", and holds nothing that a
// server could take for another separator or for the end of a command.
std::string ReadPath(const json& value) {
  std::string path = value;
  const std::string folder = ParentPath(path);
  const auto is_partition = [](auto part) { return std::ranges::count(part, '=') > 0; };
  const auto is_odd = [](unsigned char c) { return c < ' ' || c == '\\'; };
  if (!path.ends_with(".parquet") || path.starts_with('/') || std::ranges::any_of(path, is_odd) ||
      !std::ranges::all_of(std::views::split(folder, '/'), is_partition))
    throw Malformed(fmt::format("'{}' is not the path of a table's file", path));
  return path;
}

int64_t ReadCount(const json& value) {
  if (!value.is_number_unsigned() || value.get<int64_t>() < 0) throw Malformed("a count is wrong");
  return value;
}

json ToJsonValue(const TableLayout& layout) {
  json value = {{"columns", json::array()}, {"partition_by", json::array()}};
  for (const Column& column : layout.columns)
    value["columns"].push_back({{"name", column.name}, {"type", TypeToJson(column.type)}});
  for (const size_t key : layout.partition_keys)
    value["partition_by"].push_back(layout.columns[key].name);
  return value;
}

TableLayout ReadLayout(const json& value) {
  TableLayout layout;
  for (const json& column : value.at("columns")) {
    const std::optional<DataType> type = TypeFromJson(column.at("type"));
    if (!type) throw Malformed("it names the unknown type " + column.at("type").dump());
    layout.columns.push_back({.name = column.at("name"), .type = *type});
  }
  for (const json& name : value.at("partition_by")) {
    const std::optional<size_t> key = layout.Find(name.get<std::string>());
    if (!key || layout.IsPartitionKey(*key)) throw Malformed("a partition key is wrong");
    layout.partition_keys.push_back(*key);
  }
  try {
    CheckLayout(layout);
  } catch (const Error& error) {
    throw Malformed(error.what());
  }
  return layout;
}

json ToJsonValue(const PushedFile& file) {
  json partition = json::array();
  for (const std::optional<std::string>& value : file.partition)
    partition.push_back(value ? json(*value) : json());
  return {{"path", file.path},
          {"bytes", file.bytes},
          {"rows", file.rows},
          {"hash", file.hash},
          {"partition", std::move(partition)}};
}

PushedFile ReadFile(const json& value) {
  PushedFile file = {.path = ReadPath(value.at("path")),
                     .bytes = ReadCount(value.at("bytes")),
                     .rows = ReadCount(value.at("rows")),
                     .hash = value.at("hash")};
  // It becomes part of a path.
  if (file.hash.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw Malformed("a hash is wrong");
  for (const json& key : value.at("partition"))
    file.partition.push_back(key.is_null() ? std::nullopt : std::optional(key.get<std::string>()));
  return file;
}

void CheckFormat(const json& value) {
  const int64_t format = ReadCount(value);
  if (format <= Manifest::kFormatVersion) return;
  throw Error(ErrorKind::kSource,
              fmt::format("the manifest has format version {}, and this tarn knows only {}", format,
                          Manifest::kFormatVersion))
      .WithHint("upgrade tarn");
}

// Takes each file out as it comes, since as JSON they would need five times the memory.
json Parse(std::string_view text, std::vector<PushedFile>& files) {
  using enum json::parse_event_t;
  std::string member;
  int objects = 0;
  return json::parse(text, [&](int depth, json::parse_event_t event, json& value) {
    if (depth > kMostDepth) throw Malformed("it is nested too deeply");
    if (depth == 1 && event == key) member = value;
    if (depth == 1 && event == json::parse_event_t::value && member == "format") CheckFormat(value);
    if (event != object_end) return true;
    if (depth != 2 || member != "files") {
      if (++objects > kMostObjects) throw Malformed("it has too many columns");
      return true;
    }
    files.push_back(ReadFile(value));
    return false;
  });
}

Manifest ReadManifest(std::string_view text) {
  std::vector<PushedFile> files;
  const json value = Parse(text, files);
  CheckFormat(value.at("format"));
  if (value.at("files") != json::array()) throw Malformed("its list of files is wrong");
  Manifest manifest = {.table = value.at("table"),
                       .stamp = value.at("stamp"),
                       .snapshot = ReadCount(value.at("snapshot")),
                       .time = ReadCount(value.at("time")),
                       .layout = ReadLayout(value.at("schema")),
                       .files = std::move(files)};
  std::unordered_set<std::string_view> paths;
  for (const PushedFile& file : manifest.files) {
    if (!paths.insert(file.path).second)
      throw Malformed(fmt::format("it lists '{}' twice", file.path));
    if (file.partition.size() !=
        (file.is_placeholder() ? 0 : manifest.layout.partition_keys.size()))
      throw Malformed(fmt::format("the partition of '{}' does not suit the keys", file.path));
  }
  for (const json& path : value.value("leaving", json::array()))
    manifest.leaving.push_back(ReadPath(path));
  if (value.contains("next_schema")) manifest.next_layout = ReadLayout(value.at("next_schema"));
  return manifest;
}

}  // namespace

Manifest Manifest::FromJson(std::string_view text) {
  try {
    return ReadManifest(text);
  } catch (const json::exception& error) {
    throw Malformed(error.what());
  }
}

std::string Manifest::ToJson() const {
  json value = {{"format", kFormatVersion}, {"table", table}, {"stamp", stamp},
                {"snapshot", snapshot},     {"time", time},   {"schema", ToJsonValue(layout)}};
  if (!leaving.empty()) value["leaving"] = leaving;
  if (next_layout) value["next_schema"] = ToJsonValue(*next_layout);
  // The files come last, a line each, so that a reader learns the format before it meets them.
  std::string text = value.dump();
  text.pop_back();
  text += ",\"files\":[";
  for (const PushedFile& file : files)
    text += (&file == files.data() ? "\n" : ",\n") + ToJsonValue(file).dump();
  text += "]}\n";
  return text;
}

}  // namespace tarn
