#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/files/format.h"
#include "connectors/files/text/text_stream.h"

namespace tarn::files {

// Whole records. The last ends with a line end, after which kPadding bytes can be read.
struct Chunk {
  std::string padded;
  int64_t first_line = 1;
  bool is_last = false;

  std::string_view text() const;
};

// The length of the whole lines that `text` starts with.
size_t WholeLines(std::string_view text);
int64_t CountLines(std::string_view text);

// Deals a text file out to threads in order, a chunk for each part. The last part takes what the
// others leave, since the size of compressed text is not known.
class Chunks {
 public:
  // Finds the length of the whole records that a text starts with.
  using Cutter = std::function<size_t(std::string_view)>;

  // `file` must outlive it.
  Chunks(const InputFile& file, const std::string& encoding);

  // The first lines, without a byte order mark. A record may be cut short unless the file ends.
  Chunk Peek();
  // Leaves the first bytes out. REQUIRES: it is called once, before any call of ForEach.
  void Begin(size_t skipped, Cutter cutter);

  // Any thread may call it. Throws kSource for a record past the limit.
  void ForEach(const Part& part, const std::function<void(const Chunk&)>& use);

 private:
  void Fill(size_t size);
  std::optional<Chunk> Cut();
  std::optional<Chunk> Take(size_t index);

  const InputFile& file_;
  Cutter cutter_;
  std::mutex mutex_;
  std::optional<TextStream> stream_;  // Closed at the end.
  std::string rest_;
  int64_t line_ = 1;
  size_t next_ = 0;
  std::map<size_t, Chunk> waiting_;  // For parts whose threads have yet to ask.
  std::optional<Error> failure_;
};

}  // namespace tarn::files
