#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "connectors/source.h"

namespace tarn::files {

// Keeps an excluded column from coming in under a new name while older files have the old one.
class RenameCheck {
 public:
  // `request` must outlive this. `expected` are the excluded columns of files that are gone.
  explicit RenameCheck(const ReadRequest& request, std::vector<std::string> expected = {});

  // Throws kData once it has seen a file with a new column and fewer excluded ones than another.
  // Counting them lets a user exclude both names of a column.
  void Add(const std::string& file, std::span<const SourceColumn> heading);

 private:
  struct Newcomer {
    std::string file;
    std::string column;
    std::vector<std::string> excluded;
  };

  const ReadRequest& request_;
  std::unordered_set<std::string> decided_;  // In lower case.
  std::vector<std::string> most_excluded_;
  std::optional<Newcomer> newcomer_;  // The one whose file has the fewest.
};

}  // namespace tarn::files
