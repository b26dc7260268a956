#include "cli/failure_notes.h"

#include <fmt/format.h>

#include <charconv>

#include "base/calendar.h"
#include "base/error.h"
#include "base/file.h"
#include "base/file_system.h"
#include "base/hash.h"
#include "base/text.h"
#include "catalog/catalog.h"

namespace tarn {
namespace {

std::string NotesFolder(const LakePaths& lake) { return ParentPath(lake.Catalog()) + "/failures"; }

// It holds the time, a space and the error.
std::string NotePath(const LakePaths& lake, const std::string& name) {
  return JoinPath(NotesFolder(lake), WideHash(Lowercase(name)).ToHex());
}

}  // namespace

void NoteFailure(const LakePaths& lake, const std::string& name, std::string_view error) try {
  const auto catalog = Catalog::OpenIfPresent(lake);
  if (catalog && catalog->Health(name).failed_at) return;
  const std::string path = NotePath(lake, name);
  FileSystem files;
  files.MakeFolders(NotesFolder(lake));
  files.RemoveFile(path + ".new");
  files.Write(path + ".new", 0, fmt::format("{} {}", Now(), error));
  files.Rename(path + ".new", path);
} catch (const Error&) {
  return;
}

void ForgetFailure(const LakePaths& lake, const std::string& name) try {
  FileSystem().RemoveFile(NotePath(lake, name));
} catch (const Error&) {
  return;
}

void ForgetFailures(const LakePaths& lake) try {
  FileSystem().RemoveTree(NotesFolder(lake));
} catch (const Error&) {
  return;
}

void AddNotedFailure(const LakePaths& lake, const std::string& name, TableHealth& health) {
  const std::string note = ReadFileIfPresent(NotePath(lake, name)).value_or("");
  int64_t time = 0;
  std::from_chars(note.data(), note.data() + note.size(), time);
  if (health.failed_at || time <= health.synced_at.value_or(0)) return;
  health.failed_at = time;
  health.error = note.substr(note.find(' ') + 1);
}

}  // namespace tarn
