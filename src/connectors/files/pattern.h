#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/files/input_file.h"

// A pattern is an absolute path or an s3:// address, in which `*`, `?` and `[a-z]` match within a
// name, and `**` matches any depth of folders. A name that exists as it is written is no wildcard.
namespace tarn::files {

// Whether a canonical address stands for files, and not for a database or a pushed tree.
bool IsPattern(const std::string& address);

// What the lake calls a pattern's table: "orders" for orders.csv, orders-*.csv and orders/**.
std::string TableNameOf(const std::string& pattern);

struct Pattern {
  std::string base;               // Up to the first name with a wildcard.
  std::vector<std::string> rest;  // The names from there on.

  explicit Pattern(const std::string& text);

  // Whether the folder or the one file that is its base is there. On S3 an empty folder is not.
  bool BaseExists() const;
  // Gives each match with its path, size and stamp, in any order, until `take` returns false.
  // Returns how many microseconds must pass before another write is sure to change a stamp.
  int64_t ForEachFile(const std::function<bool(InputFile)>& take) const;
};

bool IsHiveFolder(std::string_view name);
// Writers keep their logs and unfinished files under such names, which no wildcard matches.
bool IsHidden(std::string_view name, bool is_folder);

}  // namespace tarn::files
