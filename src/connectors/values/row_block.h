#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "lake/rows.h"

namespace tarn {

// This many bytes after any text or blob can be read, so that short ones are copied blindly.
inline constexpr size_t kPadding = 64;

enum class Kind : uint32_t { kNull, kInteger, kReal, kText, kBlob };

// A value of a source, in one of few kinds. It does not own its bytes. Text is meant to be UTF-8,
// but is unchecked.
struct Value {
  uint64_t bits = 0;  // The number, or the address of the bytes; 0 for NULL.
  uint32_t size = 0;  // Of text or a blob; else 0.
  Kind kind = Kind::kNull;

  static Value Integer(int64_t number) {
    return {static_cast<uint64_t>(number), 0, Kind::kInteger};
  }
  static Value Real(double number) { return {std::bit_cast<uint64_t>(number), 0, Kind::kReal}; }
  static Value Bytes(Kind kind, std::string_view bytes) {
    return {reinterpret_cast<uint64_t>(bytes.data()), static_cast<uint32_t>(bytes.size()), kind};
  }

  int64_t integer() const { return static_cast<int64_t>(bits); }
  double real() const { return std::bit_cast<double>(bits); }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(bits), size}; }

  bool IsNumber() const { return kind == Kind::kInteger || kind == Kind::kReal; }
  bool IsEmptyText() const { return kind == Kind::kText && size == 0; }
};

// Padded memory that stays in place until Clear.
class Arena {
 public:
  char* Allocate(size_t size);
  std::string_view Keep(std::string_view bytes);
  void Clear();

  size_t allocated() const { return allocated_; }

 private:
  std::vector<std::unique_ptr<char[]>> chunks_;
  std::span<char> first_;  // It is kept for reuse.
  std::span<char> free_;
  size_t allocated_ = 0;
};

// A few rows as a scanner delivers them, small enough to stay in the processor's cache. A row
// has some slots, which a scanner fills in the order that suits it, and then its id.
class RowBlock {
 public:
  // One column's values.
  struct ColumnView {
    const Value* first;
    size_t stride;
    size_t size;

    const Value& operator[](size_t row) const { return first[row * stride]; }
  };

  // `column_slots` gives the slot of each column to deliver; the number `slots` means the id.
  RowBlock(size_t slots, std::vector<size_t> column_slots);

  // Returns the new row's slots, which hold arbitrary values. REQUIRES: !Full().
  Value* AddRow(Position position, int64_t id) {
    positions_[rows_] = position;
    Value* const row = Slots(rows_++);
    row[id_slot_] = Value::Integer(id);
    return row;
  }
  bool Full() const { return rows_ == positions_.size() || arena_.allocated() >= kFullArena; }
  // REQUIRES: `rows` is sorted.
  void RemoveRows(std::span<const size_t> rows);
  void RemoveLastRow() { --rows_; }
  void Clear();

  size_t rows() const { return rows_; }
  size_t stride() const { return stride_; }
  Value* Slots(size_t row) { return &values_[row * stride_]; }
  ColumnView Column(size_t column) const {
    return {&values_[column_slots_[column]], stride_, rows_};
  }
  int64_t Id(size_t row) const { return values_[(row * stride_) + id_slot_].integer(); }
  std::span<const Position> positions() const { return {positions_.data(), rows_}; }
  // For the bytes of values that have no other home.
  Arena& arena() { return arena_; }

 private:
  static constexpr size_t kFullArena = 128 << 10;

  std::vector<size_t> column_slots_;
  size_t id_slot_;
  size_t stride_;
  size_t rows_ = 0;
  std::vector<Position> positions_;
  std::vector<Value> values_;
  Arena arena_;
};

}  // namespace tarn
