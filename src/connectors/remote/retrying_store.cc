#include "connectors/remote/retrying_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/interrupt.h"

namespace tarn {
namespace {

constexpr std::chrono::milliseconds kFirstPause(250);
constexpr std::chrono::milliseconds kLongestPause(30'000);

class RetryingStore : public Store {
 public:
  RetryingStore(std::unique_ptr<Store> store, const StoreOptions& options)
      : store_(std::move(store)),
        streams_(options.streams.value_or(store_->streams())),
        retries_(options.retries) {}

  int streams() const override { return streams_; }
  bool writes_whole() const override { return store_->writes_whole(); }
  bool may_rename_over() const override { return store_->may_rename_over(); }

  std::vector<std::string> List(const std::string& folder) override {
    return Retry([&] { return store_->List(folder); });
  }
  std::optional<Sizes> SizesBelow(const std::string& folder) override {
    return Retry([&] { return store_->SizesBelow(folder); });
  }
  std::optional<int64_t> Size(const std::string& path) override {
    return Retry([&] { return store_->Size(path); });
  }
  bool Read(const std::string& path, const Sink& sink) override {
    return Retry([&] { return store_->Read(path, sink); });
  }
  void Write(const std::string& path, std::string_view bytes) override {
    Retry([&] { store_->Write(path, bytes); });
  }
  void Upload(const std::string& path, const std::string& local_path,
              const OnSent& on_sent) override {
    Retry([&] { store_->Upload(path, local_path, on_sent); });
  }
  Renamed Rename(const std::string& from, const std::string& to) override {
    return Retry([&] { return store_->Rename(from, to); });
  }
  void Remove(const std::string& path) override {
    Retry([&] { store_->Remove(path); });
  }
  void RemoveFolder(const std::string& folder) override {
    Retry([&] { store_->RemoveFolder(folder); });
  }
  void Flush() override { store_->Flush(); }

 private:
  template <typename Call>
  std::invoke_result_t<Call> Retry(const Call& call) {
    std::chrono::milliseconds pause = kFirstPause;
    for (int retry = 0;; ++retry) {
      try {
        return call();
      } catch (Error& error) {
        if (error.kind() != ErrorKind::kDropped) throw;
        if (retry == retries_) {
          if (retry > 0) error.AddContext(fmt::format("after {} tries", retry + 1));
          throw;
        }
      }
      // Up to half as long again, so that streams that failed together come back apart.
      SleepUnlessInterrupted(pause + (pause * static_cast<int>(Hash64(UniqueName()) % 50) / 100));
      ThrowIfInterrupted();
      pause = std::min(pause * 2, kLongestPause);
    }
  }

  std::unique_ptr<Store> store_;
  int streams_;
  int retries_;
};

}  // namespace

std::unique_ptr<Store> WithRetries(std::unique_ptr<Store> store, const StoreOptions& options) {
  return std::make_unique<RetryingStore>(std::move(store), options);
}

}  // namespace tarn
