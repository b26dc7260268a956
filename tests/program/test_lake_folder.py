"""A lake is a folder that users move, copy, tamper with and erase rows from."""

import os
import shutil
import subprocess
import sys

import pyarrow.parquet
import pytest

from harness.readers import assert_lake_holds, assert_mirrors
from harness.samples import fill_events, synced_events


def test_a_sync_that_finds_no_change_adds_no_snapshot_and_no_file(tarn, db):
    synced_events(tarn, db)
    before = (tarn.snapshot(), tarn.published(), set(tarn.lake.rglob("*")))
    tarn.sync()
    assert (tarn.snapshot(), tarn.published(), set(tarn.lake.rglob("*"))) == before


def test_a_moved_lake_works_where_it_lands(tarn, db):
    old = synced_events(tarn, db)
    first = tarn.snapshot()
    tarn.move_to(tarn.lake.rename(tarn.folder / "elsewhere"))
    assert_lake_holds(tarn, "events", old)

    db.execute("DELETE FROM events WHERE id = 1")
    tarn.sync(cwd="/")
    assert_mirrors(tarn, db, "events")
    assert tarn.query("SELECT count(*) FROM events", "--at", first) == [(100,)]
    assert not (tarn.folder / "lake").exists()


@pytest.mark.parametrize("flags", ["-r", "-a"], ids=["links lost", "links kept"])
def test_a_copy_goes_its_own_way(tarn, db, flags):
    synced_events(tarn, db)
    original, copy = tarn.lake, tarn.folder / "copy"
    subprocess.run(["cp", flags, original, copy], check=True)
    sql = "SELECT max(version) FROM events"

    # Both lakes get a snapshot of the same number, and they share one cache.
    for version, lake in [(1, original), (2, copy)]:
        tarn.move_to(lake)
        db.execute(f"UPDATE events SET version = {version} WHERE id = 1")
        tarn.sync()
        assert tarn.query(sql) == [(version,)]
    tarn.run("compact", "events", "--keep", "0s")

    tarn.move_to(original)
    assert tarn.query(sql) == [(1,)]
    shutil.rmtree(original)
    tarn.move_to(copy)
    assert_mirrors(tarn, db, "events")
    tarn.run("verify")


def test_a_folder_that_is_someone_elses_is_refused(tarn, db):
    fill_events(db, rows=10, partitions=2)
    theirs = tarn.lake / "events" / "theirs.parquet"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("precious")
    assert "theirs.parquet" in tarn.sync(db, code=1).err
    assert list(tarn.published()) == ["events/theirs.parquet"]


@pytest.mark.parametrize(
    "place", ["notes.txt", "k=k1/theirs.parquet", f"k=k1/{'0' * 32}.parquet", "k=theirs/a.parquet"]
)
def test_a_foreign_file_is_never_deleted(tarn, db, place):
    synced_events(tarn, db)
    theirs = tarn.lake / "events" / place
    theirs.parent.mkdir(exist_ok=True)
    theirs.write_text("precious")
    db.execute("DELETE FROM events WHERE k = 'k1'")
    assert theirs.name in tarn.sync(code=1).err
    for command in [("sync", "--full"), ("compact", "events", "--keep", "0s"), ("drop", "events")]:
        tarn.run(*command, code=None)
        assert theirs.read_text() == "precious"


@pytest.mark.parametrize("lost", ["events", "events/k=k1"])
def test_the_next_sync_mends_a_deleted_folder(tarn, db, lost):
    synced_events(tarn, db)
    shutil.rmtree(tarn.lake / lost)
    tarn.run("verify", code=3)
    tarn.sync()
    assert_mirrors(tarn, db, "events")


def test_a_damaged_file_is_found_and_a_full_sync_replaces_it(tarn, db):
    synced_events(tarn, db)
    victim = next((tarn.lake / "events").rglob("*.parquet"))
    victim.chmod(0o644)
    with victim.open("r+b") as file:
        file.seek(40)
        file.write(b"rot")
    result = tarn.run("verify", code=3)
    assert victim.stem in result.out + result.err
    tarn.sync("--full")
    assert_mirrors(tarn, db, "events")


