#include "serve/postgres/scram.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include "serve/net/tls.h"
#include "serve/postgres/wire.h"

namespace tarn::pgwire {
namespace {

constexpr int kIterations = 4096;
constexpr size_t kLongestMessage = 4096;
constexpr std::string_view kPlain = "SCRAM-SHA-256";
constexpr std::string_view kBound = "SCRAM-SHA-256-PLUS";
enum Step : uint8_t { kOffer = 10, kContinue = 11, kFinal = 12 };

const uint8_t* In(std::string_view bytes) { return reinterpret_cast<const uint8_t*>(bytes.data()); }
uint8_t* Out(std::string& bytes) { return reinterpret_cast<uint8_t*>(bytes.data()); }
int Size(std::string_view bytes) { return static_cast<int>(bytes.size()); }

void Check(bool succeeded) {
  if (!succeeded) throw Error(ErrorKind::kIo, "OpenSSL cannot compute SHA-256");
}

std::string Hmac(std::string_view key, std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  Check(HMAC(EVP_sha256(), key.data(), Size(key), In(text), text.size(), Out(digest), nullptr) !=
        nullptr);
  return digest;
}

std::string Sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  Check(SHA256(In(bytes), bytes.size(), Out(digest)) != nullptr);
  return digest;
}

std::string Base64(std::string_view bytes) {
  std::string text((bytes.size() * 2) + 4, '\0');
  text.resize(EVP_EncodeBlock(Out(text), In(bytes), Size(bytes)));
  return text;
}

// As RFC 5929 has it. Empty without TLS, or if the certificate's signature names no hash.
std::string CertificateHash(const Connection& connection) {
  if (connection.tls() == nullptr) return "";
  X509* certificate = SSL_get_certificate(connection.tls());
  int hash = NID_undef;
  X509_get_signature_info(certificate, &hash, nullptr, nullptr, nullptr);
  const EVP_MD* method =
      hash == NID_md5 || hash == NID_sha1 ? EVP_sha256() : EVP_get_digestbynid(hash);
  std::string digest(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  if (method != nullptr) X509_digest(certificate, method, Out(digest), &size);
  return digest.substr(0, size);
}

Rejection Malformed() {
  return {state::kProtocolViolation, "the client did not follow SCRAM-SHA-256",
          "use a driver made for PostgreSQL 10 or later"};
}

std::string Exchange(Channel& channel, Step step, std::string_view ours, Deadline deadline) {
  channel.Send(Message('R').Int32(step).Bytes(ours).Finish());
  channel.Flush();
  Channel::Received theirs = channel.Receive(kLongestMessage, deadline);
  if (theirs.type != 'p' || !theirs.body) throw Malformed();
  return std::move(*theirs.body);
}

// Takes an attribute that starts with `opening`, and its comma, off `rest`.
std::string_view TakeAttribute(std::string_view& rest, std::string_view opening) {
  const std::string_view attribute = rest.substr(0, rest.find(','));
  if (!attribute.starts_with(opening)) throw Malformed();
  rest.remove_prefix(std::min(attribute.size() + 1, rest.size()));
  return attribute.substr(opening.size());
}

}  // namespace

Scram::Scram(std::string_view password) : salt_(NewSecret()) {
  std::string salted(SHA256_DIGEST_LENGTH, '\0');
  Check(PKCS5_PBKDF2_HMAC(password.data(), Size(password), In(salt_), Size(salt_), kIterations,
                          EVP_sha256(), Size(salted), Out(salted)) == 1);
  stored_key_ = Sha256(Hmac(salted, "Client Key"));
  server_key_ = Hmac(salted, "Server Key");
}

void Scram::Authenticate(Channel& channel, Deadline deadline) const {
  const std::string certificate = CertificateHash(channel.connection());
  const std::string offer =
      (certificate.empty() ? "" : std::string(kBound) + '\0') + std::string(kPlain) + '\0' + '\0';
  const std::string opening = Exchange(channel, kOffer, offer, deadline);
  Fields fields(opening);
  const std::string mechanism = fields.Text();
  std::string_view rest = fields.Value().value_or("");

  // "y" says that the client saw no offer to bind, which someone between the two must have removed.
  const std::string_view binding = TakeAttribute(rest, "");
  const bool bound =
      mechanism == kBound && !certificate.empty() && binding == "p=tls-server-end-point";
  const bool plain =
      mechanism == kPlain && (binding == "n" || (binding == "y" && certificate.empty()));
  if (!(bound || plain) || !TakeAttribute(rest, "").empty()) throw Malformed();
  const std::string_view client_first = rest;
  TakeAttribute(rest, "n=");
  const std::string nonce = std::string(TakeAttribute(rest, "r=")) + NewSecret();

  const std::string server_first = fmt::format("r={},s={},i={}", nonce, Base64(salt_), kIterations);
  const std::string client_final = Exchange(channel, kContinue, server_first, deadline);
  rest = client_final;
  const std::string header = fmt::format("{},,{}", binding, bound ? certificate : "");
  const bool same_exchange = TakeAttribute(rest, "c=") == Base64(header);
  const size_t proof_at = client_final.rfind(",p=");
  if (TakeAttribute(rest, "r=") != nonce || proof_at == std::string::npos) throw Malformed();

  const std::string transcript =
      fmt::format("{},{},{}", client_first, server_first, client_final.substr(0, proof_at));
  const std::string_view proof = std::string_view(client_final).substr(proof_at + 3);
  std::string key(kLongestMessage, '\0');
  if (EVP_DecodeBlock(Out(key), In(proof), Size(proof)) < SHA256_DIGEST_LENGTH) throw Malformed();
  key.resize(SHA256_DIGEST_LENGTH);
  const std::string signature = Hmac(stored_key_, transcript);
  for (size_t i = 0; i < key.size(); ++i) key[i] ^= signature[i];
  if (!SameSecret(Sha256(key), stored_key_) || !same_exchange) {
    throw Rejection(state::kInvalidPassword, "password authentication failed",
                    "the password is the server's token");
  }
  channel.Send(
      Message('R').Int32(kFinal).Bytes("v=" + Base64(Hmac(server_key_, transcript))).Finish());
}

}  // namespace tarn::pgwire
