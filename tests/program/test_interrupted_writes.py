"""A kill, a signal or a full disk leaves the old table or the new, and the next run mends all."""

import contextlib
import os
import signal
import time

import pytest

from harness.readers import assert_lake_holds, assert_mirrors, tarn_rows
from harness.samples import fill_events, source_events, synced_events
from harness.small_disk import ways_to_run_out

PARTITIONS = 150
CHANGES = {
    "update": "UPDATE events SET version = version + 1 WHERE id <= 300",
    "rebuild": "ALTER TABLE events ADD extra INTEGER DEFAULT 7",
}


def files_under(folder):
    """Unlike Path.rglob, it bears with folders that vanish meanwhile."""
    return {name for _, _, names in os.walk(folder) for name in names}


def interrupt_sync(tarn, arguments, folder, new_files, number=signal.SIGKILL):
    """Signals a sync as soon as `folder` has that many new files, unless it ends first."""
    before = files_under(tarn.lake / folder)
    process = tarn.start("sync", *arguments)
    while process.poll() is None and len(files_under(tarn.lake / folder) - before) < new_files:
        pass
    process.send_signal(number)
    return tarn.finish(process, code=None)


def assert_mended(tarn, db, *arguments):
    tarn.sync(*arguments, "--threads", 1)
    assert_mirrors(tarn, db, "events")
    tarn.run("verify")
    # With history gone, any data file that is not published is an orphan.
    tarn.run("compact", "events", "--keep", "0s")
    stored = {path.stem for path in (tarn.lake / ".tarn").rglob("*.data")}
    assert stored == {path.stem for path in tarn.lake.rglob("*.parquet")}


MOMENTS = {
    "first file written": (".tarn/data", 1),
    "last file written": (".tarn/data", PARTITIONS),
    "first file published": ("events", 1),
    "half published": ("events", PARTITIONS // 2),
}


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("change", CHANGES)
def test_kill_during_a_later_sync(tarn, db, change, moment):
    old = synced_events(tarn, db, rows=6000, partitions=PARTITIONS)
    db.execute(CHANGES[change])
    result = interrupt_sync(tarn, [], *MOMENTS[moment])
    assert result.code in (0, -signal.SIGKILL)
    assert tarn_rows(tarn, "events") in (old, source_events(db))
    assert_mended(tarn, db)


@pytest.mark.parametrize("moment", MOMENTS)
def test_kill_during_the_first_sync(tarn, db, moment):
    fill_events(db, rows=6000, partitions=PARTITIONS)
    arguments = [db, "--partition-by", "k"]
    interrupt_sync(tarn, arguments, *MOMENTS[moment])
    count = tarn.run("query", "-json", "SELECT count(*) AS n FROM events", code=None)
    assert count.code == 1 or count.json() == [{"n": 6000}]
    db.execute("DELETE FROM events WHERE id % 50 = 1")
    assert_mended(tarn, db, *arguments)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_tree_and_the_catalog_agreeing(tarn, db, number):
    old = synced_events(tarn, db, rows=6000, partitions=PARTITIONS)
    db.execute(CHANGES["update"])
    interrupt_sync(tarn, [], *MOMENTS["first file published"], number)
    now = tarn_rows(tarn, "events")
    assert now in (old, source_events(db))
    assert_lake_holds(tarn, "events", now)
    assert_mended(tarn, db)


@pytest.mark.parametrize("way", ways_to_run_out())
@pytest.mark.parametrize("change", CHANGES)
def test_full_disk_at_ever_later_steps(tarn, db, change, way):
    with contextlib.closing(way(tarn)) as disk:
        old = synced_events(tarn, db, rows=20000, partitions=3)
        db.execute(CHANGES[change])
        new = source_events(db)
        room = 0
        while True:
            disk.leave_room(room)
            result = tarn.sync(code=None)
            disk.leave_room(None)
            if result.code == 0:
                break
            assert result.code == 1, result.err
            assert "hint:" in result.err
            assert tarn_rows(tarn, "events") in (old, new)
            room = (room * 5 // 4 // 4096 + 2) * 4096
        assert room > 0
        assert_mended(tarn, db)


@pytest.mark.parametrize("damaged", [False, True], ids=["sound draft", "damaged draft"])
def test_a_killed_first_sync_resumes_on_a_source_that_has_changed(tarn, db, damaged):
    db.execute("""
        PRAGMA page_size = 512;
        CREATE TABLE events (id INTEGER PRIMARY KEY, k TEXT, n INTEGER, body TEXT);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600000)
        INSERT INTO events
        SELECT i, 'k' || (i % 2), iif(i = 70000, 'bad', i), printf('%060x', i * i)
        FROM n;
    """)
    arguments = [db, "--partition-by", "k", "--type", "n=BIGINT", "--bad-rows", "keep"]
    arguments += ["--compression", "gzip", "--threads", 1]
    process = tarn.start("sync", *arguments)
    arguments += ["--memory", "128MB"]  # So that the next run has wider ranges than the draft.
    while process.poll() is None and not files_under(tarn.lake / ".tarn/data"):
        pass
    # Only a sync that has run for some seconds saves a draft.
    process.send_signal(signal.SIGSTOP)
    time.sleep(4.5)
    process.send_signal(signal.SIGCONT)
    while process.poll() is None and not any(tarn.lake.glob(".tarn/positions/*/draft-*")):
        pass
    process.kill()
    assert tarn.finish(process, code=None).code == -signal.SIGKILL

    db.execute(
        "UPDATE events SET k = 'moved' WHERE id IN (5, 599999); DELETE FROM events WHERE id = 9"
    )
    if damaged:
        for path in tarn.lake.rglob("*.data"):
            os.truncate(path, 100)
    assert ("resumed after" in tarn.sync(*arguments).err) != damaged
    assert len(tarn.published("events")) == 3
    assert tarn.query("SELECT count(*) FROM events_rejects") == [(1,)]
    db.execute("DELETE FROM events WHERE id IN (20000, 500000)")
    tarn.sync()
    tarn.run("verify")
    tarn.run("compact", "events", "--keep", "0s")
    assert len(list(tarn.lake.glob(".tarn/data/events/*/*"))) == 3
