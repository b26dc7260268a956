#include "view/bound_query.h"

#include <algorithm>

#include "sql/query_errors.h"
#include "sql/sql_budget.h"

namespace tarn {

std::unique_ptr<SqlSession> NewViewSession(const Resources& resources) {
  return std::make_unique<SqlSession>(SqlShare(resources));
}

BoundQuery::BoundQuery(SqlSession& session, const Catalog& catalog, int64_t snapshot,
                       const std::string& sql)
    : session_(session) {
  names_.Use(catalog, snapshot);
  const std::optional<QueryShape> shape = names_.ReadShape(session, sql);
  const auto in_lake = [&](const TableUse& use) { return names_.Resolve(use).has_value(); };
  if (shape && shape->outside_input.empty() && std::ranges::all_of(shape->tables, in_lake)) {
    names_.BindPruned(session, *shape);
  } else {
    names_.BindMentioned(session, sql);
  }
  try {
    columns_ = Describe(session, sql);
  } catch (const Error& error) {
    if (const auto table = MissingTable(error.what())) catalog.Table(*table, snapshot);
    // This one quotes the lines as the user wrote them.
    const std::string message = error.kind() == ErrorKind::kQuery ? session.PlanningError(sql) : "";
    throw WithAdvice(message.empty() ? error : Error(ErrorKind::kQuery, message), catalog.paths());
  }
}

BoundQuery::~BoundQuery() {
  try {
    names_.ReleaseClock(session_);
  } catch (const Error&) {
    // The session's next statement fails in the same way.
  }
}

}  // namespace tarn
