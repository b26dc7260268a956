#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "connectors/credentials.h"

namespace tarn {

// A place that holds files: a folder, a prefix of a bucket, or a folder on a server.
//
// Paths are below the place, as "a/b", and are never encoded; "" is the place itself. Any number
// of threads may make any call at once. A call that waits ends soon after an interrupt, with
// kInterrupted. It throws kDropped where the same call may succeed later, as on a broken
// connection, a silent server or a plea to slow down; any other kind is final. Repeating a call
// that threw is harmless.
class Store {
 public:
  // Takes the bytes of a file in order. `offset` goes back to 0 when a read starts again.
  using Sink = std::function<void(int64_t offset, std::string_view bytes)>;
  // Hears how many bytes of a file have gone so far, which goes back when a write starts again.
  using OnSent = std::function<void(int64_t bytes)>;
  using Sizes = std::unordered_map<std::string, int64_t>;
  enum class Renamed : uint8_t {
    kDone,
    kMissing,  // There is no such file, as when the answer to an earlier try was lost.
    kRefused,  // A file is in the way, and the server will not replace it.
  };

  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  // How many calls are worth making at once.
  virtual int streams() const = 0;
  // Whether a file that is being written shows only once it is whole. Where it does not, a write
  // that fails leaves no file or a shorter one.
  virtual bool writes_whole() const = 0;
  // False if Rename is known never to replace a file.
  virtual bool may_rename_over() const { return true; }

  // The names of the files and folders right in `folder`, in any order. None if it is missing.
  virtual std::vector<std::string> List(const std::string& folder) = 0;
  // Every file at any depth below `folder`, by its path from there. Nullopt from a store where
  // that would take a request for each folder.
  virtual std::optional<Sizes> SizesBelow(const std::string& /*folder*/) { return std::nullopt; }
  // Nullopt, and false, for a file that is missing.
  virtual std::optional<int64_t> Size(const std::string& path) = 0;
  virtual bool Read(const std::string& path, const Sink& sink) = 0;

  // These make the folders that they need, and replace a file that is there.
  virtual void Write(const std::string& path, std::string_view bytes) = 0;
  virtual void Upload(const std::string& path, const std::string& local_path,
                      const OnSent& on_sent) = 0;
  // `to` appears whole, in one step and in place of any file there, and only then does `from` go.
  // Makes the folders that it needs.
  virtual Renamed Rename(const std::string& from, const std::string& to) = 0;
  // What is already gone is no error, and a folder that is not empty stays.
  virtual void Remove(const std::string& path) = 0;
  virtual void RemoveFolder(const std::string& folder) = 0;
  // Makes the changes so far durable, where that takes a step of its own.
  virtual void Flush() {}
};

struct StoreOptions {
  PasswordPlace password;
  std::optional<int> streams;  // In place of the store's own choice.
  // How long a server may stay silent before a call throws kDropped.
  std::chrono::milliseconds patience = std::chrono::seconds(30);
  int retries = 4;
};

// Whether tarn can keep files at addresses that begin with `scheme` and "://".
bool IsStoreScheme(std::string_view scheme);

// The address of a store as it may be shown and remembered: absolute, without a final slash, and
// without secrets, which are kept for OpenStore. A relative path starts at `base_folder`. Throws
// kUsage for a kind of store that tarn lacks.
std::string CanonicalStore(const std::string& address, const std::string& base_folder);

// `address` is canonical, and need not exist yet. Nothing connects before the first call. Calls
// that throw kDropped are tried again after growing pauses, so callers need no loop of their own.
std::unique_ptr<Store> OpenStore(const std::string& address, const StoreOptions& options = {});

}  // namespace tarn
