#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/resources.h"
#include "catalog/lake_paths.h"
#include "sync/definition.h"

namespace tarn {

// The options that a user stated, on the command line or in a block of tarn.toml, by their names
// in command_table.cc: "partition_by" for --partition-by. Each value has passed the table's check.
class Options {
 public:
  void Add(std::string_view name, std::string value);
  // Takes over each option that `other` states.
  void Override(const Options& other);

  bool Has(std::string_view name) const { return values_.contains(name); }
  bool Flag(std::string_view name) const { return Value(name) == "true"; }
  std::optional<std::string> Value(std::string_view name) const;
  // One value per use of a repeatable option, in order.
  std::vector<std::string> Values(std::string_view name) const;
  // The names in all its uses, each of which is a list with commas, without their quotes.
  std::vector<std::string> Names(std::string_view name) const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

// A block of tarn.toml, such as [tables.NAME]: one command's options.
struct Block {
  std::string name;
  std::string where;                // "tarn.toml:12"
  std::vector<SourceSpec> sources;  // Of a table.
  Options options;
  // Set if it reads a variable that the environment lacks. That stops only a run of this block:
  // a web server that queries the lake does not have the sync job's environment.
  std::optional<Error> unusable;
};

// What tarn.toml says. All is empty if there is no such file.
struct Config {
  std::string folder;  // Absolute.
  Options options;
  // Each in the order of the file.
  std::vector<Block> tables;
  std::vector<Block> views;
  std::vector<Block> loads;
  std::vector<Block> pushes;
};

// Ignores case. Null if there is none.
const Block* FindBlock(const std::vector<Block>& blocks, std::string_view name);

// A command, with all that the command line, the environment and tarn.toml say about it.
struct Invocation {
  std::string command;
  std::vector<std::string> arguments;  // The words that are not options.
  Options options;
  LakePaths lake;  // There may be no lake there.
  Resources resources;
  bool json = false;
  bool quiet = false;
  Config config;
};

// A block's options, with those of the command line laid over them. Its relative paths start at
// the folder of tarn.toml, so those of the command line are made absolute.
Options WithStatedOptions(const Block& block, const Invocation& invocation);

// A command returns one of these, or throws an Error, whose kind decides.
inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitProblemFound = 3;
inline constexpr int kExitBusy = 4;
inline constexpr int kExitInterrupted = 130;
inline constexpr int kExitOutputClosed = 141;

int ExitCodeOf(ErrorKind kind);

}  // namespace tarn
