"""A stock DuckDB attaches the catalog with its ducklake extension and answers as tarn does."""

import pytest

from harness.readers import attach_ducklake
from harness.rows import Rows, assert_same

QUERIES = [
    "FROM t",
    "SELECT count(*) AS n FROM t",
    "SELECT min(COLUMNS(*)) FROM t",
    "SELECT max(COLUMNS(*)) FROM t",
    "SELECT min(n) AS low, max(n) AS high FROM t",
    "SELECT min(seen) AS first, max(day) AS last, max(region) AS region FROM t",
    "SELECT id FROM t WHERE region = 'a/b'",
    "SELECT id FROM t WHERE region IS NULL",
    "SELECT id FROM t WHERE region IN ('', 'NULL')",
    "SELECT id FROM t WHERE day >= DATE '2026-01-02'",
    "SELECT id FROM t WHERE seen < TIMESTAMPTZ '2026-01-01 10:00:00.5+00'",
    "SELECT id FROM t WHERE n > 9",
    "SELECT id FROM t WHERE n IS NULL",
    "SELECT id FROM t WHERE x > 5",
    "SELECT id FROM t WHERE x <> 1",
    "SELECT id FROM t WHERE title >= 'z'",
    "SELECT id FROM t WHERE raw = '\\xFF'::BLOB",
    "SELECT id FROM t WHERE yes",
]

CHANGES = {
    "nothing": "",
    "new extremes": """INSERT INTO t VALUES
        (8, 'new', '2030-01-01 00:00:00', 1000, 1e300, '😀', x'ffff', 1)""",
    "extremes deleted": "DELETE FROM t WHERE n IN (-7, 100)",
    "same count": "UPDATE t SET n = 5, region = 'north' WHERE n IN (-7, 100)",
    "column added": "ALTER TABLE t ADD c INTEGER DEFAULT 7",
    "type widened": "UPDATE t SET n = 9.5 WHERE id = 1",
    "emptied": "DELETE FROM t",
}


@pytest.fixture
def synced(tarn, db):
    db.execute("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, region TEXT, seen DATETIME, n INTEGER, x REAL,
                        title TEXT, raw BLOB, yes BOOLEAN);
        INSERT INTO t VALUES
          (1, 'north', '2026-01-01 10:00:00', 9, 1.0, 'a', x'00', 0),
          (2, 'north', '2026-01-01 10:00:00.75', 10, 'NaN', '動画', x'ff', 1),
          (3, 'a/b', '2026-01-02 00:00:00', -7, 1.0, 'a' || char(0) || 'b', x'', 0),
          (4, NULL, '2026-01-03 00:00:00', 100, -9e999, printf('%.5000c', 'z'), NULL, NULL),
          (5, '', NULL, NULL, NULL, NULL, NULL, 1),
          (6, 'NULL', '1969-12-31 23:59:59', 0, 6.5, '', x'80', 0);
    """)
    tarn.sync(db, "--partition-by", "region,day=date(seen)", "--type", "x=DOUBLE")


def assert_agrees(tarn, stock, queries=QUERIES):
    for sql in queries:
        theirs = Rows.of_arrow(stock.sql(sql).to_arrow_table())
        assert_same(theirs, Rows.of_arrow(tarn.arrow(sql)), f"ducklake's answer to `{sql}`")


@pytest.mark.usefixtures("synced")
@pytest.mark.parametrize("change", CHANGES)
def test_answers_agree_now_and_in_the_past(tarn, db, change):
    first = tarn.snapshot()
    # It stays attached, so that what it cached of the first snapshot is put to the test.
    with attach_ducklake(tarn.lake) as stock:
        for sql in QUERIES:
            stock.sql(sql).to_arrow_table()
        db.execute(CHANGES[change])
        tarn.sync()
        assert_agrees(tarn, stock)

        for sql in QUERIES[:5]:
            past = stock.sql(sql.replace("FROM t", f"FROM t AT (VERSION => {first})"))
            ours = Rows.of_arrow(tarn.arrow(sql, "--at", first))
            assert_same(Rows.of_arrow(past.to_arrow_table()), ours, f"ducklake's past `{sql}`")


@pytest.mark.usefixtures("synced")
def test_answers_agree_after_maintenance(tarn, db):
    first = tarn.snapshot()
    db.execute("DELETE FROM t WHERE id > 2")
    tarn.sync()
    for command in [
        ("restore", "t", "--at", first),
        ("erase", "t", "--where", "n = 100"),
        ("compact", "t", "--keep", "0s"),
    ]:
        tarn.run(*command)
        with attach_ducklake(tarn.lake) as stock:
            assert_agrees(tarn, stock, QUERIES[:7])


@pytest.mark.usefixtures("synced")
def test_tables_and_snapshots_are_listed(tarn, db):
    tarn.sync(db, "--table", "t", "--as", 'odd "name", too', "--columns", "id")
    tarn.run("drop", "t")
    with attach_ducklake(tarn.lake) as stock:
        assert stock.sql("SHOW TABLES").fetchall() == [('odd "name", too',)]
        latest = stock.sql("SELECT max(snapshot_id), count(changes) > 2 FROM lake.snapshots()")
        assert latest.fetchall() == [(tarn.snapshot(), True)]
        assert_agrees(tarn, stock, ['FROM "odd ""name"", too"'])


@pytest.mark.parametrize("text", ["1e-45", "0.00001", "0.1", "3.4e38"])
def test_a_float_at_the_bound_of_a_file_is_found(tarn, text):
    tarn.run("query", f"SELECT '{text}'::FLOAT AS f", "-o", "t.parquet")
    tarn.sync("t.parquet")
    with attach_ducklake(tarn.lake) as stock:
        assert stock.sql(f"SELECT count(*) FROM t WHERE f = '{text}'::FLOAT").fetchall() == [(1,)]
