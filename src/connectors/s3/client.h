#pragma once

#include <aws/s3/S3Client.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/aws_settings.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "connectors/s3/bucket.h"

namespace tarn::s3 {

// The AWS SDK's client for one bucket, with tarn's retries and errors. Any thread may call it.
class Client {
 public:
  Client(std::string bucket, Patience patience);

  const std::string& bucket() const { return bucket_; }

  // What a request is for, as in "cannot <verb> 's3://bucket/<key>'".
  struct Purpose {
    std::string_view verb;
    std::string_view key;
    // Errors that are answers, such as "NoSuchKey".
    std::vector<std::string_view> answers;
    std::string* answer = nullptr;  // Gets the one that came.
  };

  // Returns the result, or nullopt for one of the `answers`. `make` is called for each attempt.
  template <typename Request, typename Result, typename Make>
  std::optional<Result> Send(Aws::Utils::Outcome<Result, Aws::S3::S3Error> (
                                 Aws::S3::S3Client::*call)(const Request&) const,
                             const Purpose& purpose, const Make& make) {
    for (Attempts attempts;;) {
      Request request = make();
      request.SetBucket(bucket_);
      request.SetContinueRequestHandler([](const auto*) { return !Interrupted(); });
      auto outcome = (*Sdk().*call)(request);
      if (outcome.IsSuccess()) return outcome.GetResultWithOwnership();
      if (!PrepareRetry(outcome.GetError(), purpose, attempts)) return std::nullopt;
    }
  }

  // S3 answers 200 before it copies an object or joins its parts, and tells in the body how that
  // went. The SDK takes an empty one for success. Throws kDropped if there is no `etag`.
  void CheckFinished(const Purpose& purpose, const std::string& etag) const;

  Error Failure(const Purpose& purpose, std::string_view reason) const;

 private:
  struct Attempts {
    int failed = 0;
    bool moved = false;  // To another region.
    std::chrono::steady_clock::time_point first_failure;
  };

  std::shared_ptr<const Aws::S3::S3Client> Sdk();
  void Connect(const std::string& region);
  // Returns false for an answer, and throws if there is to be no further attempt.
  bool PrepareRetry(const Aws::S3::S3Error& error, const Purpose& purpose, Attempts& attempts);
  Error Explained(const Aws::S3::S3Error& error, const Purpose& purpose) const;

  const std::string bucket_;
  const Patience patience_;
  const AwsSettings settings_ = AwsSettings::Find();
  std::mutex mutex_;
  std::shared_ptr<const Aws::S3::S3Client> sdk_;
};

}  // namespace tarn::s3
