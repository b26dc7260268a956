#include "connectors/postgres/load/load_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/parallel.h"
#include "connectors/postgres/load/copy_rows.h"
#include "connectors/postgres/load/early_readers.h"
#include "connectors/target_sql.h"

namespace tarn::postgres {
namespace {

using Helpers = std::vector<std::unique_ptr<Transaction>>;

std::string CopyStatement(const Script& script, const LoadPlan& plan, const RowEncoder& encoder,
                          bool shared) {
  return fmt::format("COPY {} ({}) FROM STDIN (FORMAT {}{})", script.copy_into,
                     ColumnLists(plan).All(), encoder.binary() ? "binary" : "text",
                     script.may_freeze && !shared ? ", FREEZE" : "");
}

// As many as the server, or a pooler before it, has to spare. One alone would gain nothing.
Helpers OpenHelpers(const Url& url, int wanted) {
  constexpr std::chrono::seconds kPatience(2);
  Helpers helpers;
  try {
    while (std::ssize(helpers) < wanted) {
      helpers.push_back(
          std::make_unique<Transaction>(url, std::chrono::steady_clock::now() + kPatience));
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
  }
  if (helpers.size() < 2) helpers.clear();
  return helpers;
}

// Connections cannot share a transaction, so each step is committed. Nobody reads the twin yet.
LoadedExtremes FillTogether(Transaction& lead, const Helpers& helpers, const Route& route,
                            const LoadPlan& plan, const RowEncoder& encoder, RowFeed& rows) {
  const Script& script = route.script;
  const auto start = std::chrono::steady_clock::now();
  helpers[0]->Run(script.prepare);
  helpers[0]->CommitAndGoOn();
  std::vector<Transaction*> streams;
  for (const auto& helper : helpers) streams.push_back(helper.get());
  LoadedExtremes extremes =
      CopyRows(streams, CopyStatement(script, plan, encoder, true), plan, encoder, rows);
  const int count = static_cast<int>(helpers.size());
  ParallelFor(count, count, [&](size_t index, int /*worker*/) { helpers[index]->CommitAndGoOn(); });
  // To wait longer than the rows took would cost more than to copy them again.
  if (!AwaitEarlyReaders(lead, std::chrono::steady_clock::now() - start)) {
    RefillFrozen(lead, *helpers[0], route);
    lead.Run(script.builds);
    return extremes;
  }
  ParallelFor(script.builds.size(), count, [&](size_t index, int worker) {
    helpers[worker]->Query(script.builds[index]);
    helpers[worker]->CommitAndGoOn();
  });
  return extremes;
}

void Swap(Transaction& lead, const Route& route, const LoadPlan& plan) {
  const Place& place = route.place;
  const auto is_unchanged = [&] { return ReadAnatomy(lead, place.Table()) == place.anatomy; };
  if (place.anatomy && plan.mode == LoadMode::kAppend) {
    // An append waits for no reader, and keeps what others have written meanwhile.
    constexpr int kBriefly = 250;
    lead.Query("SAVEPOINT unlocked");
    if (!lead.TryLockExclusively(place.Table(), kBriefly) || !IsBlank(lead, place.Table()) ||
        !is_unchanged()) {
      lead.Query(
          fmt::format("ROLLBACK TO unlocked; LOCK TABLE {} IN ROW EXCLUSIVE MODE", place.Table()));
      if (ReadAnatomy(lead, place.Table()).columns != place.anatomy->columns)
        throw ChangedMeanwhile();
      lead.Query(InsertFrom(plan, place, place.Twin()) + "; DROP TABLE " + place.Twin());
      return;
    }
  } else if (place.anatomy) {
    lead.LockExclusively(place.Table());
    if (!is_unchanged()) throw ChangedMeanwhile();
  }
  lead.Run(route.script.swap);
}

}  // namespace

LoadOutcome RunRoute(const Url& url, Transaction& lead, const Route& route, const LoadPlan& plan,
                     const RowEncoder& encoder, RowFeed& rows) {
  const Script& script = route.script;
  LoadOutcome outcome = {.notes = script.notes};
  LoadedExtremes extremes;
  if (const Helpers helpers = OpenHelpers(url, route.may_share ? plan.streams : 0);
      !helpers.empty()) {
    extremes = FillTogether(lead, helpers, route, plan, encoder, rows);
    outcome.streams = static_cast<int>(helpers.size());
  } else {
    if (!script.lock_first.empty()) {
      lead.LockExclusively(script.lock_first);
      if (ReadAnatomy(lead, route.place.Table()) != route.place.anatomy) throw ChangedMeanwhile();
    }
    lead.Run(script.prepare);
    if (script.deletes &&
        lead.Query("SELECT 1 FROM " + route.place.Table() + " LIMIT 1").rows() > 0)
      throw RefusedRows("a trigger or a rule keeps old rows from being deleted");
    Transaction* const stream = &lead;
    extremes =
        CopyRows({&stream, 1}, CopyStatement(script, plan, encoder, false), plan, encoder, rows);
    lead.Run(script.builds);
  }
  lead.Run(script.finish);
  if (route.swaps()) Swap(lead, route, plan);
  AdvanceSequences(lead, route.place.Table(), extremes);
  lead.Commit();
  return outcome;
}

Statements RouteStatements(const Route& route, const LoadPlan& plan, const RowEncoder& encoder) {
  const Script& script = route.script;
  Statements all;
  const auto add = [&](const Statements& more) { all.insert(all.end(), more.begin(), more.end()); };
  const auto lock = [&](const std::string& tables) {
    all.push_back(fmt::format("LOCK TABLE {} IN ACCESS EXCLUSIVE MODE", tables));
  };
  if (!route.may_share) add({"BEGIN"});
  if (!script.lock_first.empty()) lock(script.lock_first);
  add(script.prepare);
  add({CopyStatement(script, plan, encoder, route.may_share)});
  add(script.builds);
  if (route.may_share) add({"BEGIN"});
  add(script.finish);
  if (route.swaps() && route.place.anatomy) lock(route.place.Table());
  add(script.swap);
  add({"COMMIT"});
  return all;
}

}  // namespace tarn::postgres
