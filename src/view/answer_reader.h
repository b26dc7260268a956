#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <string>

#include "catalog/data_type.h"
#include "sql/session.h"

namespace tarn {

// The rows of a query as Arrow batches of the lake's types. Not thread-safe.
class AnswerReader {
 public:
  // The query gives just the types of `columns`.
  AnswerReader(SqlSession& session, const std::string& query, std::span<const Column> columns);

  // Several of DuckDB's small batches as one. Null at the end.
  std::shared_ptr<arrow::RecordBatch> Next();
  bool ended() const { return ended_; }

 private:
  QueryResult result_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::Schema> sent_schema_;
  bool ended_ = false;
};

}  // namespace tarn
