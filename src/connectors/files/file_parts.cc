#include "connectors/files/file_parts.h"

namespace tarn::files {

FileParts::FileParts(Format& format, std::span<const InputFile> files,
                     std::span<const size_t> picked)
    : format_(format), files_(files) {
  constexpr int64_t kUsualCompression = 8;
  for (const size_t file : picked) {
    const int64_t bytes = files[file].bytes * (files[file].compressed ? kUsualCompression : 1);
    const auto count = static_cast<size_t>(bytes / kPartBytes) + 1;
    for (size_t index = 0; index < count; ++index)
      parts_.emplace_back(file, Part{.index = index, .count = count, .share = parts_.size()});
  }
}

void FileParts::Scan(size_t index, const std::function<void(FileScan&)>& use) {
  const auto& [number, part] = parts_[index];
  const InputFile& file = files_[number];
  if (file.bytes == 0) return;
  std::unique_lock lock(mutex_);
  std::shared_ptr<OpenFile>& entry = open_[number];
  if (!entry) entry = std::make_shared<OpenFile>();
  const std::shared_ptr<OpenFile> open = entry;
  if (++open->begun == part.count) open_.erase(number);
  lock.unlock();
  WhileUnchanged(file, [&] {
    if (const std::scoped_lock opening(open->mutex); !open->scan) open->scan = format_.Open(file);
    use(*open->scan);
  });
}

void WhileUnchanged(const InputFile& file, const std::function<void()>& work) {
  const auto check = [&] {
    if (!file.HasChanged()) return;
    FileChanged changed;
    changed.name = file.name;
    throw FileChanged(changed);
  };
  try {
    work();
  } catch (const Error&) {
    check();
    throw;
  }
  check();
}

}  // namespace tarn::files
