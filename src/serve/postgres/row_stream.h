#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "serve/postgres/channel.h"
#include "serve/query_service.h"

namespace tarn::pgwire {

// An answer written by RowMessages, which a client takes at its own pace. Calls throw what the
// answer throws. Not thread-safe.
class RowStream {
 public:
  // Waits for the first rows.
  explicit RowStream(std::unique_ptr<Answer> answer);

  const std::string& description() const { return description_; }
  bool finished() const { return !answer_; }

  // Sends at most `limit` rows, and returns their number. It calls `check`, which may throw,
  // between pieces.
  int64_t Send(Channel& channel, int64_t limit, const std::function<void()>& check);

 private:
  std::unique_ptr<Answer> answer_;  // Null once it has all been sent.
  std::string_view unsent_;
  std::string description_;
};

}  // namespace tarn::pgwire
