#include "connectors/postgres/replication/replication_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "connectors/postgres/replication/changed_keys.h"
#include "connectors/postgres/replication/keyed_rows.h"
#include "connectors/postgres/replication/slot.h"
#include "connectors/postgres/replication/stream.h"

namespace tarn::postgres {
namespace {

void RequireLogicalPrimary(const Slot::State& state) {
  if (state.is_standby) {
    throw Error(ErrorKind::kSource, "--cdc cannot make a publication on a standby")
        .WithHint("sync from the primary, or leave out --cdc");
  }
  if (state.wal_level != "logical") {
    throw Error(ErrorKind::kSource,
                fmt::format("wal_level is '{}', not 'logical'", state.wal_level))
        .WithHint("run ALTER SYSTEM SET wal_level = logical, then restart PostgreSQL");
  }
}

// Whether the slot has every change of the table from `old` on, if the server has not gone back.
bool Covers(const Slot::State& state, const TableSetup& setup, const LogPosition& old) {
  return state.usable && state.confirmed <= old.lsn && setup.hash == old.setup;
}

// A copy of the server's files, put back and started, looks just like a restart. But if its slot
// has moved since a position was reached, the copy is younger than that position.
bool SameHistory(const Slot::State& state, const TableSetup& setup, const LogPosition& old,
                 uint64_t timeline) {
  if (timeline != old.timeline || state.end < old.lsn) return false;
  return state.started == old.started ||
         (Covers(state, setup, old) &&
          (state.confirmed > old.confirmed || state.confirmed == old.lsn));
}

std::string GapNote(const Slot::State& state, const LogPosition& old, bool same_history) {
  std::string_view cause = "the log does not tell all that happened to the table";
  if (!same_history) cause = "the server may have been restored";
  if (!state.usable || state.confirmed > old.lsn)
    cause = "the replication slot no longer has the table's position";
  return fmt::format("{}, so it was compared with the lake", cause);
}

LogStart Unfollowed(std::string_view reason) {
  return {.note = fmt::format("--cdc is not used, as {}; changes are found by comparing", reason)};
}

class ReplicationLog final : public ChangeLog {
 public:
  ReplicationLog(Url url, std::string name, const Resources& resources)
      : url_(std::move(url)),
        name_(std::move(name)),
        key_bytes_(std::min(resources.memory_bytes / 8, int64_t{256} << 20)) {}

  LogStart Follow(const ReadRequest& request, const std::string& position) override {
    return Guard([&] { return FollowFrom(request, LogPosition::Parse(position)); });
  }

  LogChanges Read(TableReader& reader, const std::string& position) override {
    return Guard([&] {
      return ReadFrom(dynamic_cast<RelationReader&>(reader), LogPosition::Parse(position).value());
    });
  }

  void KeepOnly(std::span<const std::string> positions) override {
    try {
      Guard([&] { Trim(positions); });
    } catch (const Error& error) {
      // The connections may have lain idle through a long copy.
      if (error.kind() != ErrorKind::kDropped) throw;
      Trim(positions);
    }
  }

  int64_t Lag() override {
    const Slot::State state = slot().Look();
    if (state.usable) return std::max<int64_t>(state.end - state.confirmed, 0);
    throw Error(ErrorKind::kSource, fmt::format("the replication slot {} is gone or lost", name_))
        .WithHint("the next sync makes another, and compares the table");
  }

 private:
  // After a failure, no connection is known to be idle.
  template <typename Action>
  std::invoke_result_t<Action> Guard(Action action) {
    try {
      return action();
    } catch (...) {
      renewed_at_ = flushed_ = 0;
      listing_.clear();
      EndStream();
      connection_.reset();
      throw;
    }
  }

  Connection& connection() {
    if (!connection_) connection_.emplace(url_, Connection::Keywords(), /*reached_before=*/true);
    return *connection_;
  }

  Slot slot() { return {connection(), name_}; }

  Stream& stream() {
    if (!stream_) stream_.emplace(url_);
    return *stream_;
  }

  void EndStream() {
    stream_.reset();
    keys_.reset();
  }

  LogStart FollowFrom(const ReadRequest& request, const std::optional<LogPosition>& old) {
    const Slot::State state = slot().Look();
    RequireLogicalPrimary(state);
    if (round_start_ == 0) round_start_ = state.end;
    const uint64_t timeline = stream().timeline();
    if (request.table.empty()) return Unfollowed("it is a query");
    if (listing_.empty()) listing_ = ListTables(connection());
    const Oid table = FindTable(listing_, request.table).oid;
    const TableSetup setup = DescribeSetup(connection(), name_, table);
    if (!setup.unfit.empty()) {
      if (setup.published) slot().Unpublish(setup);
      return Unfollowed(setup.unfit);
    }

    const bool same_history = old && SameHistory(state, setup, *old, timeline);
    if (old && same_history && Covers(state, setup, *old)) {
      // Another run may have reached that position since this one took its snapshot.
      const bool is_ahead = old->lsn > renewed_at_;
      if (is_ahead) renewed_at_ = state.end;
      return {.position = old->ToText(), .continues = true, .needs_renewal = is_ahead};
    }
    // What follows may take long, and another run may want the slot.
    EndStream();
    try {
      stream().AwaitTurn(name_);
      slot().Publish(setup);
      EndStream();
      const LogPosition position = {.lsn = slot().Join(setup),
                                    .confirmed = slot().Look().confirmed,
                                    .table = table,
                                    .timeline = timeline,
                                    .started = state.started,
                                    .setup = JoinedHash(setup, table)};
      return {.position = position.ToText(),
              .needs_renewal = true,
              .note = old ? GapNote(state, *old, same_history) : ""};
    } catch (const TransactionsStayOpen&) {
      EndStream();
      return Unfollowed("it must wait for transactions that stay open (the next sync tries again)");
    }
  }

