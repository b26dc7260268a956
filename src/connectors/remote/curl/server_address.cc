#include "connectors/remote/curl/server_address.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "base/path_from.h"
#include "base/text.h"
#include "connectors/credentials.h"

namespace tarn {
namespace {

// No shell sees inside a URL.
std::string LocalPath(const std::string& path, const std::string& base_folder) {
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe)
  if (path.starts_with("~/") && home != nullptr) return AbsolutePath(home + path.substr(1));
  return AbsolutePath(PathFrom(base_folder, path));
}

}  // namespace

std::string CanonicalServerFolder(const std::string& address, const std::string& base_folder,
                                  const std::vector<std::string>& parameters) {
  Url url = Url::Parse(address);
  const std::string hint = fmt::format("write {}://user@host/folder", url.scheme);
  if (url.hosts.size() != 1 || url.hosts[0].name.empty())
    throw Error(ErrorKind::kUsage, "the URL must name one host").WithHint(hint);
  // In FTP a line break would begin another command.
  if (std::ranges::any_of(url.user + url.Password().value_or("") + url.database,
                          [](unsigned char c) { return c < ' '; }))
    throw Error(ErrorKind::kUsage, "the URL holds a control character").WithHint(hint);
  for (auto& [name, value] : url.parameters) {
    if (std::ranges::count(parameters, name) == 0) {
      throw Error(ErrorKind::kUsage, fmt::format("{}:// has no parameter '{}'", url.scheme, name))
          .WithHint(parameters.empty() ? hint : SuggestName(name, parameters, "parameters"));
    }
    if (name.ends_with("_file")) value = LocalPath(value, base_folder);
  }
  while (url.database.size() > 1 && url.database.ends_with('/')) url.database.pop_back();
  KeepSecrets(url);
  return url.ToText();
}

std::string ParameterOf(const Url& url, std::string_view name) {
  std::string found;
  for (const auto& [key, value] : url.parameters) {
    if (key == name) found = value;
  }
  return found;
}

}  // namespace tarn
