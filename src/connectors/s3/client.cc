#include "connectors/s3/client.h"

#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/hash.h"
#include "connectors/s3/address.h"

namespace tarn::s3 {
namespace {

using Aws::Http::HttpResponseCode;

constexpr std::chrono::seconds kLongestRepeating(30);
constexpr int kMostConnections = 64;

int MostAttempts() {
  const char* stated = std::getenv("AWS_MAX_ATTEMPTS");
  return stated != nullptr && *stated != '\0' ? static_cast<int>(std::strtol(stated, nullptr, 10))
                                              : 8;
}

class Credentials final : public Aws::Auth::AWSCredentialsProvider {
 public:
  // It cannot throw, since the client's own settings were found.
  Aws::Auth::AWSCredentials GetAWSCredentials() override {
    const AwsSettings settings = AwsSettings::Find();
    return {settings.key_id, settings.secret, settings.session_token};
  }
};

bool IsOfNetwork(const Aws::S3::S3Error& error) {
  return error.GetErrorType() == Aws::S3::S3Errors::NETWORK_CONNECTION;
}

// The SDK takes any fault of the network for a passing one.
bool IsOfCertificate(const Aws::S3::S3Error& error) {
  return error.GetMessage().starts_with("curlCode: 60,") ||
         error.GetMessage().starts_with("curlCode: 77,");
}

// The SDK gives up on a conflict with another write, and on an answer that ends in the spaces with
// which S3 keeps a long copy alive.
bool MayPass(const Aws::S3::S3Error& error) {
  const std::string& name = error.GetExceptionName();
  return (error.ShouldRetry() && !IsOfCertificate(error)) || name == "OperationAborted" ||
         name == "Xml Parse Error" ||
         Aws::Http::IsRetryableHttpResponseCode(error.GetResponseCode());
}

// A server tells it to one who asks in another region.
std::string RegionOfBucket(const Aws::S3::S3Error& error) {
  const auto& headers = error.GetResponseHeaders();
  const auto found = headers.find("x-amz-bucket-region");
  const bool is_misplaced = error.GetResponseCode() == HttpResponseCode::MOVED_PERMANENTLY ||
                            error.GetResponseCode() == HttpResponseCode::TEMPORARY_REDIRECT ||
                            error.GetResponseCode() == HttpResponseCode::BAD_REQUEST;
  return is_misplaced && found != headers.end() ? found->second : "";
}

}  // namespace

Client::Client(std::string bucket, Patience patience)
    : bucket_(std::move(bucket)), patience_(patience) {
  Connect(settings_.region);
}

void Client::Connect(const std::string& region) {
  Aws::S3::S3ClientConfiguration config(
      Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  config.region = region;
  config.endpointOverride = settings_.endpoint;
  config.useVirtualAddressing = settings_.endpoint.empty();
  config.caFile = settings_.ca_file;
  config.allowSystemProxy = true;
  config.maxConnections = kMostConnections;
  config.connectTimeoutMs = config.requestTimeoutMs = patience_.silence.count();
  // The SDK's own waits cannot be interrupted.
  config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  config.disableExpectHeader = true;
  // A request is signed for one host. Amazon redirects to a bucket's region for its first day.
  config.followRedirects = Aws::Client::FollowRedirectsPolicy::NEVER;
  // Many servers refuse the SDK's trailing checksums. The signature covers the bytes instead.
  config.checksumConfig = {
      .requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED,
      .responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED};
  config.payloadSigningPolicy = Aws::Client::AWSAuthV4Signer::PayloadSigningPolicy::Always;
  auto sdk = std::make_shared<Aws::S3::S3Client>(std::make_shared<Credentials>(), nullptr, config);
  const std::scoped_lock lock(mutex_);
  sdk_ = std::move(sdk);
}

std::shared_ptr<const Aws::S3::S3Client> Client::Sdk() {
  const std::scoped_lock lock(mutex_);
  return sdk_;
}

bool Client::PrepareRetry(const Aws::S3::S3Error& error, const Purpose& purpose,
                          Attempts& attempts) {
  ThrowIfInterrupted();
  if (std::ranges::count(purpose.answers, error.GetExceptionName()) > 0) {
    if (purpose.answer != nullptr) *purpose.answer = error.GetExceptionName();
    return false;
  }
  if (const std::string region = RegionOfBucket(error);
      !region.empty() && !std::exchange(attempts.moved, true)) {
    Connect(region);
    return true;
  }
  const auto now = std::chrono::steady_clock::now();
  if (++attempts.failed == 1) attempts.first_failure = now;
  const bool may_pass = MayPass(error);
  if (may_pass && !patience_.repeats) {
    const Error failure = Explained(error, purpose);
    throw Error(ErrorKind::kDropped, failure.what()).WithHint(failure.hint());
  }
  if (!may_pass || attempts.failed >= MostAttempts() ||
      now - attempts.first_failure > kLongestRepeating)
    throw Explained(error, purpose);
  // Threads that were refused together must not return together.
  const uint64_t longest = 100 << std::min(attempts.failed, 7);
  SleepUnlessInterrupted(
      std::chrono::milliseconds((longest / 2) + (Hash64(UniqueName()) % (longest / 2))));
  return true;
}

void Client::CheckFinished(const Purpose& purpose, const std::string& etag) const {
  if (!etag.empty()) return;
  throw Error(ErrorKind::kDropped, Failure(purpose, "the answer does not say how it ended").what())
      .WithHint("try again later");
}

Error Client::Failure(const Purpose& purpose, std::string_view reason) const {
  const Address address = {.bucket = bucket_, .key = std::string(purpose.key)};
  return {ErrorKind::kSource,
          fmt::format("cannot {} '{}': {}", purpose.verb, address.ToText(), reason)};
}

Error Client::Explained(const Aws::S3::S3Error& error, const Purpose& purpose) const {
  const std::string server = settings_.endpoint.empty() ? "Amazon S3" : settings_.endpoint;
  const std::string& name = error.GetExceptionName();
  if (IsOfNetwork(error)) {
    return Failure(purpose, fmt::format("no answer from {} ({})", server, error.GetMessage()))
        .WithHint(
            IsOfCertificate(error)
                ? "name the file of the authority that signed its certificate in AWS_CA_BUNDLE"
                : "check the network, and AWS_ENDPOINT_URL");
  }
  if (name == "NoSuchBucket") {
    return Failure(purpose, fmt::format("{} has no bucket '{}'", server, bucket_))
        .WithHint("check its name and AWS_ENDPOINT_URL; tarn makes no bucket");
  }
  std::string_view message = error.GetMessage();
  // The SDK says so of each error that it has no constant for.
  if (message.starts_with("Unable to parse ExceptionName"))
    message.remove_prefix(std::min(message.find("Message: ") + 9, message.size()));
  const int status = static_cast<int>(error.GetResponseCode());
  Error failure = Failure(
      purpose, fmt::format("{} answers {} {}: {}", server, status, name, message.substr(0, 300)));
  if (name == "InvalidObjectState")
    return std::move(failure).WithHint("restore it from the archive, or leave it out");
  if (status != 401 && status != 403 && name != "ExpiredToken" && name != "InvalidToken")
    return std::move(failure).WithHint("check AWS_ENDPOINT_URL and AWS_REGION, or try again later");
  const std::string key_id = AwsSettings::Find().key_id;
  return std::move(failure).WithHint(
      key_id.empty()
          ? "no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
            "AWS_PROFILE"
          : fmt::format("check the secret of the key '{}', and what it is allowed", key_id));
}

}  // namespace tarn::s3
