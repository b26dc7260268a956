#include "sql/result_cache.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "catalog/catalog_file.h"

namespace tarn {
namespace {

constexpr size_t kChecksumLength = 32;

std::string Identity(const struct stat& file) {
  return fmt::format("{} {} {} {}.{}", file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

// Another build may answer or print differently.
std::string ProgramIdentity() {
  struct stat program = {};
  stat("/proc/self/exe", &program);
  return Identity(program);
}

// Takes the text up to the next NUL off `rest`.
std::string_view TakeField(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find('\0'));
  rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  return field;
}

std::string LakeIdentity(const Catalog& catalog, int64_t erase_count) {
  return fmt::format("{} {}", catalog.Uuid(), erase_count);
}

}  // namespace

// SQLite counts its commits in the file's header.
std::string CatalogStamp(const LakePaths& lake) {
  constexpr int64_t kCounterOffset = 24;
  const std::shared_ptr<const File> catalog = OpenCatalogFile(lake.Catalog());
  const std::string counter = catalog->ReadExactly(kCounterOffset, sizeof(uint32_t));
  struct stat file = {};
  if (fstat(catalog->descriptor(), &file) != 0) return "";
  return WideHash(counter + Identity(file)).ToHex();
}

CachedAnswer::CachedAnswer(AnswerStore& store, const LakePaths& lake, std::string_view request)
    : store_(&store) {
  static const std::string kProgram = ProgramIdentity();
  try {
    const std::string stamp = CatalogStamp(lake);
    key_ = WideHash(fmt::format("{} {} {}", kProgram, QuoteText(lake.root()), request)).ToHex();
    stamp_ = stamp;
    Read();
  } catch (const Error&) {
    inputs_.clear();
  }
}

// A record holds a checksum; the stamp, the inputs and an empty text, each ended by a NUL; and the
// answer.
void CachedAnswer::Read() {
  const std::string bytes = store_->Load(key_);
  std::string_view rest = bytes;
  rest.remove_prefix(std::min(kChecksumLength, rest.size()));
  if (!bytes.starts_with(WideHash(rest).ToHex())) return;
  fresh_ = TakeField(rest) == stamp_ && !stamp_.empty();
  for (std::string_view input = TakeField(rest); !input.empty(); input = TakeField(rest)) {
    inputs_.emplace_back(input);
  }
  answer_ = rest;
}

bool CachedAnswer::Revalidate(const Catalog& catalog, int64_t snapshot) const {
  const int64_t erase_count = catalog.EraseCount();
  if (inputs_.empty() || inputs_[0] != LakeIdentity(catalog, erase_count)) return false;
  std::vector<TableVersion> tables;
  for (size_t i = 1; i + 1 < inputs_.size(); i += 2) {
    std::optional<TableVersion> table = catalog.FindTable(inputs_[i], snapshot);
    if (!table || catalog.VersionTag(*table) != inputs_[i + 1]) return false;
    tables.push_back(std::move(*table));
  }
  Store(catalog, erase_count, tables, answer_);
  return true;
}

void CachedAnswer::Store(const Catalog& catalog, int64_t erase_count,
                         std::span<const TableVersion> tables, std::string_view answer) const try {
  if (stamp_.empty()) return;
  std::string body = stamp_ + '\0' + LakeIdentity(catalog, erase_count) + '\0';
  for (const TableVersion& table : tables) {
    const std::string tag = catalog.VersionTag(table);
    if (tag.empty()) return;
    body += table.name + '\0' + tag + '\0';
  }
  body += '\0';
  body += answer;
  store_->Save(key_, WideHash(body).ToHex() + body);
  // The purge that follows an erase may have come and gone while the query ran.
  if (catalog.EraseCount() != erase_count) store_->Remove(key_);
} catch (const Error&) {
  return;  // The answer has been given.
}

}  // namespace tarn