  // If the partitions changed while it was joined, some writers were not waited for.
  uint64_t JoinedHash(const TableSetup& before, Oid table) {
    const TableSetup after = DescribeSetup(connection(), name_, table);
    if (after.leaves != before.leaves) throw StateLost();
    return after.hash;
  }

  LogChanges ReadFrom(RelationReader& reader, LogPosition position) {
    if (!keys_) {
      stream().Start(name_);
      published_ = DescribePublished(connection(), name_);
      keys_.emplace(published_, key_bytes_);
    }
    const Relation& relation = reader.relation();
    // Now that the slot is held and the table is locked, what Follow found cannot change.
    const Slot::State state = slot().Look();
    const TableSetup setup = DescribeSetup(connection(), name_, position.table);
    if (!Covers(state, setup, position) || relation.oid != position.table ||
        !SameHistory(state, setup, position, stream().timeline()) ||
        published_[position.table].key != setup.key) {
      throw StateLost();
    }

    keys_->See(Visibility(relation.visible));
    if (flushed_for_ != relation.visible || flushed_ < position.lsn) flushed_ = slot().Flush();
    flushed_for_ = relation.visible;
    const Lsn end = flushed_;
    stream().ReadTo(end, [&](Message message) { keys_->Add(message); });
    const auto keys = keys_->Since(position.table, position.lsn);
    // The keys of a transaction that the reader does not see must come again.
    position.lsn = std::max(position.lsn, std::min(end, keys_->FirstUnseen().value_or(end)));
    position.confirmed = state.confirmed;
    position.started = state.started;

    // Without leaves, what a row reads as may change while the row does not.
    const bool told = keys && relation.leaves;
    LogChanges changes = {.position = position.ToText(), .any = !told || !keys->empty()};
    if (told && changes.any) PlanKeyedRows(reader, setup.key, *keys, changes);
    return changes;
  }

  void Trim(std::span<const std::string> positions) {
    const Slot::State state = slot().Look();
    if (positions.empty() || !state.usable) {
      EndStream();
      return slot().Remove();
    }
    std::set<Oid> tables;
    std::optional<Lsn> earliest;
    const Lsn round_start = std::exchange(round_start_, 0);
    for (const std::string& text : positions) {
      const LogPosition position = LogPosition::Parse(text).value_or(LogPosition());
      tables.insert(position.table);
      // A failing or forgotten table must not fill the server's disk. It will be compared instead.
      if (position.lsn < std::max(state.confirmed, round_start - state.usual_bytes)) continue;
      // SameHistory must find the slot as the restart left it.
      const Lsn needed = position.started == state.started ? position.lsn : state.confirmed;
      earliest = std::min(earliest.value_or(needed), needed);
    }
    Confirm(state, earliest.value_or(std::max(state.confirmed, round_start)));
    for (const auto& [table, setup] : DescribePublished(connection(), name_)) {
      if (!tables.contains(table)) slot().Unpublish(setup);
    }
  }

  void Confirm(const Slot::State& state, Lsn lsn) {
    // The server gives up its log only on reading past places that were confirmed before.
    constexpr Lsn kWorthAnotherPass = Lsn{16} << 20;
    const bool streams = keys_.has_value();
    if (streams) stream().Finish(lsn);
    EndStream();
    if (!streams && lsn > state.confirmed) slot().Advance(lsn);
    if (lsn - state.confirmed > kWorthAnotherPass) slot().Advance(lsn);
  }

  const Url url_;
  const std::string name_;
  const int64_t key_bytes_;
  std::optional<Connection> connection_;
  std::optional<Stream> stream_;
  std::vector<ListedTable> listing_;
  std::string flushed_for_;  // The snapshot whose commits all lie before `flushed_`.
  Lsn flushed_ = 0;
  Lsn renewed_at_ = 0;   // Where the server's log ended before its Source was last renewed.
  Lsn round_start_ = 0;  // And where it ended at the first Follow since the slot was trimmed.
  // Once the stream has started:
  std::map<Oid, TableSetup> published_;
  std::optional<ChangedKeys> keys_;
};

}  // namespace

std::unique_ptr<ChangeLog> OpenReplicationLog(Url url, std::string name,
                                              const Resources& resources) {
  return std::make_unique<ReplicationLog>(std::move(url), std::move(name), resources);
}

}  // namespace tarn::postgres
