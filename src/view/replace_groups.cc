#include <fmt/format.h>

#include "base/text.h"
#include "view/key_match.h"
#include "view/updates.h"

namespace tarn {

void ReplaceGroups(SqlSession& session, const ViewPlan& plan, const PlanRows& rows,
                   StoredRows& view) {
  const std::string changed = UnionAll(
      {rows.CoreChange(PlanRows::Side::kAdded), rows.CoreChange(PlanRows::Side::kRemoved)});
  if (changed.empty()) return;
  session.Execute(fmt::format(
      "CREATE OR REPLACE TEMP TABLE tarn_keys AS SELECT DISTINCT * FROM ({})", changed));
  std::vector<MatchedKey> keys;
  keys.reserve(plan.view_keys.size());
  for (const size_t column : plan.view_keys) {
    keys.push_back(
        {Grouping::Column(keys.size()), fmt::format("c{}", column), plan.types[column], column});
  }
  const KeyMatch match(session, "tarn_keys", keys);
  if (match.rows() > 0) {
    // Each key is sought on its own, as DuckDB can skip row groups by that. It may add groups that
    // have not changed, but the same to both sides.
    std::vector<std::string> stored;
    std::vector<std::string> fresh;
    for (size_t i = 0; i < keys.size(); ++i) {
      stored.push_back(match.IsAmong(i, keys[i].other));
      fresh.push_back(match.IsAmong(i, plan.group_keys[i]));
    }
    int64_t held = 0;
    for (const DataFile& file : view.files()) held += file.rows;
    const int64_t leaving =
        view.Remove(view.files(), fmt::format("SELECT __tarn_file, __tarn_row FROM ({}) WHERE {}",
                                              view.Scan(view.files()), Join(stored, " AND ")));
    if (2 * leaving > held) throw NeedsFullRefresh("most groups changed");
    view.Add({rows.Current(plan.WholeWhere(Join(fresh, " AND ")))});
  }
  session.Execute("DROP TABLE tarn_keys");
}

}  // namespace tarn
