#include "cli/query/result_output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/file_system.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/output.h"
#include "sql/write_guard.h"

namespace tarn {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10;

ResultStyle StyleOfFile(const std::string& path) {
  const std::string name = Lowercase(FileName(path));
  const std::string ending = name.substr(name.rfind('.') + 1);
  if (ending == "tsv") return {.format = Format::kCsv, .separator = "\t"};
  if (ending == "txt") return {.format = Format::kTable};
  if (ending == "md") return {.format = Format::kMarkdown};
  if (ending == "ndjson") return {.format = Format::kJsonLines};
  if (ending == "arrows") return {.format = Format::kArrow};
  if (const std::optional<Format> format = FormatNamed(ending)) return {.format = *format};
  throw Error(ErrorKind::kUsage, fmt::format("the ending of '{}' names no format", path))
      .WithHint("add --format, or end it in .csv, .tsv, .json, .jsonl, .md, .parquet or .arrow");
}

}  // namespace

ResultOutput::ResultOutput(const Options& options) {
  const std::string path = options.Value("output").value_or("-");
  if (const std::optional<std::string> format = options.Value("format")) {
    style_.format = FormatNamed(*format).value();
  } else if (path != "-") {
    style_ = StyleOfFile(path);
  }
  style_.header = !options.Flag("no_header");
  style_.separator = options.Value("separator").value_or(style_.separator);
  style_.null_text = options.Value("null_text").value_or("");
  if (path != "-" && path != "/dev/stdout") {
    OpenFile(path);
  } else if (isatty(STDOUT_FILENO) != 0) {
    if (style_.format >= Format::kParquet) {
      throw Error(ErrorKind::kUsage, "a terminal cannot show Parquet or Arrow")
          .WithHint("add -o FILE, or pipe the output");
    }
    if (style_.format == Format::kTable) style_.terminal_width = TerminalColumns(STDOUT_FILENO);
  }
}

ResultOutput::~ResultOutput() {
  if (!final_path_.empty()) unlink(file_->path().c_str());
}

void ResultOutput::OpenFile(const std::string& path) {
  RefuseWriteInLake(path);
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    file_ = File::Open(path, O_WRONLY);
    return;
  }
  std::array<char, PATH_MAX> real = {};
  const std::string target = realpath(path.c_str(), real.data()) != nullptr ? real.data() : path;
  const std::string folder = ParentPath(AbsolutePath(target));
  if (access(exists ? target.c_str() : folder.c_str(), W_OK) != 0) {
    throw SystemError("write to", path, errno);
  }
  file_ = File::Open(JoinPath(folder, ".tarn-" + UniqueName()), O_WRONLY | O_CREAT | O_EXCL);
  final_path_ = target;
  if (exists) fchmod(file_->descriptor(), old.st_mode & 0777);
}

ByteSink ResultOutput::sink() {
  return [this](std::string_view bytes) {
    buffer_ += bytes;
    if (buffer_.size() >= kBufferBytes) Flush();
  };
}

void ResultOutput::Flush() {
  if (file_) {
    WriteTo(file_->descriptor(), final_path_.empty() ? file_->path() : final_path_, buffer_);
  } else {
    WriteResult(buffer_);
  }
  buffer_.clear();
}

void ResultOutput::Finish() {
  Flush();
  if (final_path_.empty()) return;
  FileSystem().Rename(file_->path(), final_path_);
  final_path_.clear();
}

}  // namespace tarn
