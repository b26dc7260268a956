#include "lake/partition_folders.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "catalog/lake_paths.h"
#include "catalog/partition_keys.h"
#include "lake/tree_check.h"
#include "lake/value_text.h"

namespace tarn {
namespace {

constexpr size_t kLongestName = 255;
constexpr size_t kMostKeys = 8;

void CheckKey(const Column& column) {
  if (!CanPartitionBy(column.type)) {
    throw Error(ErrorKind::kUsage, fmt::format("cannot partition by column '{}' of type {}",
                                               column.name, column.type.SqlName()))
        .WithHint(
            column.type.IsTimestamp()
                ? fmt::format("partition by a part of it, such as 'day=date({})'", column.name)
                : "partition by text, an integer, a boolean or a date");
  }
  const bool hidden = column.name.starts_with('_') || column.name.starts_with('.');
  const bool misread = std::ranges::any_of(column.name, [](char c) {
    return static_cast<unsigned char>(c) < ' ' ||
           std::string_view("/\\=%?*[]:<>|\"").find(c) != std::string_view::npos;
  });
  if (hidden || misread) {
    throw Error(ErrorKind::kUsage,
                fmt::format("cannot partition by column '{}': other tools would {} its folders",
                            column.name, hidden ? "skip" : "misread"))
        .WithHint("give it a name of letters and digits, with --query \"SELECT ... AS name\"");
  }
}

// Whether a reader that guesses types would take the text for something else.
bool LooksTyped(std::string_view text) {
  double number = 0;
  const char* const end = std::to_address(text.end());
  const auto parsed = std::from_chars(std::to_address(text.begin()), end, number);
  return (parsed.ptr == end && !text.empty()) || ParseDate(text.substr(0, 10)) ||
         EqualsIgnoringCase(text, "true") || EqualsIgnoringCase(text, "false");
}

}  // namespace

// It is here so that CheckLayout needs no Arrow.
bool CanPartitionBy(const DataType& type) {
  return type.IsInteger() || type.id == TypeId::kText || type.id == TypeId::kDate ||
         type.id == TypeId::kBoolean;
}

PartitionFolders::PartitionFolders(const TableLayout& layout, std::span<const DataFile> existing)
    : key_names_(PartitionKeyNames(layout)) {
  Adopt(existing);
}

void PartitionFolders::Adopt(std::span<const DataFile> existing) {
  std::string_view last;
  for (const DataFile& file : existing) {
    std::string_view folder = tarn::FolderOf(file.path);
    if (folder == std::exchange(last, folder)) continue;
    while (!folder.empty() && folders_.try_emplace(Lowercase(folder), folder).second)
      folder = tarn::FolderOf(folder);
  }
}

std::string PartitionFolders::Name(size_t key, const PartitionValues& values,
                                   bool escape_letters) const {
  return key_names_[key] + "=" + EscapePartitionValue(values[key], escape_letters);
}

std::string PartitionFolders::FolderOf(const PartitionValues& values) {
  std::string folder;
  for (size_t key = 0; key < key_names_.size(); ++key) {
    const std::string plain = JoinPath(folder, Name(key, values, false));
    const std::string escaped = JoinPath(folder, Name(key, values, true));
    const auto taken = folders_.find(Lowercase(plain));
    const bool escapes =
        taken == folders_.end() ? folders_.contains(Lowercase(escaped)) : taken->second != plain;
    folder = escapes ? escaped : plain;
    folders_.try_emplace(Lowercase(folder), folder);
    if (FileName(folder).size() > kLongestName) {
      throw Error(
          ErrorKind::kData,
          fmt::format("column '{}' holds '{}', whose folder name would pass {} bytes",
                      key_names_[key], values[key].value_or("").substr(0, 300), kLongestName))
          .WithHint("partition by a column of short values");
    }
  }
  return folder;
}

void CheckLayout(const TableLayout& layout) {
  std::unordered_map<std::string, const Column*> names;
  for (const Column& column : layout.columns) {
    if (column.name.empty()) {
      throw Error(ErrorKind::kData, "a column has an empty name")
          .WithHint("name it with --query \"SELECT ... AS name\"");
    }
    const auto [other, added] = names.emplace(Lowercase(column.name), &column);
    if (!added) {
      throw Error(ErrorKind::kData, fmt::format("columns '{}' and '{}' have the same name in SQL",
                                                other->second->name, column.name))
          .WithHint("rename one, or leave it out");
    }
  }
  if (layout.partition_keys.size() > kMostKeys) {
    throw Error(ErrorKind::kUsage, fmt::format("a table has at most {} partition keys", kMostKeys));
  }
  for (const size_t key : layout.partition_keys) CheckKey(layout.columns[key]);
  if (layout.StoredColumns().empty()) {
    throw Error(ErrorKind::kUsage, "every column is a partition key, so files would hold none")
        .WithHint("partition by fewer columns");
  }
}

std::vector<std::string> PartitionWarnings(const TableLayout& layout,
                                           std::span<const DataFile> files) {
  std::vector<std::string> warnings;
  for (size_t key = 0; key < layout.partition_keys.size(); ++key) {
    const Column& column = layout.columns[layout.partition_keys[key]];
    if (column.type.id != TypeId::kText) continue;
    const auto misread = std::ranges::find_if(files, [&](const DataFile& file) {
      const std::optional<std::string>& value = file.partition[key];
      return value && (LooksTyped(*value) || value->empty() || value->starts_with("__HIVE_"));
    });
    if (misread == files.end()) continue;
    warnings.push_back(fmt::format(
        "partition column '{}' is text, but other tools guess from folder names and may not read "
        "'{}' as that text; tell them its type (in DuckDB, hive_types = {{{}: VARCHAR}})",
        column.name, misread->partition[key].value_or(""), QuoteText(column.name)));
  }
  return warnings;
}

}  // namespace tarn
