#include "catalog/delivery_record.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/file_system.h"
#include "base/number_text.h"
#include "base/text.h"
#include "catalog/catalog.h"

namespace tarn {
namespace {

// Each field ends in a NUL. The lake's tables come last.
constexpr size_t kFixedFields = 9;

std::string FolderOf(const LakePaths& lake, DeliveryKind kind) {
  return JoinPath(lake.Internal(), kind.plural);
}

std::string PathOf(const LakePaths& lake, DeliveryKind kind, std::string_view name,
                   std::string_view ending) {
  return fmt::format("{}/{}.{}", FolderOf(lake, kind), TableFolder(Lowercase(name)), ending);
}

}  // namespace

DeliveryRecord DeliveryRecord::Read(const LakePaths& lake, std::string_view name,
                                    DeliveryKind kind) {
  const std::string bytes = ReadFileIfPresent(PathOf(lake, kind, name, "record")).value_or("");
  std::vector<std::string> fields;
  for (const auto field : std::views::split(bytes, '\0'))
    fields.emplace_back(field.begin(), field.end());
  if (fields.size() <= kFixedFields) return {};
  return {.input = fields[0],
          .to = fields[1],
          .table = fields[2],
          .lake_tables = {fields.begin() + kFixedFields, fields.end() - 1},
          .rows = NumberFrom<int64_t>(fields[3]).value_or(0),
          .delivered_at = NumberFrom<int64_t>(fields[4]),
          .input_in_doubt = fields[8],
          .checked_at = NumberFrom<int64_t>(fields[5]),
          .failed_at = NumberFrom<int64_t>(fields[6]),
          .error = fields[7]};
}

void DeliveryRecord::Write(const LakePaths& lake, std::string_view name, DeliveryKind kind) const {
  const auto text = [](std::optional<int64_t> number) {
    return number ? std::to_string(*number) : "";
  };
  std::vector<std::string> fields = {
      input,           to,    table,         text(rows), text(delivered_at), text(checked_at),
      text(failed_at), error, input_in_doubt};
  fields.insert(fields.end(), lake_tables.begin(), lake_tables.end());
  std::string bytes;
  for (std::string& field : fields) {
    std::ranges::replace(field, '\0', ' ');
    bytes += field + '\0';
  }
  FileSystem file_system;
  const std::string draft = PathOf(lake, kind, name, "draft");
  file_system.RemoveFile(draft);
  file_system.Write(draft, 0, bytes);
  file_system.Seal({draft});
  file_system.Rename(draft, PathOf(lake, kind, name, "record"));
  file_system.SyncFolders({FolderOf(lake, kind), lake.Internal()});
}

File DeliveryRecord::Lock(const LakePaths& lake, std::string_view name, DeliveryKind kind) {
  Catalog::OpenIfPresent(lake);  // It refuses a later format, whose records may differ too.
  FileSystem().MakeFolders(FolderOf(lake, kind));
  File lock = File::Open(PathOf(lake, kind, name, "lock"), O_RDWR | O_CREAT);
  if (lock.TryLockExclusive(0, 1)) return lock;
  throw Error(ErrorKind::kBusy, fmt::format("another run holds {} '{}'", kind.noun, name))
      .WithHint("try again when it has finished");
}

}  // namespace tarn
