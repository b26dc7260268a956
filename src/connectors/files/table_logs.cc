#include "connectors/files/table_logs.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/file.h"
#include "connectors/files/pattern.h"

namespace tarn::files {
namespace {

struct TableLog {
  const char* system;
  const char* folder;
  const char* files;
};

constexpr std::array kLogsAbovePartitions = {
    TableLog{.system = "Delta Lake", .folder = "_delta_log", .files = "*"},
    TableLog{.system = "Hudi", .folder = ".hoodie", .files = "*"}};
// It lies beside a folder called "data".
constexpr TableLog kIcebergLog = {
    .system = "Iceberg", .folder = "metadata", .files = "*.metadata.json*"};

Error Refusal(const std::string& table, const TableLog& log) {
  return Error(ErrorKind::kSource,
               fmt::format("the files of the {} table '{}' also hold rows that it has deleted",
                           log.system, table))
      .WithHint("export it as plain Parquet files, and sync those");
}

void RefuseIfLogged(const std::string& table, const TableLog& log) {
  Pattern pattern("/");
  pattern.base = JoinPath(table, log.folder);
  pattern.rest = {log.files};
  bool is_logged = false;
  try {
    pattern.ForEachFile([&](const InputFile&) {
      is_logged = true;
      return false;
    });
  } catch (const Error& error) {
    // The user need have no right to look outside the pattern.
    if (error.kind() == ErrorKind::kInterrupted) throw;
  }
  if (is_logged) throw Refusal(table, log);
}

}  // namespace

void RefuseTableLog(const std::string& parent, std::string_view name) {
  for (const TableLog& log : kLogsAbovePartitions) {
    if (name == log.folder) throw Refusal(parent, log);
  }
}

TablesAround::TablesAround(const std::string& base) {
  for (std::string path = base; IsHiveFolder(FileName(path));)
    above_partitions_ = path = ParentPath(path);
}

void TablesAround::AddFile(const std::string& path) {
  const size_t end = path.rfind("/data/");
  if (end != std::string::npos && end > 0 && path[end - 1] != '/')
    above_data_.insert(path.substr(0, end));
}

void TablesAround::Refuse() const {
  for (const TableLog& log : kLogsAbovePartitions) {
    if (!above_partitions_.empty()) RefuseIfLogged(above_partitions_, log);
  }
  for (const std::string& table : above_data_) RefuseIfLogged(table, kIcebergLog);
}

}  // namespace tarn::files
