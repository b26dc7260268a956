#include "connectors/mysql/row_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"

namespace tarn::mysql {
namespace {

// POINT(x, 0) is these bytes and two doubles. No function spells a float both exactly and cheaply.
constexpr std::string_view kPointHeader("\0\0\0\0\1\1\0\0\0", 9);
constexpr int kMostDecimals = 6;
constexpr size_t kLongestFloat = 16;

[[noreturn]] void ThrowMalformed() {
  throw Error(ErrorKind::kSource, "the server sent a malformed row")
      .WithHint("connect to the server itself, if a proxy stands between");
}

template <typename Number>
Number Load(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

// A digit in each byte, the first in the lowest. It halves the number, its halves and theirs.
uint64_t EightDigits(uint64_t number) {
  const uint64_t fours = (number / 10'000) | ((number % 10'000) << 32);
  const uint64_t hundreds = ((fours * 10'486) >> 20) & 0x0000'007f'0000'007f;
  const uint64_t pairs = hundreds | ((fours - (hundreds * 100)) << 16);
  const uint64_t tens = ((pairs * 103) >> 10) & 0x000f'000f'000f'000f;
  return tens | ((pairs - (tens * 10)) << 8);
}

// The parts of a date or time. The protocol leaves out those at the end that are zero.
class TimeBytes {
 public:
  explicit TimeBytes(std::string_view sent) {
    if (sent.size() > bytes_.size()) ThrowMalformed();
    for (size_t i = 0; i < sent.size(); ++i) bytes_[i] = sent[i];
  }

  template <typename Number = uint8_t>
  uint32_t At(size_t offset) const {
    return Load<Number>(&bytes_[offset]);
  }

 private:
  std::array<char, 12> bytes_{};
};

}  // namespace

// Where a row is read, and where its text is written.
class RowParser::Cursor {
 public:
  Cursor(std::string_view row, char* room, char* spare) : in_(row), out_(room), spare_(spare) {}

  std::string_view Take(size_t size) {
    if (size > in_.size()) [[unlikely]]
      ThrowMalformed();
    const std::string_view taken(in_.data(), size);
    in_.remove_prefix(size);
    return taken;
  }
  template <typename Number>
  Number Take() {
    return Load<Number>(Take(sizeof(Number)).data());
  }
  std::string_view TakeCounted() {
    uint64_t size = Take<uint8_t>();
    if (size > 0xfb) [[unlikely]] {
      const std::string_view wide = Take(size == 0xfc ? 2 : size == 0xfd ? 3 : 8);
      size = 0;
      std::memcpy(&size, wide.data(), wide.size());
    }
    return Take(size);
  }

  void Put(char c) { *out_++ = c; }
  void Put(std::string_view bytes) {
    std::memcpy(out_, bytes.data(), bytes.size());
    out_ += bytes.size();
  }
  // Short numbers are spelled without a branch on their length, which no processor can predict.
  void PutNumber(uint64_t number) {
    if (number >= 100'000'000) {
      out_ = std::to_chars(out_, out_ + 20, number).ptr;
      return;
    }
    const uint64_t digits = EightDigits(number);
    const int zeros = std::countr_zero(digits | (uint64_t{1} << 56)) / 8;
    const uint64_t text = (digits | 0x3030'3030'3030'3030) >> (8 * zeros);
    std::memcpy(out_, &text, sizeof text);
    out_ += 8 - zeros;
  }
  void PutTwoDigits(uint32_t number) {
    Put(static_cast<char>('0' + (number / 10)));
    Put(static_cast<char>('0' + (number % 10)));
  }
  // ":mm:ss", and the fraction of a second.
  void PutRestOfClock(uint32_t minute, uint32_t second, uint32_t micros, int decimals) {
    for (const uint32_t part : {minute, second}) {
      Put(':');
      PutTwoDigits(part);
    }
    if (decimals == 0 && micros == 0) return;
    Put('.');
    for (const uint32_t part : {micros / 10'000, micros / 100 % 100, micros % 100})
      PutTwoDigits(part);
    for (int spelled = kMostDecimals; spelled > decimals && out_[-1] == '0'; --spelled) --out_;
  }

  void StartValue() { value_ = out_; }
  std::string_view ValueText() const { return {value_, out_}; }
  Value TextValue() const { return Value::Bytes(Kind::kText, ValueText()); }
  char* out() const { return out_; }
  // Room that is not part of the row's text.
  char* Spare(size_t size) { return spare_ -= size; }

 private:
  std::string_view in_;
  char* out_;
  char* spare_;
  char* value_ = nullptr;
};

std::string RowTextSql(std::span<const Fetch> fetches) {
  std::vector<std::string> parts;
  for (const Fetch& fetch : fetches) {
    const bool is_string = fetch.form == Form::kText || fetch.form == Form::kBlob;
    const std::string head = fetch.is_real ? fmt::format("CAST(POINT({}, 0) AS BINARY)", fetch.sql)
                             : is_string   ? fmt::format("LENGTH({})", fetch.sql)
                                           : fetch.sql;
    parts.push_back(fetch.nullable ? fmt::format("IFNULL({}, 'N')", head) : head);
    // CONCAT_WS passes over a NULL.
    if (is_string) parts.push_back(fmt::format("CAST({} AS BINARY)", fetch.sql));
  }
  return fmt::format("CONCAT_WS(',', {})", Join(parts, ", "));
}

RowParser::RowParser(std::span<const Field> fields, std::span<const Fetch> fetches) {
  if (fields.size() != fetches.size()) ThrowMalformed();
  for (size_t i = 0; i < fields.size(); ++i) {
    const Field& field = fields[i];
    slots_.push_back({.wire = field.wire,
                      .form = fetches[i].form,
                      .is_unsigned = field.is_unsigned,
                      .width = field.width,
                      .decimals = std::min(field.decimals, kMostDecimals)});
  }
}

Value RowParser::ParseInteger(const Slot& slot, Cursor& cursor) {
  const uint64_t bits = slot.width == 8   ? cursor.Take<uint64_t>()
                        : slot.width == 4 ? cursor.Take<uint32_t>()
                        : slot.width == 2 ? cursor.Take<uint16_t>()
                                          : cursor.Take<uint8_t>();
  if (slot.is_unsigned) {
    cursor.PutNumber(bits);
    return bits > INT64_MAX ? cursor.TextValue() : Value::Integer(static_cast<int64_t>(bits));
  }
  const int unused = 64 - (8 * slot.width);
  const int64_t number = static_cast<int64_t>(bits << unused) >> unused;
  if (number < 0) cursor.Put('-');
  cursor.PutNumber(number < 0 ? -static_cast<uint64_t>(number) : bits);
  return Value::Integer(number);
}

Value RowParser::ParseReal(const Slot& slot, Cursor& cursor) {
  const std::array<double, 2> point = {
      slot.wire == Wire::kFloat ? cursor.Take<float>() : cursor.Take<double>(), 0};
  cursor.Put(kPointHeader);
  cursor.Put({reinterpret_cast<const char*>(point.data()), sizeof point});
  if (slot.form != Form::kNumberAsText) return Value::Real(point[0]);
  char* const text = cursor.Spare(kLongestFloat);
  const char* const end =
      std::to_chars(text, text + kLongestFloat, static_cast<float>(point[0])).ptr;
  return Value::Bytes(Kind::kText, {text, end});
}

Value RowParser::ParseDate(Slot& slot, Cursor& cursor) {
  const std::string_view sent = cursor.TakeCounted();
  const TimeBytes time(sent);
  const uint32_t year = time.At<uint16_t>(0);
  cursor.PutTwoDigits(year / 100);
  cursor.PutTwoDigits(year % 100);
  for (const uint32_t part : {time.At(2), time.At(3)}) {
    cursor.Put('-');
    cursor.PutTwoDigits(part);
  }
  if (slot.wire != Wire::kDate) {
    cursor.Put(' ');
    cursor.PutTwoDigits(time.At(4));
    cursor.PutRestOfClock(time.At(5), time.At(6), time.At<uint32_t>(7), slot.decimals);
  }
  if (slot.form != Form::kTimeOrNull || sent.find_first_not_of('\0') != std::string_view::npos)
    return cursor.TextValue();
  ++slot.zero_dates;
  return {};
}

Value RowParser::ParseDuration(const Slot& slot, Cursor& cursor) {
  const TimeBytes time(cursor.TakeCounted());
  const bool negative = time.At(0) != 0;
  const int64_t hours = (int64_t{time.At<uint16_t>(1)} * 24) + time.At(5);
  if (negative) cursor.Put('-');
  if (hours < 10) cursor.Put('0');
  cursor.PutNumber(hours);
  cursor.PutRestOfClock(time.At(6), time.At(7), time.At<uint32_t>(8), slot.decimals);
  if (slot.form != Form::kMicroseconds) return cursor.TextValue();
  const int64_t micros = (hours * kMicrosPerHour) +
                         (((time.At(6) * 60) + time.At(7)) * kMicrosPerSecond) +
                         time.At<uint32_t>(8);
  return Value::Integer(negative ? -micros : micros);
}

Value RowParser::ParseBytes(const Slot& slot, Cursor& cursor) {
  const std::string_view bytes = cursor.TakeCounted();
  if (slot.wire != Wire::kDecimal) {
    cursor.PutNumber(bytes.size());
    cursor.Put(',');
    cursor.StartValue();
  }
  cursor.Put(bytes);
  return Value::Bytes(slot.form == Form::kBlob ? Kind::kBlob : Kind::kText, cursor.ValueText());
}

// With every call inlined, the cursor stays in registers.
[[gnu::flatten]] std::string_view RowParser::Parse(std::string_view row, char* room,
                                                   Value* values) {
  Cursor cursor(row, room, room + TextRoom(row));
  // A byte of header and two unused bits come before a bit for each NULL.
  constexpr size_t kFirstNullBit = 10;
  const std::string_view nulls = cursor.Take((kFirstNullBit + slots_.size() + 7) / 8);
  size_t bit = kFirstNullBit;
  for (Slot& slot : slots_) {
    Value& value = *values++;
    cursor.StartValue();
    if (((nulls[bit / 8] >> (bit % 8)) & 1) != 0) {
      cursor.Put('N');
      value = {};
    } else if (slot.wire == Wire::kInteger) {
      value = ParseInteger(slot, cursor);
    } else if (slot.wire == Wire::kDecimal || slot.wire >= Wire::kBits) {
      value = ParseBytes(slot, cursor);
    } else if (slot.wire == Wire::kFloat || slot.wire == Wire::kDouble) {
      value = ParseReal(slot, cursor);
    } else if (slot.wire == Wire::kTime) {
      value = ParseDuration(slot, cursor);
    } else {
      value = ParseDate(slot, cursor);
    }
    slot.text = cursor.ValueText();
    cursor.Put(',');
    ++bit;
  }
  return {room, cursor.out() - 1};
}

}  // namespace tarn::mysql
