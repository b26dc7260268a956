#include "connectors/kafka/topic_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "connectors/kafka/message_decoder.h"
#include "connectors/kafka/topic_position.h"
#include "lake/gather.h"

namespace tarn::kafka {
namespace {

// A batch holds its messages until their columns are settled. Nearly always those are the columns
// so far, so each block is decoded as it comes, and again only if they change.
class TopicReader : public StreamReader {
 public:
  TopicReader(TopicSession& session, const StreamRequest& request, const Resources& resources)
      : session_(session),
        threads_(resources.threads),
        batch_bytes_(std::min<int64_t>(resources.memory_bytes / 8, int64_t{64} << 20)),
        columns_(request),
        parsers_(threads_),
        stretch_(FindStretch(session, request)),
        checks_names_(request.position.empty() || request.rereads || !request.read.unmet.empty()) {
    Rewind();
  }

  std::optional<StreamBatch> Next() override {
    blocks_.clear();
    if (consumer_->AtEnd() && has_begun_) return std::nullopt;
    has_begun_ = true;
    const int64_t recasts = columns_.fields().recasts();
    Fetch();
    SettleColumns();
    const bool starts_over = has_delivered_ && columns_.fields().recasts() != recasts;
    if (starts_over) {
      blocks_.clear();
      counts_ = {};
      Rewind();
    }
    has_delivered_ = !blocks_.empty();
    return StreamBatch{
        .columns = columns_.Columns(), .slices = blocks_.size(), .starts_over = starts_over};
  }

  void Read(size_t slice, int worker, const std::function<void(StreamRows)>& sink) override {
    Block block = std::move(blocks_[slice]);
    if (block.state == Block::kDecoded) {
      for (StreamRows& rows : block.rows) sink(std::move(rows));
    } else {
      block.counts = {};
      DecodeMessages(block.messages, columns_, session_.topic(), parsers_[worker], block.counts,
                     sink);
    }
    const std::scoped_lock lock(mutex_);
    counts_.Add(block.counts);
  }

  std::string Finish() override {
    TopicPosition& position = stretch_.start;
    const bool has_read = consumer_->next() != position.next;
    // The messages may have come from a topic that took this one's place meanwhile.
    if (has_read && session_.client().Describe().id != position.topic_id) throw StateLost();
    const bool can_tell = has_read || !columns_.request().read.unmet.empty();
    if (can_tell && !columns_.fields().root().children.empty() &&
        std::exchange(checks_names_, false))
      columns_.fields().CheckNames();
    position.next = consumer_->next();
    position.landmarks = consumer_->landmarks();
    std::ranges::move(consumer_->TakeNotes(), std::back_inserter(stretch_.notes));
    std::ranges::copy(columns_.fields().Notes(), std::back_inserter(stretch_.notes));
    columns_.Settle();
    has_delivered_ = false;
    return position.ToText();
  }

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes = stretch_.notes;
    std::ranges::move(counts_.Notes(), std::back_inserter(notes));
    return notes;
  }

 private:
  struct Block {
    enum State : uint8_t { kUnfit, kFits, kDecoded };  // One that only fits found no memory.

    MessageBlock messages;
    State state = kUnfit;
    std::vector<StreamRows> rows;
    JsonCounts counts;
  };

  void Rewind() {
    consumer_ = &session_.ConsumerAt(stretch_.start.next, stretch_.start.landmarks);
    consumer_->ReadUntil(stretch_.end, columns_.request().follows);
  }

  void Fetch() {
    int64_t bytes = 0;
    bool failed = false;
    decoded_bytes_ = 0;
    const auto next_block = [&]() -> Block* {
      const std::scoped_lock lock(mutex_);
      if (failed || consumer_->AtEnd() || bytes >= batch_bytes_) return nullptr;
      Block& block = blocks_.emplace_back();
      failed = true;
      consumer_->Fill(block.messages, columns_.request().flags.accept_gap);
      failed = false;
      bytes += static_cast<int64_t>(block.messages.bytes());
      return &block;
    };
    ParallelFor(threads_, threads_, [&](size_t, int worker) {
      while (Block* const block = next_block()) Decode(*block, worker);
    });
    std::erase_if(blocks_, [](const Block& block) { return block.messages.messages.empty(); });
  }

  void Decode(Block& block, int worker) {
    block.rows.clear();
    block.counts = {};
    bool has_room = true;
    const auto hold = [&](StreamRows rows) {
      if (rows.rows.values) decoded_bytes_ += SizeInMemory(rows.rows);
      has_room = has_room && decoded_bytes_ <= batch_bytes_;
      has_room ? block.rows.push_back(std::move(rows)) : block.rows.clear();
    };
    const bool fits = DecodeMessages(block.messages, columns_, session_.topic(), parsers_[worker],
                                     block.counts, hold);
    block.state = !fits ? Block::kUnfit : has_room ? Block::kDecoded : Block::kFits;
  }

  // Learning goes in order, on one thread. Often the first block teaches all that there is.
  void SettleColumns() {
    const auto is_unfit = [](const Block& block) { return block.state == Block::kUnfit; };
    for (bool first = true; std::ranges::any_of(blocks_, is_unfit); first = false) {
      for (const Block& block : blocks_) {
        if (!is_unfit(block)) continue;
        columns_.Learn(block.messages, parsers_[0]);
        if (first) break;
      }
      decoded_bytes_ = 0;
      ParallelFor(blocks_.size(), threads_,
                  [&](size_t index, int worker) { Decode(blocks_[index], worker); });
    }
  }

  TopicSession& session_;
  const int threads_;
  const int64_t batch_bytes_;
  MessageColumns columns_;
  std::vector<JsonParser> parsers_;
  Stretch stretch_;  // Its start moves with each Finish.
  bool checks_names_;
  Consumer* consumer_ = nullptr;
  bool has_begun_ = false;
  bool has_delivered_ = false;  // Rows, since the last Finish.

  std::mutex mutex_;
  std::deque<Block> blocks_;
  std::atomic<int64_t> decoded_bytes_ = 0;
  JsonCounts counts_;
};

}  // namespace

std::unique_ptr<StreamReader> ReadTopic(TopicSession& session, const StreamRequest& request,
                                        const Resources& resources) {
  return std::make_unique<TopicReader>(session, request, resources);
}

}  // namespace tarn::kafka
