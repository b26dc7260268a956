#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tarn {

// An open descriptor. Failures throw kIo and name the path. Reads and writes at an offset may
// come from any thread.
class File {
 public:
  // `flags` are open(2)'s. A file that is created gets `mode`, less the umask.
  static File Open(const std::string& path, int flags, int mode = 0666);
  static std::optional<File> OpenIfPresent(const std::string& path, int flags);
  // A file without a name, which vanishes when it is closed.
  static File Temporary(const std::string& folder);
  static File StandardInput();

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // Fills `buffer` unless the file ends first, and returns the number of bytes read.
  size_t ReadAt(int64_t offset, std::span<char> buffer) const;
  // These throw if the file ends first.
  void ReadExactly(int64_t offset, std::span<char> buffer) const;
  std::string ReadExactly(int64_t offset, size_t size) const;
  // From the current offset, so that it serves pipes too.
  std::string ReadToEnd() const;
  void WriteAt(int64_t offset, std::string_view bytes) const;
  int64_t Size() const;
  // Gives the disk space of bytes that will not be read again back, where that is worth a call.
  void Discard(int64_t offset, int64_t size) const;

  // Advisory locks on bytes [start, end). They belong to this File, not to the process.
  void LockShared(int64_t start, int64_t end) const;
  bool TryLockExclusive(int64_t start, int64_t end) const;
  bool LockedByAnother(int64_t start, int64_t end) const;

  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }

 private:
  File(int descriptor, std::string path);

  int descriptor_;
  std::string path_;
};

std::optional<std::string> ReadFileIfPresent(const std::string& path);
bool PathExists(const std::string& path);

// An absolute path without `.`, `..` or a final slash. Links are not followed.
std::string AbsolutePath(const std::string& path);
// "a/b/c" has the parent "a/b" and the name "c"; "c" has the parent "".
std::string ParentPath(std::string_view path);
std::string FileName(std::string_view path);
// Either part may be empty.
std::string JoinPath(std::string_view folder, std::string_view name);

// The folder `name` in this user's private (0700) area outside any lake, made if need be.
std::string PrivateFolder(std::string_view name);

}  // namespace tarn
