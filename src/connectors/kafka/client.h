#pragma once

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "connectors/kafka/settings.h"

namespace tarn::kafka {

template <auto kDestroy>
struct Destroyer {
  template <typename Handle>
  void operator()(Handle* handle) const noexcept {
    kDestroy(handle);
  }
};
template <typename Handle, auto kDestroy>
using Owner = std::unique_ptr<Handle, Destroyer<kDestroy>>;
using Queue = Owner<rd_kafka_queue_t, rd_kafka_queue_destroy>;

// By partition.
using Offsets = std::vector<int64_t>;

struct TopicState {
  std::string id;  // Empty before Kafka 2.8.
  size_t partitions = 0;
};

// The connections to the brokers of one topic, which librdkafka mends by itself. Failures throw
// kSource, or kDropped once a broker has answered. One thread at a time.
class Client {
 public:
  using Clock = std::chrono::steady_clock;

  // `settings` must outlive it. Throws kUsage for a property that librdkafka does not take.
  Client(const Settings& settings, bool was_reached);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() = default;

  TopicState Describe();
  Offsets FirstOffsets(size_t partitions);
  // Where the committed messages end: before the first open transaction.
  Offsets EndOffsets(size_t partitions);
  // Of the first message from that time on; negative if there is none.
  Offsets OffsetsAt(size_t partitions, int64_t millis);

  // Throws if what has been awaited since then should be given up, or on an interrupt.
  void CheckWaiting(Clock::time_point since);
  void NoteAnswer();

  Error Failure(rd_kafka_resp_err_t code, const char* detail) const;
  rd_kafka_t* handle() const { return handle_.get(); }
  const std::string& topic() const { return settings_.topic; }

 private:
  using Event = Owner<rd_kafka_event_t, rd_kafka_event_destroy>;
  using Request = std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>;

  static void OnError(rd_kafka_t* handle, int code, const char* reason, void* client) noexcept;
  Event Ask(rd_kafka_admin_op_t operation, const Request& send);
  Offsets ListOffsets(size_t partitions, int64_t which);

  const Settings& settings_;
  bool was_reached_;
  bool is_down_ = false;
  rd_kafka_resp_err_t last_code_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string last_reason_;
  Owner<rd_kafka_t, rd_kafka_destroy> handle_;
};

}  // namespace tarn::kafka
