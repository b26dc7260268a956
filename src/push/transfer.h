#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/progress.h"
#include "connectors/remote/pushed_tree.h"
#include "push/local_table.h"

namespace tarn {

// The moves that turn one host's files of a table into the wanted ones. What it is given must
// outlive it.
class Transfer {
 public:
  // Looks at what earlier pushes have left, and changes nothing. `sizes` are those of the table's
  // folder, if the store tells them; if not, the host's manifest is trusted.
  Transfer(Store& store, int streams, const LocalTable& table, const HostStates& hosts,
           const std::string& host, const std::optional<Store::Sizes>& sizes, bool full);

  bool is_empty() const { return moves_.empty() && unsettled_.empty(); }
  // The files that are not yet both committed and at their places, and those that must travel.
  const std::vector<PushedFile>& coming() const { return coming_; }
  std::vector<const PushedFile*> Unsent() const;
  // The paths of what the host has sent and no longer wants, but for those that others take.
  const std::set<std::string>& leaving() const { return leaving_; }
  // Those, the paths whose files are to be replaced, and those that an unfinished push had here.
  const std::set<std::string>& unsettled() const { return unsettled_; }

  // Unless they `must_wait`, files that replace nothing may show at once.
  // REQUIRES: the host's claim lists what is coming, and as leaving what is unsettled.
  void Send(bool must_wait, Progress& progress);
  // Exchanges the old files for the new, a partition at a time. A glob finds each old or new, or
  // its sign. REQUIRES: the host's manifest lists the wanted files.
  void Publish(Progress& progress);

 private:
  enum class Stage : uint8_t { kUnsent, kIncoming, kPlaced };
  struct Move {
    const PushedFile* file;
    bool is_listed = false;   // By the host's manifest, with these bytes.
    bool is_claimed = false;  // An unfinished push had to do with its path.
    bool is_heir = false;     // Its path may still have other bytes.
    bool is_blocked = false;  // By a file at its place.
    Stage stage = Stage::kUnsent;
  };
  struct Exchange {
    std::vector<const Move*> coming;
    std::vector<std::string> going;
  };

  void Locate(Move& move, const std::optional<Store::Sizes>& sizes, bool full);
  void Carry(const std::string& folder, const Exchange& exchange);
  bool Place(const Move& move);
  void RemoveEmptiedFolders();
  std::string PlaceOf(const std::string& path) const;

  Store& store_;
  int streams_;
  const LocalTable& table_;
  std::string host_;
  std::vector<Move> moves_;
  std::vector<PushedFile> coming_;
  std::set<std::string> leaving_;
  std::set<std::string> unsettled_;
  std::set<std::string> maybe_signed_;  // Folders, by an unfinished push.
};

}  // namespace tarn
