#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "view/column_types.h"
#include "view/key_match.h"
#include "view/updates.h"

namespace tarn {
namespace {

bool HoldsFloat(const DataType& type) {
  return type.IsFloat() || std::ranges::any_of(type.children, [](const Column& child) {
           return HoldsFloat(child.type);
         });
}

}  // namespace

void ExchangeRows(SqlSession& session, StoredRows& view, const std::string& added,
                  const std::string& removed) {
  if (removed.empty()) {
    if (!added.empty()) view.Add({added});
    return;
  }
  const std::vector<std::string> columns = NumberedNames(view.types().size());
  std::vector<MatchedKey> keys;
  std::string spellings;
  for (size_t i = 0; i < columns.size(); ++i) {
    const DataType& type = view.layout().columns[i].type;
    keys.push_back({columns[i], "stored." + columns[i], type.SqlName(), i});
    if (!HoldsFloat(type)) continue;
    // Only their text tells 0 from -0.
    spellings += fmt::format(", {0}::VARCHAR AS {0}_text", columns[i]);
    keys.push_back({columns[i] + "_text", keys.back().other + "::VARCHAR", "VARCHAR", i});
  }
  const auto weighted = [&](const std::string& rows, int weight) {
    return rows.empty() ? ""
                        : fmt::format("SELECT *, {} AS weight FROM ({})", weight,
                                      AsStored(rows, view.types()));
  };
  const std::string list = Join(columns, ", ");
  session.Execute(fmt::format(
      "CREATE OR REPLACE TEMP TABLE tarn_net AS SELECT {}{}, sum(weight)::BIGINT AS net "
      "FROM ({}) GROUP BY ALL HAVING net <> 0",
      list, spellings, UnionAll({weighted(added, 1), weighted(removed, -1)})));

  const std::string leaving = "(SELECT rowid AS id, * FROM tarn_net WHERE net < 0)";
  const KeyMatch match(session, leaving, std::move(keys));
  if (match.rows() > 0) {
    const std::vector<DataFile> files = match.FilesOf(view);
    const int64_t found = view.Remove(
        files,
        fmt::format("SELECT __tarn_file, __tarn_row FROM ({}) AS stored JOIN {} AS wanted ON {} "
                    "QUALIFY row_number() OVER (PARTITION BY wanted.id) <= -wanted.net",
                    view.Scan(files), leaving, match.condition()));
    if (session.QueryText("SELECT -sum(net) FROM " + leaving)[0][0] != std::to_string(found)) {
      throw NeedsFullRefresh("it lacks rows that it should lose");
    }
  }
  view.AddStored(fmt::format(
      "SELECT {} FROM (SELECT *, unnest(range(net)) FROM tarn_net WHERE net > 0)", list));
  session.Execute("DROP TABLE tarn_net");
}

}  // namespace tarn
