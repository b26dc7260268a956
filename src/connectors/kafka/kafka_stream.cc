#include "connectors/kafka/kafka_stream.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/kafka/message_columns.h"
#include "connectors/kafka/topic_position.h"
#include "connectors/kafka/topic_reader.h"

namespace tarn::kafka {
namespace {

class Topic : public Stream {
 public:
  Topic(Settings settings, const Resources& resources)
      : session_(std::move(settings)), resources_(resources) {}

  std::unique_ptr<StreamReader> Open(const StreamRequest& request) override {
    if (!request.flags.batch_id.empty() || !request.read.format.empty()) {
      throw Error(ErrorKind::kUsage, "--format and --batch-id do not apply to a topic")
          .WithHint("leave them out; its messages are JSON, and each is read once");
    }
    try {
      return ReadTopic(session_, request, resources_);
    } catch (const Error&) {
      session_.Reset();
      throw;
    }
  }

  std::optional<int64_t> Lag(const std::string& position) override {
    Client& client = session_.client();
    const Offsets end = client.EndOffsets(client.Describe().partitions);
    Offsets next = TopicPosition::FromText(position).next;
    next.resize(end.size());
    int64_t lag = 0;
    for (size_t i = 0; i < end.size(); ++i) lag += std::max<int64_t>(end[i] - next[i], 0);
    return lag;
  }

 private:
  TopicSession session_;
  Resources resources_;
};

}  // namespace

StreamTraits TraitsOfTopic(const Url& url) {
  if (url.database.empty()) {
    throw Error(ErrorKind::kUsage, "the URL names no topic")
        .WithHint("write kafka://host:9092/topic");
  }
  return {.table = url.database,
          .keeps_bad_rows = true,
          // The time tells a message from one at its offset in an earlier topic.
          .identity = {"_partition", "_offset", "_time"},
          .deletion_key = {"_key"},
          .origin = EnvelopeColumns()};
}

std::unique_ptr<Stream> OpenTopic(const Url& url, const StreamOptions& options,
                                  const Resources& resources) {
  return std::make_unique<Topic>(Settings::Of(url, options, resources), resources);
}

}  // namespace tarn::kafka
