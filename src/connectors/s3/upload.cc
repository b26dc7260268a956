// Bucket::Write.

#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/ListMultipartUploadsRequest.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <algorithm>
#include <istream>
#include <sstream>

#include "base/parallel.h"
#include "connectors/s3/bucket.h"
#include "connectors/s3/client.h"

namespace tarn::s3 {
namespace {

namespace model = Aws::S3::Model;
using Aws::S3::S3Client;

constexpr int64_t kLeastPartBytes = 16 << 20;
constexpr int64_t kMostParts = 10'000;  // S3's limit.
constexpr int kPartsAtOnce = 4;
// The SDK would say that it is XML.
constexpr const char* kContentType = "application/octet-stream";

// Some bytes of a file, as a body that takes no memory. The SDK only seeks and reads in blocks.
class FileRange final : private std::streambuf, public std::iostream {
  using Offset = std::streamoff;

 public:
  FileRange(const File& file, int64_t start, int64_t size)
      : std::iostream(this), file_(file), start_(start), size_(size) {}

 private:
  // The stream catches a failure, and sends too few bytes, which the server refuses.
  std::streamsize xsgetn(char* bytes, std::streamsize count) override {
    count = std::min(count, size_ - at_);
    file_.ReadExactly(start_ + at_, {bytes, static_cast<size_t>(count)});
    at_ += count;
    return count;
  }

  std::streampos seekoff(Offset offset, seekdir from, openmode /*mode*/) override {
    const Offset origin = from == beg ? 0 : (from == cur ? at_ : size_);
    return at_ = std::clamp<Offset>(origin + offset, 0, size_);
  }
  std::streampos seekpos(std::streampos at, openmode mode) override {
    return seekoff(at, beg, mode);
  }

  const File& file_;
  const int64_t start_;
  const int64_t size_;
  int64_t at_ = 0;
};

void Put(Client& client, const std::string& key,
         const std::function<std::shared_ptr<std::iostream>()>& make_body) {
  client.Send(&S3Client::PutObject, {.verb = "write", .key = key}, [&] {
    auto request = model::PutObjectRequest().WithKey(key);
    request.SetContentType(kContentType);
    request.SetBody(make_body());
    return request;
  });
}

// S3 keeps the parts that a failed or killed run sent, unseen, and charges for them. Keys that may
// only write need not be allowed to look.
void AbortUploads(Client& client, const std::string& key) {
  const Client::Purpose purpose = {
      .verb = "write", .key = key, .answers = {"AccessDenied", "NoSuchUpload", "NotImplemented"}};
  const auto found = client.Send(&S3Client::ListMultipartUploads, purpose, [&] {
    return model::ListMultipartUploadsRequest().WithPrefix(key);
  });
  if (!found) return;
  for (const model::MultipartUpload& upload : found->GetUploads()) {
    if (upload.GetKey() != key) continue;
    client.Send(&S3Client::AbortMultipartUpload, purpose, [&] {
      return model::AbortMultipartUploadRequest().WithKey(key).WithUploadId(upload.GetUploadId());
    });
  }
}

void PutInParts(Client& client, const std::string& key, const File& file,
                const std::function<void(int64_t)>& on_sent) {
  AbortUploads(client, key);
  const Client::Purpose purpose = {.verb = "write", .key = key};
  const auto begin = [&] {
    return model::CreateMultipartUploadRequest().WithKey(key).WithContentType(kContentType);
  };
  const std::string id =
      client.Send(&S3Client::CreateMultipartUpload, purpose, begin)->GetUploadId();
  const int64_t size = file.Size();
  const int64_t part_bytes = std::max(kLeastPartBytes, (size / kMostParts) + 1);
  std::vector<model::CompletedPart> parts((size + part_bytes - 1) / part_bytes);
  std::mutex mutex;
  int64_t sent = 0;
  ParallelFor(parts.size(), kPartsAtOnce, [&](size_t i, int) {
    const int number = static_cast<int>(i) + 1;
    const int64_t start = static_cast<int64_t>(i) * part_bytes;
    const int64_t bytes = std::min(part_bytes, size - start);
    const auto part = client.Send(&S3Client::UploadPart, purpose, [&] {
      auto request =
          model::UploadPartRequest().WithKey(key).WithUploadId(id).WithPartNumber(number);
      request.SetBody(std::make_shared<FileRange>(file, start, bytes));
      return request;
    });
    parts[i].WithPartNumber(number).WithETag(part->GetETag());
    const std::scoped_lock lock(mutex);
    on_sent(sent += bytes);
  });
  const auto result = client.Send(&S3Client::CompleteMultipartUpload, purpose, [&] {
    return model::CompleteMultipartUploadRequest()
        .WithKey(key)
        .WithUploadId(id)
        .WithMultipartUpload(model::CompletedMultipartUpload().WithParts(parts));
  });
  client.CheckFinished(purpose, result->GetETag());
}

}  // namespace

void Bucket::Write(const std::string& key, std::string_view bytes) const {
  Put(*client_, key, [&] { return std::make_shared<std::stringstream>(std::string(bytes)); });
}

void Bucket::Write(const std::string& key, const File& file,
                   const std::function<void(int64_t)>& on_sent) const {
  const int64_t size = file.Size();
  if (size > 2 * kLeastPartBytes) return PutInParts(*client_, key, file, on_sent);
  Put(*client_, key, [&] { return std::make_shared<FileRange>(file, 0, size); });
  on_sent(size);
}

}  // namespace tarn::s3
