#include "view/stored_rows.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "lake/data_file_reader.h"
#include "lake/gather.h"
#include "lake/rewrite.h"
#include "sql/arrow_schema.h"
#include "sql/row_selection.h"
#include "sql/sql_budget.h"
#include "sql/table_scan.h"
#include "view/answer_reader.h"
#include "view/bound_query.h"
#include "view/column_types.h"

namespace tarn {
namespace {

// DuckDB quotes tarn's own SQL, and names columns as AsStored does.
Error InUsersTerms(const Error& error, const TableLayout& layout) {
  if (error.kind() != ErrorKind::kQuery) return error;
  std::string message = error.what();
  message.resize(std::min(message.size(), message.find("\n\nLINE ")));
  const std::vector<std::string> names = NumberedNames(layout.columns.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string ending = " when casting from source column " + names[i];
    if (!message.ends_with(ending)) continue;
    message.resize(message.size() - ending.size());
    return Error(ErrorKind::kData, fmt::format("column '{}': {}", layout.columns[i].name, message))
        .WithHint(
            "a lake's integers have up to 38 digits; cast it to DOUBLE or VARCHAR in the query");
  }
  return Error(error.kind(), message).WithHint(error.hint());
}

Rows WithoutPositions(const std::shared_ptr<arrow::RecordBatch>& batch) {
  return {.values = batch, .positions = std::vector<Position>(batch->num_rows())};
}

}  // namespace

StoredRows::StoredRows(SqlSession& session, Stage& stage, const TableLayout& layout,
                       std::vector<std::string> types, std::vector<DataFile> files)
    : session_(session),
      stage_(stage),
      format_(layout, {}),
      types_(std::move(types)),
      files_(std::move(files)) {}

std::vector<DataFile> StoredRows::FilesOf(std::span<const size_t> columns,
                                          const std::set<PartitionValues>& values) const {
  std::vector<DataFile> some;
  for (const DataFile& file : files_) {
    if (values.contains(ValuesOf(layout(), file.partition, columns))) some.push_back(file);
  }
  return some;
}

std::string StoredRows::Scan(std::span<const DataFile> some) const {
  return fmt::format("FROM ({}) AS stored({})",
                     ScanSql(session_, stage_.data_folder, layout(), some, true),
                     Join(NumberedNames(types_.size()), ", "));
}

EditedFile& StoredRows::EditsOf(const DataFile& file) {
  return edited_.try_emplace(file.path, EditedFile{.file = file}).first->second;
}

int64_t StoredRows::Remove(std::span<const DataFile> some, const std::string& query) {
  std::vector<std::vector<bool>> leaving(some.size());
  int64_t count = 0;
  QueryResult result = session_.Query(query);
  while (const ArrowOwner<ArrowArray> batch = result.Next()) {
    const auto value = [&](int column, int64_t row) {
      const ArrowArray& array = *batch->children[column];
      return LoadValue<int64_t>(array.buffers[1], array.offset + row);
    };
    for (int64_t i = 0; i < batch->length; ++i) {
      std::vector<bool>& rows = leaving.at(value(0, i));
      rows.resize(some[value(0, i)].rows);
      rows.at(value(1, i)) = true;
    }
    count += batch->length;
  }
  for (size_t i = 0; i < some.size(); ++i) {
    if (leaving[i].empty()) continue;
    EditedFile& edited = EditsOf(some[i]);
    for (int64_t row = 0; row < some[i].rows; ++row) {
      if (leaving[i][row]) edited.Edit(row, std::nullopt);
    }
  }
  return count;
}

void StoredRows::RemoveFiles(std::span<const DataFile> some) {
  for (const DataFile& file : some) EditsOf(file) = Emptied(file);
}

void StoredRows::Add(const std::vector<std::string>& queries) {
  if (queries.size() == 1 || SqlThreads(stage_.resources) < threads()) {
    for (const std::string& query : queries) AddStored(AsStored(query, types_));
    return;
  }
  const TextRows buffer =
      session_.QueryText(fmt::format("SELECT current_setting('{}')", kResultBuffer));
  const Resources share = {.memory_bytes = stage_.resources.memory_bytes / threads()};
  std::vector<std::unique_ptr<SqlSession>> sessions(threads());
  Write(queries.size(), [&](size_t slice, int worker, const RowSink& sink) {
    if (!sessions[worker]) {
      sessions[worker] = NewViewSession(share);
      sessions[worker]->Execute(fmt::format("SET {} = '{}'", kResultBuffer, *buffer[0][0]));
    }
    AnswerReader answer(*sessions[worker], AsStored(queries[slice], types_), layout().columns);
    while (const auto batch = answer.Next()) sink(WithoutPositions(batch));
  });
}

void StoredRows::AddStored(const std::string& query) try {
  AnswerReader answer(session_, query, layout().columns);
  std::shared_ptr<arrow::RecordBatch> first = answer.Next();
  if (!first) return;
  // DuckDB has most of the memory, and a thread holds its batch in several forms.
  const bool has_room =
      SizeInMemory(WithoutPositions(first)) * 16 * threads() < stage_.resources.memory_bytes;
  // How many batches will come is not known, so threads take one for each of many slices, and the
  // last slice takes the rest.
  const size_t slices = answer.ended() || !has_room ? 1 : 2048;
  std::mutex mutex;
  const auto next = [&] {
    const std::scoped_lock lock(mutex);
    return first ? std::exchange(first, nullptr) : answer.Next();
  };
  Write(slices, [&](size_t slice, int /*worker*/, const RowSink& sink) {
    while (const auto batch = next()) {
      sink(WithoutPositions(batch));
      if (slice + 1 < slices) break;
    }
  });
} catch (const Error& error) {
  throw InUsersTerms(error, layout());
}

void StoredRows::Write(size_t slices, const SliceReader& read) try {
  PartitionFolders folders(layout(), files_);
  folders.Adopt(written_);
  std::ranges::move(WriteFiles(stage_, format_, folders, "", slices, read),
                    std::back_inserter(written_));
} catch (const Error& error) {
  throw InUsersTerms(error, layout());
}

void StoredRows::ReplaceAll(const std::vector<std::string>& queries) {
  Add(queries);
  std::map<std::pair<PartitionValues, std::string>, size_t> twins;
  for (size_t i = 0; i < written_.size(); ++i) twins[{written_[i].partition, written_[i].hash}] = i;
  for (const DataFile& file : files_) {
    const auto twin = twins.extract({file.partition, file.hash});
    if (twin && IsSound(stage_.PathOf(file.path), file)) {
      written_[twin.mapped()].rows = 0;
    } else {
      RemoveFiles({&file, 1});
    }
  }
  std::erase_if(written_, [](const DataFile& file) { return file.rows == 0; });
}

void StoredRows::Apply() {
  std::vector<EditedFile> all;
  all.reserve(files_.size() + written_.size());
  for (DataFile& file : files_) {
    auto edited = edited_.extract(file.path);
    all.push_back(edited ? std::move(edited.mapped()) : EditedFile{.file = std::move(file)});
    rows_removed_ += all.back().RemovedRows();
  }
  for (DataFile& file : std::exchange(written_, {})) {
    rows_added_ += file.rows;
    all.push_back({.file = std::move(file)});
  }
  files_ = RewriteFiles(stage_, format_, std::move(all), Merging::kNearby);
}

}  // namespace tarn
