#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/invocation.h"

namespace tarn {

// What the command line alone says.
struct CommandLine {
  // One of Commands(), kDuckDbStyle, "version", or "help" with a command's name or no argument.
  std::string command;
  std::vector<std::string> arguments;
  Options options;
};

// `words` follow the program's name. Throws kUsage.
CommandLine ParseCommandLine(std::span<const std::string> words);

}  // namespace tarn
