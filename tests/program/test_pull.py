"""`tarn sync` from a pushed tree follows its manifests."""

import json
import shutil
import threading
from pathlib import Path

import pytest

from harness.places import PLACES
from harness.postgres import PostgresDatabase
from harness.program import wait_until
from harness.pushing import incoming_name

EVERYWHERE = pytest.mark.parametrize("place", PLACES, indirect=True)


@pytest.fixture
def place(request, tmp_path, tarn):
    place = PLACES[getattr(request, "param", "folder")](tmp_path)
    place.admit(tarn)
    return place


def assert_equal(tarn, *hosts, table="events"):
    whole = f"FROM {table} ORDER BY ALL"
    assert tarn.query(whole) == sorted(row for host in hosts for row in host.tarn.query(whole))
    assert tarn.query(f"DESCRIBE {table}") == hosts[0].tarn.query(f"DESCRIBE {table}")


def manifest_of(place):
    return next(path for path in sorted(place.listing()) if path.endswith(".json"))


@EVERYWHERE
def test_every_table_of_every_host_arrives_and_follows(tarn, place, new_host):
    us, jp = new_host("us"), new_host("jp", rows=9)
    us.db.execute("CREATE TABLE empty (n INTEGER)")
    us.tarn.sync(us.db, "--table", "empty")
    us.push()
    jp.push()
    tarn.sync(place.url)
    assert_equal(tarn, us, jp)
    assert_equal(tarn, us, table="empty")
    before = tarn.published("events")
    assert {Path(path).parent for path in before} >= {Path("site=jp/k=k1")}

    jp.change("UPDATE events SET version = 1 WHERE id = 1; DELETE FROM events WHERE k = 'k2'")
    jp.push()
    # No file that is the same is fetched again.
    kept = {name: place.get(name) for name in place.data_files() if "site=us" in name}
    for name in kept:
        place.remove(name)
    tarn.sync(place.url)
    assert_equal(tarn, us, jp)
    assert len(before.items() - tarn.published("events").items()) == 2


@EVERYWHERE
def test_the_folder_of_one_table(tarn, place, new_host):
    host = new_host()
    host.push()
    place.put("events/k=k1/stray.parquet", place.get(min(place.data_files())))
    tarn.sync(f"{place.url}/events", "--as", "copy", "--partition-by", "", "--exclude", "k")
    assert tarn.query("SELECT count(*) FROM copy") == [(40,)]
    assert len(tarn.published()) == 1
    assert tarn.query("SELECT count(*) FROM far.events", "--from", f"far={place.url}") == [(40,)]


def test_init_keeps_the_pushed_partitions(tarn, place, new_host):
    new_host("us").push()
    assert "by site, k" in tarn.run("init", place.url).err
    tarn.sync()
    assert Path("site=us/k=k1") in {Path(path).parent for path in tarn.published("events")}


def test_types_are_those_of_the_pushing_lake(tarn, place, new_host, tmp_path):
    host, database = new_host(), PostgresDatabase(tmp_path, "pull")
    database.execute("""
        CREATE TABLE t AS SELECT code, DATE '2024-01-31' AS day, 7::int2 AS small, true AS flag,
            '00000000-0000-0000-0000-000000000007'::uuid AS id, gen_random_uuid() AS other,
            '{"a": 1.50}'::json AS j, ARRAY['[1, 2]'::json] AS js, ARRAY[gen_random_uuid()] AS ids,
            interval '1 mon -2 days' AS span, 'infinity'::timestamptz AS never,
            time '24:00' AS late, 'NaN'::float4 AS f, 1.50::numeric(5, 2) AS d,
            '\\x00ff'::bytea AS b
        FROM unnest(ARRAY['007', '', 'NULL', 'a/b', NULL]) AS code
    """)
    host.tarn.sync(database, "--partition-by", "code,day,small,flag")
    database.destroy()
    host.push("t")
    for options in ([], ["--compression", "snappy"]):  # The files are copied, and then read.
        tarn.sync(place.url, *options, "--full")
        for sql in ("DESCRIBE t", "SELECT COLUMNS(*)::VARCHAR FROM t ORDER BY code"):
            assert tarn.query(sql) == host.tarn.query(sql)
        tarn.run("verify")
    tarn.sync("--type", "id=VARCHAR,small=BIGINT")
    assert set(tarn.query("SELECT id, small FROM t")) == {
        ("00000000-0000-0000-0000-000000000007", 7)
    }


def test_a_first_pull_takes_the_files_as_they_are(tarn, place, new_host):
    host = new_host()
    host.tarn.sync("--compression", "gzip")
    host.push()
    tarn.sync(place.url)
    described = """
        SELECT hash, record_count, footer_size, column_id, null_count, min_value, max_value
        FROM ducklake_data_file JOIN tarn_file USING (data_file_id)
        JOIN ducklake_file_column_stats USING (data_file_id)
        WHERE end_snapshot IS NULL ORDER BY 1, 4
    """
    assert tarn.catalog(described) == host.tarn.catalog(described)
    host.change("DELETE FROM events WHERE id = 1")
    host.push()
    assert "+0 -1 rows" in tarn.sync().err
    tarn.run("verify")


