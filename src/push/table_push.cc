#include "push/table_push.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "push/host_writer.h"
#include "push/hosts.h"
#include "push/signs.h"
#include "push/transfer.h"

namespace tarn {
namespace {

constexpr int kMostRounds = 6;
const HostState kNoHost;

class TablePush {
 public:
  TablePush(const PushContext& context, LocalTable table, int streams, Progress& progress)
      : context_(context),
        request_(context.request),
        store_(context.store),
        table_(std::move(table)),
        streams_(streams),
        progress_(progress) {}

  std::optional<TablePushReport> Run() {
    for (int round = 1;; ++round) {
      Look();
      if (!table_.manifest && own_.empty()) return std::nullopt;
      if (!IsOvertaken()) {
        RefuseClash();
        if (!Level()) {
          Yield(round);
          continue;
        }
      }
      Describe();
      return report_;
    }
  }

 private:
  void Look() {
    hosts_ = ReadHosts(store_, table_.folder, std::move(hosts_));
    // A rebuilt lake may not have all of the old one's tables yet, and may never get their rows.
    const bool may_take = table_.manifest || !request_.tables.empty();
    OwnHosts own = FindOwnHosts(hosts_, table_, context_.log,
                                may_take ? request_.take_over : std::vector<std::string>());
    own_ = std::move(own.names);
    report_ = {.table = table_.name, .notes = std::move(own.notes)};
    const bool is_shared = std::ranges::any_of(hosts_, [&](const auto& host) {
      return std::ranges::count(own_, host.first) == 0 && !FilesOf(host.second).empty();
    });
    if (is_shared && table_.manifest)
      std::erase_if(table_.manifest->files, std::mem_fn(&PushedFile::is_placeholder));
    table_.TakePathsOf(own_.empty() ? kNoHost : hosts_.at(own_[0]));
    if (!table_.manifest || !WantsSizes()) return;
    sizes_ = store_.SizesBelow(table_.folder);
    if (sizes_) NoteStrays();
  }

  // A listing costs more than a small change does, so the usual push trusts the manifest.
  bool WantsSizes() const {
    if (own_.empty()) return true;
    const HostState& own = hosts_.at(own_[0]);
    return own.claim || (request_.check && own.manifest->files == table_.manifest->files);
  }

  void NoteStrays() {
    const std::vector<std::string> strays = StrayFiles(*sizes_, hosts_, *table_.manifest);
    if (strays.empty()) return;
    report_.notes.push_back(fmt::format("a glob also finds {} that no host has pushed, such as {}",
                                        FormatCount(std::ssize(strays), "file"), strays[0]));
  }

  // Whether another run of this lake has pushed a later snapshot since this one pinned its own.
  bool IsOvertaken() const {
    if (own_.empty()) return false;
    const std::optional<Manifest>& there = hosts_.at(own_[0]).manifest;
    return there && there->time > context_.started_at && there->time < Now() &&
           context_.log.AuthorOf(there->stamp) == PushLog::Author::kThisLake &&
           (!table_.manifest || there->snapshot > table_.manifest->snapshot);
  }

  void RefuseClash() {
    if (!table_.manifest) return;
    std::optional<Clash> clash = FindClash(*table_.manifest, hosts_, own_);
    if (!clash) return;
    // Else each host would wait for the others to change first.
    if (clash->is_of_schemas && !own_.empty() && !request_.dry_run)
      WriterFor(own_[0]).AwaitLayout(table_.manifest->layout);
    throw Error(clash->error);
  }

  // These return false if another host's claim came in between.
  bool Level() {
    // What a further host of its own holds would else be counted twice.
    for (size_t i = 1; i < own_.size(); ++i) {
      if (!LevelHost(own_[i], LocalTable::Absent(table_.folder))) return false;
    }
    return LevelHost(own_.empty() ? FreeName() : own_[0], table_);
  }

