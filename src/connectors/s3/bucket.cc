#include "connectors/s3/bucket.h"

#include <aws/core/utils/StringUtils.h>
#include <aws/s3/model/CopyObjectRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "connectors/s3/client.h"

namespace tarn::s3 {
namespace {

namespace model = Aws::S3::Model;
using Aws::S3::S3Client;

// Servers differ in whether they put it in quotes.
std::string Bare(std::string etag) {
  std::erase(etag, '"');
  return etag;
}

}  // namespace

const Bucket& Bucket::Named(const std::string& name) {
  static std::mutex mutex;
  // Never destroyed, as the SDK may end first.
  static auto* const kBuckets = new std::map<std::string, Bucket>();
  const std::scoped_lock lock(mutex);
  return kBuckets->try_emplace(name, name).first->second;
}

Bucket::Bucket(const std::string& name, Patience patience)
    : client_(std::make_shared<Client>(name, patience)) {}

void Bucket::List(const std::string& prefix, Depth depth, const std::function<bool(Object)>& take,
                  int keys_at_once) const {
  const Client::Purpose purpose = {.verb = "list", .key = prefix};
  for (std::string token;;) {
    const auto page = *client_->Send(&S3Client::ListObjectsV2, purpose, [&] {
      // XML cannot hold every key as it is.
      auto request = model::ListObjectsV2Request().WithPrefix(prefix).WithEncodingType(
          model::EncodingType::url);
      request.SetMaxKeys(keys_at_once);
      if (depth == Depth::kOneLevel) request.SetDelimiter("/");
      if (!token.empty()) request.SetContinuationToken(token);
      return request;
    });
    // Neither of these may pass for the end of the objects, whose rows would then be deleted.
    if (page.GetName().empty()) {
      throw client_->Failure(purpose, "the answer is not a listing")
          .WithHint("check that AWS_ENDPOINT_URL names a server of S3");
    }
    const std::string& next = page.GetNextContinuationToken();
    if (page.GetIsTruncated() && (next.empty() || next == token)) {
      throw client_->Failure(purpose, "the server does not say where its listing goes on")
          .WithHint("tarn needs a server that has ListObjectsV2");
    }
    const auto offer = [&](const std::string& key, Object object) {
      const bool is_encoded = page.GetEncodingType() == model::EncodingType::url;
      object.key = is_encoded ? Aws::Utils::StringUtils::URLDecode(key.c_str()) : key;
      if (object.key.starts_with(prefix)) return take(std::move(object));
      throw client_->Failure(purpose, "the server lists keys from elsewhere")
          .WithHint("check that AWS_ENDPOINT_URL names a server of S3");
    };
    for (const model::Object& each : page.GetContents()) {
      if (!offer(each.GetKey(), {.bytes = each.GetSize(), .etag = Bare(each.GetETag())})) return;
    }
    for (const model::CommonPrefix& folder : page.GetCommonPrefixes()) {
      if (!offer(folder.GetPrefix(), {})) return;
    }
    if (!page.GetIsTruncated()) return;
    token = next;
  }
}

// The answer to HEAD has no body, and so would not tell a missing object from a missing bucket.
std::optional<Object> Bucket::Find(const std::string& key) const {
  const std::optional<Excerpt> start = Read(key, 0, 1, "");
  return start ? std::optional(start->whole) : std::nullopt;
}

std::optional<Excerpt> Bucket::Read(const std::string& key, int64_t offset, int64_t size,
                                    const std::string& etag) const {
  // An empty object has no range at all, and one that became shorter may lack this one.
  std::string answer;
  const Client::Purpose purpose = {.verb = "read",
                                   .key = key,
                                   .answers = {"NoSuchKey", "PreconditionFailed", "InvalidRange"},
                                   .answer = &answer};
  auto result = client_->Send(&S3Client::GetObject, purpose, [&] {
    auto request = model::GetObjectRequest().WithKey(key).WithRange(
        fmt::format("bytes={}-{}", offset, offset + size - 1));
    if (!etag.empty()) request.SetIfMatch('"' + etag + '"');
    return request;
  });
  if (answer == "InvalidRange" && offset == 0 && etag.empty()) return Excerpt{.whole = {key}};
  if (!result || (!etag.empty() && Bare(result->GetETag()) != etag)) return std::nullopt;
  // A server may answer with the whole object, and then states no range.
  const std::string& range = result->GetContentRange();
  const int64_t total = range.empty() ? result->GetContentLength()
                                      : std::strtoll(&range[range.find('/') + 1], nullptr, 10);
  Excerpt excerpt = {.bytes = std::string(std::clamp<int64_t>(total - offset, 0, size), '\0'),
                     .whole = {.key = key, .bytes = total, .etag = Bare(result->GetETag())}};
  std::istream& body = result->GetBody();
  if (range.empty()) body.ignore(offset);
  const bool is_placed = range.empty() || range.starts_with(fmt::format("bytes {}-", offset));
  if (!is_placed || !body.read(excerpt.bytes.data(), std::ssize(excerpt.bytes))) {
    throw client_->Failure(purpose, "the server sent other bytes than were asked for")
        .WithHint("check any proxy on the way");
  }
  return excerpt;
}

bool Bucket::Copy(const std::string& from, const std::string& to) const try {
  const Client::Purpose purpose = {.verb = "copy", .key = from};
  const auto result = client_->Send(&S3Client::CopyObject, purpose, [&] {
    return model::CopyObjectRequest().WithKey(to).WithCopySource(client_->bucket() + '/' + from);
  });
  client_->CheckFinished(purpose, result->GetCopyObjectResultDetails().GetETag());
  return true;
} catch (const Error& error) {
  // Servers have different errors for a missing source.
  if (error.kind() == ErrorKind::kSource && !Find(from)) return false;
  throw;
}

void Bucket::Remove(const std::string& key) const {
  client_->Send(&S3Client::DeleteObject, {.verb = "delete", .key = key, .answers = {"NoSuchKey"}},
                [&] { return model::DeleteObjectRequest().WithKey(key); });
}

}  // namespace tarn::s3
