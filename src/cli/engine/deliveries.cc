#include "cli/engine/deliveries.h"

#include <fmt/format.h>

#include "base/calendar.h"
#include "base/text.h"

namespace tarn {

std::vector<Block> ChosenBlocks(const Invocation& invocation, DeliveryKind kind,
                                const std::vector<Block>& blocks, std::string_view example) {
  std::vector<Block> chosen = invocation.arguments.empty() ? blocks : std::vector<Block>();
  for (const std::string& name : invocation.arguments) {
    if (const Block* block = FindBlock(blocks, name)) chosen.push_back(*block);
  }
  const bool names_only_blocks =
      chosen.size() >= invocation.arguments.size() && !invocation.options.Has("file");
  if (!chosen.empty() && names_only_blocks) return chosen;
  std::vector<std::string> names;
  for (const Block& block : blocks) names.push_back(block.name);
  throw Error(ErrorKind::kUsage, "--to is missing")
      .WithHint(names.empty() ? fmt::format("as in `{}`", example)
                              : fmt::format("give it, or name a {} of tarn.toml: {}", kind.noun,
                                            Join(names, ", ")));
}

Options DeliveryOptions(const Invocation& invocation, DeliveryKind kind, const Block& block) {
  return invocation.command == kind.noun ? WithStatedOptions(block, invocation) : block.options;
}

void RecordDelivery(const Invocation& invocation, DeliveryKind kind, const Block& block,
                    const std::function<std::optional<Error>(DeliveryRecord&)>& deliver) {
  const LakePaths& lake = invocation.lake;
  const bool dry_run = invocation.options.Flag("dry_run");
  const auto lock =
      dry_run ? std::nullopt : std::optional(DeliveryRecord::Lock(lake, block.name, kind));
  DeliveryRecord record = DeliveryRecord::Read(lake, block.name, kind);
  const auto store = [&](const std::optional<Error>& failure) {
    record.failed_at.reset();
    (failure ? record.failed_at : record.checked_at) = Now();
    record.error = failure ? failure->what() : "";
    if (!dry_run) record.Write(lake, block.name, kind);
  };
  std::optional<Error> failure;
  try {
    if (block.unusable) throw Error(*block.unusable);
    failure = deliver(record);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInterrupted) store(error);
    throw;
  }
  store(failure);
}

}  // namespace tarn
