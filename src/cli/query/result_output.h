#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "cli/invocation.h"
#include "sql/result_writer.h"

namespace tarn {

// Where a result goes, and in what style, as --format and --output say. A file appears whole or
// not at all, and a short result on standard output does too.
class ResultOutput {
 public:
  // Throws kUsage for a format that it cannot tell or that a terminal cannot show.
  explicit ResultOutput(const Options& options);
  ResultOutput(const ResultOutput&) = delete;
  ResultOutput& operator=(const ResultOutput&) = delete;
  ~ResultOutput();

  const ResultStyle& style() const { return style_; }
  ByteSink sink();
  void Finish();

 private:
  void OpenFile(const std::string& path);
  void Flush();

  ResultStyle style_;
  std::string buffer_;
  std::optional<File> file_;
  std::string final_path_;  // Set while `file_` has a temporary name.
};

}  // namespace tarn
