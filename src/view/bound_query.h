#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "catalog/catalog.h"
#include "sql/lake_views.h"
#include "view/column_types.h"

namespace tarn {

// A session that suits views, and that a run may keep for months.
std::unique_ptr<SqlSession> NewViewSession(const Resources& resources);

// Lets a session run a user's query over a snapshot, as `tarn query` would, until it is destroyed.
class BoundQuery {
 public:
  // The caller keeps the snapshot pinned. Throws if DuckDB cannot plan the query.
  BoundQuery(SqlSession& session, const Catalog& catalog, int64_t snapshot, const std::string& sql);
  BoundQuery(const BoundQuery&) = delete;
  BoundQuery& operator=(const BoundQuery&) = delete;
  ~BoundQuery();

  const LakeViews& names() const { return names_; }
  const AnswerColumns& columns() const { return columns_; }

 private:
  SqlSession& session_;
  LakeViews names_{{}};
  AnswerColumns columns_;
};

}  // namespace tarn
