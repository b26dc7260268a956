#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tarn {

// Where a lake keeps each thing. tarn finds all of it from `root`, so a lake can be moved.
class LakePaths {
 public:
  explicit LakePaths(const std::string& root);

  const std::string& root() const { return root_; }  // Absolute.
  std::string Internal() const { return root_ + "/.tarn"; }
  std::string Catalog() const { return Internal() + "/catalog.sqlite"; }
  std::string Locks() const { return Internal() + "/locks"; }
  std::string Data() const { return Internal() + "/data"; }

  std::string Published(std::string_view table) const;
  std::string Data(std::string_view table) const;
  std::string Positions(std::string_view table) const;
  std::string Scratch(std::string_view table) const;

 private:
  std::string root_;
};

// A table's name as one folder name that outside readers neither skip nor take for a partition.
std::string TableFolder(std::string_view table);
std::string TableOfFolder(std::string_view folder);

// The name under which a data file is published: "k=1/x.data" becomes "k=1/x.parquet".
std::string PublishedPath(std::string_view data_path);

// A partition value as it stands after the `=` of its folder. With `escape_letters`, no two values
// give names that differ only by case.
std::string EscapePartitionValue(const std::optional<std::string>& value, bool escape_letters);

}  // namespace tarn
