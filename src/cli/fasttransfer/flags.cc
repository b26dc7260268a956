#include "cli/fasttransfer/flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/number_text.h"
#include "base/text.h"
#include "cli/command_table.h"

namespace tarn::fasttransfer {
namespace {

struct Flag {
  std::string_view name;
  std::string_view letter;  // It has case, unlike the names.
  std::string_view other_name;
  bool takes_value = true;
};

// NOLINTBEGIN(modernize-use-designated-initializers): rows of a table.
constexpr auto kFlags = std::to_array<Flag>({
    {"sourceconnectiontype", "-c"},
    {"targetconnectiontype", "-C"},
    {"sourceserver", "-i"},
    {"targetserver", "-I"},
    {"sourceuser", "-u"},
    {"targetuser", "-U"},
    {"sourcepassword", "-x"},
    {"targetpassword", "-X"},
    {"sourcetrusted", "-a", "", false},
    {"targettrusted", "-A", "", false},
    {"sourcedatabase", "-d"},
    {"targetdatabase", "-D"},
    {"sourceschema", "-s"},
    {"targetschema", "-S"},
    {"sourcetable", "-t"},
    {"targettable", "-T"},
    {"sourceconnectstring", "-g"},
    {"targetconnectstring"},
    {"sourcedsn", "-n", "sourcename"},
    {"sourceprovider", "-p"},
    {"query", "-q"},
    {"fileinput", "-f", "sourcefile"},
    {"method", "-M", "parallelmethod"},
    {"distributekeycolumn", "-K"},
    {"datadrivenquery", "-Q"},
    {"degree", "-P"},
    {"loadmode", "-L"},
    {"mapmethod", "-N"},
    {"batchsize", "-B"},
    {"useworktables", "-W", "", false},
    {"runid", "-R"},
    {"settingsfile", "-O"},
    {"loglevel"},
    {"license", "", "licence"},
    {"nobanner", "", "", false},
});
// NOLINTEND(modernize-use-designated-initializers)

const Flag* FindFlag(std::string_view word) {
  const std::string name = Lowercase(word.substr(0, word.find('=')));
  const auto* const found = std::ranges::find_if(kFlags, [&](const Flag& flag) {
    return name.size() > 2 && name.starts_with("--")
               ? name.substr(2) == flag.name || name.substr(2) == flag.other_name
               : !word.empty() && word == flag.letter;
  });
  return found == kFlags.end() ? nullptr : found;
}

}  // namespace

Error Refusal(std::string message, std::string hint) {
  return Error(ErrorKind::kUsage, std::move(message)).WithHint(std::move(hint));
}

bool NamesSourceOrTarget(std::string_view word) {
  const Flag* const flag = FindFlag(word);
  return flag != nullptr && (flag->name.starts_with("source") || flag->name.starts_with("target"));
}

Flags::Flags(std::span<const std::string> words) {
  for (size_t i = 0; i < words.size(); ++i) {
    const Flag* const flag = FindFlag(words[i]);
    if (flag == nullptr) {
      i = KeepOrdinary(words, i);
      continue;
    }
    std::string value;
    if (const size_t equals = words[i].find('='); equals != std::string::npos) {
      value = words[i].substr(equals + 1);
      if (!flag->takes_value) throw Refusal(fmt::format("--{} takes no value", flag->name));
    } else if (flag->takes_value) {
      if (++i == words.size()) throw Refusal(fmt::format("--{} needs a value", flag->name));
      value = words[i];
    }
    if (!values_.emplace(flag->name, value).second)
      throw Refusal(fmt::format("--{} is given more than once", flag->name));
  }
}

std::string Flags::Need(std::string_view name, std::string_view who) const {
  if (Get(name).empty()) throw Refusal(fmt::format("{} needs --{}", who, name));
  return Get(name);
}

std::string Flags::Choice(std::string_view name, const Words& choices) const {
  std::string value = Lowercase(Has(name) ? Get(name) : choices[0]);
  if (std::ranges::count(choices, value, Lowercase) > 0) return value;
  throw Refusal(fmt::format("--{} {} cannot be honoured", name, Get(name)),
                "give one of " + Join(choices, ", "));
}

int Flags::Number(std::string_view name, int otherwise, int least, int most) const {
  const std::string text = Has(name) ? Get(name) : std::to_string(otherwise);
  const std::optional<int> number = NumberFrom<int>(text);
  if (number && *number >= least && *number <= most) return *number;
  throw Refusal(fmt::format("'{}' is no value for --{}", text, name),
                fmt::format("give a whole number from {} to {}", least, most));
}

void Flags::Refuse(std::string_view name, std::string_view reason) const {
  if (Has(name)) throw Refusal(fmt::format("--{} cannot be honoured: {}", name, reason));
}

// Returns the place of the option's last word.
size_t Flags::KeepOrdinary(std::span<const std::string> words, size_t at) {
  // It may be the rest of a password that lacks its quotes.
  if (!words[at].starts_with('-')) {
    throw Refusal(fmt::format("argument {} follows no flag", at + 1),
                  "put text with spaces in quotes");
  }
  const std::string name = words[at] == "-?" ? "--help" : words[at].substr(0, words[at].find('='));
  std::vector<OptionSpec> options = FindCommand("load").options;
  options.insert(options.end(), CommonOptions().begin(), CommonOptions().end());
  const auto option = std::ranges::find(options, name, &OptionSpec::Spelling);
  if (option == options.end()) throw Refusal(fmt::format("FastTransfer has no flag {}", name));
  ordinary_.push_back(name == "--help" ? name : words[at]);
  if (!option->value.empty() && name == words[at] && at + 1 < words.size())
    ordinary_.push_back(words[++at]);
  return at;
}

}  // namespace tarn::fasttransfer
