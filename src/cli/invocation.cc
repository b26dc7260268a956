#include "cli/invocation.h"

#include <utility>

#include "base/text.h"

namespace tarn {

void Options::Add(std::string_view name, std::string value) {
  values_[std::string(name)].push_back(std::move(value));
}

void Options::Override(const Options& other) {
  for (const auto& [name, values] : other.values_) values_[name] = values;
}

std::optional<std::string> Options::Value(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return std::nullopt;
  return found->second.back();
}

std::vector<std::string> Options::Values(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return {};
  return found->second;
}

const Block* FindBlock(const std::vector<Block>& blocks, std::string_view name) {
  for (const Block& block : blocks) {
    if (EqualsIgnoringCase(block.name, name)) return &block;
  }
  return nullptr;
}

int ExitCodeOf(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kUsage:
      return kExitUsage;
    case ErrorKind::kBusy:
      return kExitBusy;
    case ErrorKind::kInterrupted:
      return kExitInterrupted;
    default:
      return kExitFailed;
  }
}

}  // namespace tarn
