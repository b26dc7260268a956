#include "connectors/kafka/consumer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/calendar.h"
#include "connectors/source.h"

namespace tarn::kafka {
namespace {

// What one call took from the queue.
class Fetched {
 public:
  explicit Fetched(rd_kafka_queue_t* queue) {
    count_ = std::max<ssize_t>(
        rd_kafka_consume_batch_queue(queue, 0, messages_.data(), messages_.size()), 0);
    if (count_ > 0) return;
    messages_[0] = rd_kafka_consume_queue(queue, 50);
    count_ = messages_[0] != nullptr ? 1 : 0;
  }
  Fetched(const Fetched&) = delete;
  Fetched& operator=(const Fetched&) = delete;
  ~Fetched() { std::ranges::for_each(messages(), rd_kafka_message_destroy); }

  std::span<rd_kafka_message_t* const> messages() const { return {messages_.data(), count_}; }

 private:
  std::array<rd_kafka_message_t*, 512> messages_{};
  size_t count_ = 0;
};

std::optional<std::string_view> Keep(const void* bytes, size_t size, Arena& arena) {
  if (bytes == nullptr) return std::nullopt;
  return arena.Keep({static_cast<const char*>(bytes), size});
}

}  // namespace

Consumer::Consumer(Client& client, Offsets start)
    : client_(client),
      queue_(rd_kafka_queue_new(client.handle())),
      topic_(rd_kafka_topic_new(client.handle(), client.topic().c_str(), nullptr)),
      next_(std::move(start)),
      last_order_(next_.size()) {
  if (!topic_) throw client.Failure(rd_kafka_last_error(), nullptr);
  // It fails only for arguments that these cannot be.
  for (size_t partition = 0; partition < next_.size(); ++partition)
    rd_kafka_consume_start_queue(topic_.get(), partition, next_[partition], queue_.get());
}

Consumer::~Consumer() {
  for (size_t partition = 0; partition < next_.size(); ++partition)
    rd_kafka_consume_stop(topic_.get(), partition);
}

void Consumer::ReadUntil(Offsets end, bool may_overrun) {
  end_ = std::move(end);
  may_overrun_ = may_overrun;
  now_millis_ = Now() / 1000;
  behind_ = 0;
  for (size_t partition = 0; partition < next_.size(); ++partition)
    behind_ += next_[partition] < end_[partition] ? 1 : 0;
}

void Consumer::Fill(MessageBlock& block) {
  Client::Clock::time_point last_heard = Client::Clock::now();
  while (!AtEnd() && block.bytes() < MessageBlock::kFullBytes) {
    const Fetched fetched(queue_.get());
    const size_t before = block.messages.size();
    const bool had_dropped = std::exchange(has_dropped_, true);  // In case one of them throws.
    for (const rd_kafka_message_t* message : fetched.messages()) Take(*message, block);
    has_dropped_ = had_dropped || !may_overrun_;
    if (block.messages.size() > before) {
      last_heard = Client::Clock::now();
    } else if (!AtEnd()) {
      client_.CheckWaiting(last_heard);
    }
  }
}

void Consumer::Advance(size_t partition, int64_t offset) {
  if (!may_overrun_) offset = std::min(offset, end_[partition]);
  if (offset <= next_[partition]) return;
  if (next_[partition] < end_[partition] && offset >= end_[partition]) --behind_;
  next_[partition] = offset;
}

void Consumer::Take(const rd_kafka_message_t& message, MessageBlock& block) {
  switch (message.err) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
      break;
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
      // Markers of transactions, and aborted or compacted messages, take offsets too.
      return Advance(message.partition, message.offset);
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      throw StateLost();
    case RD_KAFKA_RESP_ERR__LOG_TRUNCATION:
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
      throw Error(
          ErrorKind::kSource,
          fmt::format("cannot read topic '{}', partition {}, offset {}: {}", client_.topic(),
                      message.partition, message.offset, rd_kafka_message_errstr(&message)))
          .WithHint(
              "run it again; if the broker's log is damaged, delete the records up to there "
              "and add --accept-gap");
    default:
      throw client_.Failure(message.err, rd_kafka_message_errstr(&message));
  }
  const int64_t before = next_.at(message.partition);
  Advance(message.partition, message.offset + 1);
  if (message.offset < before || message.offset >= next_[message.partition]) return;

  // A key moves to another partition when partitions are added, and then only time can tell.
  constexpr int kBitsWithinMillisecond = 19;
  const int64_t millis = rd_kafka_message_timestamp(&message, nullptr);
  Position& order = last_order_[message.partition];
  order =
      std::max(order + 1, std::clamp<int64_t>(millis, 0, now_millis_) << kBitsWithinMillisecond);
  block.messages.push_back({.partition = message.partition,
                            .offset = message.offset,
                            .millis = millis,
                            .order = order,
                            .key = Keep(message.key, message.key_len, block.arena),
                            .value = Keep(message.payload, message.len, block.arena)});
}

}  // namespace tarn::kafka
