#include "push/transfer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/daemon.h"
#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "lake/durability.h"
#include "push/hosts.h"
#include "push/signs.h"

namespace tarn {
namespace {

using Paths = std::unordered_set<std::string_view>;

Paths PathsOf(const std::optional<Manifest>& manifest) {
  Paths paths;
  if (!manifest) return paths;
  for (const PushedFile& file : manifest->files) paths.insert(file.path);
  paths.insert(manifest->leaving.begin(), manifest->leaving.end());
  return paths;
}

using Hashes = std::unordered_map<std::string_view, std::string_view>;

Hashes HashesOf(const std::optional<Manifest>& manifest) {
  Hashes hashes;
  if (!manifest) return hashes;
  for (const PushedFile& file : manifest->files) hashes.emplace(file.path, file.hash);
  return hashes;
}

// What each path of the host may hold. It is empty where that is in doubt.
Hashes HashesOf(const HostState& host) {
  Hashes hashes = HashesOf(host.manifest);
  if (!host.claim) return hashes;
  for (const PushedFile& file : host.claim->files) {
    std::string_view& hash = hashes.try_emplace(file.path, file.hash).first->second;
    if (hash != file.hash) hash = {};
  }
  for (const std::string& path : host.claim->leaving) {
    if (!IsSign(path)) hashes[path] = {};
  }
  return hashes;
}

}  // namespace

Transfer::Transfer(Store& store, int streams, const LocalTable& table, const HostStates& hosts,
                   const std::string& host, const std::optional<Store::Sizes>& sizes, bool full)
    : store_(store), streams_(streams), table_(table), host_(host) {
  const HostState& own = hosts.at(host);
  Hashes hashes = HashesOf(own);
  const Paths claimed = PathsOf(own.claim);
  if (table.manifest) {
    const Hashes listed = HashesOf(own.manifest);
    for (const PushedFile& file : table.manifest->files) {
      const auto had = hashes.find(file.path);
      const auto committed = listed.find(file.path);
      moves_.push_back({.file = &file,
                        .is_listed = committed != listed.end() && committed->second == file.hash,
                        .is_claimed = claimed.contains(file.path),
                        .is_heir = had != hashes.end() && had->second != file.hash});
      hashes.erase(file.path);
    }
  }
  for (const auto& [name, other] : hosts) {
    if (name == host) continue;
    for (const PushedFile* file : FilesOf(other)) hashes.erase(file->path);
  }
  for (const std::string_view path : std::views::keys(hashes)) leaving_.emplace(path);
  unsettled_ = leaving_;

  ParallelFor(moves_.size(), claimed.empty() ? 1 : streams,
              [&](size_t i, int) { Locate(moves_[i], sizes, full); });
  for (const Move& move : moves_) {
    if (move.stage != Stage::kPlaced || !move.is_listed) coming_.push_back(*move.file);
    if (move.is_heir || (move.is_blocked && move.stage != Stage::kPlaced))
      unsettled_.insert(move.file->path);
  }
  std::erase_if(moves_, [](const Move& move) { return move.stage == Stage::kPlaced; });
  for (const std::string& path : unsettled_) {
    if (claimed.contains(path)) maybe_signed_.insert(ParentPath(path));
  }
}

// Two files of a partition often have the same size. So an heir counts as placed only if it is
// committed, which it is only once it is whole in `incoming`, and has left there.
void Transfer::Locate(Move& move, const std::optional<Store::Sizes>& sizes, bool full) {
  const PushedFile& file = *move.file;
  std::optional<int64_t> size;
  if (sizes) {
    if (const auto found = sizes->find(file.path); found != sizes->end()) size = found->second;
  } else if (move.is_claimed) {
    size = store_.Size(PlaceOf(file.path));
  } else if (move.is_listed || move.is_heir) {
    size = file.bytes;
  }
  move.is_blocked = size.has_value();
  if (full) return;
  const bool seems_placed = size == file.bytes && (move.is_listed || !move.is_heir);
  std::optional<int64_t> incoming;
  if (move.is_claimed && (move.is_heir || !seems_placed))
    incoming = store_.Size(IncomingPath(table_.folder, host_, file));
  if (incoming == file.bytes) move.stage = Stage::kIncoming;
  if (!incoming && seems_placed) move.stage = Stage::kPlaced;
}

std::vector<const PushedFile*> Transfer::Unsent() const {
  std::vector<const PushedFile*> files;
  for (const Move& move : moves_) {
    if (move.stage == Stage::kUnsent) files.push_back(move.file);
  }
  return files;
}

void Transfer::Send(bool must_wait, Progress& progress) {
  // The largest go first, so that the streams end together.
  std::ranges::stable_sort(moves_, std::greater(), [](const Move& one) { return one.file->bytes; });
  int64_t bytes = 0;
  for (const PushedFile* file : Unsent()) bytes += file->bytes;
  // With nothing to replace, no reader could count a row twice.
  const bool goes_straight = store_.writes_whole() && !must_wait && leaving_.empty() &&
                             std::ranges::none_of(moves_, &Move::is_heir);
  progress.Begin("pushing " + table_.name, bytes);
  ParallelFor(moves_.size(), streams_, [&](size_t i, int) {
    Move& move = moves_[i];
    if (move.stage != Stage::kUnsent) return;
    const PushedFile& file = *move.file;
    int64_t counted = 0;
    const auto count = [&](int64_t sent) {
      const auto rows = [&](int64_t part) {
        return static_cast<int64_t>(static_cast<double>(part) / file.bytes * file.rows);
      };
      progress.Advance(sent - counted, rows(sent) - rows(counted));
      counted = sent;
    };
    store_.Upload(goes_straight ? PlaceOf(file.path) : IncomingPath(table_.folder, host_, file),
                  table_.PathOf(file), count);
    count(file.bytes);
    move.stage = goes_straight ? Stage::kPlaced : Stage::kIncoming;
  });
  store_.Flush();
}

void Transfer::Publish(Progress& progress) {
  std::map<std::string, Exchange> by_folder;
  for (const Move& move : moves_) {
    if (move.stage == Stage::kIncoming)
      by_folder[ParentPath(move.file->path)].coming.push_back(&move);
  }
  for (const std::string& path : leaving_) by_folder[ParentPath(path)].going.push_back(path);
  for (const std::string& folder : maybe_signed_) by_folder.try_emplace(folder);

  progress.Begin("publishing " + table_.name, std::ssize(by_folder));
  // The rows of a partition that only goes may be coming in another.
  for (const bool only_goes : {true, false}) {
    std::vector<const std::pair<const std::string, Exchange>*> exchanges;
    for (const auto& exchange : by_folder) {
      if (exchange.second.coming.empty() == only_goes) exchanges.push_back(&exchange);
    }
    ParallelFor(exchanges.size(), streams_, [&](size_t i, int) {
      // An interrupt must not leave a sign.
      const InterruptShield shield;
      Carry(exchanges[i]->first, exchanges[i]->second);
      progress.Advance(1, 0);
    });
  }
  store_.Flush();
  RemoveEmptiedFolders();
}

void Transfer::Carry(const std::string& folder, const Exchange& exchange) {
  const std::string sign = PlaceOf(JoinPath(folder, kPartitionSign));
  bool is_signed = maybe_signed_.contains(folder);
  const bool is_just_one = exchange.going.empty() && exchange.coming.size() == 1;
  if (!is_just_one || !store_.may_rename_over() || !Place(*exchange.coming[0])) {
    std::vector<std::string> old = exchange.going;
    for (const Move* move : exchange.coming) {
      if (move->is_blocked) old.push_back(move->file->path);
    }
    if (!old.empty() && old.size() + exchange.coming.size() > 1) {
      if (!is_signed || !store_.Size(sign)) PutSign(store_, sign);
      is_signed = true;
    }
    for (const std::string& path : old) store_.Remove(PlaceOf(path));
    for (const Move* move : exchange.coming) {
      if (Place(*move)) continue;
      // It may be there though no manifest lists it, as when the tree was first copied by hand.
      store_.Remove(PlaceOf(move->file->path));
      if (Place(*move)) continue;
      throw Error(ErrorKind::kSource, fmt::format("cannot replace '{}'", PlaceOf(move->file->path)))
          .WithHint("let nothing else change that folder");
    }
  }
  if (is_signed) store_.Remove(sign);
}

bool Transfer::Place(const Move& move) {
  return MoveWritten(store_, IncomingPath(table_.folder, host_, *move.file),
                     PlaceOf(move.file->path), move.file->bytes);
}

void Transfer::RemoveEmptiedFolders() {
  std::set<std::string> emptied;
  std::set<std::string> needed = {""};
  for (const std::string& path : leaving_) AddWithParents(emptied, ParentPath(path), "");
  if (emptied.empty()) return;
  for (const std::string_view path : PathsOf(table_.manifest))
    AddWithParents(needed, ParentPath(path), "");
  std::map<int64_t, std::vector<std::string>, std::greater<>> by_depth;
  for (const std::string& folder : emptied) {
    if (!needed.contains(folder)) by_depth[std::ranges::count(folder, '/')].push_back(folder);
  }
  for (const std::vector<std::string>& folders : std::views::values(by_depth)) {
    ParallelFor(folders.size(), streams_,
                [&](size_t i, int) { store_.RemoveFolder(PlaceOf(folders[i])); });
  }
}

std::string Transfer::PlaceOf(const std::string& path) const {
  return JoinPath(table_.folder, path);
}

}  // namespace tarn
