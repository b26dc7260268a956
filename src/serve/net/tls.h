#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ssl_ctx_st;

namespace tarn {

// A server's certificate and key, for TLS 1.2 and later. Any thread may use it.
class TlsContext {
 public:
  // Both are PEM files, and the first may hold a chain. Throws kUsage.
  TlsContext(const std::string& certificate_file, const std::string& key_file);

  ssl_ctx_st* handle() const { return handle_.get(); }

 private:
  struct Deleter {
    void operator()(ssl_ctx_st* context) const noexcept;
  };
  std::unique_ptr<ssl_ctx_st, Deleter> handle_;
};

// Compares in a time that does not tell how much of a guess was right.
bool SameSecret(std::string_view guess, std::string_view secret);

// 48 hexadecimal digits that nobody can predict.
std::string NewSecret();

}  // namespace tarn
