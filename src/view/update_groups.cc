#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "view/column_types.h"
#include "view/key_match.h"
#include "view/totals.h"
#include "view/updates.h"

namespace tarn {
namespace {

using Side = PlanRows::Side;

constexpr std::string_view kReplaced = "FROM tarn_groups WHERE __tarn_row IS NOT NULL";

// Each of the state's columns put into `pattern`, as {0}, with its type as {1}.
std::string EachColumn(const Grouping& grouping, std::string_view pattern,
                       std::string_view separator = ", ") {
  std::vector<std::string> items(grouping.types.size());
  for (size_t i = 0; i < items.size(); ++i) {
    items[i] = fmt::format(fmt::runtime(pattern), Grouping::Column(i), grouping.types[i]);
  }
  return Join(items, separator);
}

std::string Finished(const ViewPlan& plan, const PlanRows& rows, const std::string& state) {
  return fmt::format("WITH {} AS NOT MATERIALIZED ({}) FROM ({})", Grouping::kState, state,
                     rows.Current(plan.grouping.finish));
}

size_t StoredColumn(const Grouping& grouping, size_t column) {
  return grouping.in_view ? grouping.outputs[column] : column;
}

// The state in some of the files that hold it, and where each row is.
std::string ScanState(const Grouping& grouping, const StoredRows& holder,
                      std::span<const DataFile> files) {
  std::string items;
  for (size_t i = 0; i < grouping.types.size(); ++i) {
    items += fmt::format("CAST(c{} AS {}) AS {}, ", StoredColumn(grouping, i), grouping.types[i],
                         Grouping::Column(i));
  }
  return fmt::format("SELECT {}__tarn_file, __tarn_row FROM ({})", items, holder.Scan(files));
}

std::vector<MatchedKey> KeysAgainst(const Grouping& grouping, const std::string& relation) {
  std::vector<MatchedKey> keys(grouping.keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    keys[i] = {Grouping::Column(i), relation + "." + Grouping::Column(i), grouping.types[i],
               StoredColumn(grouping, i)};
  }
  return keys;
}

// Fills tarn_groups with each group whose totals change: its next state, its old one as `old_`
// columns, and where that is among the files that this returns.
std::vector<DataFile> MergeDelta(SqlSession& session, const Grouping& grouping,
                                 const StoredRows& holder, const std::string& delta) {
  const std::vector<MatchedKey> keys = KeysAgainst(grouping, "old");
  const auto merge = [&](const std::string& wanted, const std::string& condition,
                         std::vector<DataFile> files) {
    session.Execute(fmt::format(
        "CREATE OR REPLACE TEMP TABLE tarn_groups AS FROM (SELECT {}, {}, __tarn_file, __tarn_row "
        "FROM ({}) AS old RIGHT JOIN {} AS wanted ON {}) WHERE tarn_lost OR {}",
        NextStateItems(grouping), EachColumn(grouping, "old.{0} AS old_{0}"),
        ScanState(grouping, holder, files), wanted, condition,
        EachColumn(grouping, "{0} IS DISTINCT FROM old_{0}", " OR ")));
    return files;
  };
  if (IsSmall(holder)) return merge("(" + delta + ")", BlindMatch(keys), holder.files());
  session.Execute("CREATE OR REPLACE TEMP TABLE tarn_delta AS " + delta);
  const KeyMatch match(session, "tarn_delta", keys);
  std::vector<DataFile> files = merge("tarn_delta", match.condition(), match.FilesOf(holder));
  session.Execute("DROP TABLE tarn_delta");
  return files;
}

// The next state of the groups in tarn_groups. Those whose totals were lost are computed again.
std::string NextState(SqlSession& session, const ViewPlan& plan, const PlanRows& rows,
                      bool removes) {
  const Grouping& grouping = plan.grouping;
  // Without keys there is one group, even of no rows.
  std::string groups =
      fmt::format("SELECT {} FROM tarn_groups WHERE {}", EachColumn(grouping, "{0}"),
                  grouping.keys == 0 ? "true" : Grouping::Column(grouping.keys) + " > 0");
  if (!removes) return groups;
  const std::string lost = "(" + groups + " AND tarn_lost)";
  const KeyMatch match(session, lost, KeysAgainst(grouping, "core"));
  if (match.rows() == 0) return groups;
  const std::string core = fmt::format("FROM ({}) AS core SEMI JOIN {} AS wanted ON {}",
                                       rows.Current(plan.core), lost, match.condition());
  session.Execute(
      fmt::format("INSERT INTO tarn_groups BY NAME SELECT *, false AS tarn_lost FROM ({})",
                  StateSql(grouping, core)));
  return groups + " AND NOT tarn_lost";
}

bool ShowsKeys(const Grouping& grouping) {
  return grouping.by_row &&
         std::ranges::count(std::span(grouping.outputs).first(grouping.keys), -1) == 0;
}

// Removes the view's rows of the groups in tarn_groups. REQUIRES: ShowsKeys.
void RemoveByKey(SqlSession& session, const Grouping& grouping, StoredRows& view) {
  std::vector<MatchedKey> keys(grouping.keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto column = static_cast<size_t>(grouping.outputs[i]);
    keys[i] = {Grouping::Column(i), fmt::format("c{}", column), grouping.types[i], column};
  }
  const std::string replaced = fmt::format("({})", kReplaced);
  const auto remove = [&](const std::string& condition, std::span<const DataFile> files) {
    view.Remove(files,
                fmt::format("SELECT __tarn_file, __tarn_row FROM ({}) SEMI JOIN {} AS wanted ON {}",
                            view.Scan(files), replaced, condition));
  };
  if (IsSmall(view)) return remove(BlindMatch(keys), view.files());
  const KeyMatch match(session, replaced, std::move(keys));
  if (match.rows() > 0) remove(match.condition(), match.FilesOf(view));
}

void FinishAll(const ViewPlan& plan, const PlanRows& rows, StoredRows& state, StoredRows& view) {
  state.Apply();
  view.ReplaceAll({Finished(plan, rows, ScanState(plan.grouping, state, state.files()))});
}

}  // namespace

TableLayout StateLayout(const Grouping& grouping, const TableLayout& layout) {
  TableLayout state;
  for (const std::string& type : grouping.types) {
    state.columns.push_back({Grouping::Column(state.columns.size()), StoredType(type).value()});
  }
  for (const size_t key : layout.partition_keys) {
    const size_t column =
        std::ranges::find(grouping.outputs, static_cast<int>(key)) - grouping.outputs.begin();
    if (column < grouping.keys) state.partition_keys.push_back(column);
  }
  // A file for each group would double the view's files, to spare a refresh a few kilobytes.
  if (state.partition_keys.size() == grouping.keys) state.partition_keys.clear();
  return state;
}

void BuildGroups(const ViewPlan& plan, const PlanRows& rows, StoredRows& view, StoredRows* state) {
  std::vector<std::string> pieces =
      rows.CoreInPieces(rows.Table(plan.keyed_input).files, view.threads());
  for (std::string& piece : pieces) {
    piece = StateSql(plan.grouping, piece);
    if (state == nullptr) piece = Finished(plan, rows, piece);
  }
  if (state == nullptr) return view.ReplaceAll(pieces);
  state->Add(pieces);
  FinishAll(plan, rows, *state, view);
}

void UpdateGroups(SqlSession& session, const ViewPlan& plan, const PlanRows& rows, StoredRows& view,
                  StoredRows* state) {
  const Grouping& grouping = plan.grouping;
  StoredRows& holder = state != nullptr ? *state : view;
  const std::string added = rows.CoreChange(Side::kAdded);
  const std::string removed = rows.CoreChange(Side::kRemoved);
  if (!added.empty() || !removed.empty()) {
    const std::vector<DataFile> files =
        MergeDelta(session, grouping, holder, DeltaSql(grouping, added, removed));
    const std::string next = NextState(session, plan, rows, !removed.empty());
    holder.Remove(files, fmt::format("SELECT __tarn_file, __tarn_row {}", kReplaced));
    holder.Add({state != nullptr ? next : Finished(plan, rows, next)});
    if (state != nullptr && ShowsKeys(grouping)) {
      RemoveByKey(session, grouping, view);
      view.Add({Finished(plan, rows, next)});
    } else if (state != nullptr && grouping.by_row) {
      const std::string old =
          fmt::format("SELECT {} {}", EachColumn(grouping, "old_{0} AS {0}"), kReplaced);
      ExchangeRows(session, view, Finished(plan, rows, next), Finished(plan, rows, old));
    }
    session.Execute("DROP TABLE tarn_groups");
  }
  if (!grouping.by_row) FinishAll(plan, rows, holder, view);
}

}  // namespace tarn
