#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "catalog/delivery_record.h"
#include "cli/invocation.h"

// What the [loads] and [pushes] blocks of tarn.toml share.
namespace tarn {

enum class DeliverWhen : uint8_t { kChanged, kAlways };

// What `tarn load` and `tarn push` run without --to: those of `blocks` that the arguments name, or
// all. Throws kUsage if that is none, or if an argument names none. `example` is a whole command.
std::vector<Block> ChosenBlocks(const Invocation& invocation, DeliveryKind kind,
                                const std::vector<Block>& blocks, std::string_view example);

// The command line adds to a block's options only if its command is the block's own.
Options DeliveryOptions(const Invocation& invocation, DeliveryKind kind, const Block& block);

// Calls `deliver` under the block's lock, with its record to amend. Then it stores the record for
// `tarn status`, with the failure that `deliver` has returned or thrown, if any. A dry run takes no
// lock and stores nothing.
void RecordDelivery(const Invocation& invocation, DeliveryKind kind, const Block& block,
                    const std::function<std::optional<Error>(DeliveryRecord&)>& deliver);

}  // namespace tarn
