#include "sql/file_lists.h"

#include <map>
#include <mutex>
#include <string>

namespace tarn {
namespace {

constexpr size_t kMostFiles = 100'000;

struct FileList {
  std::string tag;
  std::shared_ptr<const std::vector<DataFile>> files;
};

}  // namespace

std::shared_ptr<const std::vector<DataFile>> RememberedFiles(const Catalog& catalog,
                                                             const TableVersion& table) {
  static std::mutex mutex;
  static std::map<std::string, FileList> lists;
  const std::string tag = catalog.VersionTag(table);
  std::unique_lock lock(mutex);
  const auto found = lists.find(table.name);
  if (found != lists.end() && found->second.tag == tag && !tag.empty()) return found->second.files;
  lock.unlock();
  auto files = std::make_shared<const std::vector<DataFile>>(catalog.Files(table));
  lock.lock();
  size_t total = 0;
  for (const auto& [name, list] : lists) total += list.files->size() + 1;
  if (total > kMostFiles) lists.clear();
  lists[table.name] = {tag, files};
  return files;
}

}  // namespace tarn
