#pragma once

#include <functional>
#include <string>

#include "connectors/json/json_decoder.h"
#include "connectors/kafka/message_columns.h"

namespace tarn::kafka {

// Passes a block's messages to `sink` as rows of `columns`, a few megabytes at a time. It stops and
// returns false at a message that the columns must first learn. Throws kData for a bad row, unless
// those are kept.
bool DecodeMessages(const MessageBlock& block, const MessageColumns& columns,
                    const std::string& topic, JsonParser& parser, JsonCounts& counts,
                    const std::function<void(StreamRows)>& sink);

}  // namespace tarn::kafka
