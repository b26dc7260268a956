#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

// Builds one FlatBuffers message, the encoding of Arrow's headers. It grows from its end, so a
// thing must be added before whatever refers to it.
class FlatBuffer {
 public:
  // A thing's distance from the end.
  struct Ref {
    uint32_t distance = 0;
  };

  // A field of a table: a number of `bytes` bytes, or a reference.
  struct Field {
    Field(int field_id, int64_t number, size_t number_bytes)
        : id(field_id), value(number), bytes(number_bytes) {}
    Field(int field_id, Ref ref) : id(field_id), value(ref.distance) {}

    int id;
    int64_t value;
    size_t bytes = 0;
  };

  Ref Text(std::string_view text);
  Ref Refs(std::span<const Ref> refs);
  // A vector of `count` numbers or structs.
  Ref Values(std::span<const std::byte> bytes, size_t count);
  Ref Table(const std::vector<Field>& fields);

  // The message, whose length is a multiple of 8.
  std::string Finish(Ref root);

 private:
  // Pads so that `bytes` more bytes will start at a multiple of `alignment`.
  void Align(size_t alignment, size_t bytes = 0);
  void PutNumber(int64_t value, size_t bytes);
  void PutRef(Ref ref);
  Ref Here() const { return {static_cast<uint32_t>(reversed_.size())}; }

  std::string reversed_;
};

}  // namespace tarn
