#pragma once

#include <string>

#include "connectors/url.h"

// Addresses travel through tarn without their secrets. What a run was told is kept here, for the
// whole process as its environment is, and joins an address only as a source is opened.
// Any thread may call these.
namespace tarn {

// --password-env or --password-file: where a password is, which a lake may remember.
struct PasswordPlace {
  std::string variable;
  std::string file;

  bool empty() const { return variable.empty() && file.empty(); }
};

// Keeps the secrets of `url` for later calls of AddSecrets with the same address.
void KeepSecrets(const Url& url);

// From here on `place` stands in for the remembered place of every source.
void PreferPasswordPlace(PasswordPlace place);

// Gives `url` the secrets kept for it, and failing a password among them, that of its place.
// With neither, the system's own library looks in its usual places. Throws kSource.
void AddSecrets(Url& url, const PasswordPlace& remembered);
// The same for a target, which must not be sent a password that was meant for the sources.
void AddTargetSecrets(Url& url, const PasswordPlace& place);

}  // namespace tarn
