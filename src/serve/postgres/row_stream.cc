#include "serve/postgres/row_stream.h"

#include "serve/postgres/wire.h"

namespace tarn::pgwire {

RowStream::RowStream(std::unique_ptr<Answer> answer)
    : answer_(std::move(answer)), unsent_(answer_->Next()), description_(TakeMessage(unsent_)) {}

int64_t RowStream::Send(Channel& channel, int64_t limit, const std::function<void()>& check) {
  int64_t rows = 0;
  while (answer_ && rows < limit) {
    const char* start = unsent_.data();
    for (; rows < limit && !unsent_.empty(); ++rows) TakeMessage(unsent_);
    channel.Send({start, unsent_.data()});
    if (unsent_.empty() && answer_->done()) {
      answer_.reset();
    } else if (rows < limit) {
      check();
      unsent_ = answer_->Next();
    }
  }
  return rows;
}

}  // namespace tarn::pgwire
