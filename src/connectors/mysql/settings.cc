#include "connectors/mysql/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "connectors/mysql/option_files.h"
#include "connectors/url_values.h"

namespace tarn::mysql {
namespace {

constexpr int kUsualPort = 3306;

Options UrlOptions(const Url& url) {
  // Other programs' URLs often state a charset, which plays no part here.
  static const std::vector<std::string> kParameters = {
      "socket",   "ssl-mode",  "ssl-ca",          "ssl-capath",   "ssl-cert", "ssl-key",
      "compress", "checksums", "connect-timeout", "child-tables", "charset"};
  if (url.hosts.size() > 1) {
    throw Error(ErrorKind::kUsage, "a MySQL URL names one host").WithHint("leave out the others");
  }
  Options options;
  for (const auto& [written, value] : url.parameters) {
    std::string name = OptionName(written);
    if (name == "unix-socket") name = "socket";
    if (std::ranges::find(kParameters, name) == kParameters.end()) {
      throw Error(ErrorKind::kUsage, fmt::format("a MySQL URL has no parameter '{}'", written))
          .WithHint(SuggestName(name, kParameters, "parameters"));
    }
    options[name] = value;
  }
  const Url::Host& host = url.hosts[0];
  options.emplace(host.name.starts_with('/') ? "socket" : "host", host.name);
  options.insert({{"port", host.port},
                  {"user", url.user},
                  {"password", url.Password().value_or("")},
                  {"database", url.database}});
  std::erase_if(options, [](const auto& option) { return option.second.empty(); });
  return options;
}

Options EnvironmentOptions() {
  Options options;
  for (const auto& [variable, name] : {std::pair("MYSQL_HOST", "host"),
                                       {"MYSQL_TCP_PORT", "port"},
                                       {"MYSQL_UNIX_PORT", "socket"},
                                       {"MYSQL_PWD", "password"}}) {
    if (const char* value = std::getenv(variable)) options[name] = value;
  }
  return options;
}

int Number(Options& options, const std::string& name, int otherwise) {
  return options[name].empty() ? otherwise : NumberSetting(name, options[name]);
}

// `words` spell the enumerators in order.
template <typename Enum>
Enum Choice(Options& options, const std::string& name, const std::vector<std::string>& words,
            Enum otherwise) {
  const std::string& text = options[name];
  if (text.empty()) return otherwise;
  const auto found = std::ranges::find(words, OptionName(text), OptionName);
  if (found == words.end())
    throw BadSetting(name, text,
                     fmt::format("one of {}, in the URL or in ~/.my.cnf", Join(words, ", ")));
  return static_cast<Enum>(found - words.begin());
}

bool IsOn(const std::string& value) {
  return value == "1" || EqualsIgnoringCase(value, "on") || EqualsIgnoringCase(value, "true");
}

// What the options other than ssl-mode ask for, MariaDB's among them.
TlsMode ImpliedTlsMode(Options& options) {
  if (IsOn(options["ssl-verify-server-cert"])) return TlsMode::kVerifyIdentity;
  if (!options["ssl-ca"].empty() || !options["ssl-capath"].empty()) return TlsMode::kVerifyCa;
  if (IsOn(options["ssl"])) return TlsMode::kRequired;
  return IsOn(options["skip-ssl"]) ? TlsMode::kDisabled : TlsMode::kPreferred;
}

}  // namespace

Settings Settings::Of(const Url& url) {
  Options options = UrlOptions(url);
  const bool names_socket = options.contains("socket");
  const bool names_port = options.contains("port");
  options.merge(ReadOptionFiles());
  options.merge(EnvironmentOptions());

  const std::string host = options["host"].empty() ? "localhost" : options["host"];
  const bool by_socket = names_socket || (host == "localhost" && !names_port &&
                                          !EqualsIgnoringCase(options["protocol"], "tcp"));
  return {.socket = by_socket ? options["socket"] : "",
          .host = host,
          .port = Number(options, "port", kUsualPort),
          .user = options["user"],
          .password = options["password"],
          .database = options["database"],
          .tls = Choice(options, "ssl-mode",
                        {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"},
                        ImpliedTlsMode(options)),
          .ca_file = options["ssl-ca"],
          .ca_folder = options["ssl-capath"],
          .certificate = options["ssl-cert"],
          .key = options["ssl-key"],
          .connect_seconds = Number(options, "connect-timeout", 20),
          .compress = IsOn(options["compress"]),
          .checksums = Choice(options, "checksums", {"auto", "server", "client"}, Checksums::kAuto),
          .child_tables =
              Choice(options, "child-tables", {"server", "database"}, ChildTables::kInServer)};
}

std::string Settings::Place() const {
  return socket.empty() ? fmt::format("{} port {}", host, port) : socket;
}

}  // namespace tarn::mysql
