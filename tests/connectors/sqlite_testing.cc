#include "tests/connectors/sqlite_testing.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/file.h"
#include "base/file_system.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "connectors/registry.h"
#include "connectors/sqlite/file/shared_file.h"
#include "lake/arrow_types.h"

namespace tarn {
namespace {

constexpr int kThreads = 2;

void Append(const SourceBatch& batch, const std::vector<SourceColumn>& columns,
            Contents& contents) {
  const arrow::RecordBatch& values = *batch.rows.values;
  Check(values.ValidateFull());
  ASSERT_EQ(values.num_rows(), batch.rows.positions.size());
  std::vector<std::string> rows(values.num_rows());
  for (int column = 0; column < values.num_columns(); ++column) {
    const std::shared_ptr<arrow::Array> array = values.column(column);
    ASSERT_TRUE(array->type()->Equals(ArrowType(columns.at(column).type)));
    for (int64_t row = 0; row < values.num_rows(); ++row) {
      if (column > 0) rows[row] += '|';
      rows[row] += array->IsNull(row) ? "∅" : Unwrap(array->GetScalar(row))->ToString();
    }
  }
  std::ranges::move(rows, std::back_inserter(contents.rows));
  std::ranges::copy(batch.rows.positions, std::back_inserter(contents.positions));
  std::ranges::copy(batch.bad_rows, std::back_inserter(contents.bad_rows));
}

}  // namespace

Contents ReadSlices(TableReader& reader, const std::vector<Slice>& slices) {
  std::vector<std::vector<SourceBatch>> batches(slices.size());
  std::vector<std::vector<Range>> ranges(slices.size());
  ParallelFor(slices.size(), kThreads, [&](size_t i, int worker) {
    ranges[i] = reader.Read(slices[i], worker,
                            [&](SourceBatch batch) { batches[i].push_back(std::move(batch)); });
  });

  Contents contents{.columns = reader.columns(), .notes = Join(reader.Notes(), "\n")};
  std::map<Position, Range> sums;
  for (size_t i = 0; i < slices.size(); ++i) {
    for (const SourceBatch& batch : batches[i]) Append(batch, contents.columns, contents);
    for (const Range& part : ranges[i]) {
      Range& sum = sums[part.positions.first];
      sum = {.positions = part.positions, .fingerprint = sum.fingerprint + part.fingerprint};
    }
  }
  for (const auto& entry : sums) contents.ranges.push_back(entry.second);
  for (const SourceColumn& column : contents.columns) {
    contents.types += (contents.types.empty() ? "" : "|") + column.type.SqlName();
  }
  return contents;
}

Contents ReadWhole(TableReader& reader) {
  const std::vector<Slice> slices = reader.Plan();
  try {
    return ReadSlices(reader, slices);
  } catch (const TypeMisfit&) {
    reader.Survey();
    return ReadSlices(reader, slices);
  }
}

std::string ErrorOf(ErrorKind kind, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return fmt::format("{} / {}", error.what(), error.hint());
  }
  ADD_FAILURE() << "no error";
  return "";
}

TestDatabase::TestDatabase(const std::string& sql)
    // These characters have a meaning in the URIs that libsqlite opens.
    : path_(JoinPath(testing::TempDir(), "tarn-" + UniqueName() + "-?#%41/app.db")) {
  FileSystem().MakeFolders(ParentPath(path_));
  Execute(sql);
}

TestDatabase::~TestDatabase() {
  Close();
  FileSystem().RemoveTree(ParentPath(path_));
}

const SqliteConnection& TestDatabase::writer() {
  if (!writer_) {
    writer_ = std::make_unique<SqliteConnection>(path_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                                                 ErrorKind::kIo, 0);
    writer_->Execute("PRAGMA synchronous = OFF");
  }
  return *writer_;
}

void TestDatabase::Close() {
  writer_.reset();
  kept_open_.clear();
}

std::unique_ptr<Source> TestDatabase::Open(int64_t memory_bytes) const {
  for (const std::string& file : {path_, path_ + "-shm"}) {
    if (writer_) kept_open_[file] = sqlite::OpenSharedFile(file);
  }
  return OpenSource(path_, {.threads = kThreads, .memory_bytes = memory_bytes});
}

Contents TestDatabase::Read(ReadRequest request) const {
  if (request.table.empty() && request.query.empty()) request.table = "t";
  return ReadWhole(*Open()->OpenTable(request));
}

std::vector<std::string> TestDatabase::Files() const {
  std::vector<std::string> names;
  for (const FolderEntry& entry : ListFolder(ParentPath(path_))) names.push_back(entry.name);
  std::ranges::sort(names);
  return names;
}

std::string TestDatabase::Bytes() const { return ReadFileIfPresent(path_).value(); }

void TestDatabase::SetBytes(const std::string& bytes) const {
  FileSystem().RemoveFile(path_);
  File::Open(path_, O_WRONLY | O_CREAT).WriteAt(0, bytes);
}

std::string WithNumbers(int count) {
  return fmt::format(" WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {}) ",
                     count);
}

}  // namespace tarn
