#include "connectors/sqlite/scan/record_decoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "connectors/sqlite/scan/btree.h"
#include "connectors/sqlite/scan/statement_values.h"

namespace tarn::sqlite {
namespace {

// How to read a field without branching on its serial type. The widths of integers and the places
// of NULLs differ from row to row, and a wrong guess costs more than reading several fields.
struct alignas(64) FieldType {
  uint64_t number_mask = 0;
  uint64_t address_mask = 0;
  uint64_t nan_above = UINT64_MAX;  // For the bits of a number, without its sign.
  Value base;                       // The value, but for the bits that the record gives.
  uint64_t size = 0;
  uint32_t shift = 0;
};

constexpr uint64_t kFirstBytesType = 12;  // From here on, even for a blob and odd for text.

constexpr uint64_t BytesSize(uint64_t type) { return (type - kFirstBytesType) / 2; }
constexpr Kind BytesKind(uint64_t type) { return type % 2 == 0 ? Kind::kBlob : Kind::kText; }

// By the first byte of a serial type. One that is invalid or longer has a size that fits nowhere.
constexpr auto kFieldTypes = [] {
  std::array<FieldType, 0x100> types{};
  for (FieldType& type : std::span(types).subspan(10)) type.size = UINT64_MAX;
  constexpr std::array<uint32_t, 8> kSizes = {0, 1, 2, 3, 4, 6, 8, 8};
  for (size_t type = 1; type < kSizes.size(); ++type) {
    types[type] = {.number_mask = UINT64_MAX,
                   .base = {.kind = Kind::kInteger},
                   .size = kSizes[type],
                   .shift = 64 - (8 * kSizes[type])};
  }
  types[7].base.kind = Kind::kReal;
  types[7].nan_above = std::bit_cast<uint64_t>(std::numeric_limits<double>::infinity()) << 1;
  types[8].base = {.bits = 0, .kind = Kind::kInteger};
  types[9].base = {.bits = 1, .kind = Kind::kInteger};
  for (size_t type = kFirstBytesType; type < 0x80; ++type) {
    const auto size = static_cast<uint32_t>(BytesSize(type));
    types[type] = {
        .address_mask = UINT64_MAX, .base = {.size = size, .kind = BytesKind(type)}, .size = size};
  }
  return types;
}();

// Decodes up to `count` fields whose serial types have one byte each, and returns how many.
inline size_t DecodeShortFields(const char* types, size_t count, const char*& body, const char* end,
                                Value* slots) {
  size_t left = end - body;
  size_t i = 0;
  for (; i < count; ++i) {
    const FieldType& field = kFieldTypes[static_cast<uint8_t>(types[i])];
    if (field.size > left) [[unlikely]]
      break;
    const uint64_t number = static_cast<int64_t>(LoadBig64(body)) >> field.shift;
    slots[i] = field.base;
    slots[i].bits = field.base.bits | (number & field.number_mask) |
                    (reinterpret_cast<uint64_t>(body) & field.address_mask);
    // libsqlite stores no NaN, and reads one as NULL.
    if (number << 1 > field.nan_above) [[unlikely]]
      slots[i] = {};
    body += field.size;
    left -= field.size;
  }
  return i;
}

}  // namespace

RecordDecoder::RecordDecoder(const Relation& relation, TextEncoding encoding)
    : encoding_(encoding) {
  for (const RelationColumn& column : relation.columns) {
    if (column.is_rowid) continue;
    const size_t field = *column.field;
    missing_.resize(std::max(missing_.size(), field + 1));
    missing_[field] = MissingFieldValue(column, encoding, missing_bytes_);
    if (column.affinity == Affinity::kReal) real_slots_.push_back(field);
  }
  for (const RelationColumn& column : relation.columns) {
    column_slots_.push_back(column.is_rowid ? missing_.size() : *column.field);
  }
}

bool RecordDecoder::Decode(std::string_view record, Value* slots, Arena& arena) const {
  const char* header = record.data();
  const uint64_t header_size = ReadVarint(header);
  if (header_size > record.size()) return false;
  const char* const header_end = record.data() + header_size;
  const char* const end = record.data() + record.size();
  const char* body = header_end;

  Value* slot = slots;
  Value* const slots_end = slots + missing_.size();
  while (slot != slots_end && header < header_end) {
    const size_t most = std::min(slots_end - slot, header_end - header);
    const size_t count = DecodeShortFields(header, most, body, end, slot);
    header += count;
    slot += count;
    if (count == most) break;

    const uint64_t type = ReadVarint(header);
    if (type < kFirstBytesType || BytesSize(type) > static_cast<uint64_t>(end - body)) return false;
    *slot++ = Value::Bytes(BytesKind(type), {body, BytesSize(type)});
    body += BytesSize(type);
  }
  if (header > header_end || (header == header_end && body != end)) return false;

  if (slot != slots_end) std::copy(missing_.begin() + (slot - slots), missing_.end(), slot);
  if (encoding_ != TextEncoding::kUtf8) {
    const auto order =
        encoding_ == TextEncoding::kUtf16Big ? std::endian::big : std::endian::little;
    for (Value& value : std::span(slots, slot)) {
      if (value.kind == Kind::kText) value = TextFromUtf16(value.bytes(), order, arena);
    }
  }
  return true;
}

// To save space, SQLite stores the whole numbers of a REAL column as integers.
void RecordDecoder::Finish(RowBlock& block) const {
  const size_t rows = block.rows();
  const size_t stride = block.stride();
  for (const size_t slot : real_slots_) {
    Value* const first = block.Slots(0) + slot;
    for (size_t row = 0; row < rows; ++row) {
      Value* const value = first + (row * stride);
      // Without a branch, as whole numbers and fractions mix at random.
      const bool whole = value->kind == Kind::kInteger;
      const std::array bits = {value->bits,
                               Value::Real(static_cast<double>(value->integer())).bits};
      value->bits = bits[static_cast<size_t>(whole)];
      static_assert(static_cast<int>(Kind::kReal) == static_cast<int>(Kind::kInteger) + 1);
      value->kind = Kind{static_cast<uint32_t>(value->kind) + static_cast<uint32_t>(whole)};
    }
  }
}

}  // namespace tarn::sqlite
