#include "serve/net/tls.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

#include <array>
#include <system_error>

#include "base/error.h"

namespace tarn {
namespace {

std::string OpenSslReason() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "OpenSSL gave no reason";
}

}  // namespace

void TlsContext::Deleter::operator()(ssl_ctx_st* context) const noexcept { SSL_CTX_free(context); }

TlsContext::TlsContext(const std::string& certificate_file, const std::string& key_file)
    : handle_(SSL_CTX_new(TLS_server_method())) {
  if (!handle_) throw Error(ErrorKind::kIo, "cannot start TLS: " + OpenSslReason());
  SSL_CTX_set_min_proto_version(handle(), TLS1_2_VERSION);
  SSL_CTX_set_options(handle(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(handle(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  // Or else OpenSSL would wait at the terminal for a passphrase.
  SSL_CTX_set_default_passwd_cb(handle(), [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(handle(), certificate_file.c_str()) != 1) {
    throw Error(ErrorKind::kUsage, fmt::format("cannot use the certificate '{}': {}",
                                               certificate_file, OpenSslReason()))
        .WithHint("give --tls-cert a PEM file");
  }
  if (SSL_CTX_use_PrivateKey_file(handle(), key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(handle()) != 1) {
    throw Error(ErrorKind::kUsage,
                fmt::format("cannot use the key '{}': {}", key_file, OpenSslReason()))
        .WithHint("give --tls-key the certificate's own key, as a PEM file without a passphrase");
  }
}

bool SameSecret(std::string_view guess, std::string_view secret) {
  return guess.size() == secret.size() &&
         CRYPTO_memcmp(guess.data(), secret.data(), secret.size()) == 0;
}

std::string NewSecret() {
  std::array<unsigned char, 24> bytes = {};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) {
    throw Error(ErrorKind::kIo, "cannot get random bytes: " + OpenSslReason());
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace tarn
