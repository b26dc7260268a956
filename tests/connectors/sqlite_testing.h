#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/sqlite.h"
#include "connectors/source.h"

namespace tarn {

// All that a reader delivered.
struct Contents {
  std::vector<std::string> rows;  // As "a|b|∅", in the reader's order.
  std::vector<Position> positions;
  std::vector<BadRow> bad_rows;
  std::vector<Range> ranges;  // Added up and sorted.
  std::vector<SourceColumn> columns;
  std::string types;  // "BIGINT|VARCHAR"
  std::string notes;
};

// Reads on two threads.
Contents ReadSlices(TableReader& reader, const std::vector<Slice>& slices);
// Reads the whole table as a sync would, with a survey if it asks for one.
Contents ReadWhole(TableReader& reader);

// "<message> / <hint>" of the Error that `work` must throw.
std::string ErrorOf(ErrorKind kind, const std::function<void()>& work);

// A database in a folder of its own, and the program that writes it.
class TestDatabase {
 public:
  explicit TestDatabase(const std::string& sql = "");
  TestDatabase(const TestDatabase&) = delete;
  TestDatabase& operator=(const TestDatabase&) = delete;
  ~TestDatabase();

  const std::string& path() const { return path_; }
  // It connects on first use, and does not wait for locks.
  const SqliteConnection& writer();
  void Execute(const std::string& sql) { writer().Execute(sql); }
  void Close();

  std::unique_ptr<Source> Open(int64_t memory_bytes = 1 << 30) const;
  // The table is "t" unless the request names another, or has a query.
  Contents Read(ReadRequest request = {}) const;

  // The names in its folder, sorted.
  std::vector<std::string> Files() const;
  std::string Bytes() const;
  void SetBytes(const std::string& bytes) const;

 private:
  std::string path_;
  // The writer is in this process, and would lose its locks whenever a source closed these files.
  mutable std::map<std::string, std::shared_ptr<const File>> kept_open_;
  std::unique_ptr<SqliteConnection> writer_;
};

// SQL for a table `n` with the numbers `i` from 1 to `count`.
std::string WithNumbers(int count);

}  // namespace tarn
