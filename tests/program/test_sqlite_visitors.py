"""A SQLite database whose program connects anew for each request, as PHP does."""

import contextlib
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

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
