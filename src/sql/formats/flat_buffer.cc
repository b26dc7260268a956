#include "sql/formats/flat_buffer.h"

#include <algorithm>
#include <ranges>

namespace tarn {

void FlatBuffer::Align(size_t alignment, size_t bytes) {
  while ((reversed_.size() + bytes) % alignment != 0) reversed_ += '\0';
}

void FlatBuffer::PutNumber(int64_t value, size_t bytes) {
  Align(bytes);
  while (bytes-- > 0) reversed_ += static_cast<char>(value >> (8 * bytes));
}

void FlatBuffer::PutRef(Ref ref) {
  Align(4);
  PutNumber(Here().distance + 4 - ref.distance, 4);
}

FlatBuffer::Ref FlatBuffer::Text(std::string_view text) {
  const std::string terminated = std::string(text) + '\0';
  return Values(std::as_bytes(std::span(terminated)), text.size());
}

FlatBuffer::Ref FlatBuffer::Refs(std::span<const Ref> refs) {
  for (const Ref ref : std::views::reverse(refs)) PutRef(ref);
  PutNumber(static_cast<int64_t>(refs.size()), 4);
  return Here();
}

FlatBuffer::Ref FlatBuffer::Values(std::span<const std::byte> bytes, size_t count) {
  Align(8, bytes.size());
  for (const std::byte byte : std::views::reverse(bytes)) reversed_ += static_cast<char>(byte);
  PutNumber(static_cast<int64_t>(count), 4);
  return Here();
}

// A table opens with the distance back to a list of where its fields are, by id.
FlatBuffer::Ref FlatBuffer::Table(const std::vector<Field>& fields) {
  const Ref end = Here();
  std::vector<uint32_t> places;
  for (const Field& field : fields) {
    if (field.bytes > 0) {
      PutNumber(field.value, field.bytes);
    } else {
      PutRef({static_cast<uint32_t>(field.value)});
    }
    places.resize(std::max<size_t>(places.size(), field.id + 1));
    places[field.id] = Here().distance;
  }
  const auto list_bytes = static_cast<int64_t>(4 + (2 * places.size()));
  PutNumber(list_bytes, 4);
  const Ref table = Here();
  for (const uint32_t place : std::views::reverse(places)) {
    PutNumber(place == 0 ? 0 : table.distance - place, 2);
  }
  PutNumber(table.distance - end.distance, 2);
  PutNumber(list_bytes, 2);
  return table;
}

std::string FlatBuffer::Finish(Ref root) {
  Align(8, 4);
  PutRef(root);
  return {reversed_.rbegin(), reversed_.rend()};
}

}  // namespace tarn
