#include "connectors/remote/store.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/path_from.h"
#include "base/text.h"
#include "connectors/remote/curl/ftp_store.h"
#include "connectors/remote/curl/sftp_store.h"
#include "connectors/remote/folder_store.h"
#include "connectors/remote/retrying_store.h"
#include "connectors/s3/s3_store.h"
#include "connectors/url.h"

namespace tarn {
namespace {

struct StoreKind {
  std::string scheme;
  std::string example;
  std::string (*canonical)(const std::string& address, const std::string& base_folder);
  std::unique_ptr<Store> (*open)(const std::string& address, const StoreOptions& options);
};

// NOLINTBEGIN(modernize-use-designated-initializers): rows of a table.
const std::vector<StoreKind> kKinds = {
    {"s3", "s3://bucket/prefix",
     [](const std::string& address, const std::string&) { return s3::CanonicalStore(address); },
     s3::OpenStore},
    {"sftp", "sftp://user@host/folder", CanonicalSftpStore, OpenSftpStore},
    {"ftps", "ftps://user@host/folder", CanonicalFtpStore, OpenFtpStore},
    {"ftp", "ftp://user@host/folder", CanonicalFtpStore, OpenFtpStore},
};
// NOLINTEND(modernize-use-designated-initializers)

const StoreKind& KindOf(std::string_view scheme) {
  std::vector<std::string> examples;
  for (const StoreKind& kind : kKinds) {
    if (EqualsIgnoringCase(kind.scheme, scheme)) return kind;
    examples.push_back(kind.example);
  }
  throw Error(ErrorKind::kUsage, fmt::format("tarn cannot keep files on '{}://'", scheme))
      .WithHint("give a folder, or one of " + Join(examples, ", "));
}

}  // namespace

bool IsStoreScheme(std::string_view scheme) {
  return std::ranges::any_of(kKinds,
                             [&](auto& kind) { return EqualsIgnoringCase(kind.scheme, scheme); });
}

std::string CanonicalStore(const std::string& address, const std::string& base_folder) {
  const std::string_view scheme = SchemeOf(address);
  if (!scheme.empty()) return KindOf(scheme).canonical(address, base_folder);
  // Whoever writes as for scp must not get a local folder of that name in place of a remote copy.
  if (address.find(':') < address.find('/')) {
    throw Error(ErrorKind::kUsage, "a place written as HOST:PATH is neither a folder nor a URL")
        .WithHint("write sftp://user@host/folder, or ./NAME for a folder whose name has a colon");
  }
  return AbsolutePath(PathFrom(base_folder, address));
}

std::unique_ptr<Store> OpenStore(const std::string& address, const StoreOptions& options) {
  const std::string_view scheme = SchemeOf(address);
  return WithRetries(
      scheme.empty() ? OpenFolderStore(address) : KindOf(scheme).open(address, options), options);
}

}  // namespace tarn
