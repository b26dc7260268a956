#include "connectors/kafka/topic_position.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/text.h"
#include "base/time_text.h"

namespace tarn::kafka {
namespace {

Offsets StartingOffsets(Client& client, const std::string& start, const Offsets& first,
                        const Offsets& end) {
  if (start.empty() || start == "earliest") return first;
  if (start == "latest") return end;
  Offsets offsets = client.OffsetsAt(end.size(), ParseMoment(start).value() / 1000);
  for (size_t i = 0; i < end.size(); ++i)
    offsets[i] = offsets[i] < 0 ? end[i] : std::min(offsets[i], end[i]);
  return offsets;
}

std::string Listed(std::vector<std::string> items) {
  constexpr size_t kMost = 8;
  if (items.size() > kMost) {
    items[kMost] = fmt::format("and some of {} more", items.size() - kMost);
    items.resize(kMost + 1);
  }
  return Join(items, ", ");
}

// Empty if the topic can be the one that the position is in.
std::string WhyAnotherTopic(const TopicPosition& position, const TopicState& topic) {
  if (!position.topic_id.empty() && !topic.id.empty() && position.topic_id != topic.id)
    return fmt::format("its id was {} and is now {}", position.topic_id, topic.id);
  if (position.next.size() <= topic.partitions) return "";
  return fmt::format("it had {} partitions and now has {}", position.next.size(), topic.partitions);
}

// Moves the position back to the end of each partition that now ends before it.
void NoticeCuts(const std::string& topic, const StreamRequest& request, Stretch& stretch) {
  for (size_t i = 0; i < stretch.end.size(); ++i) {
    if (stretch.start.next[i] <= stretch.end[i]) continue;
    const Error error = CutBack(topic, i, stretch.start.next[i]);
    if (!request.rereads && !request.flags.accept_gap) throw Error(error);
    stretch.notes.emplace_back(error.what());
    stretch.start.next[i] = stretch.end[i];
    stretch.start.landmarks[i] = {};
  }
}

// Moves the position on to the first offsets that exist.
void CloseGaps(const std::string& topic, const Offsets& first, bool accepted, Stretch& stretch) {
  std::vector<std::string> lost;
  for (size_t i = 0; i < first.size(); ++i) {
    Landmark& landmark = stretch.start.landmarks[i];
    landmark.floor = std::max(stretch.start.first[i], first[i]);
    landmark.since = std::max(landmark.since, first[i]);
    if (landmark.since > landmark.last) landmark = {};
    int64_t& next = stretch.start.next[i];
    if (next >= first[i]) continue;
    lost.push_back(fmt::format("{} to {} of partition {}", next, first[i] - 1, i));
    next = first[i];
  }
  if (lost.empty()) return;
  std::string loss = fmt::format("topic '{}' has lost the offsets {}", topic, Listed(lost));
  if (!accepted) {
    throw Error(ErrorKind::kSource, loss)
        .WithHint(
            "go on without them with --accept-gap; sync more often than the topic's "
            "retention, so that none are lost");
  }
  stretch.notes.push_back(std::move(loss));
}

}  // namespace

// "ID FIRST-NEXT FIRST-NEXT ...", with a dot before the id. A landmark follows its offsets, as
// "/SINCE/LAST/EPOCH/MILLIS/HASH".
TopicPosition TopicPosition::FromText(const std::string& text) {
  TopicPosition position;
  std::istringstream words(text);
  if (words >> position.topic_id) position.topic_id.erase(0, 1);
  char dash = 0;
  for (int64_t first = 0, next = 0; words >> first >> dash >> next;) {
    position.first.push_back(first);
    position.next.push_back(next);
    Landmark& mark = position.landmarks.emplace_back();
    if (words.peek() != '/') continue;
    words >> dash >> mark.since >> dash >> mark.last >> dash >> mark.epoch;
    words >> dash >> mark.millis >> dash >> mark.hash;
  }
  return position;
}

std::string TopicPosition::ToText() const {
  std::string text = "." + topic_id;
  for (size_t i = 0; i < next.size(); ++i) {
    text += fmt::format(" {}-{}", first[i], next[i]);
    const Landmark& mark = landmarks[i];
    if (mark.last < 0) continue;
    text +=
        fmt::format("/{}/{}/{}/{}/{}", mark.since, mark.last, mark.epoch, mark.millis, mark.hash);
  }
  return text;
}

Stretch FindStretch(TopicSession& session, const StreamRequest& request) {
  const TopicState topic = session.Describe();
  Client& client = session.client();
  const Offsets first = client.FirstOffsets(topic.partitions);
  Stretch stretch = {.start = TopicPosition::FromText(request.position),
                     .end = client.EndOffsets(topic.partitions)};
  TopicPosition& start = stretch.start;
  const auto stated_start = [&] {
    return StartingOffsets(client, request.start, first, stretch.end);
  };
  if (const std::string why = WhyAnotherTopic(start, topic); !why.empty()) {
    std::string news =
        fmt::format("topic '{}' was recreated, or is another: {}", client.topic(), why);
    if (!request.full) {
      throw Error(ErrorKind::kSource, news)
          .WithHint(
              "add --full to keep the table's rows and read the new topic from its first "
              "offset, or sync it into another table with --as");
    }
    stretch.notes.push_back(std::move(news));
    start = {.first = first, .next = first};
  } else if (request.position.empty()) {
    start.first = start.next = stated_start();
  }
  start.topic_id = topic.id;
  start.first.resize(topic.partitions);
  start.next.resize(topic.partitions);
  start.landmarks.resize(topic.partitions);
  NoticeCuts(client.topic(), request, stretch);
  CloseGaps(client.topic(), first, request.flags.accept_gap, stretch);
  if (!request.rereads) return stretch;

  const Offsets wanted = request.new_start ? stated_start() : start.first;
  for (size_t i = 0; i < topic.partitions; ++i) {
    start.first[i] = std::min({start.first[i], wanted[i], start.next[i]});
    start.next[i] = std::max(start.first[i], first[i]);
    start.landmarks[i] = {};
  }
  return stretch;
}

}  // namespace tarn::kafka
