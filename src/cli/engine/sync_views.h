#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/engine/view_runs.h"
#include "sync/sync.h"

namespace tarn {

// The views of one `tarn sync`: all if it is bare, or else those that read its tables.
class SyncViews {
 public:
  // Both must outlive it.
  SyncViews(const Invocation& invocation, Job& job);

  // Whether there is work for it even in a lake that has no tables.
  bool RunsWithoutTables();

  // Call it with each table's report.
  void Hear(const SyncReport& report);

  // After the tables of a sync that ends.
  void Refresh(const ViewReporter& report);
  // Under --follow: after each round, and once more as the `last` thing.
  void KeepUp(bool last, const ViewReporter& report);

 private:
  const Invocation& invocation_;
  Job& job_;
  Views views_;
  const bool is_bare_;
  std::vector<std::string> tables_;
  bool has_new_columns_ = true;  // So a block of tarn.toml that failed may now succeed.
};

}  // namespace tarn
