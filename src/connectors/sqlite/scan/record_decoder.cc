#include "connectors/sqlite/scan/record_decoder.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "connectors/sqlite/scan/btree.h"
#include "connectors/sqlite/scan/statement_values.h"

namespace tarn::sqlite {
namespace {

// How to read a serial type without branching on it: the width of a column's integers differs
// from row to row, and no predictor can guess it.
struct NumberType {
  uint64_t mask = 0;
  uint32_t size = 0;
  uint8_t shift = 0;
  uint8_t constant = 0;
  uint8_t kind = 0;
};

constexpr NumberType Stored(Kind kind, uint32_t size) {
  return {.mask = ~uint64_t{0},
          .size = size,
          .shift = static_cast<uint8_t>(64 - (8 * size)),
          .kind = static_cast<uint8_t>(kind)};
}

constexpr NumberType Constant(uint8_t number) {
  return {.constant = number, .kind = static_cast<uint8_t>(Kind::kInteger)};
}

constexpr uint64_t kRealType = 7;
constexpr uint64_t kFirstBytesType = 12;  // From here on, even for a blob and odd for text.
constexpr NumberType kInvalid{.size = UINT32_MAX};  // It fits in no record.
constexpr std::array<NumberType, kFirstBytesType> kNumberTypes = {NumberType(),
                                                                  Stored(Kind::kInteger, 1),
                                                                  Stored(Kind::kInteger, 2),
                                                                  Stored(Kind::kInteger, 3),
                                                                  Stored(Kind::kInteger, 4),
                                                                  Stored(Kind::kInteger, 6),
                                                                  Stored(Kind::kInteger, 8),
                                                                  Stored(Kind::kReal, 8),
                                                                  Constant(0),
                                                                  Constant(1),
                                                                  kInvalid,
                                                                  kInvalid};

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
  for (; slot != slots_end && header < header_end; ++slot) {
    const uint64_t type = ReadVarint(header);
    uint64_t size = 0;
    if (type >= kFirstBytesType) {
      size = (type - kFirstBytesType) / 2;
      *slot = Value::Bytes(type % 2 == 0 ? Kind::kBlob : Kind::kText, {body, size});
    } else {
      const NumberType& number = kNumberTypes[type];
      size = number.size;
      const int64_t stored = static_cast<int64_t>(LoadBig64(body)) >> number.shift;
      *slot = {.bits = (stored & number.mask) | number.constant, .kind = Kind{number.kind}};
      // libsqlite stores no NaN, and reads one as NULL.
      if ((type == kRealType) & std::isnan(slot->real())) [[unlikely]]
        *slot = {};
    }
    if (size > static_cast<uint64_t>(end - body)) return false;
    body += size;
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
  for (size_t row = 0; row < block.rows() && !real_slots_.empty(); ++row) {
    Value* const slots = block.Slots(row);
    for (const size_t slot : real_slots_) {
      Value& value = slots[slot];
      if (value.kind == Kind::kInteger) value = Value::Real(static_cast<double>(value.integer()));
    }
  }
}

}  // namespace tarn::sqlite
