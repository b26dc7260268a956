#include "connectors/postgres/load/script.h"

#include <fmt/format.h>

#include "base/text.h"
#include "connectors/target_sql.h"

namespace tarn::postgres {

std::string InsertFrom(const LoadPlan& plan, const Place& place, const std::string& source) {
  return fmt::format("INSERT INTO {0} AS t ({1}) OVERRIDING SYSTEM VALUE SELECT {1} FROM {2}",
                     place.Table(), ColumnLists(plan).All(), source);
}

std::string CreateIndex(const Anatomy::Index& index, const std::string& name,
                        const std::string& table) {
  return fmt::format("CREATE {}INDEX {} ON {} {}", index.unique ? "UNIQUE " : "", name, table,
                     index.definition);
}

void RestoreIndex(const Anatomy::Index& index, const Place& place, Statements& out) {
  if (!index.constraint.empty()) {
    out.push_back(fmt::format("ALTER TABLE {0} ADD CONSTRAINT {1} {2} USING INDEX {1}{3}",
                              place.Table(), index.name, index.constraint, index.deferral));
  }
  AddComment(fmt::format("INDEX {}.{}", place.schema, index.name), index.comment, out);
  AddComment(fmt::format("CONSTRAINT {} ON {}", index.name, place.Table()),
             index.constraint_comment, out);
}

void AddConstraint(const Anatomy::Constraint& constraint, const std::string& table,
                   Statements& out) {
  out.push_back(fmt::format("ALTER TABLE {} ADD CONSTRAINT {} {}", table, constraint.name,
                            constraint.definition));
  AddComment(fmt::format("CONSTRAINT {} ON {}", constraint.name, table), constraint.comment, out);
}

void AddComment(const std::string& object, const std::string& comment, Statements& out) {
  if (!comment.empty()) out.push_back(fmt::format("COMMENT ON {} IS {}", object, comment));
}

std::string AddPrimaryKey(const LoadPlan& plan, const Place& place) {
  return fmt::format("ALTER TABLE {} ADD {}", place.Table(), KeyDefinition(plan.table));
}

}  // namespace tarn::postgres
