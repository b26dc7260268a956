"""A source that cannot be read gets a clear error, and the lake stays as it was."""

import random

import pytest

from harness.readers import assert_lake_holds
from harness.samples import synced_events

PAGE = 4096


def overwrite(data, offset, patch):
    return data[:offset] + patch + data[offset + len(patch) :]


# Page 2 is the table's root, and its rightmost child's number is 8 bytes in.
DAMAGE = {
    "cut at a page": lambda data: data[: 5 * PAGE],
    "cut inside a page": lambda data: data[:-100],
    "cut inside the header": lambda data: data[:50],
    "cut to nothing": lambda data: b"",
    "encrypted": lambda data: random.Random(1).randbytes(len(data)),
    "no database": lambda data: b"id,name\n1,ann\n" * 100,
    "page zeroed": lambda data: overwrite(data, 4 * PAGE, bytes(PAGE)),
    "tree with a cycle": lambda data: overwrite(data, PAGE + 8, (2).to_bytes(4)),
    "child past the end": lambda data: overwrite(data, PAGE + 8, (10**9).to_bytes(4)),
    "too many cells": lambda data: overwrite(data, 4 * PAGE + 3, b"\xff\xff"),
}


@pytest.mark.parametrize("options", [[], ["--full"]], ids=["incremental", "full"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_refused(tarn, db, damage, options):
    old = synced_events(tarn, db, rows=3000)
    files = tarn.published()
    db.execute("UPDATE events SET version = 1 WHERE id = 1")
    db.close()
    db.path.write_bytes(DAMAGE[damage](db.path.read_bytes()))

    error = tarn.sync(*options, code=1).err
    assert "app.db" in error
    assert "hint:" in error
    assert tarn.published() == files
    assert_lake_holds(tarn, "events", old)


def test_a_wrong_path_creates_nothing(tarn):
    assert "typo.db" in tarn.sync("typo.db", code=1).err
    assert not (tarn.folder / "typo.db").exists()
    assert not tarn.lake.exists()


def test_a_sync_writes_nothing_to_its_source(tarn, db):
    synced_events(tarn, db)
    before = db.path.read_bytes()
    tarn.sync("--full")
    tarn.run("verify")
    assert db.path.read_bytes() == before
    assert [path.name for path in tarn.folder.glob("app.db*")] == ["app.db"]
