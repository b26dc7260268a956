#pragma once

#include <string>
#include <vector>

#include "connectors/files/input_file.h"

// A pattern is an absolute path, in which `*`, `?` and `[a-z]` match within a name, and `**`
// matches any depth of folders. A name that exists as it is written is no wildcard.
namespace tarn::files {

// Whether a canonical address stands for files, and not for a database.
bool IsPattern(const std::string& address);

// What the lake calls a pattern's table: "orders" for orders.csv, orders-*.csv and orders/**.
std::string TableNameOf(const std::string& pattern);

// Throws kSource if the folder or the one file that a pattern names is missing.
void CheckBase(const std::string& pattern);

struct Listing {
  std::vector<InputFile> files;  // In the order of their paths.
  std::string format;            // Empty if there is no file.
  std::vector<std::string> notes;
};

// `format` may be empty. Throws as CheckBase, and if the files are of several formats or too many.
Listing ListFiles(const std::string& pattern, const std::string& format);

}  // namespace tarn::files
