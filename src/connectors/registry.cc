#include "connectors/registry.h"

#include <fmt/format.h>

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/path_from.h"
#include "base/text.h"
#include "connectors/files/file_source.h"
#include "connectors/files/pattern.h"
#include "connectors/files/pushed/tree_source.h"
#include "connectors/files/standard_input.h"
#include "connectors/kafka/kafka_stream.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/postgres/postgres_source.h"
#include "connectors/remote/pushed_tree.h"
#include "connectors/s3/address.h"
#include "connectors/sqlite/sqlite_source.h"
#include "connectors/url.h"

namespace tarn {
namespace {

// A kind of server. A path is a SQLite database, or files.
struct System {
  std::string_view scheme;
  std::string_view other_scheme;
  // `url` has its secrets, and the first of the schemes.
  std::unique_ptr<Source> (*open)(const Url& url, const Resources& resources);
  // In place of that, for a system of streams.
  StreamTraits (*traits)(const Url& url) = nullptr;
  std::unique_ptr<Stream> (*open_stream)(const Url& url, const StreamOptions& options,
                                         const Resources& resources) = nullptr;
};

const std::vector<System>& Systems() {
  // NOLINTBEGIN(modernize-use-designated-initializers): rows of a table.
  static const std::vector<System> systems = {
      {"postgresql", "postgres", postgres::OpenDatabase},
      {"mysql", "mariadb", mysql::OpenDatabase},
      {"kafka", "kafka", nullptr, kafka::TraitsOfTopic, kafka::OpenTopic},
  };
  // NOLINTEND(modernize-use-designated-initializers)
  return systems;
}

const System* FindSystem(std::string_view scheme) {
  for (const System& system : Systems()) {
    if (EqualsIgnoringCase(scheme, system.scheme) ||
        EqualsIgnoringCase(scheme, system.other_scheme)) {
      return &system;
    }
  }
  return nullptr;
}

// `fault` must not repeat the address, which may hold a password.
Error NotASource(std::string fault) {
  std::string hint = "give the path of a SQLite database or of files";
  for (const System& system : Systems())
    hint += fmt::format(", or {}://{}", system.scheme,
                        system.open != nullptr ? "user@host/database" : "host/topic");
  hint += ", or s3://bucket/pattern, or where tables were pushed to";
  return Error(ErrorKind::kUsage, std::move(fault)).WithHint(hint);
}

const System& SystemOf(std::string_view scheme) {
  if (const System* system = FindSystem(scheme)) return *system;
  throw NotASource(fmt::format("unknown kind of source '{}://'", scheme));
}

// Such as "postgresql:/me:secret@db" or "host=db password=secret".
bool IsMistypedUrl(const std::string& address) {
  const size_t colon = address.find(':');
  return (colon != std::string::npos && FindSystem(address.substr(0, colon)) != nullptr) ||
         address.find("://") != std::string::npos ||
         Lowercase(address).find("password=") != std::string::npos;
}

// A final slash tells a pushed tree from a database or a pattern, whatever it is called.
std::string CanonicalInStore(const std::string& address, const std::string& base_folder) {
  const std::string canonical = CanonicalStore(address, base_folder);
  const bool is_pattern = files::IsPattern(canonical) && !address.ends_with('/');
  return is_pattern || !s3::IsAddress(canonical) ? canonical : canonical + '/';
}

}  // namespace

std::string CanonicalAddress(const std::string& address, const std::string& base_folder) {
  if (address == files::kStandardInput) return address;
  constexpr std::string_view kSqlitePrefix = "sqlite:";
  std::string_view path = address;
  if (EqualsIgnoringCase(path.substr(0, kSqlitePrefix.size()), kSqlitePrefix)) {
    path.remove_prefix(kSqlitePrefix.size());
    if (path.starts_with("//")) path.remove_prefix(2);
  } else if (const std::string_view scheme = SchemeOf(address); !scheme.empty()) {
    if (IsStoreScheme(scheme)) return CanonicalInStore(address, base_folder);
    const System& system = SystemOf(scheme);
    Url url = Url::Parse(address);
    url.scheme = system.scheme;
    KeepSecrets(url);
    return url.ToText();
  } else if (IsMistypedUrl(address)) {
    throw NotASource("the source is neither a path nor a URL");
  }
  if (path.empty()) throw NotASource("the source's address is empty");
  std::string whole = AbsolutePath(PathFrom(base_folder, path));
  std::error_code ignored;
  if (!std::filesystem::is_directory(whole, ignored)) return whole;
  if (PathExists(JoinPath(whole, ".tarn"))) {
    throw Error(ErrorKind::kUsage, fmt::format("'{}' is a lake, not a source", whole))
        .WithHint("name it with --lake; to copy its tables elsewhere, use `tarn push`");
  }
  const bool is_pushed = PathExists(JoinPath(whole, kManifestsFolder)) ||
                         PathExists(JoinPath(ParentPath(whole), ManifestsFolder(FileName(whole))));
  return is_pushed ? whole + '/' : JoinPath(whole, "**");
}

SourceTraits SourceTraits::Of(const std::string& address) {
  if (files::IsPattern(address))
    return {.kind = Kind::kFiles, .table = files::TableNameOf(address)};
  const std::string_view scheme = SchemeOf(address);
  const bool is_tree = scheme.empty() ? address.ends_with('/') : IsStoreScheme(scheme);
  return {.kind = is_tree ? Kind::kPushedTree : Kind::kDatabase};
}

bool IsMissing(const std::string& address) {
  if (files::IsPattern(address)) return !files::Pattern(address).BaseExists();
  return address.starts_with('/') && !PathExists(address);
}

bool MatchesAnyFile(const std::string& address) {
  bool found = false;
  files::Pattern(address).ForEachFile([&](const files::InputFile&) {
    found = true;
    return false;
  });
  return found;
}

std::unique_ptr<Source> OpenSource(const std::string& address, const Resources& resources,
                                   const PasswordPlace& password) {
  const SourceTraits traits = SourceTraits::Of(address);
  if (traits.is_files()) return files::OpenFiles(address, resources);
  if (traits.kind == SourceTraits::Kind::kPushedTree)
    return files::OpenPushedTree(CanonicalStore(address, ""), resources, password);
  if (StreamTraitsOf(address)) {
    throw Error(ErrorKind::kUsage, fmt::format("'{}' is a stream, which has no tables", address))
        .WithHint("give it to `tarn sync` by itself");
  }
  if (SchemeOf(address).empty()) return sqlite::OpenDatabase(address, resources);
  Url url = Url::Parse(address);
  AddSecrets(url, password);
  return SystemOf(url.scheme).open(url, resources);
}

std::optional<StreamTraits> StreamTraitsOf(const std::string& address) {
  if (address == files::kStandardInput) return StreamTraits();
  const System* const system = FindSystem(SchemeOf(address));
  if (system == nullptr || system->traits == nullptr) return std::nullopt;
  return system->traits(Url::Parse(address));
}

std::unique_ptr<Stream> OpenStream(const std::string& address, const StreamOptions& options,
                                   const Resources& resources, const PasswordPlace& password) {
  if (address == files::kStandardInput) return files::OpenStandardInput(resources);
  Url url = Url::Parse(address);
  AddSecrets(url, password);
  return SystemOf(url.scheme).open_stream(url, options, resources);
}

}  // namespace tarn
