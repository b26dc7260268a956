#include "aws/module.h"

#include <aws/core/Aws.h>
#include <aws/core/Globals.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/core/config/EndpointResolver.h>
#include <aws/core/platform/Environment.h>

#include <chrono>
#include <mutex>
#include <optional>
#include <string>

#include "aws/http_clients.h"

namespace {

using Aws::Config::GetCachedConfigValue;
using Aws::Environment::GetEnv;
using Clock = std::chrono::steady_clock;

std::string FirstOf(std::initializer_list<std::string> texts) {
  for (const std::string& text : texts) {
    if (!text.empty()) return text;
  }
  return "";
}

struct Sdk {
  Sdk() {
    Aws::SDKOptions options;
    // A key is any text, and is sent as it is.
    options.httpOptions.compliantRfc3986Encoding = true;
    options.httpOptions.preservePathSeparators = true;
    options.httpOptions.httpClientFactory_create_fn = tarn::MakeHttpClients;
    // These would read every authority's certificate, and only the whole chain needs them.
    options.ioOptions.tlsConnectionOptions_create_fn = [] { return nullptr; };
    Aws::InitAPI(options);
  }
};

class Account : Sdk {
 public:
  void Describe(void (*take)(const TarnAwsSettings*, void*), void* context) {
    const bool is_known = profile_ == "default" || Aws::Config::HasCachedConfigProfile(profile_) ||
                          Aws::Config::HasCachedCredentialsProfile(profile_);
    // The SDK would go on to the machine's own role.
    const std::string fault = is_known ? "" : "there is no AWS profile '" + profile_ + "'";
    const auto credentials = is_known ? Credentials() : Aws::Auth::AWSCredentials();
    const TarnAwsSettings settings = {.fault = fault.c_str(),
                                      .region = region_.c_str(),
                                      .endpoint = endpoint_.c_str(),
                                      .ca_file = ca_file_.c_str(),
                                      .key_id = credentials.GetAWSAccessKeyId().c_str(),
                                      .secret = credentials.GetAWSSecretKey().c_str(),
                                      .session_token = credentials.GetSessionToken().c_str()};
    take(&settings, context);
  }

 private:
  // The chain keeps what it finds until that expires, but a search in vain takes seconds each time.
  Aws::Auth::AWSCredentials Credentials() {
    const std::scoped_lock lock(mutex_);
    // The chain begins with the same two, but takes 12 ms to build.
    Aws::Auth::AWSCredentials credentials = environment_.GetAWSCredentials();
    if (credentials.IsEmpty()) credentials = file_.GetAWSCredentials();
    if (!credentials.IsEmpty() || Clock::now() < next_search_) return credentials;
    if (!chain_) {
      auto settings = Aws::Crt::Io::TlsContextOptions::InitDefaultClient();
      const Aws::Crt::Io::TlsContext tls(settings, Aws::Crt::Io::TlsMode::CLIENT);
      Aws::SetDefaultTlsConnectionOptions(
          std::make_shared<Aws::Crt::Io::TlsConnectionOptions>(tls.NewConnectionOptions()));
      chain_.emplace();
    }
    credentials = chain_->GetAWSCredentials();
    if (credentials.IsEmpty()) next_search_ = Clock::now() + std::chrono::minutes(1);
    return credentials;
  }

  const std::string profile_ = Aws::Auth::GetConfigProfileName();
  // The SDK's own order puts AWS_DEFAULT_REGION first, unlike the `aws` command's.
  const std::string region_ = FirstOf({GetEnv("AWS_REGION"), GetEnv("AWS_DEFAULT_REGION"),
                                       GetCachedConfigValue(profile_, "region"), "us-east-1"});
  const std::string endpoint_ = Aws::Config::EndpointResolver::EndpointSource("S3", profile_);
  const std::string ca_file_ =
      FirstOf({GetEnv("AWS_CA_BUNDLE"), GetCachedConfigValue(profile_, "ca_bundle"),
               GetEnv("SSL_CERT_FILE")});
  std::mutex mutex_;
  Aws::Auth::EnvironmentAWSCredentialsProvider environment_;
  Aws::Auth::ProfileConfigFileAWSCredentialsProvider file_;
  std::optional<Aws::Auth::DefaultAWSCredentialsProviderChain> chain_;
  Clock::time_point next_search_;
};

}  // namespace

void TarnFindAwsSettings(void (*take)(const TarnAwsSettings*, void*), void* context) noexcept {
  // Never destroyed: the SDK's threads run until the process ends.
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new)
  static auto* const kAccount = new Account();
  kAccount->Describe(take, context);
}
