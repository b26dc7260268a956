#include "connectors/sqlite/sqlite_source.h"

#include <atomic>
#include <utility>

#include "connectors/sqlite/relation.h"
#include "connectors/sqlite/sqlite_reader.h"

namespace tarn::sqlite {
namespace {

class Database final : public Source {
 public:
  Database(std::string path, const Resources& resources)
      : path_(std::move(path)), resources_(resources) {
    Take();
  }

  std::vector<SourceTable> ListTables() override {
    for (;; state_lost_ = true) {
      const std::shared_ptr<const Snapshot> snapshot = Take();
      try {
        std::vector<SourceTable> tables = ListRelations(*snapshot);
        if (!snapshot->Lost()) return tables;
      } catch (const SqliteError& error) {
        if (!snapshot->Lost()) throw snapshot->Explain(error);
      }
    }
  }

  std::unique_ptr<TableReader> OpenTable(const ReadRequest& request) override {
    for (;;) {
      try {
        return OpenReader(Take(), request, resources_, state_lost_);
      } catch (const StateLost&) {
        // The next state is one that cannot be lost.
      }
    }
  }

 private:
  std::shared_ptr<const Snapshot> Take() {
    if (kept_ && !kept_->Lost()) return kept_;
    // A lost state is kept meanwhile, as its lock holds the files of the WAL in place.
    const auto snapshot = std::make_shared<const Snapshot>(
        path_,
        Snapshot::Options{.copy = state_lost_, .threads = resources_.threads, .parsed = &parsed_});
    kept_ = snapshot->HoldsUpWriters() ? nullptr : snapshot;
    return snapshot;
  }

  std::string path_;
  Resources resources_;
  std::atomic<bool> state_lost_ = false;
  Snapshot::Parsed parsed_;
  std::shared_ptr<const Snapshot> kept_;
};

}  // namespace

std::unique_ptr<Source> OpenDatabase(const std::string& path, const Resources& resources) {
  try {
    return std::make_unique<Database>(path, resources);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIo) throw;
    throw Error(ErrorKind::kSource, error.what()).WithHint(error.hint());
  }
}

}  // namespace tarn::sqlite
