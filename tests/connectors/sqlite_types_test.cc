// What SQLite's tables and values become.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sqlite3.h>

#include "base/text.h"
#include "connectors/registry.h"
#include "tests/connectors/sqlite_testing.h"

namespace tarn {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string Summary(const Contents& contents) {
  return contents.types + ": " + Join(contents.rows, ", ");
}

std::string Insert(std::string_view values) {
  return fmt::format("INSERT INTO t VALUES ({});", Join(SplitList(values), "), ("));
}

// A first sync of one column.
std::string Inferred(std::string_view declared, std::string_view values) {
  return Summary(
      TestDatabase(fmt::format("CREATE TABLE t (v {});", declared) + Insert(values)).Read());
}

// A value under --type, or "refused".
std::string Chosen(const std::string& type, std::string_view value, const std::string& zone = "") {
  const TestDatabase db("CREATE TABLE t (v);" + Insert(value));
  const Contents contents =
      db.Read({.types = {{"V", type}}, .timezone = zone, .keep_bad_rows = true});
  return contents.rows.empty() ? "refused" : contents.rows[0];
}

// A sync that follows one which saw only `before`.
std::string Later(std::string_view declared, std::string_view before, std::string_view added) {
  TestDatabase db(fmt::format("CREATE TABLE t (v {});", declared) + Insert(before));
  const std::vector<SourceColumn> known = db.Read().columns;
  db.Execute(Insert(added));
  return Summary(db.Read({.known = known, .may_become_text = false, .keep_bad_rows = true}));
}

TEST(SqliteTypesTest, StartFromTheDeclaration) {
  EXPECT_EQ(Inferred("TINYINT", "-9223372036854775808, NULL"), "BIGINT: -9223372036854775808, ∅");
  EXPECT_EQ(Inferred("FLOAT", "2, 0.1, -1e999"), "DOUBLE: 2, 0.1, -inf");
  EXPECT_EQ(Inferred("VARCHAR(2)", "'longer', '', 7"), "VARCHAR: longer, , 7");
  EXPECT_EQ(Inferred("BLOB", "x'41', 'b'"), "BLOB: A, b");
  EXPECT_EQ(Inferred("Boolean", "1, 0, NULL"), "BOOLEAN: true, false, ∅");
  EXPECT_EQ(Inferred("NUMERIC(10, 2)", "0.99, -3, 19.1"), "DECIMAL(10,2): 0.99, -3.00, 19.10");
  EXPECT_EQ(Inferred("DATE", "'2024-02-29', '0001-01-01'"), "DATE: 2024-02-29, 0001-01-01");
  EXPECT_EQ(Inferred("TIME", "'10:30', '23:59:59.25'"), "TIME: 10:30:00.000000, 23:59:59.250000");
}

TEST(SqliteTypesTest, WidenUntilEveryValueIsHeld) {
  EXPECT_EQ(Inferred("INTEGER", "1, '', 1.5"), "DOUBLE: 1, ∅, 1.5");
  EXPECT_EQ(Inferred("INTEGER", "1, '', 1.5, 'n/a'"), "VARCHAR: 1, , 1.5, n/a");
  EXPECT_EQ(Inferred("INTEGER", "9007199254740993, 0.5"), "VARCHAR: 9007199254740993, 0.5");
  EXPECT_EQ(Inferred("INTEGER", "9007199254740994, 0.5"), "DOUBLE: 9.007199254740994e+15, 0.5");
  EXPECT_EQ(Inferred("INTEGER", "9223372036854775807, 0.5"), "VARCHAR: 9223372036854775807, 0.5");
  EXPECT_EQ(Inferred("REAL", "2, 'x'"), "VARCHAR: 2.0, x");
  EXPECT_EQ(Inferred("BOOLEAN", "1, 2"), "BIGINT: 1, 2");
  EXPECT_EQ(Inferred("DECIMAL(3,2)", "1.5, 10"), "DECIMAL(18,2): 1.50, 10.00");
  EXPECT_EQ(Inferred("DECIMAL(3,2)", "1.5, 1.005"), "DOUBLE: 1.5, 1.005");
  EXPECT_EQ(Inferred("DATE", "'2023-02-29'"), "VARCHAR: 2023-02-29");
  EXPECT_EQ(Inferred("DATE", "'2024-03-01', '2024-03-01 10:00'"),
            "TIMESTAMPTZ: 2024-03-01 00:00:00.000000Z, 2024-03-01 10:00:00.000000Z");
  EXPECT_EQ(Inferred("DATETIME", "1709287200"), "BIGINT: 1709287200");
  EXPECT_EQ(Inferred("DATETIME", "1709287200, '2024-03-01'"), "VARCHAR: 1709287200, 2024-03-01");
  EXPECT_EQ(Inferred("TEXT", "'a', x'62'"), "VARCHAR: a, b");
  EXPECT_EQ(Inferred("TEXT", "'a', x'ff'"), "BLOB: a, \xff");
}

TEST(SqliteTypesTest, ValuesTellWhereNothingIsDeclared) {
  EXPECT_EQ(Inferred("", "1, '', NULL"), "BIGINT: 1, ∅, ∅");
  EXPECT_EQ(Inferred("", "1.0, 2.0"), "DOUBLE: 1, 2");
  EXPECT_EQ(Inferred("", "'007', 7"), "VARCHAR: 007, 7");
  EXPECT_EQ(Inferred("", "''"), "VARCHAR: ");
  EXPECT_EQ(Inferred("", "x'41'"), "BLOB: A");
  EXPECT_EQ(Inferred("MONEY", "1.25"), "DOUBLE: 1.25");
}

TEST(SqliteTypesTest, ALateValueWidensTheColumnAndIsNamed) {
  for (const bool plain : {false, true}) {
    const TestDatabase db("CREATE TABLE t (n INT, sparse, blank, at DATETIME);" +
                          WithNumbers(20'000) +
                          "INSERT INTO t SELECT i, NULL, '', NULL FROM n;"
                          "UPDATE t SET n = 0.5, sparse = 1, blank = 2, at = 3 WHERE n = 20000");
    const Contents contents = db.Read({.plain_reader = plain});
    EXPECT_EQ(contents.types, "DOUBLE|BIGINT|BIGINT|BIGINT");
    EXPECT_EQ(contents.rows.back(), "0.5|1|2|3");
    EXPECT_THAT(
        contents.notes,
        AllOf(
            HasSubstr("column 'n' is DOUBLE, not BIGINT: rowid 20000 holds 0.5"),
            HasSubstr("'blank' is BIGINT, the type of its values; 19,999 empty texts became NULL"),
            HasSubstr("--type at=epoch_s")));
    // Without the blank column, which asks for a survey at once.
    EXPECT_EQ(db.Read({.columns = {"sparse"}, .plain_reader = plain}).types, "BIGINT");
  }
}

TEST(SqliteTypesTest, LaterSyncsWidenOnlyWithoutLoss) {
  EXPECT_EQ(Later("INT", "1", "1.5, 'n/a'"), "DOUBLE: 1, 1.5");
  EXPECT_EQ(Later("INT", "9007199254740993", "1.5"), "BIGINT: 9007199254740993");
  EXPECT_EQ(Later("INT", "NULL", "'n/a'"), "BIGINT: ∅");
  EXPECT_EQ(Later("INT", "'n/a'", "1"), "VARCHAR: n/a, 1");
  EXPECT_EQ(Later("TEXT", "'a'", "x'ff'"), "VARCHAR: a");
  EXPECT_EQ(Later("DATE", "'2024-03-01'", "'soon', 5"), "DATE: 2024-03-01");
  // Columns that have held nothing yet.
  EXPECT_EQ(Later("", "NULL", "7"), "BIGINT: ∅, 7");
  EXPECT_EQ(Later("", "NULL", "'x'"), "VARCHAR: ∅, x");
  EXPECT_EQ(Later("DATETIME", "NULL", "5, 'soon'"), "BIGINT: ∅, 5");
}

TEST(SqliteTypesTest, ChosenNumbersAreNeverRoundedOrWrapped) {
  EXPECT_EQ(Chosen("TINYINT", "-128"), "-128");
  EXPECT_EQ(Chosen("TINYINT", "128"), "refused");
  EXPECT_EQ(Chosen("UINTEGER", "-1"), "refused");
  EXPECT_EQ(Chosen("UBIGINT", "'18446744073709551615'"), "18446744073709551615");
  EXPECT_EQ(Chosen("BIGINT", "2.0"), "2");
  EXPECT_EQ(Chosen("BIGINT", "2.5"), "refused");
  EXPECT_EQ(Chosen("BIGINT", "1152921504606846976.0"), "1152921504606846976");
  EXPECT_EQ(Chosen("BIGINT", "'1.5e3'"), "1500");
  EXPECT_EQ(Chosen("BIGINT", "'7 up'"), "refused");
  EXPECT_EQ(Chosen("BIGINT", "''"), "∅");
  EXPECT_EQ(Chosen("FLOAT", "0.1"), "0.1");
  EXPECT_EQ(Chosen("FLOAT", "16777217"), "refused");
  EXPECT_EQ(Chosen("DOUBLE", "'0.10'"), "0.1");
  EXPECT_EQ(Chosen("DOUBLE", "'9007199254740993'"), "refused");
  EXPECT_EQ(Chosen("DECIMAL(5,2)", "1.005"), "refused");
  EXPECT_EQ(Chosen("DECIMAL(5,2)", "1000"), "refused");
  EXPECT_EQ(Chosen("DECIMAL(5,2)", "1e999"), "refused");
  EXPECT_EQ(Chosen("DECIMAL(38,20)", "0.1"), "0.10000000000000000000");
  EXPECT_EQ(Chosen("DECIMAL(38,2)", "'-12345678901234567890.12'"), "-12345678901234567890.12");
  EXPECT_EQ(Chosen("BOOLEAN", "'F'"), "false");
  EXPECT_EQ(Chosen("BOOLEAN", "2"), "refused");
}

TEST(SqliteTypesTest, ChosenTextTypesAreChecked) {
  EXPECT_EQ(Chosen("JSON", "'{\"a\": 1}'"), "{\"a\": 1}");
  EXPECT_EQ(Chosen("JSON", "'{\"a\":'"), "refused");
  EXPECT_EQ(Chosen("JSON", "'1' || char(0)"), "refused");
  EXPECT_EQ(Chosen("UUID", "'30313233-3435-3637-3839-4A4B4c4d4e4f'"), "0123456789JKLMNO");
  EXPECT_EQ(Chosen("UUID", "x'303132333435363738394a4b4c4d4e4f'"), "0123456789JKLMNO");
  EXPECT_EQ(Chosen("UUID", "'30313233-3435-3637-3839-4a4b4c4d4e4g'"), "refused");
  EXPECT_THAT(ErrorOf(ErrorKind::kUsage, [] { Chosen("TINYNT", "1"); }), HasSubstr("'TINYNT'"));
}

TEST(SqliteTypesTest, TimesHaveManySpellings) {
  for (const char* const text :
       {"'2024-03-01 10:00:00'", "'2024-03-01T12:00:00+02:00'", "'2024-03-01T10:00Z'",
        "'2024-03-01 04:30:00.000000000 -0530'", "'2024-03-01 10:00:00 UTC'"}) {
    EXPECT_EQ(Chosen("TIMESTAMPTZ", text), "2024-03-01 10:00:00.000000Z") << text;
  }
  for (const char* const text :
       {"'2024-03-01 24:00:00'", "'2024-03-01 10:60:00'", "'2024-03-01 10:00:60'",
        "'2024-13-01 10:00:00'", "'2024-04-31 10:00:00'", "'2024-03-01 10:00:0x'",
        "'2024-03-01_10:00:00'", "'2024-03-01 10-00-00'", "'2024-03-01 10:00:00.'",
        "'2024-03-01 10:00:00.0000001'", "'2024-03-01 10:00:00+'", "'2024-03-01 10:00:00 '", "5"}) {
    EXPECT_EQ(Chosen("TIMESTAMPTZ", text), "refused") << text;
  }
  EXPECT_EQ(Chosen("DATE", "'2024-03-01 00:00:00'"), "2024-03-01");
  EXPECT_EQ(Chosen("DATE", "'2024-03-01 00:00:01'"), "refused");
  EXPECT_EQ(Chosen("epoch_s", "1709287200.25"), "2024-03-01 10:00:00.250000Z");
  EXPECT_EQ(Chosen("epoch_s", "'-1.5'"), "1969-12-31 23:59:58.500000Z");
  EXPECT_EQ(Chosen("epoch_s", "1709287200500"), "refused");
  EXPECT_EQ(Chosen("epoch_ms", "1709287200500"), "2024-03-01 10:00:00.500000Z");
  EXPECT_EQ(Chosen("julian", "julianday('2024-03-01 10:00:00.123')"),
            "2024-03-01 10:00:00.123000Z");
}

TEST(SqliteTypesTest, TimesWithoutAZoneTakeTheGivenOne) {
  const TestDatabase db("CREATE TABLE t (v DATETIME);" +
                        Insert("'2024-01-15 00:30:00', '2024-07-15 00:30:00', '2024-07-15 00:30Z',"
                               "'2024-03-31 02:30:00', '2024-10-27 02:30:00'"));
  const Contents contents = db.Read({.timezone = "europe/berlin"});
  EXPECT_THAT(contents.rows,
              ElementsAre("2024-01-14 23:30:00.000000Z", "2024-07-14 22:30:00.000000Z",
                          "2024-07-15 00:30:00.000000Z", "2024-03-31 01:30:00.000000Z",
                          "2024-10-27 00:30:00.000000Z"));
  EXPECT_THAT(contents.notes, AllOf(HasSubstr("1 time that the clocks skipped"),
                                    HasSubstr("1 time that the clocks showed twice")));
  EXPECT_EQ(Chosen("TIMESTAMPTZ", "'2024-03-01 10:00'", "+05:30"), "2024-03-01 04:30:00.000000Z");
  EXPECT_EQ(Chosen("TIMESTAMP", "'2024-03-01 10:00'", "Asia/Tokyo"), "2024-03-01 10:00:00.000000");
  EXPECT_EQ(Chosen("TIMESTAMP", "'2024-03-01 10:00Z'", "Asia/Tokyo"), "2024-03-01 19:00:00.000000");
  EXPECT_THAT(ErrorOf(ErrorKind::kUsage, [&] { db.Read({.timezone = "Europe/Berlim"}); }),
              HasSubstr("did you mean 'Europe/Berlin'"));
}

TEST(SqliteTypesTest, ATimeIsReadTheSameAfterOthersOfItsMinute) {
  const std::string values =
      "'2024-03-01 10:00:07', '2024-03-01 10:00:59', '2024-03-01 10:00:60', '2024-03-01 10:00+02',"
      "'2024-03-01 10:00:00', '2024-03-01 10:00:0x', '2024-03-01 10:01:00', '2024-03-01 "
      "10:01:01.5',"
      "'2024-10-27 02:30:00', '2024-10-27 02:30:01'";
  std::vector<std::string> alone;
  for (const std::string& value : SplitList(values)) {
    alone.push_back(Chosen("TIMESTAMPTZ", value, "Europe/Berlin"));
  }
  ASSERT_EQ(std::erase(alone, "refused"), 2);
  const TestDatabase db("CREATE TABLE t (v);" + Insert(values));
  const Contents contents = db.Read(
      {.types = {{"v", "TIMESTAMPTZ"}}, .timezone = "Europe/Berlin", .keep_bad_rows = true});
  EXPECT_EQ(contents.rows, alone);
  EXPECT_THAT(contents.notes, HasSubstr("2 times that the clocks showed twice"));
}

TEST(SqliteTypesTest, BrokenTextIsRefusedOrKeptWhole) {
  // Laid end to end, rows 2 and 3 would make a valid character.
  const TestDatabase db(
      "CREATE TABLE t (s TEXT, r REAL, secret); INSERT INTO t VALUES ('ok', 1, 0),"
      "(CAST(x'41c3' AS TEXT), 1e999, 0), (CAST(x'a9' AS TEXT), NULL, 0), ('fine', 4, 0)");
  EXPECT_THAT(ErrorOf(ErrorKind::kData, [&] { db.Read(); }),
              AllOf(HasSubstr("column 's' in rowid 2 of 't': x'41c3' is not valid UTF-8"),
                    HasSubstr("--type s=BLOB")));
  EXPECT_EQ(db.Read({.columns = {"s"}, .types = {{"s", "BLOB"}}}).rows[1], "A\xc3");

  const Contents kept = db.Read({.exclude = {"secret"}, .keep_bad_rows = true});
  EXPECT_THAT(kept.rows, ElementsAre("ok|1", "fine|4"));
  ASSERT_EQ(kept.bad_rows.size(), 2);
  EXPECT_EQ(kept.bad_rows[0].data, R"({"s":{"hex":"41c3"},"r":"Inf"})");
  EXPECT_EQ(kept.bad_rows[1].row, "rowid 3");
  EXPECT_EQ(kept.bad_rows[1].position, kept.positions[0]);
}

TEST(SqliteRelationsTest, BadRowsWithoutARowidAreNamedByKeyOrNumber) {
  const TestDatabase db(
      "CREATE TABLE t (a TEXT, b INT, PRIMARY KEY (b, a)) WITHOUT ROWID;"
      "INSERT INTO t VALUES ('1', 1), ('x', 2); CREATE VIEW v AS SELECT * FROM t");
  ReadRequest request{.types = {{"a", "INT"}}, .keep_bad_rows = true};
  EXPECT_EQ(db.Read(request).bad_rows.at(0).row, "the row (b = 2, a = 'x')");
  request.table = "v";
  EXPECT_EQ(db.Read(request).bad_rows.at(0).row, "row 2");
}

TEST(SqliteRelationsTest, KnowsWhichKeysMayBeReused) {
  const auto key = [](const std::string& definition) {
    const TestDatabase db("CREATE TABLE t " + definition);
    const auto found = db.Open()->OpenTable({.table = "T"})->primary_key();
    return Join(found.columns, ",") + (found.reusable ? " reusable" : "");
  };
  EXPECT_EQ(key("(a)"), "");
  EXPECT_EQ(key("(a INTEGER PRIMARY KEY)"), "a reusable");
  EXPECT_EQ(key("(a INTEGER, PRIMARY KEY (a DESC))"), "a reusable");
  EXPECT_EQ(key("(a INTEGER PRIMARY KEY AUTOINCREMENT)"), "a");
  EXPECT_EQ(key("(a INTEGER PRIMARY KEY) WITHOUT ROWID"), "a");
  EXPECT_EQ(key("(a INT, b, PRIMARY KEY (b, a))"), "b,a");
}

TEST(SqliteRelationsTest, ListsWhatAWildcardPassesOver) {
  const TestDatabase db(
      "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT); CREATE VIEW v AS SELECT 1;"
      "CREATE VIRTUAL TABLE words USING fts5(body); INSERT INTO words VALUES ('hello');"
      "PRAGMA writable_schema = ON; INSERT INTO sqlite_schema VALUES"
      "('table', 'x', 'x', 0, 'CREATE VIRTUAL TABLE x USING absent(v)')");
  std::map<std::string, std::string> tables;
  for (const SourceTable& table : db.Open()->ListTables()) tables[table.name] = table.skipped_as;
  EXPECT_FALSE(tables.contains("sqlite_sequence"));
  EXPECT_EQ(tables.at("t"), "");
  EXPECT_EQ(tables.at("v"), "a view");
  EXPECT_EQ(tables.at("words"), "a virtual table");
  EXPECT_EQ(tables.at("words_data"), "a shadow table");
  EXPECT_EQ(Summary(db.Read({.table = "words"})), "VARCHAR: hello");
  EXPECT_THAT(ErrorOf(ErrorKind::kSource, [&] { db.Read({.table = "x"}); }), HasSubstr("absent"));
  EXPECT_THAT(ErrorOf(ErrorKind::kSource, [&] { db.Read({.table = "wrds"}); }),
              HasSubstr("'words'"));
}

TEST(SqliteRelationsTest, ATableNeedsNoneOfItsProgramsCollations) {
  TestDatabase db;
  sqlite3_create_collation(db.writer().handle(), "SHORTEST", SQLITE_UTF8, nullptr,
                           [](void*, int a, const void*, int b, const void*) { return a - b; });
  db.Execute("CREATE TABLE t (v TEXT COLLATE SHORTEST PRIMARY KEY) WITHOUT ROWID;" +
             Insert("'aa', 'b'"));
  const std::unique_ptr<Source> source = db.Open();
  db.Execute("PRAGMA journal_mode = WAL; SELECT * FROM t");  // Its readers share one connection.
  for (const bool plain : {false, true}) {
    EXPECT_THAT(ReadWhole(*source->OpenTable({.table = "t", .plain_reader = plain})).rows,
                ElementsAre("b", "aa"));
  }
  const ReadRequest comparing = {.query = "SELECT 'a' < 'bb' COLLATE SHORTEST"};
  EXPECT_THAT(ErrorOf(ErrorKind::kSource, [&] { source->OpenTable(comparing); }),
              HasSubstr("SHORTEST"));
}

TEST(SqliteRelationsTest, AQueryMayOnlyRead) {
  const TestDatabase db("CREATE TABLE t (a INT, b INT AS (a * 2)); INSERT INTO t VALUES (3)");
  EXPECT_EQ(Summary(db.Read()), "BIGINT|BIGINT: 3|6");
  EXPECT_EQ(Summary(db.Read({.query = "SELECT a, b / 4.0 AS c FROM t; -- end", .exclude = {"A"}})),
            "DOUBLE: 1.5");
  for (const char* const query :
       {"DELETE FROM t RETURNING a", "SELECT 1; SELECT 2", "COMMIT", "-- nothing", "SELECT ?",
        "VACUUM INTO 'copy.db'", "SELECT 1 AS id, 2 AS ID"}) {
    EXPECT_THAT(ErrorOf(ErrorKind::kUsage, [&] { db.Read({.query = query}); }), HasSubstr("query"));
  }
  EXPECT_THAT(db.Read({.query = "SELECT * FROM t WHERE 0"}).rows, IsEmpty());
}

TEST(SourceAddressTest, IsAbsoluteAndKeepsSecretsOutOfErrors) {
  EXPECT_EQ(CanonicalAddress("../a.db", "/x/y"), "/x/a.db");
  EXPECT_EQ(CanonicalAddress("sqlite:///data/a.db", "/x"), "/data/a.db");
  EXPECT_EQ(CanonicalAddress("sqlite:a.db", "/x"), "/x/a.db");
  EXPECT_THAT(ErrorOf(ErrorKind::kUsage, [] { CanonicalAddress("other://me:secret@db/x", "/"); }),
              AllOf(HasSubstr("other://"), testing::Not(HasSubstr("secret"))));
}

}  // namespace
}  // namespace tarn
