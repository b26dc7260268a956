"""A kill, a signal or a full disk leaves the old table or the new, and the next run mends all."""

import contextlib
import os
import signal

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
