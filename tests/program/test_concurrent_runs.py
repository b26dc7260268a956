"""Syncs, compactions, queries and the source's own writers at the same time."""

import signal
import sqlite3
import subprocess
import threading

import pytest

from harness.program import wait_until
from harness.readers import assert_mirrors, tarn_rows
from harness.samples import fill_events, source_events, synced_events

ENDLESS_QUERY = """
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) AS i FROM n
"""


def follows(tarn, db):
    return tarn_rows(tarn, "events") == source_events(db)


def test_a_second_writer_of_a_table_exits_with_4(tarn, db):
    synced_events(tarn, db)
    db.execute("CREATE TABLE other (v); INSERT INTO other VALUES (1); PRAGMA journal_mode = WAL")
    first = tarn.snapshot()

    def hold_the_table():
        return tarn.start("sync", db, "--as", "events", "--full", "--query", ENDLESS_QUERY)

    holder = hold_the_table()

    def refused():
        nonlocal holder
        if holder.poll() == 4:  # The probe below got there first.
            holder = hold_the_table()
        return tarn.run("compact", "events", code=None).code == 4

    wait_until(refused, "the slow sync holds the table")
    for command in [
        ("sync", "--table", "events"),
        ("drop", "events"),
        ("restore", "events", "--at", first),
        ("erase", "events", "--where", "id < 0"),
    ]:
        assert "events" in tarn.run(*command, code=4).err

    # Readers and other tables go on, and the lock ends with its holder.
    assert_mirrors(tarn, db, "events")
    tarn.sync(db, "--table", "other")
    holder.kill()
    holder.wait()
    tarn.sync()
    assert_mirrors(tarn, db, "events")


def test_first_syncs_of_several_tables_share_a_new_lake(tarn, db):
    fill_events(db, rows=500, partitions=5)
    names = [f"copy{n}" for n in range(6)]
    runs = [tarn.start("sync", db, "--table", "events", "--as", name) for name in names]
    for run in runs:
        tarn.finish(run)
    for name in names:
        assert_mirrors(tarn, db, name, "SELECT * FROM events")


def test_cleanup_spares_the_files_of_a_long_query(tarn, db):
    rows = 400_000
    fill_events(db, rows, partitions=40)
    tarn.sync(db, "--partition-by", "k")
    # The answer is far larger than a pipe and DuckDB's buffer, so the query waits for its reader.
    sql = "SELECT version, repeat('x', 100) AS filler FROM events"
    query = tarn.start("query", "--no-cache", "--threads", 1, "--format", "csv", sql, bufsize=0)
    assert query.stdout.readline() == b"version,filler\n"

    db.execute("DELETE FROM events WHERE id > 80; UPDATE events SET version = 1")
    tarn.sync()
    tarn.run("compact", "events", "--keep", "0s")
    assert tarn.finish(query).data == (b"0," + b"x" * 100 + b"\n") * rows

    tarn.run("compact", "events", "--keep", "0s")
    assert_mirrors(tarn, db, "events")
    assert len(list((tarn.lake / ".tarn").rglob("*.data"))) == 40


def test_committed_rows_arrive_from_the_wal_and_open_ones_do_not(tarn, db):
    db.execute("""
        PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; PRAGMA busy_timeout = 0;
        CREATE TABLE t (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO t VALUES (1, '');
        PRAGMA wal_checkpoint(TRUNCATE);
    """)
    tarn.sync(db)
    main_file = db.path.stat().st_mtime_ns

    # With a small cache, the open transaction spills its pages into the WAL.
    db.execute("""
        INSERT INTO t VALUES (2, '');
        PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (3, hex(zeroblob(200000)));
    """)
    tarn.sync()
    assert tarn.query("SELECT id FROM t ORDER BY id") == [(1,), (2,)]

    # A late commit is not missed, however much was synced while it was open.
    db.execute("COMMIT")
    tarn.sync()
    assert_mirrors(tarn, db, "t")
    assert db.path.stat().st_mtime_ns == main_file


@pytest.mark.parametrize(("journal", "patience"), [("WAL", 0), ("DELETE", 60)])
def test_a_sync_under_a_busy_writer_sees_one_state(tarn, db, journal, patience):
    db.execute(f"PRAGMA journal_mode = {journal}")
    fill_events(db, rows=60_000, partitions=7)
    stop = threading.Event()
    errors = []

    def write():
        # Each transaction raises the versions of 60 rows all over the table.
        writer = sqlite3.connect(db.path, autocommit=True, timeout=patience)
        ids = ", ".join(map(str, range(1000, 60_001, 1000)))
        try:
            while not stop.wait(0.005):
                writer.execute(f"UPDATE events SET version = version + 1 WHERE id IN ({ids})")
        except sqlite3.Error as error:
            errors.append(error)
        writer.close()

    thread = threading.Thread(target=write)
    thread.start()
    try:
        for options in [[], [], ["--full"], []]:
            tarn.sync(db, "--partition-by", "k", *options)
            sql = "SELECT count(*), count(DISTINCT version) FILTER (id % 1000 = 0) FROM events"
            assert tarn.query(sql) == [(60_000, 1)]
    finally:
        stop.set()
        thread.join()
    assert errors == []
    tarn.sync()
    assert_mirrors(tarn, db, "events")


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_follow_keeps_up_until_it_is_stopped(tarn, db, journal):
    db.execute(f"PRAGMA journal_mode = {journal}")
    synced_events(tarn, db)
    follower = tarn.start("sync", "--follow", stdout=subprocess.DEVNULL)
    for change in [
        "INSERT INTO events VALUES (1000, 'new', 0, '')",
        "DELETE FROM events WHERE k = 'k1'",
        "ALTER TABLE events ADD extra TEXT DEFAULT 'x'",
    ]:
        db.execute(change)
        wait_until(lambda: follower.poll() is not None or follows(tarn, db), f"`{change}` shows")
    follower.send_signal(signal.SIGTERM)
    tarn.finish(follower)
    assert_mirrors(tarn, db, "events")


def test_follow_outlasts_a_bad_row(tarn, db):
    synced_events(tarn, db)
    follower = tarn.start("sync", "--follow", stdout=subprocess.DEVNULL)
    db.execute("UPDATE events SET version = 'spoilt' WHERE id = 1")
    assert any(b"spoilt" in line for line in follower.stderr)
    db.execute("UPDATE events SET version = 5 WHERE id = 1")
    wait_until(lambda: follows(tarn, db), "the mended row shows")
    assert follower.poll() is None
