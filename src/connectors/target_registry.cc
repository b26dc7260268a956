#include "connectors/target_registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/path_from.h"
#include "base/text.h"
#include "connectors/duckdb/duckdb_target.h"
#include "connectors/mssql/mssql_target.h"
#include "connectors/mysql/load/mysql_target.h"
#include "connectors/postgres/postgres_target.h"
#include "connectors/sqlite/load/sqlite_target.h"
#include "connectors/url.h"

namespace tarn {
namespace {

struct ServerKind {
  std::vector<std::string> names;  // Schemes.
  // `url` has its secrets, and the first of the schemes.
  std::unique_ptr<LoadTarget> (*open)(const Url& url, const Resources& resources);
};

struct FileKind {
  std::vector<std::string> names;  // How a path ends.
  std::unique_ptr<LoadTarget> (*open)(const std::string& path, const Resources& resources);
};

// Both systems' users name their files so.
std::unique_ptr<LoadTarget> OpenEither(const std::string& path, const Resources& resources) {
  return (duckdb::IsDatabase(path) ? duckdb::OpenTarget : sqlite::OpenTarget)(path, resources);
}

// NOLINTBEGIN(modernize-use-designated-initializers): rows of tables.
const std::vector<ServerKind> kServers = {
    {{"postgresql", "postgres"}, postgres::OpenTarget},
    {{"mysql", "mariadb"}, mysql::OpenTarget},
    {{"mssql", "sqlserver"}, mssql::OpenTarget},
};

const std::vector<FileKind> kFiles = {
    {{".sqlite", ".sqlite3"}, sqlite::OpenTarget},
    {{".duckdb", ".ddb"}, duckdb::OpenTarget},
    {{".db"}, OpenEither},
};
// NOLINTEND(modernize-use-designated-initializers)

// `fault` must not repeat the address, which may hold a password.
Error NotATarget(std::string fault) {
  std::vector<std::string> forms;
  for (const ServerKind& kind : kServers) forms.push_back(kind.names[0] + "://user@host/database");
  for (const FileKind& kind : kFiles) forms.push_back("FILE" + kind.names[0]);
  return Error(ErrorKind::kUsage, std::move(fault)).WithHint("give one of " + Join(forms, ", "));
}

const ServerKind& ServerOf(std::string_view scheme) {
  for (const ServerKind& kind : kServers) {
    if (std::ranges::count(kind.names, Lowercase(scheme)) > 0) return kind;
  }
  throw NotATarget(fmt::format("unknown kind of target '{}://'", scheme));
}

const FileKind& FileOf(const std::string& path) {
  for (const FileKind& kind : kFiles) {
    for (const std::string& ending : kind.names) {
      if (Lowercase(path).ends_with(ending)) return kind;
    }
  }
  throw NotATarget("the target is neither a URL nor the path of a database");
}

}  // namespace

std::string CanonicalTarget(const std::string& address, const std::string& base_folder) {
  const std::string_view scheme = SchemeOf(address);
  if (scheme.empty()) {
    FileOf(address);
    return AbsolutePath(PathFrom(base_folder, address));
  }
  const ServerKind& kind = ServerOf(scheme);
  Url url = Url::Parse(address);
  url.scheme = kind.names[0];
  KeepSecrets(url);
  return url.ToText();
}

std::unique_ptr<LoadTarget> OpenTarget(const std::string& address, const Resources& resources,
                                       const PasswordPlace& password) {
  if (SchemeOf(address).empty()) return FileOf(address).open(address, resources);
  Url url = Url::Parse(address);
  AddTargetSecrets(url, password);
  return ServerOf(url.scheme).open(url, resources);
}

}  // namespace tarn
