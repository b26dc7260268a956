#include "cli/invocation.h"

#include <utility>

#include "base/file.h"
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

std::vector<std::string> Options::Names(std::string_view name) const {
  std::vector<std::string> names = SplitList(Join(Values(name), ","));
  for (std::string& each : names) each = Unquote(each);
  return names;
}

const Block* FindBlock(const std::vector<Block>& blocks, std::string_view name) {
  for (const Block& block : blocks) {
    if (EqualsIgnoringCase(block.name, name)) return &block;
  }
  return nullptr;
}

Options WithStatedOptions(const Block& block, const Invocation& invocation) {
  Options options = block.options;
  options.Override(invocation.options);
  for (const char* name : {"password_file", "database"}) {
    const std::string path = invocation.options.Value(name).value_or("");
    if (!path.empty()) options.Add(name, AbsolutePath(path));
  }
  return options;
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
