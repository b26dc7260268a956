#pragma once

#include <memory>
#include <optional>

#include "connectors/kafka/consumer.h"

namespace tarn::kafka {

// A client and its consumer, kept for as long as one reader goes on where the last one ended.
class TopicSession {
 public:
  explicit TopicSession(Settings settings) : settings_(std::move(settings)) {}

  // A client keeps to the partitions and leaders that it first saw, so a change ends it.
  TopicState Describe() {
    const TopicState topic = client().Describe();
    if (topic_ && (topic_->id != topic.id || topic_->partitions != topic.partitions)) Reset();
    topic_ = topic;
    return topic;
  }

  void Reset() {
    consumer_.reset();
    client_.reset();
  }

  // Good until the next call of another method.
  Client& client() {
    if (!client_) client_ = std::make_unique<Client>(settings_, topic_.has_value());
    return *client_;
  }

  // Good until the next call.
  Consumer& ConsumerAt(const Offsets& offsets, const std::vector<Landmark>& landmarks) {
    if (consumer_ && consumer_->CanGoOnFrom(offsets)) return *consumer_;
    if (consumer_) Reset();  // A new client holds no stale message.
    consumer_ = std::make_unique<Consumer>(client(), offsets, landmarks);
    return *consumer_;
  }

  const std::string& topic() const { return settings_.topic; }

 private:
  Settings settings_;
  std::optional<TopicState> topic_;
  std::unique_ptr<Client> client_;
  std::unique_ptr<Consumer> consumer_;
};

}  // namespace tarn::kafka
