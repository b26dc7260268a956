#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "connectors/json/json_types.h"
#include "connectors/kafka/message_block.h"
#include "connectors/stream.h"

namespace tarn::kafka {

// What a row has besides the fields of its value.
enum Envelope : uint8_t { kKey, kPartition, kOffset, kTime, kEnvelopeSize };
// Indexed by Envelope. The key is a BLOB.
std::vector<Column> EnvelopeColumns();

// The columns of a topic's table, as its messages widen them. Any thread may call the const
// methods.
class MessageColumns {
 public:
  explicit MessageColumns(StreamRequest request);

  // The fields, and then those of the envelope that are picked.
  std::vector<SourceColumn> Columns() const;
  void Learn(const MessageBlock& block, JsonParser& parser);
  // Takes the columns so far to be in the lake, so that they widen only without loss.
  void Settle();

  const StreamRequest& request() const { return request_; }
  const JsonTypes& fields() const { return fields_; }
  bool Picks(Envelope part) const { return envelope_[part].has_value(); }
  // REQUIRES: Picks(kKey).
  const ValueTarget& key_target() const { return *envelope_[kKey]; }
  bool key_may_widen() const { return key_may_widen_; }

 private:
  StreamRequest request_;
  JsonTypes fields_;
  std::array<std::optional<ValueTarget>, kEnvelopeSize> envelope_;
  bool key_may_widen_ = false;  // From text to a blob.
};

}  // namespace tarn::kafka
