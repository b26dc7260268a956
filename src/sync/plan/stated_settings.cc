#include "sync/plan/stated_settings.h"

#include "base/file.h"
#include "base/text.h"
#include "connectors/url.h"
#include "sync/table_options.h"

namespace tarn {
namespace {

std::string WholePath(const std::string& base_folder, const std::string& path) {
  return path.empty() || path.starts_with('/') ? path : AbsolutePath(JoinPath(base_folder, path));
}

}  // namespace

bool StatesPassword(const Settings& settings) {
  return settings.contains("password_env") || settings.contains("password_file");
}

void SetPasswordPlace(const PasswordPlace& place, const std::string& base_folder,
                      Settings& settings) {
  if (place.empty()) return;
  settings["password_env"] = {place.variable};
  settings["password_file"] = {WholePath(base_folder, place.file)};
}

void SplitOptions(const std::string& base_folder, Target& target) {
  auto stated = target.settings.extract("option");
  for (const std::string& pair : stated ? stated.mapped() : std::vector<std::string>()) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw Error(ErrorKind::kUsage, "--option needs NAME=VALUE")
          .WithHint("write it as in --option security.protocol=SSL; NAME= clears one");
    }
    const std::string name(Trim(pair.substr(0, equals)));
    std::string value = pair.substr(equals + 1);
    const bool is_file = name.ends_with(".location") && PathExists(JoinPath(base_folder, value));
    if (is_file) value = WholePath(base_folder, value);
    if (IsSecretName(name)) {
      target.secret_options[name] = value;
    } else {
      target.settings[std::string(kOptionPrefix) + name] = {value};
    }
  }
}

}  // namespace tarn
