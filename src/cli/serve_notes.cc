#include "cli/serve_notes.h"

#include <fmt/format.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/file.h"
#include "base/file_system.h"
#include "base/hash.h"
#include "base/number_text.h"
#include "base/text.h"
#include "catalog/catalog.h"

namespace tarn {
namespace {

std::string NotesFolder(const LakePaths& lake) { return JoinPath(lake.Internal(), "serve"); }

std::string EveryPath(const LakePaths& lake) { return JoinPath(NotesFolder(lake), "every"); }

// It holds the time, a space and the error.
std::string FailurePath(const LakePaths& lake, const std::string& name) {
  return JoinPath(NotesFolder(lake), WideHash(Lowercase(name)).ToHex());
}

void WriteNote(const std::string& path, std::string_view text) {
  FileSystem files;
  files.MakeFolders(ParentPath(path));
  files.RemoveFile(path + ".new");
  files.Write(path + ".new", 0, text);
  files.Rename(path + ".new", path);
}

}  // namespace

void StartNotes(const LakePaths& lake, const std::optional<std::string>& every) try {
  RemoveNotes(lake);
  if (every) WriteNote(EveryPath(lake), *every);
} catch (const Error&) {
  return;
}

void NoteFailure(const LakePaths& lake, const std::string& name, std::string_view error) try {
  const auto catalog = Catalog::OpenIfPresent(lake);
  if (catalog && catalog->Health(name).failed_at) return;
  WriteNote(FailurePath(lake, name), fmt::format("{} {}", Now(), error));
} catch (const Error&) {
  return;
}

void ForgetFailure(const LakePaths& lake, const std::string& name) try {
  FileSystem().RemoveFile(FailurePath(lake, name));
} catch (const Error&) {
  return;
}

void RemoveNotes(const LakePaths& lake) try {
  FileSystem().RemoveTree(NotesFolder(lake));
} catch (const Error&) {
  return;
}

std::optional<std::string> NotedEvery(const LakePaths& lake) {
  return ReadFileIfPresent(EveryPath(lake));
}

void AddNotedFailure(const LakePaths& lake, const std::string& name, TableHealth& health) {
  const std::string note = ReadFileIfPresent(FailurePath(lake, name)).value_or("");
  const size_t space = note.find(' ');
  const int64_t time = NumberFrom<int64_t>(note.substr(0, space)).value_or(0);
  if (health.failed_at || time <= health.synced_at.value_or(0)) return;
  health.failed_at = time;
  health.error = note.substr(space + 1);
}

}  // namespace tarn
