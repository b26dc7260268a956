// The page decoder and its fingerprints, on random databases. TARN_TEST_SEEDS sets how many.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include "base/text.h"
#include "connectors/range_sums.h"
#include "tests/connectors/sqlite_testing.h"

namespace tarn {
namespace {

using testing::HasSubstr;

int SeedCount(int usual) {
  const char* const wanted = std::getenv("TARN_TEST_SEEDS");
  return wanted != nullptr ? std::stoi(wanted) : usual;
}

// A table `t` of random shape in a database of random format, and random changes to it.
class RandomTable {
 public:
  explicit RandomTable(int seed) : random_(seed) {
    int reserved_bytes = Pick({0, 0, 1, 32});
    sqlite3_file_control(db_.writer().handle(), "main", SQLITE_FCNTL_RESERVE_BYTES,
                         &reserved_bytes);
    const int page_size = Pick({512, 512, 1024, 4096, 65536});
    const char* const encoding = Pick({"UTF-8", "UTF-8", "UTF-16le", "UTF-16be"});
    const int auto_vacuum = Below(2);
    db_.Execute(
        fmt::format("PRAGMA page_size = {}; PRAGMA encoding = '{}'; PRAGMA auto_vacuum = {};"
                    "PRAGMA journal_mode = {}",
                    page_size, encoding, auto_vacuum, Pick({"WAL", "MEMORY"})));
    Create();
    Insert(Pick({0, 3, 60, 400}));
  }

  TestDatabase& db() { return db_; }
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }

  void Change() {
    const std::string some = fmt::format("length(CAST(c0 AS BLOB)) % 7 = {}", Below(7));
    switch (Below(7)) {
      case 0:
        return db_.Execute("DELETE FROM t WHERE " + some);
      case 1: {
        const std::string column = writable_[Below(writable_.size())];
        if (column == "id") return;
        return db_.Execute(
            fmt::format("UPDATE OR IGNORE t SET {} = {} WHERE {}", column, Literal(), some));
      }
      case 2: {
        const std::string column = NewColumn();
        return db_.Execute(
            "ALTER TABLE t ADD " + column + " DEFAULT " +
            Pick({"NULL", "7", "-7", "'3'", "1.0", "1.50", "'it''s ж'", "x'00ff'", "TRUE", "word",
                  "(-(2))", "0x10", "1e3", "''", "9223372036854775808"}));
      }
      case 3:
        return db_.Execute(
            Pick({"VACUUM", "PRAGMA wal_checkpoint", "PRAGMA wal_checkpoint(TRUNCATE)"}));
      default:
        return Insert(Pick({1, 20}));
    }
  }

  // No value is a UUID of tarn's, so this delivers each row as JSON, with the types SQLite has.
  ReadRequest RawRequest() {
    ReadRequest request{.table = "t", .keep_bad_rows = true};
    for (const SourceColumn& column : db_.Read(request).columns)
      request.types[column.name] = "UUID";
    return request;
  }

 private:
  template <typename Item>
  Item Pick(std::initializer_list<Item> items) {
    return std::data(items)[Below(items.size())];
  }

  std::string NewColumn() {
    writable_.push_back(fmt::format("c{}", columns_++));
    return writable_.back() + " " +
           Pick({"", "INT", "REAL", "TEXT", "BLOB", "NUMERIC", "DECIMAL(6,2)", "DATETIME",
                 "BOOLEAN", "FLOATING POINT", "ANY"});
  }

  void Create() {
    std::vector<std::string> parts;
    const int plain_columns = Pick({2, 3, 8, 8, 140});
    for (int i = 0; i < plain_columns; ++i) {
      parts.push_back(NewColumn());
      if (Below(8) == 0) parts.push_back(fmt::format("s{} REAL AS (c1 + 1) STORED", i));
      if (Below(8) == 0) parts.push_back(fmt::format("virtual{} AS (c0)", i));
    }
    std::string key;
    const int kind = Below(4);
    if (kind == 0) {
      const auto place = parts.begin() + Below(parts.size());
      parts.insert(place, Pick({"id INTEGER PRIMARY KEY", "id INTEGER PRIMARY KEY DESC",
                                "id INT PRIMARY KEY", "id integer PRIMARY KEY"}));
      writable_.emplace_back("id");
    } else if (kind == 1) {
      key = Pick({"c0", "c1", "c1 DESC, c0", "c1, c1, c0", "c1 COLLATE NOCASE, c1"});
      parts.push_back("PRIMARY KEY (" + key + ")");
    }
    db_.Execute("CREATE TABLE t (" + Join(parts, ", ") + (key.empty() ? ")" : ") WITHOUT ROWID"));
    if (Below(2) == 0) db_.Execute("CREATE INDEX interleaved ON t (c1)");
  }

