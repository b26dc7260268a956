#include "connectors/credentials.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/file.h"

namespace tarn {
namespace {

struct Keyring {
  std::mutex mutex;
  std::map<std::string, Url::Secrets> by_address;
  std::map<std::string, std::string> by_pipe;  // A pipe can be read only once.
  PasswordPlace preferred;
};

Keyring& TheKeyring() {
  static Keyring keyring;
  return keyring;
}

std::string FromVariable(const std::string& name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): tarn never changes its environment.
  if (const char* value = std::getenv(name.c_str())) return value;
  // A shell turns `--password-env $NAME` into the password itself.
  const bool is_name =
      name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
  throw Error(ErrorKind::kSource, fmt::format("the variable {}that --password-env names is not set",
                                              is_name ? name + " " : ""))
      .WithHint("export it first, and give its name without a $");
}

std::string FromFile(const std::string& path, Keyring& keyring) {
  if (const auto found = keyring.by_pipe.find(path); found != keyring.by_pipe.end())
    return found->second;
  try {
    const File file = File::Open(path, O_RDONLY);
    std::string text = file.ReadToEnd();
    text.erase(std::min(text.find_first_of("\r\n"), text.size()));
    if (file.Size() == 0) keyring.by_pipe[path] = text;
    return text;
  } catch (const Error& error) {
    throw Error(ErrorKind::kSource, error.what())
        .WithHint("--password-file must name a file whose first line is the password");
  }
}

void AddSecrets(Url& url, const PasswordPlace& place, Keyring& keyring) {
  url.secrets = keyring.by_address[url.ToText()];
  if (url.Password() || place.empty()) return;
  url.secrets["password"] =
      place.file.empty() ? FromVariable(place.variable) : FromFile(place.file, keyring);
}

}  // namespace

void KeepSecrets(const Url& url) {
  Keyring& keyring = TheKeyring();
  const std::scoped_lock lock(keyring.mutex);
  if (!url.secrets.empty()) keyring.by_address[url.ToText()] = url.secrets;
}

void PreferPasswordPlace(PasswordPlace place) {
  Keyring& keyring = TheKeyring();
  const std::scoped_lock lock(keyring.mutex);
  keyring.preferred = std::move(place);
}

void AddSecrets(Url& url, const PasswordPlace& remembered) {
  Keyring& keyring = TheKeyring();
  const std::scoped_lock lock(keyring.mutex);
  AddSecrets(url, keyring.preferred.empty() ? remembered : keyring.preferred, keyring);
}

void AddTargetSecrets(Url& url, const PasswordPlace& place) {
  Keyring& keyring = TheKeyring();
  const std::scoped_lock lock(keyring.mutex);
  AddSecrets(url, place, keyring);
}

}  // namespace tarn
