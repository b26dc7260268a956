#include "lake/held_table.h"

#include <algorithm>
#include <utility>

#include "base/calendar.h"
#include "base/interrupt.h"
#include "catalog/file_index.h"
#include "lake/durability.h"
#include "lake/file_limits.h"
#include "lake/partition_writer.h"
#include "lake/published_tree.h"
#include "lake/tree_check.h"
#include "lake/workshop.h"

namespace tarn {
namespace {

// The data files that the tree must show for a version.
PublishedTree::Paths Visible(std::span<const DataFile> files, const TableVersion* version) {
  PublishedTree::Paths paths;
  paths.reserve(files.size());
  for (const DataFile& file : files) paths.push_back(file.path);
  if (version != nullptr && !version->empty_file.empty()) paths.push_back(version->empty_file);
  return paths;
}

}  // namespace

HeldTable::HeldTable(Lake& lake, const std::string& name)
    : lake_(&lake),
      lock_(lake, name),
      name_(name),
      version_(lake.catalog().Current(name)),
      mark_(lake.file_system(), lock_.path(), version_),
      checked_at_(mark_.checked_at()),
      sweeper_(/*is_tidy=*/checked_at_.has_value()) {
  if (version_) CheckRoomForFiles(lake.resources(), version_->files, 0);
  Load();
}

HeldTable::~HeldTable() {
  try {
    if (stage_ && (!published_ || !stage_->begun.empty() || !stage_->pack.Flush().empty())) Mend();
    // A lone folder is listed as quickly as a mark is written.
    if (published_ && !layout_.partition_keys.empty() && sweeper_.is_tidy()) mark_.Leave(*version_);
  } catch (const std::exception&) {
    return;  // The table's next writer tries again, and reports what stops it.
  }
}

// Reads the layout and the files of `version_`.
void HeldTable::Load() {
  const CatalogWriter& catalog = lake_->catalog();
  if (version_) name_ = version_->name;
  layout_ = exists() ? catalog.Layout(*version_) : TableLayout();
  files_ = std::vector<DataFile>();
  if (exists()) files_ = catalog.Files(*version_);
  loaded_ = true;
}

void HeldTable::LoadIfUnsure() {
  if (loaded_) return;
  version_ = lake_->catalog().Current(name_);
  Load();
}

void HeldTable::LoadCommitted(bool has_erased) {
  const CatalogWriter& catalog = lake_->catalog();
  const std::optional<TableVersion> before = std::exchange(version_, catalog.Current(name_));
  if (has_erased || !before || !exists() || before->table_id != version_->table_id) return Load();
  ExchangeFiles(catalog, *before, *version_, files_);
  loaded_ = true;
}

Stage& HeldTable::stage() {
  if (!stage_) stage_.emplace(*lake_, name_, version_ ? version_->snapshot : 0);
  return *stage_;
}

bool HeldTable::IsPublished() {
  if (const std::optional<int64_t> checked_at = std::exchange(checked_at_, std::nullopt)) {
    published_ =
        TreeStillShows(lake_->paths().Published(name_), Visible(files_, &*version_), *checked_at);
  }
  return published_;
}

void HeldTable::Mend() {
  LoadIfUnsure();
  if (!IsPublished()) {
    const PublishedTree::Paths visible = Visible(files_, version_ ? &*version_ : nullptr);
    PublishedTree tree(*lake_, name_, visible, visible, PublishedTree::Scope::kAll);
    PublishedTree::Show({&tree, 1});
    published_ = true;
  }
  Sweep();
}

void HeldTable::MendThoroughly() {
  checked_at_.reset();
  published_ = false;
  sweeper_ = Sweeper();
  Mend();
}

// Call it before any change to the catalog, which may forget some of them.
void HeldTable::SuspectOtherFiles() {
  std::vector<std::string> paths;
  if (version_) {
    for (StoredFile& file : lake_->catalog().OtherFiles(name_))
      paths.push_back(std::move(file.path));
  }
  sweeper_.Suspect(std::move(paths));
}

// Only after publishing: a stored file is what proves a published one to be tarn's own.
int64_t HeldTable::Sweep() {
  if (stage_) sweeper_.Suspect(std::move(stage_->begun));
  stage_.reset();
  // A dropped table keeps its spare folders for as long as it can be restored.
  if (!version_ || version_->is_plain_view())
    Workshop(lake_->file_system(), lake_->paths().Scratch(name_)).RemoveSpares();
  return sweeper_.Sweep(*lake_, name_, files_);
}

HeldTable::Expired HeldTable::Expire(std::optional<std::chrono::microseconds> keep) {
  return Forget(VersionsToExpire(lake_->catalog().History(name_), Now(), keep));
}

HeldTable::Expired HeldTable::Forget(std::span<const TableVersion> versions) {
  if (!published_) Mend();
  if (!versions.empty()) SuspectOtherFiles();
  const int64_t forgotten = lake_->catalog().Expire(versions);
  // A dropped table may be gone whole.
  if (!exists()) version_ = lake_->catalog().Current(name_);
  return {.versions = forgotten, .bytes = Sweep()};
}

// Adds the files that must be made durable to `staged`.
void HeldTable::Prepare(TableChange& next, std::vector<std::string>& staged) {
  LoadIfUnsure();
  next.version.name = name_;
  next.version.empty_file.clear();
  next.files_before = files_;
  SuspectOtherFiles();
  // An erase replaces files in every version, the latest too.
  if (!next.erased.empty()) sweeper_ = Sweeper();
  if (!next.health) {
    next.health = lake_->catalog().Health(name_);
    next.health->stamps.clear();
  }

  std::unordered_set<std::string> packs;  // A draft brings those of earlier runs.
  std::vector<DataFile> none;
  for (const auto* files :
       {&next.files, &next.erased, next.working_files ? &*next.working_files : &none}) {
    for (const DataFile& file : *files) {
      // Only a file that was just written carries statistics.
      if (file.stats.empty()) continue;
      staged.push_back(stage().PathOf(file.path));
      AddNamedPacks(file.positions, packs);
    }
  }
  if (next.layout && !next.layout->columns.empty() && next.files.empty()) {
    if (version_ && files_.empty() && layout_ == *next.layout) {
      next.version.empty_file = version_->empty_file;
    }
    if (next.version.empty_file.empty()) {
      next.version.empty_file = PartitionWriter::WriteEmptyFile(stage(), *next.layout);
      staged.push_back(stage().PathOf(next.version.empty_file));
    }
  }
  if (std::string pack = stage().pack.Flush(); !pack.empty()) staged.push_back(std::move(pack));
  for (const std::string& pack : packs) staged.push_back(JoinPath(stage().positions_folder, pack));
}

void HeldTable::Commit(std::vector<Change> changes) {
  Lake& lake = *changes.front().table->lake_;
  std::vector<std::string> staged;
  for (auto& [table, next] : changes) table->Prepare(next, staged);
  SealFiles(lake.file_system(), std::move(staged), lake.paths().Internal());

  std::vector<PublishedTree> trees;
  std::vector<TableChange> nexts;
  for (auto& [table, next] : changes) {
    trees.emplace_back(
        lake, table->name_, Visible(table->files_, table->version_ ? &*table->version_ : nullptr),
        Visible(next.files, &next.version),
        table->IsPublished() ? PublishedTree::Scope::kChanges : PublishedTree::Scope::kAll);
    nexts.push_back(std::move(next));
  }
  ThrowIfInterrupted();
  CatalogWriter& catalog = lake.catalog();
  for (const Change& change : changes) change.table->published_ = change.table->loaded_ = false;
  const bool erases = std::ranges::any_of(nexts, [](auto& next) { return !next.erased.empty(); });
  catalog.Commit(std::exchange(nexts, {}));

  for (const Change& change : changes) change.table->LoadCommitted(erases);
  PublishedTree::Show(trees);
  for (const Change& change : changes) change.table->published_ = true;
  trees.clear();
  for (const Change& change : changes) change.table->Expire(std::nullopt);
}

}  // namespace tarn