@pytest.mark.parametrize("place", ["s3"], indirect=True)
def test_an_interrupted_pull_goes_on(tarn, place, new_host, relay_to):
    host, relay = new_host(rows=70, partitions=70), relay_to(place)
    host.push()
    reads, over = [], threading.Event()

    def delay(chunk):
        if b".parquet" in chunk:
            reads.append(chunk)
            # Long enough for a draft to fall due, and then until the kill.
            over.wait(4.1 if len(reads) == 1 else 0 if len(reads) <= 64 else None)

    relay.on_request = delay
    process = tarn.start("sync", place.by_way_of(relay, tarn))
    wait_until(lambda: len(reads) > 64, "the first files are copied")
    process.kill()
    tarn.finish(process, code=None)
    over.set()
    assert "resumed after 64 rows" in tarn.sync(place.url).err
    assert_equal(tarn, host)
    tarn.run("verify")


def test_a_change_of_columns_passes_through_host_by_host(tarn, place, new_host):
    us, jp = new_host("us", rows=1), new_host("jp", rows=1)
    us.push()
    jp.push()
    tarn.sync(place.url)
    for host in (us, jp):
        host.change("ALTER TABLE events DROP body; ALTER TABLE events ADD note TEXT DEFAULT 'n'")
    for host in (us, jp, us):
        host.push(code=None)
        tarn.sync()
        assert tarn.query("SELECT count(*) FROM events") == [(2,)]
    assert_equal(tarn, us, jp)


def test_half_a_push_is_not_seen(tarn, place, new_host):
    host = new_host()
    host.push()
    shutil.copytree(place.folder, old := tarn.folder / "old")
    host.change("UPDATE events SET version = 1")
    host.push()
    new_manifest = manifest_of(place)
    text, new_files = (
        place.get(new_manifest),
        {name: place.get(name) for name in place.data_files()},
    )
    place.remove(new_manifest)
    shutil.copytree(old, place.folder, dirs_exist_ok=True)
    tarn.sync(place.url)
    assert tarn.query("SELECT count(*), max(version) FROM events") == [(40, 0)]

    # The push has committed, and its files have not yet moved to their places.
    for file in json.loads(text)["files"]:
        part = place.folder / incoming_name("events", Path(new_manifest).name.split(".")[0], file)
        part.parent.mkdir(exist_ok=True)
        part.write_bytes(new_files[f"events/{file['path']}"])
    place.put(new_manifest, text)
    tarn.sync()
    assert_equal(tarn, host)
    tarn.run("verify")


@pytest.mark.parametrize("place", ["s3"], indirect=True)
def test_a_push_during_the_pull(tarn, place, new_host, relay_to):
    host, relay, lock = new_host(), relay_to(place), threading.Lock()
    host.push()
    host.change("UPDATE events SET version = 1")
    pushes = []

    def push_before_the_first_file(chunk):
        with lock:
            if b".parquet" in chunk and not pushes:
                pushes.append(host.push())

    relay.on_request = push_before_the_first_file
    tarn.sync(place.by_way_of(relay, tarn))
    assert pushes
    assert_equal(tarn, host)


def test_a_missing_manifest_is_no_deletion(tarn, place, new_host):
    hosts = {host.report()["host"]: host for host in (new_host("us"), new_host("jp"))}
    tarn.sync(place.url)
    name = manifest_of(place)
    place.remove(name)
    lost = hosts.pop(host_name := Path(name).name.split(".")[0])
    (other,) = hosts.values()
    for options in ([], ["--partition-by", "k"]):
        assert (
            f"the manifest of the host '{host_name}' is missing" in tarn.sync(*options, code=1).err
        )
    assert_equal(tarn, lost, other)
    tarn.sync("--full")
    assert_equal(tarn, other)

    shutil.rmtree(place.folder / "_tarn")
    assert "no table has been pushed" in tarn.sync(code=1).err
    assert_equal(tarn, other)


def test_rows_that_a_host_deletes_can_be_kept(tarn, place, new_host):
    host = new_host()
    host.push()
    assert "needs a key" in tarn.sync(place.url, "--keep-deleted", code=None).err
    tarn.sync(place.url, "--keep-deleted", "--key", "id")
    host.change("DELETE FROM events WHERE id > 4; UPDATE events SET version = 1")
    host.push()
    tarn.sync()
    assert tarn.query("SELECT count(*), sum(version) FROM events") == [(40, 4)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: None, "is missing, though"),
        (lambda data: data[:-1], "is damaged"),
        (lambda data: data + b"x", "is damaged"),
        (lambda data: data[:20] + bytes([data[20] ^ 1]) + data[21:], "is damaged"),
    ],
)
def test_a_spoiled_file_is_refused(tarn, place, new_host, spoil, message):
    host = new_host()
    host.push()
    name = min(place.data_files())
    spoiled = spoil(place.get(name))
    place.remove(name)
    if spoiled:
        place.put(name, spoiled)
    assert f"{name}' {message}" in tarn.sync(place.url, code=1).err
    assert not tarn.published()
    host.push("--full")
    tarn.sync(place.url)
    assert_equal(tarn, host)


@pytest.mark.parametrize(
    "path", ["../../app.parquet", "/etc/a.parquet", "k=1/../../a.parquet", "k=\r\n/a.parquet"]
)
def test_a_path_outside_the_table_is_refused(tarn, place, new_host, path):
    new_host().push()
    name = manifest_of(place)
    manifest = json.loads(place.get(name))
    manifest["files"][0]["path"] = path
    place.remove(name)
    place.put(name, json.dumps(manifest).encode())
    assert "is not the path of a table's file" in tarn.sync(place.url, code=1).err
