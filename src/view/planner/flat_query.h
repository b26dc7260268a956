#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "sql/lake_views.h"
#include "view/column_types.h"
#include "view/plan.h"
#include "view/planner/tree.h"

namespace tarn::planner {

// A query with its WITH clauses and plain views written out, so that each table in its tree is one
// of a plan's inputs.
struct FlatQuery {
  // Throws Unprovable.
  FlatQuery(SqlSession& sql_session, const Catalog& catalog, const LakeViews& names,
            const std::string& sql);

  std::string Print(const Node& query) const { return PrintQuery(*session, query); }
  // The columns of SQL that reads the inputs. Throws kQuery.
  AnswerColumns Columns(const std::string& sql) const;
  // The names that a FROM clause gives. They have no types.
  TableLayout ColumnsOf(const Node& from) const;
  // `sql` over inputs without rows.
  std::string OverNothing(const std::string& sql) const;

  SqlSession* session;
  Node tree;
  ViewPlan plan;  // Its inputs, all fixed, and `reads_clock`.
  std::vector<TableLayout> layouts;
  std::vector<int64_t> rows;
};

// The input that a node names, if it does.
std::optional<size_t> InputOf(const Node& node);
std::vector<size_t> InputsIn(const Node& tree);

// A plan, and the clause that keeps it from following each input that it does not.
struct Candidate {
  ViewPlan plan;
  std::vector<std::string> obstacles;
};

}  // namespace tarn::planner
