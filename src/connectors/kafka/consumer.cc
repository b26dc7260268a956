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

std::optional<std::string_view> Bytes(const void* bytes, size_t size) {
  if (bytes == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(bytes), size);
}

}  // namespace

Consumer::Consumer(Client& client, Offsets start, std::vector<Landmark> landmarks)
    : client_(client),
      queue_(rd_kafka_queue_new(client.handle())),
      topic_(rd_kafka_topic_new(client.handle(), client.topic().c_str(), nullptr)),
      next_(std::move(start)),
      landmarks_(std::move(landmarks)),
      looks_(next_.size(), Look::kOpen),
      last_order_(next_.size()) {
  if (!topic_) throw client.Failure(rd_kafka_last_error(), nullptr);
  for (size_t partition = 0; partition < next_.size(); ++partition) {
    const Landmark& landmark = landmarks_[partition];
    reached_.push_back(landmark.last < 0 ? next_[partition] : landmark.since);
    // It fails only for arguments that these cannot be.
    rd_kafka_consume_start_queue(topic_.get(), partition, reached_[partition], queue_.get());
  }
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
    behind_ += reached_[partition] < end_[partition] ? 1 : 0;
}

void Consumer::Fill(MessageBlock& block, bool accepts_gap) {
  Client::Clock::time_point last_heard = Client::Clock::now();
  const bool had_dropped = std::exchange(has_dropped_, true);  // In case it throws.
  while (!AtEnd() && block.bytes() < MessageBlock::kFullBytes) {
    const Fetched fetched(queue_.get());
    const size_t before = block.messages.size();
    for (const rd_kafka_message_t* message : fetched.messages()) Take(*message, block, accepts_gap);
    LookFurtherBack();
    if (block.messages.size() > before) {
      last_heard = Client::Clock::now();
    } else if (!AtEnd()) {
      client_.CheckWaiting(last_heard);
    }
  }
  for (const Message& message : block.messages) {
    Landmark& landmark = landmarks_[message.partition];
    if (message.offset == landmark.last) landmark.hash = Landmark::HashOf(message);
  }
  has_dropped_ = had_dropped || !may_overrun_;
}

void Consumer::Advance(size_t partition, int64_t offset) {
  if (!may_overrun_) offset = std::min(offset, end_[partition]);
  if (offset <= reached_[partition]) return;
  if (reached_[partition] < end_[partition] && offset >= end_[partition]) --behind_;
  reached_[partition] = offset;
  next_[partition] = std::max(next_[partition], offset);
}

// False from when a look ends without a message until the partition is fetched from further back.
bool Consumer::MayPass(size_t partition, int64_t offset) {
  Look& look = looks_.at(partition);
  if (look == Look::kOpen) {
    const bool met_none = offset >= next_[partition];
    look = met_none && landmarks_[partition].Widen() ? Look::kWidened : Look::kDone;
  }
  return look == Look::kDone;
}

void Consumer::LookFurtherBack() {
  constexpr int kPatienceMillis = 30'000;
  for (size_t partition = 0; partition < looks_.size(); ++partition) {
    if (looks_[partition] != Look::kWidened) continue;
    looks_[partition] = Look::kOpen;
    reached_[partition] = landmarks_[partition].since;
    // It drops what was fetched from the old place.
    const auto code = rd_kafka_seek(topic_.get(), partition, reached_[partition], kPatienceMillis);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw client_.Failure(code, nullptr);
  }
}

void Consumer::Take(const rd_kafka_message_t& fetched, MessageBlock& block, bool accepts_gap) {
  const bool is_end = fetched.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (!is_end && fetched.err != RD_KAFKA_RESP_ERR_NO_ERROR) Fail(fetched);
  if (fetched.offset < reached_.at(fetched.partition) ||
      !MayPass(fetched.partition, fetched.offset))
    return;
  // Markers of transactions, and aborted or compacted messages, take offsets too.
  if (is_end) return Advance(fetched.partition, fetched.offset);
  Message message = {.partition = fetched.partition,
                     .epoch = rd_kafka_message_leader_epoch(&fetched),
                     .offset = fetched.offset,
                     .millis = rd_kafka_message_timestamp(&fetched, nullptr),
                     .key = Bytes(fetched.key, fetched.key_len),
                     .value = Bytes(fetched.payload, fetched.len)};
  const bool was_read = message.offset < next_[message.partition];
  Advance(message.partition, message.offset + 1);
  if (was_read) return Recognize(message, accepts_gap);
  if (message.offset >= next_[message.partition]) return;

  // A key moves to another partition when partitions are added, and then only time can tell.
  constexpr int kBitsWithinMillisecond = 19;
  Position& order = last_order_[message.partition];
  const int64_t millis = std::clamp<int64_t>(message.millis, 0, now_millis_);
  message.order = order = std::max(order + 1, millis << kBitsWithinMillisecond);
  if (message.key) message.key = block.arena.Keep(*message.key);
  if (message.value) message.value = block.arena.Keep(*message.value);
  landmarks_[message.partition].Note(message);
  block.messages.push_back(message);
}

void Consumer::Recognize(const Message& message, bool accepts_gap) {
  Landmark& landmark = landmarks_[message.partition];
  if (landmark.last < 0 || landmark.Allows(message)) return;
  const Error error = CutBack(client_.topic(), message.partition, next_[message.partition]);
  if (!accepts_gap) throw Error(error);
  notes_.emplace_back(error.what());
  landmark = {};
}

void Consumer::Fail(const rd_kafka_message_t& fetched) const {
  switch (fetched.err) {
    // A truncation that librdkafka notices comes as the first of these.
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      throw StateLost();
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
      throw Error(
          ErrorKind::kSource,
          fmt::format("cannot read topic '{}', partition {}, offset {}: {}", client_.topic(),
                      fetched.partition, fetched.offset, rd_kafka_message_errstr(&fetched)))
          .WithHint(
              "run it again; if the broker's log is damaged, delete the records up to there "
              "and add --accept-gap");
    default:
      throw client_.Failure(fetched.err, rd_kafka_message_errstr(&fetched));
  }
}

}  // namespace tarn::kafka
