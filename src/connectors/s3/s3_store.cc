#include "connectors/s3/s3_store.h"

#include <fcntl.h>

#include <mutex>
#include <utility>

#include "connectors/s3/address.h"
#include "connectors/s3/bucket.h"

namespace tarn::s3 {
namespace {

class S3Store final : public Store {
 public:
  S3Store(Address root, const StoreOptions& options)
      : root_(std::move(root)), patience_{.silence = options.patience, .repeats = false} {}

  int streams() const override { return 16; }
  bool writes_whole() const override { return true; }

  std::vector<std::string> List(const std::string& folder) override {
    std::vector<std::string> names;
    ListBelow(folder, Bucket::Depth::kOneLevel, [&](std::string name, const Object&) {
      if (name.ends_with('/')) name.pop_back();
      if (!name.empty()) names.push_back(std::move(name));
    });
    return names;
  }

  std::optional<Sizes> SizesBelow(const std::string& folder) override {
    Sizes sizes;
    ListBelow(folder, Bucket::Depth::kAll, [&](std::string path, const Object& object) {
      if (!object.key.ends_with('/')) sizes.emplace(std::move(path), object.bytes);
    });
    return sizes;
  }

  std::optional<int64_t> Size(const std::string& path) override {
    const std::optional<Object> object = bucket().Find(KeyOf(path));
    return object ? std::optional(object->bytes) : std::nullopt;
  }

  bool Read(const std::string& path, const Sink& sink) override {
    constexpr int64_t kBytesAtOnce = 4 << 20;
    std::string etag;
    for (int64_t offset = 0;;) {
      const std::optional<Excerpt> next = bucket().Read(KeyOf(path), offset, kBytesAtOnce, etag);
      if (!next && etag.empty()) return false;
      if (!next) {  // It was replaced or removed meanwhile.
        etag.clear();
        offset = 0;
        continue;
      }
      sink(offset, next->bytes);
      etag = next->whole.etag;
      offset += kBytesAtOnce;
      if (offset >= next->whole.bytes) return true;
    }
  }

  void Write(const std::string& path, std::string_view bytes) override {
    bucket().Write(KeyOf(path), bytes);
  }

  void Upload(const std::string& path, const std::string& local_path,
              const OnSent& on_sent) override {
    bucket().Write(KeyOf(path), File::Open(local_path, O_RDONLY), on_sent);
  }

  Renamed Rename(const std::string& from, const std::string& to) override {
    if (!bucket().Copy(KeyOf(from), KeyOf(to))) return Renamed::kMissing;
    Remove(from);
    return Renamed::kDone;
  }

  void Remove(const std::string& path) override { bucket().Remove(KeyOf(path)); }
  void RemoveFolder(const std::string& /*folder*/) override {}

 private:
  // Finding credentials may take a connection.
  const Bucket& bucket() {
    const std::scoped_lock lock(mutex_);
    return bucket_ ? *bucket_ : bucket_.emplace(root_.bucket, patience_);
  }

  std::string KeyOf(const std::string& path) const { return JoinPath(root_.key, path); }

  void ListBelow(const std::string& folder, Bucket::Depth depth,
                 const std::function<void(std::string path, const Object&)>& take) {
    const std::string prefix = FolderPrefix(KeyOf(folder));
    bucket().List(prefix, depth, [&](const Object& object) {
      take(object.key.substr(prefix.size()), object);
      return true;
    });
  }

  const Address root_;
  const Patience patience_;
  std::mutex mutex_;
  std::optional<Bucket> bucket_;
};

}  // namespace

std::string CanonicalStore(const std::string& address) { return Address::Parse(address).ToText(); }

std::unique_ptr<Store> OpenStore(const std::string& address, const StoreOptions& options) {
  return std::make_unique<S3Store>(Address::Parse(address), options);
}

}  // namespace tarn::s3
