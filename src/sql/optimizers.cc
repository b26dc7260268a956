#include "sql/optimizers.h"

namespace tarn {

std::string FaultyOptimizers(JoinFilters filters) {
  std::string names =
      "statistics_propagation,"    // Cuts the min() and max() of text to 8 bytes.
      "window_self_join,"          // Ignores a window's frame.
      "top_n_window_elimination,"  // Mixes up the columns under a filter on row_number().
      "deliminator,"               // Misjudges an EXISTS with an inequality.
      "empty_result_pullup,"       // Empties an ASOF LEFT JOIN whose right side is empty.
      "row_group_pruner,"          // Drops rows of a DuckDB table under OFFSET or DISTINCT.
      "common_subplan";            // Loses track of a repeated subquery's columns.
  // They pass under a subquery's LIMIT, and may reach a scan below a GROUP BY before they are
  // complete. Late materialization is slow without them.
  if (filters == JoinFilters::kOff) names += ",join_filter_pushdown,late_materialization";
  return names;
}

}  // namespace tarn
