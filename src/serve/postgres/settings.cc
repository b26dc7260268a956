#include "serve/postgres/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/units.h"
#include "serve/postgres/wire.h"

namespace tarn::pgwire {
namespace {

constexpr size_t kMostSettings = 200;
constexpr size_t kLongestSetting = 1000;
constexpr std::string_view kAny = "*";

struct Known {
  std::string_view name;
  std::string_view value;
  // The other spellings that it may be set to, in lower case, without spaces, and between bars.
  std::string_view others;
  bool reported = false;
};

constexpr auto kKnown = std::to_array<Known>({
    {"application_name", "", kAny, true},
    {"bytea_output", "hex", ""},
    {"client_encoding", "UTF8", "|utf-8|unicode|sql_ascii|", true},
    {"client_min_messages", "notice", kAny},
    {"DateStyle", "ISO, MDY", "|iso|iso,ymd|iso,dmy|", true},
    {"default_transaction_deferrable", "off", kAny},
    {"default_transaction_isolation", "read committed",
     "|readuncommitted|repeatableread|serializable|"},
    {"default_transaction_read_only", "on", kAny},
    {"extra_float_digits", "1", kAny},
    {"idle_in_transaction_session_timeout", "0", kAny},
    {"in_hot_standby", "off", "", true},
    {"integer_datetimes", "on", "", true},
    {"IntervalStyle", "postgres", "", true},
    {"is_superuser", "off", "", true},
    {"jit", "off", kAny},
    {"lc_collate", "C", ""},
    {"lc_messages", "C", kAny},
    {"lc_monetary", "C", kAny},
    {"lock_timeout", "0", kAny},
    {"max_identifier_length", "63", ""},
    {"max_index_keys", "32", ""},
    {"row_security", "on", kAny},
    {"search_path", "public",
     "||$user,public|\"$user\",public|public,$user|public,public,$user|pg_catalog|pg_catalog,"
     "public|public,pg_catalog|"},
    {"server_encoding", "UTF8", "", true},
    {"server_version", "16.0", "", true},
    {"server_version_num", "160000", ""},
    {"session_authorization", "", "", true},
    {"standard_conforming_strings", "on", "|true|", true},
    {"statement_timeout", "0", kAny},
    {"synchronous_commit", "on", kAny},
    {"TimeZone", "UTC", "|etc/utc|gmt|etc/gmt|z|0|+00|+00:00|", true},
    {"transaction_isolation", "read committed", "|readuncommitted|repeatableread|serializable|"},
    {"transaction_read_only", "on", kAny},
    {"work_mem", "4MB", kAny},
});

const Known* FindKnown(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kKnown, [&](const Known& known) { return EqualsIgnoringCase(known.name, name); });
  return found == kKnown.end() ? nullptr : found;
}

Rejection Unknown(std::string_view name) {
  return {state::kUndefinedObject, fmt::format("the server has no setting '{}'", name),
          "DuckDB's settings are not a client's to change; pg_settings lists the rest"};
}

std::string Squeezed(std::string_view value) {
  std::string squeezed = Lowercase(value);
  std::erase(squeezed, ' ');
  return squeezed;
}

// A bare number counts milliseconds.
std::chrono::microseconds ReadTimeout(std::string_view value) try {
  std::string text = Squeezed(value);
  if (text == "0") return {};
  if (text.ends_with("min")) text.resize(text.size() - 2);
  return ParseDuration(text.find_first_not_of("0123456789") == std::string::npos ? text + "ms"
                                                                                 : text);
} catch (const Error& error) {
  throw Rejection(state::kInvalidText, error.what(), error.hint());
}

}  // namespace

Settings::Settings(const StartupSettings& startup) {
  for (const Known& known : kKnown) values_[Lowercase(known.name)] = known.value;
  for (const auto& [name, value] : startup) {
    if (name == "user") {
      values_["session_authorization"] = value;
    } else if (name == "database") {
      database_ = value;
    } else if (name == "options") {
      ReadOptions(value);
    } else if (!EqualsIgnoringCase(name, "timezone")) {
      // JDBC always sends its machine's zone, and learns from Reported that it is not used.
      Set(name, value);
    }
  }
  if (database_.empty()) database_ = user();
  initial_ = values_;
}

// "-c name=value" or "--name=value", where a backslash keeps a space.
void Settings::ReadOptions(std::string_view options) {
  std::string word;
  for (size_t i = 0; i <= options.size(); ++i) {
    if (i < options.size() && options[i] != ' ') {
      if (options[i] == '\\' && i + 1 < options.size()) ++i;
      word += options[i];
      continue;
    }
    if (word.starts_with('-')) word.erase(0, 2);
    if (!word.empty()) {
      const size_t equals = word.find('=');
      Set(word.substr(0, equals), word.substr(equals + 1));
    }
    word.clear();
  }
}

void Settings::Set(std::string_view name, std::optional<std::string> value) {
  const std::string key = Lowercase(name);
  const Known* known = FindKnown(name);
  // A name with a dot is an application's own.
  if (known == nullptr && key.find('.') == std::string::npos) throw Unknown(name);
  if (!value) value = initial_.contains(key) ? initial_[key] : "";
  if (key.size() + value->size() > kLongestSetting ||
      (!values_.contains(key) && values_.size() >= kMostSettings)) {
    throw Rejection(state::kLimitExceeded,
                    fmt::format("a connection has at most {} settings, of {} bytes each",
                                kMostSettings, kLongestSetting));
  }
  if (key == "statement_timeout") ReadTimeout(*value);
  if (known != nullptr && known->others != kAny) {
    const std::string spelling = Squeezed(key == "client_encoding" && value->starts_with('\'')
                                              ? value->substr(1, value->size() - 2)
                                              : *value);
    if (spelling != Squeezed(values_[key]) && spelling != Squeezed(known->value) &&
        known->others.find("|" + spelling + "|") == std::string_view::npos) {
      throw Rejection(
          state::kNotSupported,
          fmt::format("{} is always '{}' here, not '{}'", known->name, values_[key], *value),
          key == "timezone"      ? "convert in the query, with AT TIME ZONE"
          : key == "search_path" ? "name a table with its schema"
                                 : "");
    }
    if (!key.ends_with("isolation")) return;
    value = Lowercase(*value);
  }
  values_[key] = std::move(*value);
}

std::optional<std::string> Settings::Find(std::string_view name) const {
  const auto found = values_.find(Lowercase(name));
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::pair<std::string, std::string> Settings::Show(std::string_view name) const {
  const std::optional<std::string> value = Find(name);
  if (!value) throw Unknown(name);
  const Known* known = FindKnown(name);
  return {std::string(known != nullptr ? known->name : name), *value};
}

std::map<std::string, std::string> Settings::Reported() const {
  std::map<std::string, std::string> reported;
  for (const Known& known : kKnown) {
    if (known.reported) reported.emplace(known.name, values_.at(Lowercase(known.name)));
  }
  return reported;
}

std::chrono::microseconds Settings::StatementTimeout() const {
  return ReadTimeout(values_.at("statement_timeout"));
}

}  // namespace tarn::pgwire
