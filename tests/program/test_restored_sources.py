"""A source that went back to a backup is brought level by comparing, whatever its file claims."""

import os
import shutil

import pytest

from harness.readers import assert_mirrors
from harness.samples import fill_events


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_another_history_with_the_same_size_time_and_counter(tarn, db, journal):
    db.execute(f"PRAGMA journal_mode = {journal}")
    fill_events(db, rows=3000, partitions=4)
    db.reopen()
    backup = shutil.copyfile(db.path, tarn.folder / "backup")

    for row in (10, 2000):
        db.close()
        shutil.copyfile(backup, db.path)
        db.reopen()
        db.execute(f"UPDATE events SET k = 'k9' WHERE id = {row}")
        db.reopen()
        os.utime(db.path, (1_700_000_000, 1_700_000_000))
        tarn.sync(db, "--partition-by", "k")
        assert_mirrors(tarn, db, "events")


def test_a_backup_from_before_the_last_rows(tarn, db):
    fill_events(db, rows=3000, partitions=4)
    backup = shutil.copyfile(db.path, tarn.folder / "backup")
    db.execute("INSERT INTO events SELECT id + 3000, 'late', 0, body FROM events")
    tarn.sync(db, "--partition-by", "k")

    backup.replace(db.path)
    db.reopen()
    tarn.sync()
    assert_mirrors(tarn, db, "events")
