#include "connectors/mysql/option_files.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace tarn::mysql {
namespace {

constexpr std::array<std::string_view, 4> kGroups = {"client", "client-server", "client-mariadb",
                                                     "tarn"};
constexpr int kDeepestInclude = 10;

std::string_view WithoutComment(std::string_view line) {
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == 0 && c == '#') return line.substr(0, at);
    if (quote != 0 && c == '\\') {
      ++at;
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    }
  }
  return line;
}

std::string ParseValue(std::string_view text) {
  constexpr std::string_view kEscaped = "btnrs\\\"'";
  constexpr std::string_view kMeant = "\b\t\n\r \\\"'";
  if (text.size() > 1 && (text[0] == '\'' || text[0] == '"') && text.ends_with(text[0]))
    text = text.substr(1, text.size() - 2);
  std::string value;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool escapes = text[at] == '\\' && at + 1 < text.size() &&
                         kEscaped.find(text[at + 1]) != std::string_view::npos;
    value += escapes ? kMeant[kEscaped.find(text[++at])] : text[at];
  }
  return value;
}

std::set<std::string> FilesToInclude(std::string_view directive) {
  const std::string_view word = directive.substr(0, directive.find_first_of(" \t"));
  const std::string path(Trim(directive.substr(word.size())));
  if (word == "!include") return {path};
  std::set<std::string> files;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(path, unreadable)) {
    if (entry.path().extension() == ".cnf") files.insert(entry.path());
  }
  return files;
}

void ReadFile(const std::string& path, int depth, Options& options) {
  std::string text;
  try {
    text = ReadFileIfPresent(path).value_or("");
  } catch (const Error&) {
    return;  // Systems keep files there that only the server's administrator may read.
  }
  bool applies = false;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line = Trim(WithoutComment({part.begin(), part.end()}));
    if (line.starts_with("!include") && depth < kDeepestInclude) {
      for (const std::string& file : FilesToInclude(line)) ReadFile(file, depth + 1, options);
    } else if (line.starts_with('[')) {
      const std::string group = Lowercase(Trim(line.substr(1, line.find(']') - 1)));
      applies = std::ranges::find(kGroups, group) != kGroups.end();
    } else if (applies && !line.empty()) {
      const size_t sign = line.find('=');
      const std::string name = OptionName(Trim(line.substr(0, sign)));
      if (sign != std::string_view::npos) {
        options[name] = ParseValue(Trim(line.substr(sign + 1)));
      } else if (name != "password") {  // That asks the mysql program for a prompt.
        options[name] = "1";
      }
    }
  }
}

}  // namespace

std::string OptionName(std::string_view written) {
  constexpr std::string_view kLoose = "loose-";
  std::string name = Lowercase(written);
  std::ranges::replace(name, '_', '-');
  return name.starts_with(kLoose) ? name.substr(kLoose.size()) : name;
}

Options ReadOptionFiles() {
  Options options;
  for (const char* path : {"/etc/my.cnf", "/etc/mysql/my.cnf"}) ReadFile(path, 0, options);
  if (const char* home = std::getenv("HOME")) ReadFile(JoinPath(home, ".my.cnf"), 0, options);
  return options;
}

}  // namespace tarn::mysql
