"""A SQLite database whose program connects anew for each request, as PHP does."""

import contextlib
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.program import wait_until
from harness.readers import assert_mirrors
from harness.samples import fill_events


def visit_until(stop, path):
    ids = ", ".join(map(str, range(500, 30_001, 500)))
    while not stop.wait(0.01):
        with contextlib.closing(sqlite3.connect(path, autocommit=True, timeout=60)) as visit:
            visit.execute("PRAGMA synchronous = OFF")
            visit.execute(f"UPDATE events SET version = version + 1 WHERE id IN ({ids})")
            visit.execute("PRAGMA wal_checkpoint")


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_each_sync_sees_one_commit(tarn, db, journal):
    db.execute(f"PRAGMA journal_mode = {journal}")
    fill_events(db, rows=30_000, partitions=3)
    db.close()
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        visitors = pool.submit(visit_until, stop, db.path)
        try:
            for options in [[], [], ["--full"], [], ["--full"]]:
                tarn.sync(db, *options)
                sql = "SELECT count(*), count(DISTINCT version) FILTER (id % 500 = 0) FROM events"
                assert tarn.query(sql) == [(30_000, 1)]
        finally:
            stop.set()
        visitors.result()

    tarn.sync()
    db.reopen()
    assert_mirrors(tarn, db, "events")
    db.close()
    assert [path.name for path in tarn.folder.glob("app.db*")] == ["app.db"]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_file_that_is_overwritten_in_place_gives_no_mixed_state(tarn, db, journal):
    db.execute(f"PRAGMA journal_mode = {journal}")
    db.execute("CREATE TABLE a AS SELECT 0 AS v; CREATE TABLE b AS SELECT 0 AS v")
    db.reopen()
    old = db.path.read_bytes()
    db.execute("UPDATE a SET v = 1; UPDATE b SET v = 1")
    db.close()
    sql = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2e6)
             SELECT v FROM a UNION ALL SELECT i FROM n WHERE i < 0 UNION ALL SELECT v FROM b"""
    sync = tarn.start("sync", db, "--query", sql, "--as", "q")

    def is_between_the_tables():
        user_ticks = Path(f"/proc/{sync.pid}/stat").read_text().split()[13]
        return int(user_ticks) > 15 or sync.poll() is not None

    wait_until(is_between_the_tables, "the query runs")
    with db.path.open("r+b") as file:
        file.write(old)
    tarn.finish(sync)
    assert tarn.query("SELECT count(*), count(DISTINCT v) FROM q") == [(2, 1)]
