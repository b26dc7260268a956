#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/file.h"

namespace tarn::sqlite {

// What stat(2) says of a file.
struct FileState {
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;

  bool operator==(const FileState& other) const = default;

  static FileState Of(const File& file);
  // Whether its times are old enough that any write from now on must change them.
  bool Settled() const;
};

// Opens a file that libsqlite may hold locks on, for reading. Closing any descriptor of a file
// drops all the POSIX locks that the process has on it, so no descriptor from here is closed until
// all those of its inode are unused. Keep the result until the connection to the file is closed.
// Returns null if the file is missing. Any thread may call.
std::shared_ptr<const File> OpenSharedFile(const std::string& path);

}  // namespace tarn::sqlite
