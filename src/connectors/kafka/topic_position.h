#pragma once

#include <string>
#include <vector>

#include "connectors/kafka/topic_session.h"
#include "connectors/stream.h"

namespace tarn::kafka {

// StreamRequest::position. The lake has had the messages from `first` up to `next`.
struct TopicPosition {
  std::string topic_id;
  Offsets first;
  Offsets next;
  std::vector<Landmark> landmarks;

  static TopicPosition FromText(const std::string& text);
  std::string ToText() const;
};

// The messages that a reader is to deliver: from `start.next` up to `end`.
struct Stretch {
  TopicPosition start;
  Offsets end;
  std::vector<std::string> notes;
};

// Throws kSource if messages after the request's position are lost, or the topic is another one.
// The landmarks of its start lie within what the topic still has.
Stretch FindStretch(TopicSession& session, const StreamRequest& request);

}  // namespace tarn::kafka
