#include "sql/table_scan.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/file.h"
#include "base/file_system.h"
#include "base/text.h"
#include "catalog/lake_paths.h"
#include "tests/sql/sql_testing.h"

namespace tarn {
namespace {

// The parameter is the folder that holds the table.
class TableScanTest : public testing::TestWithParam<const char*> {
 protected:
  void AddFile(const std::string& key, const std::optional<std::string>& value,
               const std::string& rows) {
    const std::string path =
        fmt::format("{}={}/{}.data", key, EscapePartitionValue(value, false), files_.size());
    const std::string written = session_.ScratchFolder() + "/new";
    session_.Execute(fmt::format("COPY ({}) TO {} (FORMAT parquet)", rows, QuoteText(written)));
    FileSystem().MakeFolders(ParentPath(JoinPath(folder_, path)));
    FileSystem().Rename(written, JoinPath(folder_, path));
    files_.push_back({.path = path});
  }

  std::string Ask(const TableLayout& layout, bool with_row_identity, const std::string& sql) {
    const std::string scan = ScanSql(session_, folder_, layout, files_, with_row_identity);
    return Flatten(session_.QueryText(fmt::format("WITH t AS ({}) {}", scan, sql)));
  }

  SqlSession session_{kSmallResources};
  std::string folder_ = JoinPath(session_.ScratchFolder(), GetParam());
  std::vector<DataFile> files_;
};

TEST_P(TableScanTest, KeepsAwkwardKeysApart) {
  const TableLayout layout = {.columns = {{"k", {TypeId::kText}}, {"id", {TypeId::kInt64}}},
                              .partition_keys = {0}};
  const std::vector<std::optional<std::string>> keys = {
      std::nullopt, "",    "NULL",  "__HIVE_DEFAULT_PARTITION__", "007", "a/b", "a%2Fb",
      "x=y",        "a+b", "東京 ", std::string("a\0b", 3)};
  TextRows expected;
  for (const auto& key : keys) {
    expected.push_back({key, std::to_string(files_.size())});
    AddFile("k", key, fmt::format("SELECT {} AS id", files_.size()));
  }
  for (const bool identity : {false, true}) {
    EXPECT_EQ(Ask(layout, identity, "SELECT k, id FROM t ORDER BY id"), Flatten(expected));
    EXPECT_EQ(Ask(layout, identity, "SELECT id FROM t WHERE k IS NULL"), "0");
    EXPECT_EQ(Ask(layout, identity, "SELECT id FROM t WHERE k = ''"), "1");
    EXPECT_EQ(Ask(layout, identity, "SELECT id FROM t WHERE k = 'NULL'"), "2");
  }
}

TEST_P(TableScanTest, ColumnsMayBeNamedAsDuckDbsOwn) {
  const DataType number = {TypeId::kInt32};
  const TableLayout layout = {.columns = {{"filename", number},
                                          {"day", {TypeId::kDate}},
                                          {"file_index", number},
                                          {"file_row_number", number}},
                              .partition_keys = {1}};
  const std::string names = " v(filename, file_index, file_row_number)";
  AddFile("day", "2026-01-01", "FROM (VALUES (1, 2, 3))" + names);
  AddFile("day", "2026-01-02", "FROM (VALUES (4, 5, 6), (7, 8, 9))" + names);
  EXPECT_EQ(Ask(layout, false, "FROM t ORDER BY filename DESC LIMIT 1"), "7|2026-01-02|8|9");
  EXPECT_EQ(Ask(layout, true, "FROM t WHERE day = '2026-01-02' ORDER BY 1"),
            "4|2026-01-02|5|6|1|0;7|2026-01-02|8|9|1|1");
}

TEST_P(TableScanTest, ReadsEscapedKeyNamesAndEmptyBlobs) {
  for (const auto& [name, escaped] : {std::pair("b", "b"), std::pair("a/b", "a%2Fb")}) {
    files_.clear();
    const TableLayout layout = {.columns = {{name, {TypeId::kBlob}}, {"id", {TypeId::kInt8}}},
                                .partition_keys = {0}};
    AddFile(escaped, "", "SELECT 1 AS id");
    AddFile(escaped, "\\xFF", "SELECT 2 AS id");
    EXPECT_EQ(Ask(layout, false, "FROM t ORDER BY id"), "|1;\\xFF|2");
  }
}

TEST_P(TableScanTest, NoFilesGiveTypedColumnsAndNoRows) {
  const TableLayout layout = {.columns = {{"at", {TypeId::kTimestampTz}}}};
  EXPECT_EQ(Ask(layout, true, "SELECT count(__tarn_row), typeof(max(\"at\")) FROM t"),
            "0|TIMESTAMP WITH TIME ZONE");
}

INSTANTIATE_TEST_SUITE_P(Folders, TableScanTest,
                         testing::Values("plain", "id=9/k=1", "it's [a]*?\\ \"x\"", "\xff"));

}  // namespace
}  // namespace tarn
