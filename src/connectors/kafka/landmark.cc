#include "connectors/kafka/landmark.h"

#include <fmt/format.h>

#include "base/hash.h"

namespace tarn::kafka {

bool Landmark::Allows(const Message& message) const {
  if (message.epoch > epoch || message.millis > millis) return false;
  return message.offset < last || (message.offset == last && HashOf(message) == hash);
}

uint32_t Landmark::HashOf(const Message& message) {
  return Hash64(message.value.value_or(""), Hash64(message.key.value_or(""), message.millis));
}

Error CutBack(const std::string& topic, size_t partition, int64_t next) {
  return Error(ErrorKind::kSource,
               fmt::format("partition {} of topic '{}' was cut back after it was read up to offset "
                           "{}, as by an unclean election or a restored broker",
                           partition, topic, next - 1))
      .WithHint(
          "add --full to keep the table's rows and read the messages that took their offsets, or "
          "--accept-gap to go on without those");
}

}  // namespace tarn::kafka
