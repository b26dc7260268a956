#pragma once

#include <vector>

#include "connectors/kafka/client.h"
#include "connectors/kafka/message_block.h"

namespace tarn::kafka {

// Fetches all partitions of a topic, ahead of its caller. It joins no group. One thread at a time.
class Consumer {
 public:
  // `client` must outlive it, and have had no other.
  Consumer(Client& client, Offsets start);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer();

  // Sets where to stop. If it `may_overrun`, it delivers what comes past the end of one partition
  // while another is behind. Otherwise it drops that, and cannot be given a later end.
  void ReadUntil(Offsets end, bool may_overrun);
  bool AtEnd() const { return behind_ == 0; }

  // Adds messages until the block is full or the end is reached. Throws StateLost if an offset has
  // ceased to exist.
  void Fill(MessageBlock& block);

  // The offsets after all that was delivered.
  const Offsets& next() const { return next_; }
  bool CanGoOnFrom(const Offsets& offsets) const { return !has_dropped_ && offsets == next_; }

 private:
  void Take(const rd_kafka_message_t& message, MessageBlock& block);
  void Advance(size_t partition, int64_t offset);

  Client& client_;
  Queue queue_;
  Owner<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
  Offsets next_;
  Offsets end_;
  std::vector<Position> last_order_;
  int64_t now_millis_ = 0;
  size_t behind_ = 0;
  bool may_overrun_ = false;
  bool has_dropped_ = false;
};

}  // namespace tarn::kafka
