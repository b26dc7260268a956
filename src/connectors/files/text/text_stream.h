#pragma once

#include <arrow/io/type_fwd.h>

#include <memory>
#include <string>

#include "connectors/files/input_file.h"

namespace tarn::files {

// A file's text from its start, decompressed. Failures throw kSource. Not thread-safe.
class TextStream {
 public:
  // `encoding` is one of iconv's names, or empty for UTF-8. `file` must outlive it.
  TextStream(const InputFile& file, const std::string& encoding);

  // Adds about `size` bytes of UTF-8 to `text`. Returns false once the file has ended.
  bool Append(size_t size, std::string& text);

 private:
  struct Closer {
    void operator()(void* decoder) const noexcept;
  };

  bool AppendBytes(size_t size, std::string& bytes);

  const InputFile& file_;
  std::string encoding_;
  std::shared_ptr<void> codec_;
  std::shared_ptr<arrow::io::InputStream> stream_;
  std::unique_ptr<void, Closer> decoder_;
  std::string undecoded_;
};

}  // namespace tarn::files
