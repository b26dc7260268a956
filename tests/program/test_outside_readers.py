"""DuckDB, pyarrow and Polars read the published tree without tarn."""

import pyarrow.parquet
import pytest

from harness.readers import READERS, assert_mirrors, glob_of, shared_duckdb
from harness.rows import Rows, assert_same
from harness.samples import source_events, synced_events

every_reader = pytest.mark.parametrize("reader", READERS)


def assert_reads(reader, tarn, table, expected):
    assert_same(Rows.of_arrow(READERS[reader](tarn.lake / table)), expected, reader)


@every_reader
@pytest.mark.parametrize("partition_by", ["", "region", "region,day=date(seen)", "size"])
def test_every_type_arrives_and_stays_equal(tarn, db, reader, partition_by):
    db.execute("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, region TEXT, size INTEGER, seen DATETIME, born DATE,
                        yes BOOLEAN, n INTEGER, x REAL, title TEXT, raw BLOB);
        INSERT INTO t VALUES
          (1, 'JP', 1, '2026-01-01 23:59:59', '1900-02-28', 1, 9223372036854775807, 0.1, '動画',
           x'00'),
          (2, 'JP', -2, '2026-01-02 00:00:00.000001', '2024-02-29', 0, -9223372036854775808, -1e308,
           '', x''),
          (3, 'VN', 1, '1969-12-31 23:59:59', NULL, NULL, NULL, NULL, NULL, NULL);
    """)
    sql = f"SELECT *{', date(seen) AS day' if 'day' in partition_by else ''} FROM t"
    tarn.sync(db, "--partition-by", partition_by)
    assert_reads(reader, tarn, "t", Rows.of_source(db, sql))

    db.execute(
        "UPDATE t SET region = 'KR', title = 'moved' WHERE id = 1; DELETE FROM t WHERE id = 3"
    )
    tarn.sync()
    assert_reads(reader, tarn, "t", Rows.of_source(db, sql))


@every_reader
def test_awkward_partition_values(tarn, db, reader):
    values = ["a/b", "a%2Fb", "x=y", "../z", "東京 ", "de", "DE", "NULL", "a+b c", "*?[", "\\\n"]
    db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, k TEXT)")
    db.insert("t", enumerate([*values, None]))
    tarn.sync(db, "--partition-by", "k")
    assert_reads(reader, tarn, "t", Rows.of_source(db, "SELECT * FROM t"))


@every_reader
def test_an_emptied_table_keeps_its_columns(tarn, db, reader):
    synced_events(tarn, db)
    db.execute("DELETE FROM events")
    tarn.sync()
    assert_reads(reader, tarn, "events", source_events(db))


def test_a_glob_of_the_whole_lake_finds_each_row_once(tarn, db):
    synced_events(tarn, db, rows=100)
    db.execute("UPDATE events SET version = 1")
    tarn.sync()
    totals = shared_duckdb().sql(f"SELECT count(*), sum(version) FROM {glob_of(tarn.lake)}")
    assert totals.fetchall() == [(100, 100)]


def test_files_are_read_only_and_hold_only_the_other_columns(tarn, db):
    synced_events(tarn, db, partitions=4)
    files = [tarn.lake / name for name in tarn.published()]
    assert len(files) == 4
    for file in files:
        assert pyarrow.parquet.read_schema(file).names == ["id", "version", "body"]
        assert file.stat().st_mode & 0o222 == 0


def test_a_lake_under_a_folder_named_like_a_partition(tarn, db):
    tarn.move_to(tarn.folder / "id=9" / "k=wrong" / "lake")
    synced_events(tarn, db, rows=3)
    db.execute("DELETE FROM events WHERE id = 3")
    tarn.sync()
    assert tarn.query("SELECT id, k FROM events ORDER BY id") == [(1, "k1"), (2, "k2")]
    tarn.run("verify")


def test_a_lake_under_a_folder_named_like_a_pattern(tarn, db):
    odd = tarn.folder / "it's [a]*?" / "lake"
    tarn.move_to(odd)
    synced_events(tarn, db, rows=3)
    assert tarn.query("SELECT sum(id) FROM events") == [(6,)]
    tarn.run("verify")
    tarn.move_to(odd.rename(tarn.folder / "plain"))
    assert_mirrors(tarn, db, "events")
