"""Loads into SQLite, beyond what every target must do."""

import contextlib
import os
import signal
import sqlite3
import subprocess
import sys

import pytest

from harness.program import wait_until
from harness.targets import SqliteTarget

MANY = "SELECT i AS id, md5(i::TEXT) || repeat('x', 300) AS v FROM range({}) t(i)"


@pytest.fixture
def target(tmp_path):
    database = SqliteTarget(tmp_path)
    yield database
    database.destroy()


@pytest.fixture
def load(tarn, target):
    def run(sql, *options, **how):
        return tarn.run("load", sql, "--to", target.address, "--table", "t", *options, **how)

    return run


def test_a_new_table_keeps_every_value(load, target):
    load("""
        SELECT true AS yes, 18446744073709551615::UBIGINT AS u, sum(7) AS total, 0.1::DOUBLE AS d,
          12.50 AS price, 12345678901234567890.12 AS long, DATE '2026-01-02' AS day,
          TIME '10:00:00.5' AS clock, TIMESTAMPTZ '1969-12-31 23:00:00.25-00:30' AS instant,
          '007' AS code, ''::BLOB AS bytes, {'a': [1]} AS nested
    """)
    numbers = (1, "18446744073709551615", 7, 0.1, 12.5, "12345678901234567890.12")
    times = ("2026-01-02", "10:00:00.5", "1969-12-31 23:30:00.25")
    assert target.rows("SELECT * FROM t") == [(*numbers, *times, "007", b"", '{"a":[1]}')]


@pytest.mark.parametrize(
    ("declared", "fits", "misfit"),
    [
        ("VARCHAR(3)", "'äöü'", "'abcd'"),
        ("DECIMAL(5,2)", "1.500", "1.005"),
        ("NUMERIC", "1.5", "0.12345678901234567891"),
        ("STRING", "'7'", "'007'"),
        ("JSON", "'[1.10]'", "'1.10'"),
        ("INTEGER", "2.0", "2.5"),
        ("REAL", "2", "9007199254740993"),
        ("INTEGER PRIMARY KEY", "1", "NULL"),
        ("INT UNIQUE ON CONFLICT IGNORE", "1", "1"),
        ("INT CHECK (v > 0)", "1", "0"),
    ],
)
def test_what_sqlite_would_change_is_refused(load, target, declared, fits, misfit):
    target.execute(f"CREATE TABLE t (v {declared})")
    assert "row 2" in load(f"SELECT unnest([{fits}, {misfit}]) AS v", code=1).err
    assert target.rows("SELECT * FROM t") == []


def test_an_upsert_goes_by_the_keys_collation(load, target):
    target.execute("""
        CREATE TABLE t (k TEXT COLLATE NOCASE PRIMARY KEY, v INT) WITHOUT ROWID
        INSERT INTO t VALUES ('a', 0)
    """)
    load("SELECT unnest(['a', 'A']) AS k, 1 AS v", "--mode", "upsert", code=1)
    load("SELECT 'A' AS k, 2 AS v", "--mode", "upsert")
    assert target.rows("SELECT * FROM t") == [("a", 2)]


def test_an_upsert_goes_by_the_collation_of_the_index_not_the_column(load, target):
    target.execute("""
        CREATE TABLE t (k TEXT COLLATE NOCASE, v INT, UNIQUE (k COLLATE BINARY))
        INSERT INTO t VALUES ('a', 0)
    """)
    load("SELECT 'A' AS k, 1 AS v", "--mode", "upsert", "--key", "k")
    assert target.rows("SELECT * FROM t ORDER BY v") == [("a", 0), ("A", 1)]


def test_empty_text_is_not_null(load, target):
    load("SELECT '' AS words, ''::BLOB AS bytes")
    assert target.rows("SELECT * FROM t") == [("", b"")]


def test_replace_reads_every_kind_of_quote(tarn, target):
    target.database.execute("""
        CREATE TABLE [a t] ([it's] INT UNIQUE ON CONFLICT IGNORE, -- a, comment's
            `b``,` TEXT DEFAULT '[,' CHECK ("b`," <> [gone one]), [gone one]);
        CREATE TRIGGER g AFTER INSERT ON [a t] BEGIN SELECT 1; END;
    """)

    def replace(keys, code):
        sql = f"""SELECT unnest({keys}) AS "it's", 'x' AS "b`," """
        words = ["--to", target.address, "--table", "a t", "--mode", "replace"]
        return tarn.run("load", sql, *words, code=code).err

    assert "trigger 'g'" in replace([1], 1)
    target.execute("DROP TRIGGER g")
    assert "UNIQUE" in replace([1, 1], 1)
    assert "lacks CHECK" in replace([1], 0)
    target.execute("INSERT INTO [a t] DEFAULT VALUES")
    assert target.rows("SELECT * FROM [a t]") == [(1, "x"), (None, "[,")]


