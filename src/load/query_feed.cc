#include "load/query_feed.h"

#include <arrow/array/array_base.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"
#include "connectors/target_sql.h"
#include "lake/arrow_types.h"

namespace tarn {
namespace {

constexpr int64_t kNoRow = INT64_MAX;

void RefuseNulls(const ValuePrinter& printer, const ArrowArray& values, const TargetColumn& column,
                 bool in_key, int64_t first_row) {
  for (int64_t i = 0; values.null_count != 0 && i < values.length; ++i) {
    if (!printer.IsNull(values, i)) continue;
    throw Error(ErrorKind::kData,
                fmt::format("column '{}' ({}), row {}: the value is NULL, and the column is {}",
                            column.name, column.declared, FormatCount(first_row + i),
                            in_key ? "in the key" : "NOT NULL"))
        .WithHint("filter such rows out in the query, or give them a value with coalesce()");
  }
}

}  // namespace

QueryFeed::QueryFeed(SqlSession& session, const std::string& query, const LoadPlan& plan,
                     Progress& progress, std::function<void()> at_end)
    : plan_(&plan),
      progress_(&progress),
      result_(session.Query(query)),
      at_end_(std::move(at_end)) {
  const ArrowOwner<ArrowSchema> schema = result_.Schema();
  arrow::FieldVector fields;
  for (const LoadedColumn& column : plan.columns) {
    if (std::cmp_greater_equal(column.field, schema->n_children)) {
      throw Error(ErrorKind::kQuery, "the query's columns changed as it started")
          .WithHint("run the load again");
    }
    try {
      conversions_.emplace_back(*schema->children[column.field], column.source.type, column.form);
    } catch (Error& error) {
      error.AddContext(fmt::format("column '{}' ({})", column.target.name, column.target.declared));
      throw;
    }
    fields.push_back(conversions_.back().field()->WithName(column.target.name));
  }
  for (const size_t index : plan.key) {
    ArrowOwner<ArrowSchema> exported;
    Check(arrow::ExportField(*fields[index], exported.get()));
    key_printers_.emplace_back(*exported);
  }
  if (!plan.key.empty()) keys_.emplace(session.ScratchFolder());
  schema_ = arrow::schema(std::move(fields));
  ahead_ = Fetch();
}

// Null at the end.
QueryFeed::Fetched QueryFeed::Fetch() {
  if (ahead_) return std::exchange(ahead_, nullptr);
  while (!ended_) {
    ArrowOwner<ArrowArray> batch = result_.Next();
    ended_ = !batch;
    if (batch && batch->length > 0)
      return std::make_shared<ArrowOwner<ArrowArray>>(std::move(batch));
  }
  return nullptr;
}

std::optional<LoadBatch> QueryFeed::Next() {
  std::unique_lock lock(mutex_);
  if (failure_) ThrowFailure(lock);
  Fetched fetched;
  try {
    ThrowIfInterrupted();
    fetched = Fetch();
    if (!fetched) {
      settled_.wait(lock, [&] { return converting_ == 0; });
      if (!failure_) CheckKeys();
      if (!failure_ && at_end_) std::exchange(at_end_, nullptr)();
    }
  } catch (...) {
    Fail(std::current_exception(), kNoRow);
  }
  if (failure_) ThrowFailure(lock);
  if (!fetched) return std::nullopt;

  const int64_t first_row = std::exchange(rows_, rows_ + (*fetched)->length) + 1;
  ++converting_;
  lock.unlock();
  std::optional<LoadBatch> batch;
  std::exception_ptr cause;
  try {
    batch = Convert(fetched, first_row);
    if (keys_) RecordKeys(*batch);
    progress_->Advance(0, (*fetched)->length);
  } catch (...) {
    cause = std::current_exception();
  }
  lock.lock();
  if (--converting_ == 0) settled_.notify_all();
  if (!cause) return batch;
  Fail(cause, first_row);
  ThrowFailure(lock);
}

void QueryFeed::Share(int workers, const std::function<void(int)>& work) {
  // Under a cap on threads, one may come to its second call when the rows have ended.
  ParallelFor(workers, workers, [&](size_t worker, int /*thread*/) {
    try {
      work(static_cast<int>(worker));
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      Fail(std::current_exception(), kNoRow);
    }
  });
  if (failure_) std::rethrow_exception(failure_);
}

// The earliest bad row is the one to report, whichever thread met it.
void QueryFeed::Fail(std::exception_ptr cause, int64_t row) {
  if (failure_ && row >= failed_row_) return;
  failure_ = std::move(cause);
  failed_row_ = row;
}

void QueryFeed::ThrowFailure(std::unique_lock<std::mutex>& lock) {
  settled_.wait(lock, [&] { return converting_ == 0; });
  std::rethrow_exception(failure_);
}

LoadBatch QueryFeed::Convert(const Fetched& fetched, int64_t first_row) {
  arrow::ArrayDataVector columns;
  for (size_t i = 0; i < conversions_.size(); ++i) {
    const LoadedColumn& column = plan_->columns[i];
    const Conversion& conversion = conversions_[i];
    const ArrowArray& values = *(*fetched)->children[column.field];
    const bool in_key = std::ranges::count(plan_->key, i) > 0;
    if (column.target.not_null || in_key) {
      RefuseNulls(conversion.printer(), values, column.target, in_key, first_row);
    }
    try {
      columns.push_back(conversion.Apply(values, fetched));
    } catch (const Misfit& misfit) {
      throw RefusedValue(column.target, first_row + misfit.index,
                         conversion.printer().Text(values, misfit.index).value_or("NULL"),
                         misfit.fault);
    }
  }
  return {.rows = arrow::RecordBatch::Make(schema_, (*fetched)->length, std::move(columns)),
          .first_row = first_row};
}

// A key is spelled as JSON values between commas, which is both unambiguous and fit to show.
void QueryFeed::RecordKeys(const LoadBatch& batch) {
  std::vector<std::string> keys(batch.rows->num_rows());
  for (size_t part = 0; part < key_printers_.size(); ++part) {
    ArrowOwner<ArrowArray> values;
    Check(
        arrow::ExportArray(*batch.rows->column(static_cast<int>(plan_->key[part])), values.get()));
    for (int64_t row = 0; row < values->length; ++row) {
      if (part > 0) keys[row] += ", ";
      key_printers_[part].AppendJson(*values, row, keys[row]);
    }
  }
  keys_->Add(keys, batch.first_row);
}

void QueryFeed::CheckKeys() {
  if (!keys_) return;
  const std::optional<DistinctKeys::Repeat> repeat = keys_->FindRepeat();
  keys_.reset();
  if (!repeat) return;
  throw Error(
      ErrorKind::kData,
      fmt::format("rows {} and {} have the same key: ({}) is ({})", FormatCount(repeat->first_row),
                  FormatCount(repeat->second_row), Join(KeyNames(*plan_), ", "), repeat->key))
      .WithHint("keep one row for each key, as with SELECT DISTINCT ON (key) ... ORDER BY ...");
}

}  // namespace tarn
