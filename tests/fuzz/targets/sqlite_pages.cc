// The bytes are a database. If libsqlite finds it sound, its pages decode to what libsqlite reads.
#include <fcntl.h>

#include "tests/fuzz/sqlite_rows.h"
#include "tests/fuzz/target.h"

namespace tarn::fuzz {
namespace {

using namespace sqlite;

bool IsSound(const Snapshot& snapshot) {
  SqliteStatement check = snapshot.db().Prepare("PRAGMA integrity_check(1)");
  return check.Next() && check.Text(0) == "ok";
}

void CheckTable(const Snapshot& snapshot, const std::string& table) {
  const Relation relation = Relation::Describe(snapshot, {.table = table});
  const std::unique_ptr<Scanner> scanner = MakePageScanner(snapshot, relation, kSmallMachine);
  if (!scanner) return;
  std::optional<SqliteRows> decoded;
  if (!Refuses([&] { decoded.emplace(*scanner, relation); }))
    Require(scanner->Fingerprint() == decoded->ranges, "reading gives the same fingerprints");
  if (!IsSound(snapshot)) return;
  const SqliteRows read(*MakeStatementScanner(snapshot, relation), relation);
  // libsqlite drops the odd last byte of UTF-16, which tarn refuses as text.
  const auto is_odd = [](const std::string& row) { return row.find('\xff') != std::string::npos; };
  if (decoded && snapshot.encoding() != TextEncoding::kUtf8 &&
      std::ranges::any_of(decoded->all, is_odd)) {
    return;
  }
  Require(decoded.has_value(), "a sound table is decoded");
  Require(decoded->all == read.all, "the rows are those that libsqlite reads");
}

const Listed kTarget("sqlite_pages", [](std::string_view bytes) {
  const std::string path = FreshFolder() + "/app.db";
  File::Open(path, O_WRONLY | O_CREAT).WriteAt(0, bytes);
  Refuses([&] {
    const Snapshot snapshot(path, {});
    for (const SourceTable& table : ListRelations(snapshot))
      Refuses([&] { CheckTable(snapshot, table.name); });
  });
});

}  // namespace
}  // namespace tarn::fuzz
