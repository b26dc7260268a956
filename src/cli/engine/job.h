#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_system.h"
#include "cli/engine/progress_bar.h"
#include "cli/invocation.h"
#include "cli/json.h"
#include "lake/lake.h"

namespace tarn {

// What the engine's commands share: the lake, the progress bar, and the tally of tables that
// failed while the command went on to the others.
class Job {
 public:
  // `invocation` must outlive it.
  explicit Job(const Invocation& invocation);
  struct WithoutSources {};
  Job(const Invocation& invocation, WithoutSources tag);

  Lake& lake() { return lake_; }

  // Write a line for people, made printable, to standard error. --quiet and --json silence them.
  void Say(std::string_view line);
  void SayNotes(const std::vector<std::string>& notes);
  // Writes to standard output.
  void Show(std::string_view text);
  void ShowJson(const Json& json);

  void CountSuccess() { ++successes_; }
  // Prints the error, naming the table if its message does not.
  void CountFailure(const std::string& table, Error error);
  // The same for a block of tarn.toml, which is a `noun`.
  void CountBlockFailure(std::string_view noun, const Block& block, Error error);
  int ExitCode() const;

  // Calls `work` for each table, whatever became of those before. Under --json it then writes
  // what the calls returned, or their errors, as one document.
  void ForEachTable(const std::vector<std::string>& tables,
                    const std::function<Json(const std::string&)>& work);
  // The same for blocks of tarn.toml, but it returns the entries, each with its name under `noun`.
  std::vector<Json> ForEachBlock(std::string_view noun, const std::vector<Block>& blocks,
                                 const std::function<Json(const Block&)>& work);

 private:
  const Invocation* invocation_;
  FileSystem file_system_;
  ProgressBar progress_;
  Lake lake_;
  int successes_ = 0;
  std::vector<ErrorKind> failures_;
};

// The lake knows a source's address, but not the password that tarn.toml may have for it. This
// hands those to the connectors, as each Job does.
void KeepPasswords(const Invocation& invocation);

// "1,200 rows (3.4 MB in 5 files)"
std::string DescribeContents(const TableVersion& table);

// The path from the working folder, if it lies below that.
std::string ShortPath(const std::string& path);

}  // namespace tarn
