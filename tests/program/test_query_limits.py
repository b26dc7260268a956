"""What a query may not do: write in a lake, or with --safe, anything but read its tables."""

import os

import pytest

from harness.samples import synced_events


@pytest.fixture(autouse=True)
def events(tarn, db):
    synced_events(tarn, db)
    (tarn.folder / "a.csv").write_text("n\n1\n")


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_nothing_is_written_inside_a_lake(tarn):
    os.symlink("lake/events", tarn.folder / "link")
    os.symlink("lake/new.csv", tarn.folder / "dangling.csv")
    before = contents(tarn.lake)
    for words in [
        ["FROM events", "-o", "lake/a.csv"],
        ["FROM events", "-o", "dangling.csv"],
        ["COPY events TO 'lake/events/more.parquet'"],
        ["COPY (FROM events) TO 'link/more.parquet'"],
        ["COPY events TO '~/lake/a.csv'"],
        ["COPY events TO ('la' || 'ke/a.csv')"],
        ["COPY events TO ?", "--arg", "lake/a.csv"],
        ["COPY events TO 'lake' (FORMAT parquet, PARTITION_BY k, APPEND)"],
        ["COPY events TO '.' (FORMAT parquet, PARTITION_BY k, OVERWRITE)"],
        ["EXPLAIN ANALYZE COPY events TO 'lake/a.csv'"],
        ["COPY (SELECT 1) TO 'lake/a.csv'", "--lake", "another"],
        ["ATTACH 'lake/a.duckdb'"],
        ["EXPORT DATABASE 'lake/export'"],
        ["SET temp_directory = 'lake/spill'"],
        ["DELETE FROM events"],
        ["INSERT INTO events FROM events"],
    ]:
        assert "the lake" in tarn.run("query", *words, code=1).err, words
    tarn.run("-json", "lake/a.duckdb", "CREATE TABLE t (a INT)", code=1)
    tarn.run("query", "COPY (FROM 'lake/events/*/*.parquet') TO 'lakeside.csv'")
    assert contents(tarn.lake) == before


def test_safe_allows_a_select_over_the_lakes_tables(tarn):
    for sql in [
        "WITH a AS (FROM events) SELECT count(*) FROM a;",
        "SELECT count(*) FROM events, range(1), unnest([1]) WHERE now() > '2020-01-01'",
        "SELECT k0 + k1 + k2 + k3 FROM (PIVOT events ON k USING count(*) GROUP BY version)",
    ]:
        assert tarn.query(sql, "--safe") == [(100,)]
    tarn.run("query", "--safe", "FROM events", "-o", "a.parquet")
    tarn.move_to(tarn.lake.rename(tarn.folder / "odd [name]=1"))
    assert tarn.query("SELECT count(body) FROM events", "--safe") == [(100,)]


def test_safe_refuses_all_else(tarn):
    for sql in [
        "SELECT 1; SELECT 2",
        "FROM 'a.csv'",
        "SELECT (SELECT n FROM read_csv('a.csv'))",
        "FROM read_parquet('lake/.tarn/data/events/*/*')",
        "FROM glob('*')",
        "FROM query('SELECT 1')",
        "FROM duckdb_settings()",
        "FROM information_schema.views",
        "SELECT current_setting('temp_directory')",
        "PIVOT 'a.csv' ON n",
        "COPY events TO 'out.csv'",
        "ATTACH 'out.duckdb'",
        "SET threads = 1",
        "CREATE TABLE t AS SELECT 1",
        "WITH a AS (SELECT 1) INSERT INTO events FROM a",
        "EXPLAIN ANALYZE FROM events",
        "INSTALL httpfs",
    ]:
        assert "--safe" in tarn.run("query", "--safe", sql, code=1).err, sql
    assert "syntax error" in tarn.run("query", "--safe", "SELEC 1", code=1).err
    assert not list(tarn.folder.glob("out.*"))
