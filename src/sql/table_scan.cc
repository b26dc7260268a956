#include "sql/table_scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "catalog/lake_paths.h"
#include "sql/sql_budget.h"

namespace tarn {
namespace {

// The key of one `key=value` folder of a path.
std::string_view KeyAt(const DataFile& file, size_t depth) {
  std::string_view rest = file.path;
  for (; depth > 0; --depth) rest.remove_prefix(rest.find('/') + 1);
  const std::string_view folder = rest.substr(0, rest.find('/'));
  const size_t equals = folder.rfind('=');
  if (equals == std::string_view::npos) {
    throw Error(ErrorKind::kLake, fmt::format("'{}' is not in a partition's folder", file.path));
  }
  return folder.substr(0, equals);
}

// DuckDB globs every path that it is given.
std::string WithoutWildcards(std::string_view path) {
  std::string plain;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[') {
      plain += {'[', c, ']'};
    } else {
      plain += c;
    }
  }
  return plain;
}

std::string PathList(const std::string& folder, std::span<const DataFile> files) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const DataFile& file : files) {
    paths.push_back(QuoteText(JoinPath(folder, WithoutWildcards(file.path))));
  }
  return "[" + Join(paths, ", ") + "]";
}

// `values` has an expression for each column.
std::string SelectList(const TableLayout& layout, std::span<const std::string> values) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const Column& column = layout.columns[i];
    items.push_back(fmt::format("CAST({} AS {}) AS {}", values[i], column.type.SqlName(),
                                QuoteName(column.name)));
  }
  return "SELECT " + Join(items, ", ");
}

// DuckDB takes a key's name from the path as it stands, without unescaping it.
bool PathsSpellKeys(const TableLayout& layout, const DataFile& file) {
  for (size_t depth = 0; depth < layout.partition_keys.size(); ++depth) {
    const std::string& name = layout.columns[layout.partition_keys[depth]].name;
    if (KeyAt(file, depth) != name || name.find_first_of("=?\\\n") != std::string::npos) {
      return false;
    }
  }
  return std::cmp_equal(std::ranges::count(file.path, '='), layout.partition_keys.size());
}

// Lets DuckDB read the keys, so that it can skip files by any filter or join on them.
std::string HiveScan(const TableLayout& layout, const std::string& paths) {
  std::vector<std::string> types;
  for (const size_t key : layout.partition_keys) {
    const Column& column = layout.columns[key];
    // As any type but text, an empty value would be NULL.
    const bool as_text = column.type.id == TypeId::kBlob || column.type.id == TypeId::kJson;
    types.push_back(QuoteText(column.name) + ": " +
                    QuoteText(as_text ? "VARCHAR" : column.type.SqlName()));
  }
  std::vector<std::string> values = layout.ColumnNames();
  for (std::string& value : values) value = "files." + QuoteName(value);
  const std::string options =
      types.empty()
          ? "hive_partitioning = false"
          : fmt::format("hive_types = {{{}}}, hive_types_autocast = false", Join(types, ", "));
  return fmt::format("{} FROM read_parquet({}, {}) AS files", SelectList(layout, values), paths,
                     options);
}

// Cuts the keys out of `filename`, since Hive pruning would renumber `file_index`. Stored columns
// get aliases, so that none can hide those two or `file_row_number`.
std::string IndexedScan(const TableLayout& layout, const std::string& paths,
                        bool with_row_identity) {
  std::vector<std::string> values(layout.columns.size());
  std::vector<std::string> aliases;
  for (const size_t column : layout.StoredColumns()) {
    values[column] = "files." + aliases.emplace_back(fmt::format("c{}", column));
  }
  for (size_t from_end = layout.partition_keys.size() + 1;
       const size_t key : layout.partition_keys) {
    values[key] = fmt::format(
        "url_decode(nullif(split_part(split_part(files.filename, '/', -{}), '=', -1), {}))",
        from_end--, QuoteText(EscapePartitionValue(std::nullopt, false)));
  }
  return fmt::format(
      "{}{} FROM read_parquet({}, hive_partitioning = false) AS files({})",
      SelectList(layout, values),
      with_row_identity
          ? ", files.file_index::BIGINT AS __tarn_file, files.file_row_number AS __tarn_row"
          : "",
      paths, Join(aliases, ", "));
}

}  // namespace

std::string ScanSql(SqlSession& session, const std::string& folder, const TableLayout& layout,
                    std::span<const DataFile> files, bool with_row_identity) {
  if (files.empty()) {
    return fmt::format(
        "{}{} WHERE false",
        SelectList(layout, std::vector<std::string>(layout.columns.size(), "NULL")),
        with_row_identity ? ", 0::BIGINT AS __tarn_file, 0::BIGINT AS __tarn_row" : "");
  }
  CheckRoomToScan(session, std::ssize(files));
  FitResultBuffer(session, layout, files);
  const std::string paths = PathList(session.PlainPath(folder), files);
  if (!with_row_identity && PathsSpellKeys(layout, files.front())) {
    return HiveScan(layout, paths);
  }
  return IndexedScan(layout, paths, with_row_identity);
}

}  // namespace tarn
