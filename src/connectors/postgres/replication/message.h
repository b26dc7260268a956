#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace tarn::postgres {

// Takes the fields of a replication message from its front. Throws kSource past its end.
class Message {
 public:
  explicit Message(std::string_view bytes) : rest_(bytes) {}

  std::string_view Bytes(size_t size) {
    if (size > rest_.size())
      throw Error(ErrorKind::kSource, "PostgreSQL sent a replication message that is cut short");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  char Tag() { return Bytes(1)[0]; }

  template <typename Integer>
  Integer Number() {
    uint64_t number = 0;
    for (const char byte : Bytes(sizeof(Integer)))
      number = (number << 8) | static_cast<unsigned char>(byte);
    return static_cast<Integer>(number);
  }

  std::string_view Name() {
    const std::string_view name = Bytes(rest_.find('\0'));
    Bytes(1);
    return name;
  }

 private:
  std::string_view rest_;
};

template <typename Integer>
void AppendNumber(std::string& message, Integer number) {
  for (size_t byte = sizeof number; byte-- > 0;)
    message += static_cast<char>(static_cast<uint64_t>(number) >> (8 * byte));
}

}  // namespace tarn::postgres
