#include "lake/row_hash.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <array>
#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tarn {
namespace {

Hash128 HashBytes(const void* bytes, size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(bytes, size);
  return {.low = hash.low64, .high = hash.high64};
}

// Folds `value(row)`, which has at most 16 bytes, into each row's hash. NULL is shorter than any
// value, which sets it apart.
template <typename Value>
void Fold(const arrow::Array& array, std::span<Hash128> hashes, Value value) {
  const bool has_nulls = array.null_count() != 0;
  for (size_t row = 0; row < hashes.size(); ++row) {
    if (has_nulls && array.IsNull(static_cast<int64_t>(row))) {
      hashes[row] = HashBytes(&hashes[row], sizeof(Hash128));
    } else {
      const std::array<Hash128, 2> both = {hashes[row], value(static_cast<int64_t>(row))};
      hashes[row] = HashBytes(both.data(), sizeof both);
    }
  }
}

template <int64_t kWidth>
void FoldFixed(const arrow::Array& array, std::span<Hash128> hashes) {
  const auto* values = array.data()->GetValues<char>(1, array.offset() * kWidth);
  Fold(array, hashes, [&](int64_t row) {
    std::array<uint64_t, 2> words = {};
    std::memcpy(words.data(), values + (row * kWidth), kWidth);
    return Hash128{.low = words[0], .high = words[1]};
  });
}

void FoldColumn(const arrow::Array& array, std::span<Hash128> hashes) {
  switch (array.type_id()) {
    case arrow::Type::BOOL: {
      const auto& flags = static_cast<const arrow::BooleanArray&>(array);
      Fold(array, hashes, [&](int64_t row) { return Hash128{.low = flags.Value(row) ? 1U : 0U}; });
      return;
    }
    case arrow::Type::STRING:
    case arrow::Type::BINARY: {
      const auto& texts = static_cast<const arrow::BinaryArray&>(array);
      Fold(array, hashes, [&](int64_t row) {
        const std::string_view text = texts.GetView(row);
        return HashBytes(text.data(), text.size());
      });
      return;
    }
    case arrow::Type::LIST:
    case arrow::Type::MAP: {
      const auto& lists = static_cast<const arrow::ListArray&>(array);
      const int64_t first = lists.value_offset(0);
      std::vector<Hash128> elements(lists.value_offset(lists.length()) - first);
      FoldColumn(*lists.values()->Slice(first, std::ssize(elements)), elements);
      Fold(array, hashes, [&](int64_t row) {
        return HashBytes(elements.data() + (lists.value_offset(row) - first),
                         lists.value_length(row) * sizeof(Hash128));
      });
      return;
    }
    case arrow::Type::STRUCT: {
      std::vector<Hash128> fields(hashes.size());
      for (const auto& field : static_cast<const arrow::StructArray&>(array).fields()) {
        FoldColumn(*field, fields);
      }
      Fold(array, hashes, [&](int64_t row) { return fields[row]; });
      return;
    }
    default:
      break;
  }
  switch (array.type()->byte_width()) {
    case 1:
      return FoldFixed<1>(array, hashes);
    case 2:
      return FoldFixed<2>(array, hashes);
    case 4:
      return FoldFixed<4>(array, hashes);
    case 8:
      return FoldFixed<8>(array, hashes);
    default:
      return FoldFixed<16>(array, hashes);
  }
}

}  // namespace

std::vector<Hash128> HashRows(const arrow::RecordBatch& batch, std::span<const size_t> columns) {
  std::vector<Hash128> hashes(batch.num_rows());
  if (hashes.empty()) return hashes;
  for (const size_t column : columns) FoldColumn(*batch.column(static_cast<int>(column)), hashes);
  return hashes;
}

std::vector<Hash128> HashRows(const arrow::RecordBatch& batch) {
  std::vector<size_t> all(batch.num_columns());
  for (size_t i = 0; i < all.size(); ++i) all[i] = i;
  return HashRows(batch, all);
}

}  // namespace tarn