  bool LevelHost(const std::string& host, const LocalTable& table) {
    const HostState& state = hosts_[host];
    Transfer transfer(store_, streams_, table, hosts_, host, sizes_, request_.full);
    const bool is_listed =
        table.manifest && state.manifest && state.manifest->files == table.manifest->files &&
        state.manifest->layout == table.manifest->layout &&
        (request_.take_over.empty() ||
         context_.log.AuthorOf(state.manifest->stamp) == PushLog::Author::kThisLake);
    const bool is_level = is_listed && transfer.is_empty();
    report_.host = host;
    if (!is_level) Count(transfer);
    if (request_.dry_run) return true;

    HostWriter writer = WriterFor(host);
    const bool mixes = MixesSchemas(hosts_, table.manifest);
    bool is_signed = mixes || ChangesSchema(state);
    if (!is_level) {
      const TableLayout& layout =
          (table.manifest ? table.manifest : (state.claim ? state.claim : state.manifest))->layout;
      const auto stands = [&] {
        return !table.manifest || !FindClash(*table.manifest, hosts_, {host});
      };
      Manifest claim = {.layout = layout, .files = transfer.coming()};
      claim.leaving.assign(transfer.unsettled().begin(), transfer.unsettled().end());
      if (is_signed) claim.leaving.emplace_back(kSchemaSign);
      if (!writer.Claim(std::move(claim), stands)) return false;
      transfer.Send(mixes, progress_);
      if (mixes && !store_.Size(SchemaSign())) PutSign(store_, SchemaSign());
      if (!is_listed) writer.Commit(table.manifest);
      transfer.Publish(progress_);
    }
    is_signed = is_signed && !RemoveSchemaSign(host);
    writer.Tidy();
    // Of two hosts that finish at once, each has seen the other's claim.
    if (is_signed) RemoveSchemaSign(host);
    return true;
  }

  std::string SchemaSign() const { return JoinPath(table_.folder, kSchemaSign); }

  // Returns false if another host still needs it.
  bool RemoveSchemaSign(const std::string& host) {
    hosts_ = ReadHosts(store_, table_.folder, std::move(hosts_));
    const auto changes = [&](const auto& one) {
      return one.first != host && ChangesSchema(one.second);
    };
    if (MixesSchemas(hosts_, std::nullopt) || std::ranges::any_of(hosts_, changes)) return false;
    store_.Remove(SchemaSign());
    store_.Flush();
    return true;
  }

  // Two hosts that claimed the same at once have both stepped back. The first to return wins.
  void Yield(int round) const {
    if (round == kMostRounds) {
      throw Error(ErrorKind::kBusy, "other hosts keep claiming the same files")
          .WithHint("try again when they have finished");
    }
    SleepUnlessInterrupted(std::chrono::milliseconds(Hash64(UniqueName()) % (100U << round)));
    ThrowIfInterrupted();
  }

  std::string FreeName() {
    if (request_.dry_run) return "";
    for (int choice = 0;; ++choice) {
      std::string name = context_.log.HostName(choice);
      if (!hosts_[name].manifest && !hosts_[name].claim) return name;
    }
  }

  HostWriter WriterFor(const std::string& host) {
    return {store_, streams_, context_.log, table_, host, hosts_};
  }

  void Count(const Transfer& transfer) {
    report_.outcome = table_.manifest ? PushOutcome::kPushed : PushOutcome::kRemoved;
    for (const PushedFile* file : transfer.Unsent()) {
      report_.sent.push_back(file->path);
      report_.bytes_sent += file->bytes;
    }
    std::ranges::copy(transfer.leaving(), std::back_inserter(report_.removed));
  }

  void Describe() {
    if (!table_.manifest) return;
    for (const PushedFile& file : table_.manifest->files) report_.rows += file.rows;
    report_.files = std::ssize(table_.manifest->files);
    for (const auto& [name, host] : hosts_) {
      if (std::ranges::count(own_, name) > 0 || !host.manifest || host.manifest->files.empty() ||
          report_.files == 0 || host.manifest->layout == table_.manifest->layout)
        continue;
      report_.notes.push_back(
          fmt::format("host {} keeps the old schema there until its next push", name));
    }
    if (!request_.dry_run && MixesSchemas(hosts_, std::nullopt))
      report_.notes.push_back(fmt::format("until then a glob fails, at {}", SchemaSign()));
  }

  const PushContext& context_;
  const PushRequest& request_;
  Store& store_;
  LocalTable table_;
  int streams_;
  Progress& progress_;
  HostStates hosts_;
  std::optional<Store::Sizes> sizes_;
  std::vector<std::string> own_;
  TablePushReport report_;
};

}  // namespace

std::optional<TablePushReport> PushTable(const PushContext& context, LocalTable table, int streams,
                                         Progress& progress) {
  return TablePush(context, std::move(table), streams, progress).Run();
}

}  // namespace tarn
