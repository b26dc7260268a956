// The bytes are a writer's steps, since libsqlite discards a WAL whose own bytes are random. Each
// snapshot keeps the rows that were committed when it was taken, whatever the writer does later.
#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <array>
#include <deque>

#include "tests/fuzz/sqlite_rows.h"
#include "tests/fuzz/target.h"

namespace tarn::fuzz {
namespace {

using namespace sqlite;

constexpr size_t kMostSteps = 40;
constexpr size_t kMostSnapshots = 3;

// Each takes a key and a size.
constexpr auto kWrites = std::to_array<std::string_view>({
    "REPLACE INTO t VALUES ({0}, printf('%.*c', {1}, 'a'))",
    "REPLACE INTO t VALUES ({0}, printf('%.*c', 20 * {1}, 'b'))",
    "REPLACE INTO t SELECT id + {0}, v FROM t LIMIT {1} / 8",
    "UPDATE t SET v = substr(v, 2) || {1} % 10 WHERE id >= {0}",
    "DELETE FROM t WHERE id BETWEEN {0} AND {0} + {1}",
    "BEGIN",
    "COMMIT",
    "ROLLBACK",
    "SAVEPOINT s",
    "ROLLBACK TO s",
    "VACUUM",
    "PRAGMA incremental_vacuum",
    "PRAGMA wal_checkpoint(PASSIVE)",
    "PRAGMA wal_checkpoint(RESTART)",
    "PRAGMA wal_checkpoint(TRUNCATE)",
});

struct Reading {
  explicit Reading(const std::string& path)
      : snapshot(path, {}),
        relation(Relation::Describe(snapshot, {.table = "t"})),
        committed(*MakeStatementScanner(snapshot, relation), relation) {}

  SqliteRows Decode() const {
    Require(snapshot.pages() != nullptr, "the WAL is understood");
    return {*MakePageScanner(snapshot, relation, kSmallMachine), relation};
  }

  Snapshot snapshot;
  Relation relation;
  SqliteRows committed;
};

void CheckFingerprints(SqliteRows before, SqliteRows after) {
  for (const Range& range : before.ranges) {
    const Position page = range.positions.first;
    Require(
        std::ranges::count(after.ranges, range) == 0 || before.by_page[page] == after.by_page[page],
        "a page with the same fingerprint has the same rows");
  }
}

void Check(const std::deque<Reading>& readings) {
  for (const Reading& reading : readings) {
    const SqliteRows decoded = reading.Decode();
    Require(decoded.all == reading.committed.all, "a snapshot keeps its rows");
    CheckFingerprints(decoded, readings.back().Decode());
  }
}

const Listed kTarget("sqlite_wal", [](std::string_view bytes) {
  Input input(bytes);
  const std::string path = FreshFolder() + "/app.db";
  // The writer is in this process, and would lose its locks whenever a snapshot closed these.
  std::array<std::shared_ptr<const File>, 2> kept_open;
  const SqliteConnection writer(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, ErrorKind::kIo,
                                0);
  writer.Execute(
      fmt::format("PRAGMA synchronous = OFF; PRAGMA page_size = 512; PRAGMA auto_vacuum = {};"
                  "PRAGMA journal_mode = WAL; PRAGMA cache_size = 2;"
                  "CREATE TABLE t (id INTEGER PRIMARY KEY, v) {}",
                  bytes.size() % 3, input.Byte() % 2 == 0 ? "" : "WITHOUT ROWID"));
  kept_open = {OpenSharedFile(path), OpenSharedFile(path + "-shm")};
  std::deque<Reading> readings;
  for (size_t step = 0; step < kMostSteps && !input.rest().empty(); ++step) {
    const size_t choice = input.Byte() % (kWrites.size() + 3);
    if (choice < kWrites.size()) {
      const int key = input.Byte();
      Refuses(
          [&] { writer.Execute(fmt::format(fmt::runtime(kWrites[choice]), key, input.Byte())); });
      continue;
    }
    Check(readings);
    const bool ends_one = choice == kWrites.size();
    if (!readings.empty() && (ends_one || readings.size() == kMostSnapshots)) readings.pop_front();
    if (!ends_one) readings.emplace_back(path);
  }
  Check(readings);

  // A frame that changes under a reader gives any rows, or an error.
  const File wal = File::Open(path + "-wal", O_RDWR);
  while (!input.rest().empty() && wal.Size() > 0) {
    const int64_t frame = input.Byte();
    const int64_t offset = 32 + (frame * (24 + 512)) + input.Byte();
    wal.WriteAt(offset % wal.Size(), std::string(1, static_cast<char>(input.Byte())));
  }
  Refuses([&] {
    const Reading damaged(path);
    if (damaged.snapshot.pages() != nullptr) damaged.Decode();
  });
});

}  // namespace
}  // namespace tarn::fuzz
