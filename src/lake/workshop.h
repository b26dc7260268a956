#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace tarn {

// Where a table's folders are built before they are published, and put once they no longer are.
// It cannot be listed, which hides their files from a glob over the whole lake. Root lists it
// anyway, so it also holds a note with a Parquet file's name, at which that glob fails.
//
// Old folders are emptied and kept for the next publish. On a disk that is told of each freed
// block, removing one takes milliseconds.
class Workshop {
 public:
  Workshop(FileSystem& file_system, std::string scratch);

  // A path in it that nothing has.
  std::string NewPath();
  // One for a single file, which no glob matches. The file must have left before the next call.
  std::string PathForFile();
  // Makes `path` and its missing parents, from spare folders if there are any.
  void MakeFolders(const std::string& path);
  // Takes apart all that is in it, from this run or one that was killed.
  void Clear();
  void RemoveSpares();

 private:
  std::string Hidden() const { return scratch_ + "/unlisted"; }
  std::string Bench() const { return Hidden() + "/bench"; }
  std::string Sign() const { return Hidden() + "/publish-is-unfinished.parquet"; }
  std::string Loose() const { return scratch_ + "/loose"; }
  std::string Spares() const { return scratch_ + "/spare"; }
  void Recycle(const std::string& folder);

  FileSystem& file_system_;
  std::string scratch_;
  int paths_ = 0;
  std::optional<std::vector<FolderEntry>> spares_;
};

}  // namespace tarn
