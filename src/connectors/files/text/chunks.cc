#include "connectors/files/text/chunks.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/interrupt.h"
#include "base/units.h"
#include "base/utf8.h"
#include "connectors/values/row_block.h"

namespace tarn::files {
namespace {

constexpr size_t kPeekBytes = 64 << 10;
constexpr size_t kLongestRecord = 128'000'000;

Chunk MakeChunk(std::string text, int64_t first_line) {
  if (!text.empty() && !text.ends_with('\n') && !text.ends_with('\r')) text += '\n';
  text.append(kPadding, '\0');
  return {.padded = std::move(text), .first_line = first_line};
}

}  // namespace

std::string_view Chunk::text() const { return {padded.data(), padded.size() - kPadding}; }

size_t WholeLines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // A line feed may follow.
  return text.find_last_of("\r\n") + 1;
}

int64_t CountLines(std::string_view text) {
  const char end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  int64_t count = 0;
  for (size_t at = 0; (at = text.find(end, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

Chunks::Chunks(const InputFile& file, const std::string& encoding)
    : file_(file), stream_(std::in_place, file, encoding) {
  Fill(kPeekBytes);
  if (rest_.starts_with(kByteOrderMark)) rest_.erase(0, kByteOrderMark.size());
  if (rest_.starts_with("\xff\xfe") || rest_.starts_with("\xfe\xff")) {
    throw Error(ErrorKind::kSource, fmt::format("'{}' is UTF-16 text", file.name))
        .WithHint("add --csv encoding=UTF-16, or save it as UTF-8");
  }
}

void Chunks::Fill(size_t size) {
  ThrowIfInterrupted();
  if (rest_.size() > kLongestRecord) {
    throw Error(ErrorKind::kSource,
                fmt::format("the row at {} is longer than {}", file_.Place("line", line_),
                            FormatSize(kLongestRecord)))
        .WithHint("look there for a quote that is not closed");
  }
  rest_.reserve(rest_.size() + size + kPadding + 1);
  if (stream_ && !stream_->Append(size, rest_)) stream_.reset();
}

Chunk Chunks::Peek() {
  constexpr int kFewestLines = 4;
  while (stream_ && CountLines(rest_) < kFewestLines) Fill(rest_.size() + kPeekBytes);
  return MakeChunk(rest_.substr(0, stream_ ? WholeLines(rest_) : rest_.size()), 1);
}

void Chunks::Begin(size_t skipped, Cutter cutter) {
  line_ += CountLines(std::string_view(rest_).substr(0, skipped));
  rest_.erase(0, skipped);
  cutter_ = std::move(cutter);
}

std::optional<Chunk> Chunks::Cut() {
  size_t size = 0;
  while (size == 0 && (stream_ || !rest_.empty())) {
    if (stream_) Fill(std::max<size_t>(kPartBytes, rest_.size()));
    size = stream_ ? cutter_(rest_) : rest_.size();
  }
  if (size == 0) return std::nullopt;
  std::string text = std::exchange(rest_, rest_.substr(size));
  text.resize(size);
  const int64_t first_line = std::exchange(line_, line_ + CountLines(text));
  Chunk chunk = MakeChunk(std::move(text), first_line);
  chunk.is_last = !stream_;
  return chunk;
}

std::optional<Chunk> Chunks::Take(size_t index) {
  const std::scoped_lock lock(mutex_);
  try {
    for (; next_ <= index && !failure_; ++next_) {
      if (std::optional<Chunk> chunk = Cut()) waiting_.emplace(next_, std::move(*chunk));
    }
  } catch (const Error& error) {
    failure_ = error;
  }
  if (failure_) throw Error(*failure_);
  auto node = waiting_.extract(index);
  return node ? std::optional(std::move(node.mapped())) : std::nullopt;
}

void Chunks::ForEach(const Part& part, const std::function<void(const Chunk&)>& use) {
  for (size_t index = part.index; const std::optional<Chunk> chunk = Take(index); ++index) {
    use(*chunk);
    if (!part.is_last()) break;
  }
}

}  // namespace tarn::files
