#include "cli/engine/job.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/terminal_text.h"
#include "base/units.h"
#include "catalog/table.h"
#include "cli/output.h"

namespace tarn {

Job::Job(const Invocation& invocation, WithoutSources /*tag*/)
    : invocation_(&invocation),
      // A bar for each round of --follow would only flicker.
      progress_(invocation.quiet,
                std::chrono::milliseconds(invocation.options.Flag("follow") ? 500 : 0)),
      lake_(invocation.lake, invocation.resources, file_system_, progress_) {}

void Job::Say(std::string_view line) {
  progress_.End();
  if (!invocation_->quiet && !invocation_->json) WriteMessage(Printable(line) + "\n");
}

void Job::SayNotes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) Say("  - " + note);
}

void Job::Show(std::string_view text) {
  progress_.End();
  WriteResult(text);
}

void Job::ShowJson(const Json& json) {
  progress_.End();
  json.Write();
}

void Job::CountFailure(const std::string& table, Error error) {
  progress_.End();
  const std::string quoted = fmt::format("'{}'", table);
  if (!table.empty() && std::string_view(error.what()).find(quoted) == std::string_view::npos) {
    error.AddContext("table " + quoted);
  }
  WriteError(error);
  failures_.push_back(error.kind());
}

void Job::CountBlockFailure(std::string_view noun, const Block& block, Error error) {
  const std::string label = fmt::format("{} '{}'", noun, block.name);
  if (std::string_view(error.what()).find(label) == std::string_view::npos) error.AddContext(label);
  CountFailure("", std::move(error));
}

int Job::ExitCode() const {
  if (failures_.empty()) return kExitDone;
  const ErrorKind kind = failures_[0];
  if (std::ranges::count(failures_, kind) < std::ssize(failures_)) return kExitFailed;
  // Wrong usage promises that nothing was done.
  return kind == ErrorKind::kUsage && successes_ > 0 ? kExitFailed : ExitCodeOf(kind);
}

void Job::ForEachTable(const std::vector<std::string>& tables,
                       const std::function<Json(const std::string&)>& work) {
  std::vector<Json> entries;
  for (const std::string& table : tables) {
    ThrowIfInterrupted();
    try {
      entries.push_back(work(table));
      CountSuccess();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted || ReaderHasLeft()) throw;
      CountFailure(table, error);
      entries.push_back(Json::Object({{"table", table}, {"error", error}}));
    }
  }
  if (invocation_->json) ShowJson(Json::Object({{"tables", entries}}));
}

std::vector<Json> Job::ForEachBlock(std::string_view noun, const std::vector<Block>& blocks,
                                    const std::function<Json(const Block&)>& work) {
  std::vector<Json> entries;
  for (const Block& block : blocks) {
    ThrowIfInterrupted();
    try {
      const size_t failures = failures_.size();
      entries.push_back(work(block).Add(noun, block.name));
      if (failures_.size() == failures) CountSuccess();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) throw;
      entries.push_back(Json::Object({{noun, block.name}, {"error", error}}));
      CountBlockFailure(noun, block, error);
    }
  }
  return entries;
}

std::string DescribeContents(const TableVersion& table) {
  if (table.rows == 0) return "no rows";
  return fmt::format("{} ({} in {})", FormatCount(table.rows, "row"), FormatSize(table.bytes),
                     FormatCount(table.files, "file"));
}

std::string ShortPath(const std::string& path) {
  const std::string here = AbsolutePath(".") + "/";
  return path.starts_with(here) ? path.substr(here.size()) : path;
}

}  // namespace tarn
