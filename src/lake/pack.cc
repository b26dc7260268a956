#include "lake/pack.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <zstd.h>

#include <memory>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "lake/zstd_frame.h"

namespace tarn {
namespace {

constexpr size_t kNameLength = 16;
constexpr size_t kBufferBytes = size_t{1} << 20;

std::string Compress(std::string_view record) {
  std::string frame(ZstdBound(record.size()), '\0');
  // A damaged position would make a sync remove the wrong row.
  frame.resize(CompressZstd(record, frame, {.checksum = true}));
  return frame;
}

}  // namespace

std::string PackEntry::ToText() const { return fmt::format("{}@{}+{}", pack, offset, size); }

PackEntry PackEntry::FromText(std::string_view text) {
  const size_t at = text.find('@');
  return {.pack = std::string(text.substr(0, at)),
          .offset = std::stoll(std::string(text.substr(at + 1))),
          .size = std::stoll(std::string(text.substr(text.find('+') + 1)))};
}

PackWriter::PackWriter(FileSystem& file_system, std::string folder)
    : file_system_(file_system),
      folder_(std::move(folder)),
      name_(UniqueName().substr(0, kNameLength)) {}

PackEntry PackWriter::Add(std::string_view record) {
  const std::string frame = Compress(record);
  const std::scoped_lock lock(mutex_);
  PackEntry entry{
      .pack = name_, .offset = written_ + std::ssize(buffer_), .size = std::ssize(frame)};
  buffer_ += frame;
  if (buffer_.size() >= kBufferBytes) WriteBuffer();
  return entry;
}

std::string PackWriter::Flush() {
  const std::scoped_lock lock(mutex_);
  if (!buffer_.empty()) WriteBuffer();
  return written_ == 0 ? "" : JoinPath(folder_, name_);
}

void PackWriter::WriteBuffer() {
  if (written_ == 0) file_system_.MakeFolders(folder_);
  file_system_.Write(JoinPath(folder_, name_), written_, buffer_);
  written_ += std::ssize(buffer_);
  buffer_.clear();
}

void AddNamedPacks(std::string_view text, std::unordered_set<std::string>& packs) {
  for (size_t at = text.find('@', kNameLength); at != std::string_view::npos;
       at = text.find('@', at + 1)) {
    packs.emplace(text.substr(at - kNameLength, kNameLength));
  }
}

std::string ReadPackEntry(const std::string& folder, const PackEntry& entry) {
  constexpr uint64_t kLargestRecord = uint64_t{1} << 28;
  const std::string path = JoinPath(folder, entry.pack);
  std::string frame(entry.size, '\0');
  const std::optional<File> file = File::OpenIfPresent(path, O_RDONLY);
  if (file && file->ReadAt(entry.offset, frame) == frame.size()) {
    const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
    std::string record(size <= kLargestRecord ? size : 0, '\0');
    const size_t result = ZSTD_decompress(record.data(), record.size(), frame.data(), frame.size());
    if (ZSTD_isError(result) == 0 && result == size) return record;
  }
  throw Error(ErrorKind::kLake, fmt::format("'{}' is missing or damaged", path))
      .WithHint("sync the table with --full to write it again");
}

}  // namespace tarn
