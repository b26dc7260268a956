#pragma once

#include <string>
#include <utility>
#include <vector>

#include "connectors/kafka/client.h"
#include "connectors/kafka/landmark.h"

namespace tarn::kafka {

// Fetches all partitions of a topic, ahead of its caller. It joins no group. One thread at a time.
class Consumer {
 public:
  // `client` must outlive it, and have had no other. It looks at each landmark on its way.
  Consumer(Client& client, Offsets start, std::vector<Landmark> landmarks);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer();

  // Sets where to stop. If it `may_overrun`, it delivers what comes past the end of one partition
  // while another is behind. Otherwise it drops that, and cannot be given a later end.
  void ReadUntil(Offsets end, bool may_overrun);
  bool AtEnd() const { return behind_ == 0; }

  // Adds messages until the block is full or the end is reached. Throws StateLost if an offset has
  // ceased to exist, and CutBack for a landmark that has changed, unless it `accepts_gap`.
  void Fill(MessageBlock& block, bool accepts_gap);

  // The offsets after all that was delivered.
  const Offsets& next() const { return next_; }
  const std::vector<Landmark>& landmarks() const { return landmarks_; }
  // On the gaps that it has accepted.
  std::vector<std::string> TakeNotes() { return std::exchange(notes_, {}); }
  bool CanGoOnFrom(const Offsets& offsets) const { return !has_dropped_ && offsets == next_; }

 private:
  // Of a partition's landmark.
  enum class Look : uint8_t { kOpen, kWidened, kDone };

  bool MayPass(size_t partition, int64_t offset);
  void LookFurtherBack();
  void Take(const rd_kafka_message_t& fetched, MessageBlock& block, bool accepts_gap);
  void Recognize(const Message& message, bool accepts_gap);
  void Advance(size_t partition, int64_t offset);
  [[noreturn]] void Fail(const rd_kafka_message_t& fetched) const;

  Client& client_;
  Queue queue_;
  Owner<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
  Offsets next_;
  Offsets reached_;  // Before `next_` while it looks at a landmark.
  Offsets end_;
  std::vector<Landmark> landmarks_;
  std::vector<Look> looks_;
  std::vector<std::string> notes_;
  std::vector<Position> last_order_;
  int64_t now_millis_ = 0;
  size_t behind_ = 0;
  bool may_overrun_ = false;
  bool has_dropped_ = false;
};

}  // namespace tarn::kafka
