#include "serve/postgres/channel.h"

#include <algorithm>

#include "serve/postgres/wire.h"

namespace tarn::pgwire {
namespace {

constexpr size_t kBufferBytes = size_t{32} << 10;
constexpr uint32_t kLongestMessage = 1U << 30;  // PostgreSQL's own limit.

}  // namespace

void Channel::Read(std::span<char> bytes, Deadline deadline) {
  if (!connection_->ReadExactly(bytes, deadline)) throw Hangup();
}

Channel::Received Channel::Receive(size_t largest, Deadline deadline) {
  Received message;
  Read({&message.type, 1}, deadline);
  message.body = ReceiveBody(largest, deadline);
  return message;
}

std::optional<std::string> Channel::ReceiveBody(size_t largest, Deadline deadline) {
  std::string bytes(4, '\0');
  Read(bytes, deadline);
  // A length counts itself. One that is too small wraps round.
  size_t size = static_cast<uint32_t>(Fields(bytes).Int32()) - 4U;
  if (size > kLongestMessage) throw Hangup();
  const bool fits = size <= largest;
  do {
    bytes.resize(fits ? size : std::min(size, kBufferBytes));
    Read(bytes, deadline);
    size -= bytes.size();
  } while (size > 0);
  return fits ? std::optional(std::move(bytes)) : std::nullopt;
}

void Channel::Send(std::string_view messages) {
  if (unsent_.size() + messages.size() > kBufferBytes) Flush();
  if (messages.size() <= kBufferBytes) {
    unsent_ += messages;
  } else if (!connection_->Write(messages)) {
    throw Hangup();
  }
}

void Channel::Flush() {
  if (!connection_->Write(unsent_)) throw Hangup();
  unsent_.clear();
}

}  // namespace tarn::pgwire