def test_triggers_fire_and_old_orphans_are_let_be(load, target):
    target.execute("""
        CREATE TABLE parent (id INTEGER PRIMARY KEY)
        CREATE TABLE t (a INT CONSTRAINT first REFERENCES parent, b INT, CONSTRAINT second FOREIGN KEY (b) REFERENCES parent)
        CREATE TABLE seen (a INT UNIQUE)
        INSERT INTO parent VALUES (1)
        INSERT INTO t VALUES (9, 9)
        CREATE TRIGGER note AFTER INSERT ON t BEGIN INSERT OR IGNORE INTO seen VALUES (new.a); END
    """)  # noqa: E501
    load("SELECT 1 AS a, 1 AS b FROM range(2)")
    assert target.rows("SELECT * FROM seen") == [(1,)]
    assert "'first'" in load("SELECT 2 AS a, 1 AS b", code=1).err
    assert "'second'" in load("SELECT 1 AS a, 2 AS b", code=1).err
    assert "trigger 'note'" in load("SELECT 1 AS a", "--mode", "replace", code=1).err


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("mode", ["append", "truncate", "replace"])
def test_a_reader_that_never_waits_sees_the_old_rows_meanwhile(tarn, load, target, journal, mode):
    target.execute(f"PRAGMA journal_mode = {journal}")
    load(MANY.format(20_000))
    old = target.rows("SELECT count(*), max(v) FROM t")
    grown = target.database.path.stat().st_size + (4 << 20)
    options = ["--to", target.address, "--table", "t", "--mode", mode]
    process = tarn.start("load", MANY.format(10**9), *options)
    files = list(tarn.folder.glob("target.db")) + list(tarn.folder.glob("target.db-wal"))
    wait_until(lambda: sum(f.stat().st_size for f in files) > 2 * grown, "the cache spills")
    process.send_signal(signal.SIGSTOP)
    with contextlib.closing(sqlite3.connect(target.address, timeout=0)) as reader:
        assert reader.execute("SELECT count(*), max(v) FROM t").fetchall() == old
        assert reader.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    process.kill()
    tarn.finish(process, -signal.SIGKILL)
    assert target.rows("SELECT count(*), max(v) FROM t") == old
    load(MANY.format(3), "--mode", "truncate")
    assert target.rows("SELECT count(*) FROM t") == [(3,)]
    assert target.rows("PRAGMA journal_mode") == [(journal.lower(),)]
    assert target.tables() == ["t"]


@pytest.mark.parametrize("vacuum", ["NONE", "FULL"])
@pytest.mark.parametrize("rows", [1000, 250_000])
def test_pages_that_waited_reach_the_file(load, target, vacuum, rows):
    target.execute(f"PRAGMA page_size = 1024; PRAGMA auto_vacuum = {vacuum}")
    load(MANY.format(220_000))
    target.execute("CREATE INDEX by_id ON t (id); ANALYZE")
    sql = f"SELECT id + 1 AS id, v FROM ({MANY.format(rows)})"
    load(sql, "--mode", "truncate")
    assert target.rows("SELECT count(*), min(id) FROM t") == [(rows, 1)]
    assert target.rows("SELECT stat FROM sqlite_stat1") == [(f"{rows} 1",)]
    assert [name for name in target.tables() if "sqlite_stat" not in name] == ["t"]


def test_the_commit_waits_for_a_reader(tarn, load, target):
    load("SELECT 1 AS a")
    target.database.execute("BEGIN")
    assert target.rows("SELECT * FROM t") == [(1,)]
    options = ["--to", target.address, "--table", "t", "--mode", "truncate"]
    process = tarn.start("load", "SELECT 2 AS a", *options)
    probe = (
        "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('SELECT * FROM t')"
    )

    def keeps_new_readers_out():
        return subprocess.run(
            [sys.executable, "-c", probe, target.address], capture_output=True
        ).returncode

    wait_until(keeps_new_readers_out, "the load is ready to commit")
    assert process.poll() is None
    target.database.execute("COMMIT")
    tarn.finish(process)
    assert target.rows("SELECT * FROM t") == [(2,)]


def test_a_full_disk_leaves_the_old_rows(load, target):
    load(MANY.format(1000))
    load(MANY.format(30_000), "--mode", "truncate", under=["prlimit", "--fsize=4000000"], code=1)
    assert target.rows("SELECT count(*) FROM t") == [(1000,)]
    assert target.tables() == ["t"]


def test_a_file_appears_whole_or_not_at_all(tarn):
    options = ["--to", "new.sqlite", "--table", "t"]
    tarn.run("load", "SELECT 'nan'::DOUBLE AS a", *options, code=1)
    assert [name for name in os.listdir(tarn.folder) if "new" in name] == []
    tarn.run("load", "SELECT 1 AS a", *options)
    assert [name for name in os.listdir(tarn.folder) if "new" in name] == ["new.sqlite"]
    (tarn.folder / "new.sqlite").write_text("no database" * 20)
    assert "not a database" in tarn.run("load", "SELECT 1 AS a", *options, code=1).err
