#include "connectors/mssql/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "connectors/url_values.h"

namespace tarn::mssql {
namespace {

using Parameters = std::map<std::string, std::string>;

// Microsoft's drivers write TrustServerCertificate.
std::string Letters(std::string_view name) {
  std::string letters = Lowercase(name);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_' || c == ' '; });
  return letters;
}

Parameters ParametersOf(const Url& url) {
  static const std::vector<std::string> kNames = {
      "encrypt",    "trust-server-certificate", "ssl-ca",  "host-name-in-certificate", "instance",
      "server-spn", "connect-timeout",          "database"};
  Parameters parameters;
  for (const auto& [written, value] : url.parameters) {
    const auto name = std::ranges::find(kNames, Letters(written), Letters);
    if (name == kNames.end()) {
      throw Error(ErrorKind::kUsage, fmt::format("a SQL Server URL has no parameter '{}'", written))
          .WithHint(SuggestName(written, kNames, "parameters"));
    }
    parameters[*name] = value;
  }
  return parameters;
}

bool IsOn(std::string_view name, std::string_view value) {
  const std::string word = Lowercase(value);
  if (word == "true" || word == "yes" || word == "mandatory") return true;
  if (word == "false" || word == "no" || word == "optional") return false;
  throw BadSetting(name, value, name == "encrypt" ? "true, false or strict" : "true or false");
}

// These go into a configuration file.
std::string PlainName(std::string_view name, std::string value) {
  constexpr size_t kLongest = 200;
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-._:$").find(c) != std::string_view::npos;
  };
  if (value.size() > kLongest || !std::ranges::all_of(value, is_plain))
    throw BadSetting(name, value, "letters, digits and the marks - . _ : $");
  return value;
}

}  // namespace

Settings Settings::Of(const Url& url) {
  if (url.hosts.size() > 1) {
    throw Error(ErrorKind::kUsage, "a SQL Server URL names one host")
        .WithHint("leave out the others");
  }
  Parameters given = ParametersOf(url);
  given.insert({{"encrypt", "true"},
                {"trust-server-certificate", "false"},
                {"connect-timeout", "20"},
                {"database", url.database}});
  const Url::Host& host = url.hosts[0];
  const char* const usual_password = std::getenv("SQLCMDPASSWORD");
  Settings settings = {
      .host = PlainName("the host", host.name.empty() ? "localhost" : host.name),
      .port = host.port.empty() ? "" : std::to_string(NumberSetting("the port", host.port)),
      .instance = PlainName("instance", given["instance"]),
      .user = url.user,
      .password = url.Password().value_or(usual_password != nullptr ? usual_password : ""),
      .database = given["database"],
      .service_principal = given["server-spn"],
      .ca_file = given["ssl-ca"],
      .certificate_host = PlainName("host-name-in-certificate", given["host-name-in-certificate"]),
      .connect_seconds = NumberSetting("connect-timeout", given["connect-timeout"])};
  if (settings.port.empty() && settings.instance.empty()) settings.port = "1433";
  if (EqualsIgnoringCase(given["encrypt"], "strict")) {
    settings.encryption = Encryption::kStrict;
  } else if (!IsOn("encrypt", given["encrypt"])) {
    settings.encryption = Encryption::kLoginOnly;
  }
  settings.checks_certificate =
      !IsOn("trust-server-certificate", given["trust-server-certificate"]) &&
      (settings.encryption != Encryption::kLoginOnly || !settings.ca_file.empty());
  return settings;
}

std::string Settings::Place() const {
  return port.empty() ? fmt::format("{}\\{}", host, instance)
                      : fmt::format("{} port {}", host, port);
}

}  // namespace tarn::mssql
