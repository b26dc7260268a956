#include "view/planner/planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "sql/known_functions.h"
#include "view/planner/methods.h"

namespace tarn {
namespace {

using planner::Candidate;
using planner::FlatQuery;
using planner::Unprovable;
using Role = PlanInput::Role;

// Sets the drift, and throws Unprovable if more than the tables and the clock decide the answer.
void CheckCalls(const Catalog& catalog, const LakeViews& names,
                const std::optional<QueryShape>& shape, Drift& drift) {
  drift = Drift::kAlways;
  if (!shape) throw Unprovable("SQL that DuckDB gives no tree of");
  if (!shape->outside_input.empty()) throw Unprovable(shape->outside_input);
  if (shape->samples) throw Unprovable("SAMPLE");
  bool hides_clock = shape->renames_keyword;
  for (const TableUse& use : shape->tables) {
    const std::optional<TableVersion> table = names.Resolve(use);
    if (!table) throw Unprovable(QuoteText(Join(use.name, ".")));
    for (const std::string& column : catalog.Layout(*table).ColumnNames()) {
      hides_clock =
          hides_clock || (IsFunctionKeyword(Lowercase(column)) && ReadsClock(Lowercase(column)));
    }
  }
  Drift clock = Drift::kNone;
  for (const std::string& function : shape->functions) {
    // The keywords for the session's user and schema never change here.
    const bool is_constant =
        IsFunctionKeyword(function) && function.find("time") == std::string::npos;
    if (ReadsClock(function)) {
      const bool is_day = function == "current_date" || function == "today";
      clock = std::max(clock, is_day ? Drift::kDaily : Drift::kAlways);
    } else if (!is_constant && !IsDeterministic(function)) {
      throw Unprovable(function + "()");
    }
  }
  drift = clock;
  if (hides_clock && clock != Drift::kNone) throw Unprovable("a column named as the clock is");
}

// Keeps the best of the plans that it is offered.
class Chooser {
 public:
  Chooser(const FlatQuery& query, const AnswerColumns& answer) : query_(query), answer_(answer) {}

  template <typename Prove>
  void Offer(Prove prove) {
    try {
      Candidate candidate = prove();
      Check(candidate);
      if (!best_ || Cost(candidate.plan) < Cost(best_->plan)) best_ = std::move(candidate);
    } catch (const Unprovable& failure) {
      // A grouping's own obstacle says more than that it groups.
      if (clause_.empty() || (IsVague(clause_) && !failure.clause.empty()))
        clause_ = failure.clause;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kQuery) throw;
      if (IsVague(clause_)) clause_ = "a name that only the whole query gives meaning";
    }
  }

  // What stood in the way of the plans that failed.
  const std::string& clause() const { return clause_; }
  bool HasPlan() const { return best_.has_value(); }
  bool IsSettled() const { return best_ && Cost(best_->plan) == 0; }

  Candidate Best() && { return std::move(*best_); }

 private:
  static bool IsVague(const std::string& clause) {
    return clause.empty() || clause == "GROUP BY" || clause == "DISTINCT";
  }

  void Check(const Candidate& candidate) const {
    const ViewPlan& plan = candidate.plan;
    std::set<std::string> followed;
    std::string obstacle = "a query without a table";
    for (const PlanInput& input : plan.inputs) {
      if (input.role == Role::kFollowed) followed.insert(input.table);
    }
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      if (plan.inputs[i].role == Role::kFollowed) continue;
      followed.erase(plan.inputs[i].table);
      obstacle = candidate.obstacles[i];
    }
    if (followed.empty()) throw Unprovable(plan.method == Method::kDelta ? obstacle : "");

    CheckAnswer(plan);
  }

  void CheckAnswer(const ViewPlan& plan) const {
    // An aggregate in a subquery may belong to the query around it, which the tree does not show.
    if (!query_.session->QueryText(query_.OverNothing(plan.core) + " LIMIT 1").empty()) {
      throw Unprovable("an aggregate in a subquery");
    }

    std::vector<std::string> state;
    for (const std::string& type : plan.grouping.types) {
      state.push_back(fmt::format("NULL::{} AS {}", type, Grouping::Column(state.size())));
    }
    const std::string sql = plan.method == Method::kGroup ? plan.WholeWhere("true")
                            : state.empty()
                                ? plan.core
                                : fmt::format("WITH {} AS (SELECT {}) FROM ({})", Grouping::kState,
                                              Join(state, ", "), plan.grouping.finish);
    if (query_.Columns(sql).types != answer_.types) throw Unprovable("the types of its columns");
  }

