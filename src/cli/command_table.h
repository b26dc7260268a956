#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The one table of commands and options. The command line, --help and tarn.toml all follow it.
namespace tarn {

enum class OptionKind : uint8_t {
  kFlag,
  kSwitch,  // A flag that --no-NAME turns off.
  kValue,
  kList,   // May be repeated; an array in tarn.toml.
  kPairs,  // A list of NAME=VALUE; also a table in tarn.toml.
};

enum class OptionScope : uint8_t {
  kCommandLine,
  kFile,        // Only in tarn.toml.
  kBoth,        // On the command line and in tarn.toml.
  kRemembered,  // In both, and one of the Settings that a lake keeps. An empty value clears it.
};

struct OptionSpec {
  std::string_view name;  // As tarn.toml spells it.
  OptionKind kind = OptionKind::kValue;
  OptionScope scope = OptionScope::kCommandLine;
  // What --help calls the value. If it holds '|', these are the only values allowed.
  std::string_view value;
  std::string_view help;
  void (*check)(std::string_view value) = nullptr;  // Throws kUsage.
  std::string_view alias;                           // "-c"
  bool required = false;

  std::string Spelling() const;  // "--partition-by"
  // Throws kUsage for a value that the option does not take.
  void Check(std::string_view text) const;
};

struct CommandSpec {
  std::string_view name;
  std::string_view arguments;  // "TABLE", "[TABLE]" or "[SOURCE...]": it says how many, too.
  std::string_view summary;
  std::string_view details;
  std::string_view examples;
  std::vector<OptionSpec> options;
};

// The name that `tarn -json ...` and `tarn -csv ...` go by. It is not among Commands().
inline constexpr std::string_view kDuckDbStyle = "duckdb-style";

std::span<const CommandSpec> Commands();
// The options that every command takes.
std::span<const OptionSpec> CommonOptions();
// Throws kUsage, with a suggestion, if there is none.
const CommandSpec& FindCommand(std::string_view name);

}  // namespace tarn
