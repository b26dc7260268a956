#pragma once

#include <string>

#include "connectors/credentials.h"
#include "sync/plan/target.h"

// Turns the settings that a request states into those that a lake may remember: with whole paths,
// and without secrets. Relative paths start at `base_folder`.
namespace tarn {

bool StatesPassword(const Settings& settings);

// Naming one place of a password clears the other.
void SetPasswordPlace(const PasswordPlace& place, const std::string& base_folder,
                      Settings& settings);

// Makes each --option a setting of its own, unless it is a secret. Throws kUsage.
void SplitOptions(const std::string& base_folder, Target& target);

}  // namespace tarn
