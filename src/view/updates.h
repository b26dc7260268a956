#pragma once

#include <exception>
#include <string>

#include "view/plan_rows.h"
#include "view/stored_rows.h"

// The ways in which a view follows its inputs. Each leaves its edits for the caller to apply. One
// that throws may leave a temporary table in the session.
namespace tarn {

// Thrown when a refresh in full is the only way, or the better one.
struct NeedsFullRefresh : std::exception {
  explicit NeedsFullRefresh(std::string reason) : why(std::move(reason)) {}
  std::string why;
};

// Adds the rows of one query and removes those of another, less those that both give. Either may
// be empty.
void ExchangeRows(SqlSession& session, StoredRows& view, const std::string& added,
                  const std::string& removed);

// Computes again each partition in which the followed input has changed.
void ReplacePartitions(SqlSession& session, const ViewPlan& plan, const PlanRows& rows,
                       StoredRows& view);

// The same for each group that a row has joined or left.
void ReplaceGroups(SqlSession& session, const ViewPlan& plan, const PlanRows& rows,
                   StoredRows& view);

// How the state of a grouping is laid out, beside a view with `layout`.
TableLayout StateLayout(const Grouping& grouping, const TableLayout& layout);
// `state` is null if the view holds it.
void BuildGroups(const ViewPlan& plan, const PlanRows& rows, StoredRows& view, StoredRows* state);
void UpdateGroups(SqlSession& session, const ViewPlan& plan, const PlanRows& rows, StoredRows& view,
                  StoredRows* state);

}  // namespace tarn
