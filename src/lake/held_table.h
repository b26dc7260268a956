#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/catalog_writer.h"
#include "lake/expiry.h"
#include "lake/lake.h"
#include "lake/stage.h"
#include "lake/table_lock.h"
#include "lake/tidy_mark.h"

namespace tarn {

// One table that this run alone may change. It need not exist. Not thread-safe.
class HeldTable {
 public:
  // Throws kBusy.
  HeldTable(Lake& lake, const std::string& name);
  HeldTable(const HeldTable&) = delete;
  HeldTable& operator=(const HeldTable&) = delete;
  // Gives back the space of files that were staged and not committed, if it can.
  ~HeldTable();

  // As the lake spells it.
  const std::string& name() const { return name_; }
  // The latest version, which may be a drop.
  const std::optional<TableVersion>& version() const { return version_; }
  bool exists() const { return version_ && !version_->dropped(); }
  // Both are empty unless it exists.
  const TableLayout& layout() const { return layout_; }
  const std::vector<DataFile>& files() const { return files_; }

  // From here on it works through `lake`, which is the same one as opened by another thread.
  void MoveTo(Lake& lake) { lake_ = &lake; }

  // Where new files go. It is good until the next Commit, Mend or Expire, which remove all that
  // was staged and is not committed.
  Stage& stage();

  // Makes the published tree equal to the current version, and removes what no version lists.
  // Throws kLake, and changes nothing, if the tree holds someone else's file. After a writer that
  // ended tidily, it lists only the tree's folders that have changed.
  void Mend();
  // The same, but it lists every folder.
  void MendThoroughly();

  struct Expired {
    int64_t versions = 0;
    int64_t bytes = 0;
  };
  // Forgets the versions replaced more than `keep` ago, or those that a commit would, then mends.
  Expired Expire(std::optional<std::chrono::microseconds> keep);
  // The same for these past versions, unless a query has pinned them.
  Expired Forget(std::span<const TableVersion> versions);

  struct Change {
    HeldTable* table;
    // Commit fills in its name and empty file. Files with the id 0 come from the stage. Without a
    // health, the table keeps its own, less the stamps.
    TableChange next;
  };
  // Makes the files durable, commits all changes as one snapshot, publishes them and expires old
  // versions. If it throws, each table is old or all are new, and the next Mend finishes the job.
  static void Commit(std::vector<Change> changes);

 private:
  void Load();
  void LoadIfUnsure();
  void LoadCommitted(bool has_erased);
  bool IsPublished();
  void Prepare(TableChange& next, std::vector<std::string>& staged);
  void SuspectOtherFiles();
  int64_t Sweep();

  Lake* lake_;
  TableLock lock_;
  std::string name_;
  std::optional<TableVersion> version_;
  TableLayout layout_;
  std::vector<DataFile> files_;
  bool loaded_ = false;  // Those are the catalog's. A commit that failed may have happened.
  std::optional<Stage> stage_;
  TidyMark mark_;
  std::optional<int64_t> checked_at_;  // The mark's, until it has been used.
  bool published_ = false;             // The tree is known to show the version.
  Sweeper sweeper_;
};

}  // namespace tarn