  // The rows whose change it cannot follow, or that it reads each time. Then, whether it writes
  // the whole view each time.
  int64_t Cost(const ViewPlan& plan) const {
    int64_t cost = !plan.grouping.totals.empty() && !plan.grouping.by_row ? 1 : 0;
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      if (plan.inputs[i].role != Role::kFollowed) cost += 2 * (query_.rows[i] + 1);
    }
    return cost;
  }

  const FlatQuery& query_;
  const AnswerColumns& answer_;
  std::optional<Candidate> best_;
  std::string clause_;
};

// Lets groups be built a few partitions at a time.
void FindKeys(const FlatQuery& query, const TableLayout& columns, ViewPlan& plan) try {
  const size_t largest = std::ranges::max_element(query.rows) - query.rows.begin();
  const ViewPlan keyed = planner::PlanPartitions(query, largest, columns).plan;
  plan.keyed_input = largest;
  plan.source_keys = keyed.source_keys;
} catch (const Unprovable&) {
  // They are built all at once.
}

Candidate Choose(FlatQuery& query, const AnswerColumns& answer, Drift drift) {
  if (query.plan.reads_clock && drift == Drift::kAlways) throw Unprovable("now()");
  Chooser chooser(query, answer);
  chooser.Offer([&] { return planner::PlanRows(query, query.tree); });
  const size_t selects = planner::GroupedSelects(query.tree).size();
  for (size_t i = 0; i < selects && !chooser.IsSettled(); ++i) {
    chooser.Offer([&] { return planner::PlanGroups(query, i); });
  }
  const TableLayout columns = {.columns = StoredColumns(answer)};
  for (size_t i = 0; i < query.layouts.size() && !chooser.IsSettled(); ++i) {
    chooser.Offer([&] { return planner::PlanPartitions(query, i, columns); });
  }
  const std::string clause = chooser.clause();
  if (!chooser.HasPlan()) chooser.Offer([&] { return planner::PlanTouchedGroups(query, columns); });
  if (!chooser.HasPlan()) throw Unprovable(clause);
  Candidate best = std::move(chooser).Best();
  if (best.plan.method == Method::kGroup) best.obstacles.push_back(clause);
  if (best.plan.grouping.by_row) FindKeys(query, columns, best.plan);
  return best;
}

std::string Exceptions(const Candidate& chosen) {
  std::vector<std::string> clauses;
  for (size_t i = 0; i < chosen.plan.inputs.size(); ++i) {
    const PlanInput& input = chosen.plan.inputs[i];
    if (input.role != Role::kFixed) continue;
    clauses.push_back(fmt::format("{} when {} changes", chosen.obstacles[i], input.table));
  }
  if (chosen.plan.method == Method::kGroup)
    clauses.push_back(chosen.obstacles.back() + " when most groups change");
  if (chosen.plan.reads_clock) clauses.emplace_back("current_date when the day changes");
  return Join(clauses, "; ");
}

}  // namespace

PlannedView PlanView(SqlSession& session, const Catalog& catalog, const LakeViews& names,
                     const std::string& sql, const AnswerColumns& answer) {
  PlannedView planned;
  try {
    CheckCalls(catalog, names, names.ReadShape(session, sql), planned.drift);
    if (HasOpenPivot(sql)) throw Unprovable("PIVOT");
    FlatQuery query(session, catalog, names, sql);
    Candidate chosen = Choose(query, answer, planned.drift);
    planned.reason = Exceptions(chosen);
    planned.plan = std::move(chosen.plan);
  } catch (const Unprovable& failure) {
    planned.reason = failure.clause;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kQuery) throw;
    planned.reason = "SQL that DuckDB does not print back as it was";
  } catch (const nlohmann::json::exception&) {
    planned.reason = "a kind of query that tarn does not know";
  }
  planned.plan.types = answer.types;
  return planned;
}

}  // namespace tarn