  int64_t Integer() {
    const int shift = Below(64);
    return static_cast<int64_t>(random_()) >> shift;
  }

  std::string Literal() {
    switch (Below(8)) {
      case 0:
        return Pick({"NULL", "0", "1", "''", "x''", "2.0", "-0.0", "1e999", "1.25", "'2024-02-29'",
                     "'2024-03-01 10:00:00'", "CAST(x'41ffd8d8' AS TEXT)", "'a' || char(0)"});
      case 1:
        return fmt::format("{}e-3", Integer());
      case 2:
      case 3: {
        const int longest = Below(30) == 0 ? Pick({300, 300, 3000, 40'000}) : 12;
        std::string text;
        for (int i = Below(longest); i > 0; --i) text += Pick({"a", "b", "c", "é", "語", "😀"});
        return Below(4) == 0 ? "CAST('" + text + "' AS BLOB)" : "'" + text + "'";
      }
      default:
        return std::to_string(Integer());
    }
  }

  void Insert(int count) {
    std::string sql = "BEGIN;";
    for (size_t row = 0; row < std::min<size_t>(count, 3000 / writable_.size()); ++row) {
      std::vector<std::string> values;
      for (const std::string& column : writable_) {
        values.push_back(column == "id" ? std::to_string(Integer()) : Literal());
      }
      sql += fmt::format("INSERT OR IGNORE INTO t ({}) VALUES ({});", Join(writable_, ","),
                         Join(values, ","));
    }
    db_.Execute(sql + "COMMIT");
  }

  std::mt19937_64 random_;
  TestDatabase db_;
  std::vector<std::string> writable_;
  int columns_ = 0;
};

// Leaves out the columns that only libsqlite can compute.
ReadRequest Stored(ReadRequest request) {
  for (int i = 0; i < 140; ++i) request.exclude.push_back(fmt::format("virtual{}", i));
  return request;
}

std::multimap<Position, std::string> ByPosition(const Contents& contents) {
  std::multimap<Position, std::string> rows;
  for (size_t i = 0; i < contents.rows.size(); ++i)
    rows.emplace(contents.positions[i], contents.rows[i]);
  for (const BadRow& bad : contents.bad_rows) rows.emplace(bad.position, bad.data);
  return rows;
}

std::vector<std::string> SortedRows(const Contents& contents) {
  std::vector<std::string> rows;
  for (const auto& entry : ByPosition(contents)) rows.push_back(entry.second);
  std::ranges::sort(rows);
  return rows;
}

void ExpectReadersAgree(const TestDatabase& db, ReadRequest request) {
  std::array<Contents, 2> contents;
  for (const bool plain : {false, true}) {
    request.plain_reader = plain;
    const std::unique_ptr<Source> source = db.Open();
    const std::unique_ptr<TableReader> reader = source->OpenTable(request);
    reader->Survey();
    contents.at(plain ? 1 : 0) = ReadSlices(*reader, reader->Plan());
  }
  ASSERT_FALSE(contents[0].ranges.empty()) << "the pages were not decoded";
  ASSERT_TRUE(contents[1].ranges.empty());
  ASSERT_EQ(contents[0].types, contents[1].types);
  const std::vector<std::string> decoded = SortedRows(contents[0]);
  const std::vector<std::string> selected = SortedRows(contents[1]);
  ASSERT_EQ(decoded.size(), selected.size());
  for (size_t i = 0; i < decoded.size(); ++i) ASSERT_EQ(decoded[i], selected[i]);
}

TEST(SqlitePagesTest, DecodeToWhatLibsqliteReads) {
  for (int seed = 0; seed < SeedCount(40) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomTable table(seed);
    for (int i = table.Below(8); i > 0; --i) table.Change();
    ExpectReadersAgree(table.db(), Stored(table.RawRequest()));
    if (table.Below(2) == 0) table.db().Close();
    ExpectReadersAgree(table.db(), Stored({.table = "t", .keep_bad_rows = true}));
    ExpectReadersAgree(table.db(), {.table = "t", .columns = {"c1", "c0"}, .keep_bad_rows = true});
  }
}

// Keeps a copy of the table as a sync does, by reading only the ranges that differ.
class Follower {
 public:
  void CatchUp(TableReader& reader) {
    if (std::exchange(meaning_, reader.Meaning()) != reader.Meaning()) *this = Follower(reader);
    const std::vector<Range> ranges = reader.Fingerprint(ranges_).value();
    const RangeDifference difference = RangeDifference::Of(ranges, ranges_);
    for (const Interval& gone : difference.stale)
      rows_.erase(rows_.lower_bound(gone.first), rows_.upper_bound(gone.last));
    const Contents contents = ReadSlices(reader, reader.Plan(difference.changed));
    const RangeDifference misread = RangeDifference::Of(contents.ranges, difference.changed);
    EXPECT_TRUE(misread.changed.empty() && misread.stale.empty());
    rows_.merge(ByPosition(contents));
    ranges_ = ranges;
  }

  Follower() = default;
  const std::multimap<Position, std::string>& rows() const { return rows_; }

 private:
  explicit Follower(const TableReader& reader) : meaning_(reader.Meaning()) {}

  std::string meaning_;
  std::vector<Range> ranges_;
  std::multimap<Position, std::string> rows_;
};

TEST(SqlitePagesTest, FingerprintsNoticeEveryChange) {
  for (int seed = 0; seed < SeedCount(10) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomTable table(seed);
    Follower follower;
    for (int round = 0; round < 6; ++round, table.Change()) {
      const ReadRequest request = Stored(table.RawRequest());
      // The least has room for 16 ranges.
      const Resources resources = {.memory_bytes = int64_t{16'000} << (2 * table.Below(4))};
      const std::unique_ptr<Source> source = table.db().Open(resources.memory_bytes);
      const std::unique_ptr<TableReader> reader = source->OpenTable(request);
      ASSERT_LE(reader->Fingerprint({})->size(), MostRanges(resources));
      follower.CatchUp(*reader);
      ASSERT_TRUE(follower.rows() == ByPosition(ReadWhole(*reader))) << "round " << round;
    }
  }
}

TEST(SqlitePagesTest, AChangeFarIntoALongValueMovesOneFingerprint) {
  for (const char* const layout : {"", "WITHOUT ROWID"}) {
    TestDatabase db(fmt::format("CREATE TABLE t (id INTEGER PRIMARY KEY, body TEXT) {};", layout) +
                    WithNumbers(300) + "INSERT INTO t SELECT i, printf('%.20000c', 'a') FROM n");
    const auto fingerprint = [&] {
      return db.Open()->OpenTable({.table = "t"})->Fingerprint({}).value();
    };
    const std::vector<Range> before = fingerprint();
    EXPECT_EQ(db.Read().ranges, before);
    db.Execute("UPDATE t SET body = substr(body, 2) || 'b' WHERE id = 77");
    std::vector<Range> changed = fingerprint();
    std::erase_if(changed,
                  [&](const Range& range) { return std::ranges::count(before, range) > 0; });
    EXPECT_EQ(changed.size(), 1) << layout;
  }
}

TEST(SqlitePagesTest, ALargeTableComesInOrderAndInSeveralSlices) {
  const TestDatabase db("CREATE TABLE t (id INTEGER PRIMARY KEY, filler);" + WithNumbers(10'000) +
                        "INSERT INTO t SELECT i * 7919 % 10000, zeroblob(900) FROM n");
  const std::unique_ptr<Source> source = db.Open();
  const std::unique_ptr<TableReader> reader = source->OpenTable({.table = "t", .columns = {"id"}});
  EXPECT_GT(reader->Plan().size(), 2);
  const Contents contents = ReadWhole(*reader);
  ASSERT_EQ(contents.rows.size(), 10'000);
  for (size_t i = 0; i < contents.rows.size(); ++i) ASSERT_EQ(contents.rows[i], std::to_string(i));
  EXPECT_EQ(contents.ranges, reader->Fingerprint({}));
}

TEST(SqlitePagesTest, MorePagesThanMemoryHasBitsForAreRefused) {
  const TestDatabase db("CREATE TABLE t (a); INSERT INTO t VALUES (zeroblob(500000))");
  EXPECT_THAT(ErrorOf(ErrorKind::kSource, [&] { db.Open(100)->OpenTable({.table = "t"}); }),
              HasSubstr("124 pages need 124 B of memory, and there is 100 B / raise --memory"));
}

TEST(SqliteDamageTest, RandomDamageGivesRowsOrAnError) {
  int refusals = 0;
  for (int seed = 0; seed < SeedCount(12); ++seed) {
    SCOPED_TRACE(seed);
    RandomTable table(seed);
    table.Change();
    table.db().Close();
    const std::string sound = table.db().Bytes();
    for (int round = 0; round < 25; ++round) {
      std::string bytes = sound;
      for (int i = table.Below(6); i >= 0; --i) {
        // Most of a page's structure is in its first bytes.
        const size_t block = size_t{512} * table.Below(bytes.size() / 512);
        const size_t at = block + table.Below(i % 2 == 0 ? 16 : 512);
        bytes[at] = static_cast<char>(table.Below(256));
      }
      table.db().SetBytes(bytes);
      try {
        const std::unique_ptr<Source> source = table.db().Open();
        const auto reader = source->OpenTable(Stored({.table = "t", .keep_bad_rows = true}));
        reader->Fingerprint({});
        ReadWhole(*reader);
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::kSource) << error.what();
        ++refusals;
      }
    }
  }
  EXPECT_GT(refusals, 50);
}

TEST(SqliteDamageTest, SaysWhatIsWrong) {
  constexpr size_t kPage = 4096;
  TestDatabase db("CREATE TABLE t (v); INSERT INTO t VALUES (zeroblob(10000));" +
                  WithNumbers(2000) + "INSERT INTO t SELECT i FROM n");
  db.Close();
  const std::string sound = db.Bytes();
  const auto error = [&](const std::string& bytes) {
    db.SetBytes(bytes);
    return ErrorOf(ErrorKind::kSource, [&] { db.Read(); });
  };
  const auto patched = [&](size_t at, std::initializer_list<char> patch) {
    return std::string(sound).replace(at, patch.size(), patch);
  };
  EXPECT_THAT(error("id,name\n1,ann\n"), HasSubstr("not a SQLite database, or is encrypted"));
  EXPECT_THAT(error(""), HasSubstr("no tables at all"));
  EXPECT_THAT(error(sound.substr(0, 50)), HasSubstr("truncated"));
  EXPECT_THAT(error(sound.substr(0, sound.size() - 1)), HasSubstr("truncated"));
  EXPECT_THAT(error(patched(16, {0, 3})), HasSubstr("page size"));
  EXPECT_THAT(error(patched(100, {0})), HasSubstr("app.db' is corrupt"));
  // Page 2 is the root, 3 and 4 are the long value's, and 5 is a leaf.
  EXPECT_THAT(error(patched(kPage + 8, {0, 0, 0, 2})), HasSubstr("page 2 is referred to twice"));
  EXPECT_THAT(error(patched(kPage + 8, {1, 0, 0, 0})), HasSubstr("is not in the file"));
  EXPECT_THAT(error(patched(2 * kPage, {0, 0, 0, 3})), HasSubstr("page 3 is in a chain"));
  EXPECT_THAT(error(patched(2 * kPage, {0, 0, 0, 0})), HasSubstr("page 3 is in a chain"));
  EXPECT_THAT(error(patched((4 * kPage) + 3, {127, 0})), HasSubstr("impossible number of cells"));
  EXPECT_THAT(error(patched((4 * kPage) + 8, {127, 0})), HasSubstr("misplaced cell"));
}

}  // namespace
}  // namespace tarn
