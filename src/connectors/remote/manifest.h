#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/table.h"

namespace tarn {

// A Parquet file of a pushed table. It holds the layout's stored columns. A later file may take its
// path.
struct PushedFile {
  std::string path;  // Below the table's folder: "region=VN/<unique>.parquet".
  int64_t bytes = 0;
  int64_t rows = 0;
  std::string hash;  // WideHash of the whole file.
  PartitionValues partition;

  bool operator==(const PushedFile& other) const = default;

  // The file that stands for an empty table. It holds every column, and lies in no partition.
  bool is_placeholder() const { return rows == 0; }
};

// What one host has pushed of one table, at one snapshot of its lake. pushed_tree.h finds them.
struct Manifest {
  static constexpr int kFormatVersion = 1;

  std::string table;
  std::string stamp;  // By which the lake that wrote it knows it for its own.
  int64_t snapshot = 0;
  int64_t time = 0;
  TableLayout layout;
  std::vector<PushedFile> files;  // By path.

  // A push that is under way keeps a second manifest, its claim, whose `files` are those that it
  // adds. Only a claim has these.
  std::vector<std::string> leaving;        // Paths whose files the host may yet remove or replace.
  std::optional<TableLayout> next_layout;  // One that it waits for the other hosts to reach.

  // Throws kSource for a newer format, and for anything malformed. No path that it returns leads
  // outside the table's folder, and each partition has a value for every key.
  static Manifest FromJson(std::string_view text);
  std::string ToJson() const;
};

}  // namespace tarn
