"""Loads into a DuckDB file, beyond what every target must do."""

import subprocess
import sys

import duckdb
import pytest

from harness.targets import DuckdbTarget


@pytest.fixture
def target(tmp_path):
    return DuckdbTarget(tmp_path)


@pytest.fixture
def load(tarn, target):
    def run(sql, *options, table="t", code=0):
        return tarn.run("load", sql, "--to", target.address, "--table", table, *options, code=code)

    return run


def test_a_new_table_has_the_querys_own_types(load, target):
    sql = "SELECT COLUMNS(lambda c: c NOT IN ('large_enum', 'geometry')) FROM test_all_types()"
    load(sql, table="more.t")
    assert target.rows("DESCRIBE more.t") == target.rows(f"DESCRIBE {sql}")
    as_text = "SELECT COLUMNS(*)::VARCHAR FROM ({})"
    assert target.rows(as_text.format("FROM more.t")) == target.rows(as_text.format(sql))


@pytest.mark.parametrize(
    ("declared", "fits", "misfit"),
    [
        ("DECIMAL(5,2)", "1.500", "1.005"),
        ("SMALLINT", "32767", "32768"),
        ("HUGEINT", "1.0", "1.5"),
        ("TIMESTAMP_S", "TIMESTAMP '2026-01-01 10:00:01'", "TIMESTAMP '2026-01-01 10:00:01.5'"),
        ("INT[]", "[1.0]", "[1.5]"),
        ("INT[]", "'[1]'", "'[1.5]'"),
        ("ENUM('a')", "'a'", "'b'"),
    ],
)
def test_nothing_is_cut_or_rounded(load, target, declared, fits, misfit):
    target.execute(f"CREATE TABLE t (v {declared})")
    assert "row 2: " in load(f"SELECT unnest([{fits}, {misfit}]) AS v", code=1).err
    load(f"SELECT {fits} AS v")
    assert target.rows("SELECT count(*) FROM t") == [(1,)]


def test_generated_columns_unique_indexes_and_grandchildren(load, target):
    target.execute("""
        CREATE TABLE t (id INT PRIMARY KEY, twice AS (id * 2), v INT)
        CREATE TABLE child (id INT PRIMARY KEY REFERENCES t (id), next AS (id + 1))
        CREATE TABLE grandchild (id INT REFERENCES child (id))
        INSERT INTO t VALUES (1, 0); INSERT INTO child VALUES (1); INSERT INTO grandchild VALUES (1)
        CREATE TABLE u ("a b" INT, v INT); CREATE UNIQUE INDEX by_name ON u ("a b")
    """)
    load("SELECT 1, 5", "--map", "position", "--mode", "truncate")
    assert target.rows("FROM t, child, grandchild") == [(1, 2, 5, 1, 2, 1)]
    for v in (1, 2):
        load(f'SELECT 1 AS "a b", {v} AS v', "--mode", "upsert", "--key", '"a b"', table="u")
    assert target.rows("FROM u") == [(1, 2)]


def test_a_dashboard_keeps_reading_and_a_writer_is_respected(load, target):
    load("SELECT 1 AS a")
    target.database.path.chmod(0o640)
    with duckdb.connect(target.address, read_only=True) as dashboard:
        load("SELECT 2 AS a", "--mode", "truncate")
        assert dashboard.execute("FROM t").fetchall() == [(1,)]
    with duckdb.connect(target.address):
        assert "open for writing" in load("SELECT 3 AS a", code=1).err
    assert target.rows("FROM t") == [(2,)]
    assert target.database.path.stat().st_mode & 0o777 == 0o640


def test_the_log_of_a_killed_writer_is_kept(load, target):
    writer = "import duckdb, os, sys; c = duckdb.connect(sys.argv[1]); c.execute(sys.argv[2])"
    writer += "; os._exit(0)"
    subprocess.run(
        [sys.executable, "-c", writer, target.address, "CREATE TABLE t AS SELECT 1 AS a"],
        check=True,
    )
    assert target.database.path.with_suffix(".duckdb.wal").exists()
    load("SELECT 2 AS a")
    assert target.rows("FROM t") == [(1,), (2,)]


def test_a_link_is_followed_and_a_db_file_is_recognised(tarn, target):
    link = tarn.folder / "site.db"
    link.symlink_to(target.address)
    tarn.run("load", "SELECT 1 AS a", "--to", link, "--table", "t")
    assert link.is_symlink()
    assert target.rows("FROM t") == [(1,)]
