#include "serve/postgres/cancel_keys.h"

#include "serve/net/tls.h"
#include "serve/postgres/wire.h"

namespace tarn::pgwire {
namespace {

uint32_t RandomNumber() { return std::stoul(NewSecret().substr(0, 8), nullptr, 16); }

}  // namespace

// The secret has only 32 bits, so the process's number is as hard to guess.
CancelKeys::Key::Key(CancelKeys& keys) : keys_(&keys) {
  AppendBigEndian(RandomNumber(), secret_);
  const std::scoped_lock lock(keys.mutex_);
  do {
    process_ = static_cast<int32_t>(RandomNumber() >> 1);
  } while (!keys.keys_.emplace(process_, this).second);
}

CancelKeys::Key::~Key() {
  const std::scoped_lock lock(keys_->mutex_);
  keys_->keys_.erase(process_);
}

void CancelKeys::Use(int32_t process, std::string_view secret) {
  const std::scoped_lock lock(mutex_);
  const auto found = keys_.find(process);
  if (found != keys_.end() && SameSecret(secret, found->second->secret()))
    found->second->used = true;
}

}  // namespace tarn::pgwire
