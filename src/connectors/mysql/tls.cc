#include "connectors/mysql/tls.h"

#include <mariadb/errmsg.h>
#include <mariadb/mysql.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <cstdio>

namespace tarn::mysql {
namespace {

constexpr const char* kSettingsKey = "tarn";

// How the library's MARIADB_TLS starts. Its header includes one that is not installed.
struct TlsState {
  void* data;
  void* transport;
  const SSL* ssl;
};

// Null for a certificate that will do.
const char* FaultOf(const SSL* ssl, const Settings& settings) {
  if (settings.tls < TlsMode::kVerifyCa) return nullptr;
  X509* const certificate = SSL_get0_peer_certificate(ssl);
  if (certificate == nullptr) return "there is none";
  if (const int64_t result = SSL_get_verify_result(ssl); result != X509_V_OK)
    return X509_verify_cert_error_string(result);
  const char* const host = settings.host.c_str();
  const bool matches = X509_check_ip_asc(certificate, host, 0) == 1 ||
                       X509_check_host(certificate, host, 0, 0, nullptr) == 1;
  return matches || settings.tls == TlsMode::kVerifyCa ? nullptr : "it is for another host";
}

// The library's own check has one mode, and trusts whatever answers on a loopback address.
int CheckCertificate(const TlsState* tls, unsigned /*flags*/) noexcept {
  auto* const handle = static_cast<MYSQL*>(SSL_get_app_data(tls->ssl));
  Settings* settings = nullptr;
  mysql_get_optionv(handle, MARIADB_OPT_USERDATA, const_cast<char*>(kSettingsKey), &settings);
  const char* const fault = FaultOf(tls->ssl, *settings);
  NET& net = handle->net;
  net.tls_verify_status = fault == nullptr ? MARIADB_TLS_VERIFY_OK : MARIADB_TLS_VERIFY_ERROR;
  net.last_errno = fault == nullptr ? 0 : CR_SSL_CONNECTION_ERROR;
  if (fault == nullptr) return 0;
  std::snprintf(net.last_error, sizeof net.last_error, "its certificate is refused: %s", fault);
  return 1;
}

}  // namespace

void SetUpTls(MYSQL* handle, const Settings& settings) {
  const bool local = !settings.socket.empty();
  const my_bool required = settings.tls >= TlsMode::kRequired && !local ? 1 : 0;
  // Whatever their names say, the first of these insists on TLS and the second only offers it.
  mysql_optionsv(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &required);
  const my_bool offered = settings.tls != TlsMode::kDisabled && !local ? 1 : 0;
  mysql_optionsv(handle, MYSQL_OPT_SSL_ENFORCE, &offered);

  // A server may ask for the password as it is, which some clouds' tokens need.
  const std::string methods =
      "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec" +
      std::string(required != 0 || local ? ",mysql_clear_password" : "");
  mysql_optionsv(handle, MARIADB_OPT_RESTRICTED_AUTH, methods.c_str());
  if (offered == 0) return;

  for (const auto& [option, path] : {std::pair(MYSQL_OPT_SSL_CA, &settings.ca_file),
                                     {MYSQL_OPT_SSL_CAPATH, &settings.ca_folder},
                                     {MYSQL_OPT_SSL_CERT, &settings.certificate},
                                     {MYSQL_OPT_SSL_KEY, &settings.key}}) {
    if (!path->empty()) mysql_optionsv(handle, option, path->c_str());
  }
  mysql_optionsv(handle, MARIADB_OPT_USERDATA, kSettingsKey, &settings);
  mysql_optionsv(handle, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, &CheckCertificate);
}

}  // namespace tarn::mysql
