// Reading a database while its own program writes.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sqlite3.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <set>
#include <thread>

#include "base/file.h"
#include "tests/connectors/sqlite_testing.h"

namespace tarn {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kOneRow = "CREATE TABLE t (v INT); INSERT INTO t VALUES (1);";
const std::string kWal = "PRAGMA journal_mode = WAL;";

void WaitForLocks(TestDatabase& db) { sqlite3_busy_timeout(db.writer().handle(), 60'000); }

Contents ReadUntilWhole(Source& source, const ReadRequest& request) {
  try {
    return ReadWhole(*source.OpenTable(request));
  } catch (const StateLost&) {
    return ReadWhole(*source.OpenTable(request));  // The second state is never lost.
  }
}

// There is none until the file's times can be trusted.
std::string AwaitStamp(const TestDatabase& db) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (auto stamp = db.Open()->OpenTable({.table = "t"})->Stamp()) return *stamp;
  }
}

// What a crash of the writer would leave at this moment.
void CopyFiles(const TestDatabase& from, TestDatabase& to, const std::string& suffix) {
  to.Close();
  to.SetBytes(from.Bytes());
  File::Open(to.path() + suffix, O_WRONLY | O_CREAT)
      .WriteAt(0, ReadFileIfPresent(from.path() + suffix).value());
}

TEST(SqliteLiveTest, SeesCommitsInTheWalAndNothingElse) {
  TestDatabase db(kWal + "PRAGMA wal_autocheckpoint = 0;" + kOneRow +
                  "PRAGMA wal_checkpoint; INSERT INTO t VALUES (2); PRAGMA cache_size = 1; BEGIN;" +
                  WithNumbers(20'000) + "INSERT INTO t SELECT 3 FROM n");
  const Contents contents = db.Read();
  EXPECT_THAT(contents.rows, ElementsAre("1", "2"));
  EXPECT_FALSE(contents.ranges.empty());
  db.Execute("COMMIT");
}

TEST(SqliteLiveTest, AWalWriterNeverWaitsAndAllReadersShareOneState) {
  for (const char* const first : {"", "PRAGMA wal_checkpoint"}) {
    TestDatabase db(kWal + kOneRow + first);
    const std::unique_ptr<Source> source = db.Open();
    for (const bool plain : {false, true, false}) {
      const auto reader = source->OpenTable({.table = "t", .plain_reader = plain});
      db.Execute("UPDATE t SET v = v + 1; PRAGMA wal_checkpoint(TRUNCATE); VACUUM");
      EXPECT_THAT(ReadWhole(*reader).rows, ElementsAre("1"));
    }
    EXPECT_THAT(db.Read().rows, ElementsAre("4"));
  }
}

TEST(SqliteLiveTest, AnIdleWalDatabaseGetsNoFilesBesideIt) {
  TestDatabase db(kWal + kOneRow);
  db.Close();
  EXPECT_THAT(db.Read().rows, ElementsAre("1"));
  EXPECT_THAT(db.Read({.plain_reader = true}).rows, ElementsAre("1"));
  EXPECT_THAT(db.Files(), ElementsAre("app.db"));
}

TEST(SqliteLiveTest, AWriterMayArriveAtAnIdleWalDatabase) {
  TestDatabase db(kWal + kOneRow);
  db.Close();
  const std::unique_ptr<Source> source = db.Open();
  std::unique_ptr<TableReader> reader = source->OpenTable({.table = "t"});
  db.Execute("UPDATE t SET v = 2; PRAGMA wal_checkpoint(TRUNCATE)");
  db.Close();
  EXPECT_THROW(ReadWhole(*reader), StateLost);

  reader.reset();
  reader = source->OpenTable({.table = "t"});
  db.Execute("UPDATE t SET v = 3; PRAGMA wal_checkpoint(TRUNCATE)");
  EXPECT_THAT(ReadWhole(*reader).rows, ElementsAre("2"));
}

TEST(SqliteLiveTest, ReadsAWalThatWasCopiedWithoutItsIndex) {
  const TestDatabase db(kWal + kOneRow);
  TestDatabase copy;
  CopyFiles(db, copy, "-wal");
  const std::string before = copy.Bytes();
  EXPECT_THAT(copy.Read().rows, ElementsAre("1"));
  EXPECT_THAT(copy.Files(), ElementsAre("app.db", "app.db-wal"));
  EXPECT_EQ(copy.Bytes(), before);
}

TEST(SqliteLiveTest, GivesWayToAJournalWriterAndThenReadsACopy) {
  TestDatabase db(kOneRow);
  const std::unique_ptr<Source> source = db.Open();
  db.Execute("UPDATE t SET v = 2");  // A source without a reader holds no lock.

  std::unique_ptr<TableReader> reader = source->OpenTable({.table = "t"});
  WaitForLocks(db);
  db.Execute("UPDATE t SET v = 3");
  EXPECT_THROW(reader->Fingerprint({}), StateLost);
  EXPECT_THROW(ReadWhole(*reader), StateLost);

  db.Close();
  for (const bool plain : {false, true}) {
    reader.reset();
    reader = source->OpenTable({.table = "t", .plain_reader = plain});
    db.Execute("UPDATE t SET v = v + 1");
    EXPECT_THAT(ReadWhole(*reader).rows, ElementsAre("3"));
  }
}

TEST(SqliteLiveTest, RefusesHalfATransaction) {
  TestDatabase db(kOneRow + WithNumbers(20'000) + "INSERT INTO t SELECT 1 FROM n;" +
                  "PRAGMA cache_size = 1; BEGIN; UPDATE t SET v = 2");
  TestDatabase crashed;
  CopyFiles(db, crashed, "-journal");
  EXPECT_THAT(ErrorOf(ErrorKind::kSource, [&] { crashed.Read(); }), HasSubstr("writer crashed"));
  crashed.Execute("SELECT * FROM t");
  EXPECT_EQ(crashed.Read().rows.front(), "1");
}

TEST(SqliteLiveTest, EveryReadIsOneCommit) {
  for (const std::string mode : {"WAL", "DELETE"}) {
    SCOPED_TRACE(mode);
    TestDatabase db("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = " + mode +
                    "; PRAGMA wal_autocheckpoint = 50; CREATE TABLE t (v INT, filler);" +
                    WithNumbers(300) + "INSERT INTO t SELECT 0, NULL FROM n");
    WaitForLocks(db);
    const std::jthread writer([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        db.Execute("UPDATE t SET v = v + 1, filler = zeroblob((v * 997 + rowid) % 1500)");
        std::this_thread::sleep_for(std::chrono::microseconds(500));
      }
    });
    for (std::set<std::string> seen; seen.size() < 30;) {
      const Contents contents = ReadUntilWhole(
          *db.Open(), {.table = "t", .columns = {"v"}, .plain_reader = seen.size() % 4 == 0});
      ASSERT_EQ(contents.rows, std::vector(300, contents.rows.at(0)));
      seen.insert(contents.rows[0]);
    }
  }
}

TEST(SqliteLiveTest, AQueryHasAStampUnlessItDependsOnTheClockOrChance) {
  const TestDatabase db(std::string(kOneRow) + "CREATE VIEW v AS SELECT abs(RANDOM()) FROM t");
  AwaitStamp(db);
  const auto stamped = [&](const std::string& query) {
    return db.Open()->OpenTable({.query = query})->Stamp().has_value();
  };
  EXPECT_TRUE(stamped("SELECT sum(v), upper('a'), rank() OVER () FROM t"));
  EXPECT_FALSE(stamped("SELECT * FROM v"));
  EXPECT_FALSE(stamped("SELECT v FROM t WHERE v < unixepoch()"));
  EXPECT_FALSE(stamped("SELECT CURRENT_DATE"));
}

TEST(SqliteLiveTest, AStampRepeatsOnlyIfNothingChanged) {
  for (const std::string& mode : {kWal, std::string()}) {
    TestDatabase db(mode + kOneRow);
    const std::string first = AwaitStamp(db);
    EXPECT_EQ(AwaitStamp(db), first);
    db.Execute("UPDATE t SET v = 2");
    EXPECT_NE(db.Open()->OpenTable({.table = "t"})->Stamp(), first);
    EXPECT_NE(AwaitStamp(db), first);
  }
}

}  // namespace
}  // namespace tarn
