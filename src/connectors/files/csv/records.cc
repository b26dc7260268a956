#include "connectors/files/csv/records.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "connectors/files/text/chunks.h"

namespace tarn::files {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// The first of three characters, eight bytes at a time. REQUIRES: there is one, and padding.
inline const char* Find(const char* at, char a, char b, char c) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  for (;; at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    const auto equal = [&](char wanted) {
      const uint64_t differences = word ^ (kOnes * static_cast<uint8_t>(wanted));
      return (differences - kOnes) & ~differences;
    };
    const uint64_t found = (equal(a) | equal(b) | equal(c)) & (kOnes << 7);
    if (found != 0) return at + (std::countr_zero(found) / 8);
  }
}

bool EndsField(char c, const Punctuation& punctuation) {
  return c == punctuation.separator || c == '\n' || c == '\r';
}

}  // namespace

size_t WholeRecords(std::string_view text, const Punctuation& punctuation) {
  size_t whole = WholeLines(text);
  if (punctuation.quote == '\0') return whole;
  // Where each quoted field opens and closes. No cut may fall in one.
  std::vector<std::pair<size_t, size_t>> quoted;
  for (size_t at = 0; (at = text.find(punctuation.quote, at)) < whole; ++at) {
    size_t start = at;
    while (punctuation.spaced && start > 0 && text[start - 1] == ' ') --start;
    const bool doubles = !quoted.empty() && quoted.back().second + 1 == at;
    if (!doubles && start > 0 && !EndsField(text[start - 1], punctuation)) continue;
    if (!doubles) quoted.emplace_back(at, at);
    quoted.back().second = at = text.find(punctuation.quote, at + 1);
    if (at == kNowhere) break;
  }
  for (; !quoted.empty() && quoted.back().second >= whole; quoted.pop_back()) {
    if (quoted.back().first < whole) whole = WholeLines(text.substr(0, quoted.back().first + 1));
  }
  return whole;
}

bool IsBlank(const Value& field) {
  return std::ranges::all_of(field.bytes(), [](char c) { return c == ' ' || c == '\t'; });
}

Records::Records(std::string_view text, int64_t first_line, const Punctuation& punctuation)
    : at_(text.data()),
      end_(text.data() + text.size()),
      punctuation_(punctuation),
      next_line_(first_line) {}

bool Records::IsBlank() const {
  if (count_ == 1 && fields_[0].IsEmptyText()) return false;
  return std::ranges::all_of(std::span(fields_).first(count_), files::IsBlank);
}

bool Records::IsLast() const {
  return std::all_of(at_, end_, [&](char c) { return c == ' ' || EndsField(c, punctuation_); });
}

bool Records::TakeQuoted(Value& field, Arena& arena) {
  const char quote = punctuation_.quote;
  const char* const start = ++at_;
  size_t doubled = 0;
  for (;; ++at_) {
    if (at_ == end_) return false;
    at_ = Find(at_, quote, '\n', '\r');
    if (*at_ != quote) {
      next_line_ += *at_ == '\n' ? 1 : 0;
    } else if (at_[1] == quote) {
      ++at_;
      ++doubled;
    } else {
      break;
    }
  }
  std::string_view bytes(start, at_++);
  if (doubled > 0) {
    char* const copy = arena.Allocate(bytes.size() - doubled);
    char* out = copy;
    for (size_t i = 0; i < bytes.size(); i += bytes[i] == quote ? 2 : 1) *out++ = bytes[i];
    bytes = {copy, out};
  }
  field = Value::Bytes(Kind::kText, bytes);
  while (*at_ == ' ' && punctuation_.separator != ' ') ++at_;
  return EndsField(*at_, punctuation_);
}

bool Records::Next(Arena& arena) {
  if (at_ == end_ || broken_) return false;
  line_ = next_line_++;
  const auto [separator, quote, spaced] = punctuation_;
  const char* at = at_;
  size_t count = 0;
  do {
    if (count == fields_.size()) fields_.resize(count + 16);
    Value& field = fields_[count++];
    while (spaced && *at == ' ') ++at;
    if (*at == quote && quote != '\0') {
      at_ = at;
      broken_ = !TakeQuoted(field, arena);
      if (broken_) return false;
      at = at_;
    } else {
      const char* const start = std::exchange(at, Find(at, separator, '\n', '\r'));
      field = at == start ? Value() : Value::Bytes(Kind::kText, {start, at});
    }
  } while (*at++ == separator);
  at_ = at + (at[-1] == '\r' && at != end_ && *at == '\n' ? 1 : 0);
  count_ = count;
  return true;
}

}  // namespace tarn::files
