#include "lake/held_table.h"

#include <utility>

#include "base/calendar.h"
#include "base/interrupt.h"
#include "lake/durability.h"
#include "lake/expiry.h"
#include "lake/partition_writer.h"
#include "lake/published_tree.h"

namespace tarn {

HeldTable::HeldTable(Lake& lake, const std::string& name)
    : lake_(lake), lock_(lake, name), name_(name) {
  Load();
}

HeldTable::~HeldTable() {
  if (!stage_) return;
  try {
    // A commit that failed may have happened all the same.
    Load();
    Mend();
  } catch (const std::exception&) {
    return;  // The table's next writer tries again, and reports what stops it.
  }
}

void HeldTable::Load() {
  const CatalogWriter& catalog = lake_.catalog();
  version_ = catalog.Current(name_);
  if (version_) name_ = version_->name;
  layout_ = exists() ? catalog.Layout(*version_) : TableLayout();
  files_ = exists() ? catalog.Files(*version_) : std::vector<DataFile>();
}

Stage& HeldTable::stage() {
  if (!stage_) stage_.emplace(lake_, name_, version_ ? version_->snapshot : 0);
  return *stage_;
}

std::vector<std::string> HeldTable::Visible() const {
  std::vector<std::string> paths;
  paths.reserve(files_.size());
  for (const DataFile& file : files_) paths.push_back(file.path);
  if (version_ && !version_->empty_file.empty()) paths.push_back(version_->empty_file);
  return paths;
}

void HeldTable::Mend() {
  const std::vector<std::string> visible = Visible();
  PublishedTree(lake_, name_, visible).Show(visible);
  Sweep();
}

// Only after publishing: a stored file is what proves a published one to be tarn's own.
int64_t HeldTable::Sweep() {
  stage_.reset();
  return RemoveUnlisted(lake_, name_);
}

HeldTable::Expired HeldTable::Expire(std::optional<std::chrono::microseconds> keep) {
  Mend();
  CatalogWriter& catalog = lake_.catalog();
  const int64_t versions = catalog.Expire(VersionsToExpire(catalog.History(name_), Now(), keep));
  Load();
  return {.versions = versions, .bytes = Sweep()};
}

void HeldTable::Prepare(TableChange& next) {
  next.version.name = name_;
  next.version.empty_file.clear();
  if (!next.health) {
    next.health = lake_.catalog().Health(name_);
    next.health->stamps.clear();
  }

  std::vector<std::string> staged;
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
  SealFiles(lake_.file_system(), std::move(staged), lake_.paths().Internal());
}

void HeldTable::Commit(std::vector<Change> changes) {
  Lake& lake = changes.front().table->lake_;
  std::vector<PublishedTree> trees;
  std::vector<TableChange> nexts;
  for (auto& [table, next] : changes) {
    table->Prepare(next);
    trees.emplace_back(lake, table->name_, table->Visible());
    nexts.push_back(std::move(next));
  }
  ThrowIfInterrupted();
  CatalogWriter& catalog = lake.catalog();
  catalog.Commit(std::exchange(nexts, {}));

  for (size_t i = 0; i < changes.size(); ++i) {
    changes[i].table->Load();
    trees[i].Show(changes[i].table->Visible());
  }
  for (const Change& change : changes) {
    catalog.Expire(VersionsToExpire(catalog.History(change.table->name_), Now(), std::nullopt));
    change.table->Sweep();
  }
}

}  // namespace tarn