def test_a_full_sync_gets_past_lost_positions_and_keeps_kept_rows(tarn, db):
    fill_events(db, rows=10, partitions=2)
    tarn.sync(db, "--keep-deleted", "--key", "id", "--partition-by", "k")
    db.execute("DELETE FROM events WHERE id = 1")
    tarn.sync()
    shutil.rmtree(tarn.lake / ".tarn/positions")
    db.execute("DELETE FROM events WHERE id = 2; UPDATE events SET version = 5 WHERE id = 3")
    assert "--full" in tarn.sync(code=1).err
    tarn.sync("--full")
    assert tarn.query("SELECT count(*), sum(version) FROM events") == [(10, 5)]
    tarn.run("verify")


def test_files_follow_the_umask(tarn, db):
    fill_events(db, rows=10, partitions=2)
    tarn.sync(db, "--partition-by", "k", umask=0o027)
    for path in [tarn.lake, *tarn.lake.rglob("*")]:
        assert path.stat().st_mode & 0o027 == 0, path
    for path in [tarn.lake / ".tarn/catalog.sqlite", *(tarn.lake / "events").rglob("*")]:
        assert path.stat().st_mode & 0o040, path


def places_holding(secret, *folders):
    """Looks in names, in raw bytes, and in the values of Parquet files."""
    places = []
    for path in (path for folder in folders for path in folder.rglob("*")):
        content = path.read_bytes() if path.is_file() else b""
        if content.startswith(b"PAR1"):
            content += str(pyarrow.parquet.ParquetFile(path).read().to_pydict()).encode()
        if secret in path.name or secret.encode() in content:
            places.append(path)
    return places


@pytest.mark.parametrize("partition_by", ["", "k", "name"])
def test_erased_bytes_are_gone_from_every_file(tarn, db, partition_by):
    secret = "zzzsecret"  # The greatest name, so that it stands in statistics too.
    db.execute(f"""
        CREATE TABLE people (name TEXT PRIMARY KEY, k TEXT, visits INTEGER);
        INSERT INTO people VALUES ('ann', 'a', 0), ('{secret}', 'a', 0), ('bob', 'b', 0);
    """)
    tarn.sync(db, "--keep-deleted", "--partition-by", partition_by)
    first = tarn.snapshot()
    for change in [
        "UPDATE people SET visits = 1",
        "ALTER TABLE people ADD extra TEXT",
        f"DELETE FROM people WHERE name = '{secret}'",
    ]:
        db.execute(change)
        tarn.sync()
    assert (secret,) in tarn.query("SELECT name FROM people")
    assert places_holding(secret, tarn.lake)

    tarn.run("erase", "people", "--where", f"name = '{secret}'")
    assert tarn.query("SELECT name FROM people ORDER BY name", "--at", first) == [
        ("ann",),
        ("bob",),
    ]
    assert places_holding(secret, tarn.lake, tarn.cache) == []
    assert_mirrors(tarn, db, "people")

    db.execute("UPDATE people SET visits = 2 WHERE name = 'ann'")
    tarn.sync()
    assert_mirrors(tarn, db, "people")


KILLED_WRITER = """
import os, sqlite3, sys
catalog = sqlite3.connect(sys.argv[1], isolation_level=None)
catalog.executescript(
    "PRAGMA cache_size = 1; BEGIN; DELETE FROM ducklake_data_file;"
    "CREATE TABLE filler AS SELECT zeroblob(1000000)"
)
os._exit(0)
"""


@pytest.mark.parametrize("killed_writer", [False, True])
def test_a_user_who_cannot_write_the_lake_can_query_it(tarn, db, killed_writer):
    synced_events(tarn, db)
    catalog = tarn.lake / ".tarn/catalog.sqlite"
    if killed_writer:
        subprocess.run([sys.executable, "-c", KILLED_WRITER, catalog], check=True)
    subprocess.run(["chmod", "-R", "a-w", tarn.lake], check=True)
    reader = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    try:
        answer = tarn.run("query", "-json", "SELECT count(*) AS n FROM events", under=reader)
        assert answer.json() == [{"n": 100}]
        assert "events" in tarn.run("status", under=reader).out
        assert "hint:" in tarn.sync(under=reader, code=1).err
        assert catalog.with_name("catalog.sqlite-journal").exists() == killed_writer
    finally:
        subprocess.run(["chmod", "-R", "u+w", tarn.lake], check=True)
