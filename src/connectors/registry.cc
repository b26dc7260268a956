#include "connectors/registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "connectors/sqlite/sqlite_source.h"

namespace tarn {
namespace {

// The "postgresql" of "postgresql://host/db"; empty for a path.
std::string_view SchemeOf(std::string_view address) {
  const size_t end = address.find("://");
  if (end == std::string_view::npos) return {};
  const std::string_view scheme = address.substr(0, end);
  const bool is_name = std::ranges::all_of(scheme, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+-.:_").find(static_cast<char>(c)) != std::string_view::npos;
  });
  return is_name ? scheme : std::string_view();
}

}  // namespace

std::string CanonicalAddress(const std::string& address, const std::string& base_folder) {
  constexpr std::string_view kSqlitePrefix = "sqlite:";
  std::string_view path = address;
  if (EqualsIgnoringCase(path.substr(0, kSqlitePrefix.size()), kSqlitePrefix)) {
    path.remove_prefix(kSqlitePrefix.size());
    if (path.starts_with("//")) path.remove_prefix(2);
  } else if (const std::string_view scheme = SchemeOf(address); !scheme.empty()) {
    // The rest of the address may hold a password.
    throw Error(ErrorKind::kUsage, fmt::format("unknown kind of source '{}://'", scheme))
        .WithHint("give the path of a SQLite database");
  }
  if (path.empty()) {
    throw Error(ErrorKind::kUsage, "the source's address is empty")
        .WithHint("give the path of a SQLite database");
  }
  return AbsolutePath(path.starts_with('/') ? std::string(path) : JoinPath(base_folder, path));
}

std::unique_ptr<Source> OpenSource(const std::string& address, const Resources& resources) {
  return sqlite::OpenDatabase(address, resources);
}

}  // namespace tarn
