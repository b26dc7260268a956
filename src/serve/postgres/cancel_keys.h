#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace tarn::pgwire {

// Lets a client cancel its own query from another connection. Any thread may call it.
class CancelKeys {
 public:
  // One connection's key, good while it lives.
  class Key {
   public:
    explicit Key(CancelKeys& keys);
    Key(const Key&) = delete;
    Key& operator=(const Key&) = delete;
    ~Key();

    int32_t process() const { return process_; }
    const std::string& secret() const { return secret_; }

    std::atomic<bool> used = false;

   private:
    CancelKeys* keys_;
    int32_t process_ = 0;
    std::string secret_;
  };

  // Marks the key as used, if there is such a one.
  void Use(int32_t process, std::string_view secret);

 private:
  std::mutex mutex_;
  std::map<int32_t, Key*> keys_;
};

}  // namespace tarn::pgwire
