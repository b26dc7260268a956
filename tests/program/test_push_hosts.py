"""Who owns what in a pushed tree. None of it depends on the kind of place."""

import itertools
import json
import shutil
import threading
from pathlib import Path

import duckdb
import pytest

from harness.places import FolderPlace, FtpPlace
from harness.program import Tarn
from harness.pushing import (
    Host,
    assert_glob_gives,
    assert_tidy,
    assert_tree_is,
    committed_files,
    files_of,
)
from harness.readers import read_with_duckdb


@pytest.fixture
def place(tmp_path):
    return FolderPlace(tmp_path)


def copy_of(host, name):
    """A host whose lake is a copy of `host`'s, and reads the same database."""
    copy = object.__new__(Host)
    copy.tarn, copy.db, copy.place = Tarn(host.tarn.folder.with_name(name)), host.db, host.place
    shutil.copytree(host.tarn.lake, copy.tarn.lake)
    return copy


def test_a_copied_lake_goes_on_and_the_original_is_refused(place, new_host):
    host = new_host()
    name = host.report()["host"]
    copy = copy_of(host, "copy")
    assert copy.report()["outcome"] == "unchanged"
    copy.change("UPDATE events SET version = 1 WHERE id = 1")
    assert (copy.report()["files_sent"], list(place.manifests("events"))) == (1, [name])
    assert f"belongs to host {name}" in host.push(code=1).err
    assert_tree_is(place, copy)


def test_a_copy_with_other_shards_leaves_the_originals_files(place, new_host):
    host = new_host("a")
    host.push()
    copy = copy_of(host, "copy")
    copy.tarn.run("drop", "events")
    assert "nothing to push" in copy.push().err
    copy.tarn.sync(host.db, "--set", "site=b", "--partition-by", "site,k")
    assert "was copied from" in copy.push().err
    host.change("UPDATE events SET version = 1")
    host.push()
    assert_tree_is(place, host, copy)


def test_a_moved_lake_is_still_the_same_host(place, new_host):
    host = new_host()
    host.push()
    host.tarn.move_to(host.tarn.lake.rename(host.tarn.folder / "elsewhere"))
    host.change("DELETE FROM events WHERE k = 'k1'")
    assert host.report()["files_removed"] == 1
    assert_tree_is(place, host)


def test_a_rebuilt_lake_must_take_over(place, new_host):
    lost, other, rebuilt = new_host("a"), new_host("b"), new_host("a", partitions=3)
    name = lost.report()["host"]
    other.push()
    assert f"--take-over {name}" in rebuilt.push(code=1).err
    assert rebuilt.report("--take-over", name)["files_sent"] == 3
    assert rebuilt.report()["outcome"] == "unchanged"
    assert_tree_is(place, rebuilt, other)
    lost.push(code=1)

    other.push("--take-over", name)
    assert_tree_is(place, other)


def test_a_table_that_the_lake_lacks_is_taken_over_only_by_name(place, new_host):
    lost, rebuilt = new_host(), new_host()
    name = lost.report()["host"]
    rebuilt.tarn.run("drop", "events")
    rebuilt.push("--take-over", name)
    assert_tree_is(place, lost)
    rebuilt.push("events", "--take-over", name)
    assert place.listing() == {}


def test_a_schema_change_reaches_the_hosts_in_turn(place, new_host):
    hosts = a, b, c = new_host("a"), new_host("b"), new_host("c")
    for host in hosts:
        host.push()
    before = place.data_files()
    for host in (a, b):
        host.change("ALTER TABLE events ADD extra INTEGER DEFAULT 7")
        assert "column 'extra' is only here" in host.push(code=1).err
    assert place.data_files() == before
    c.change("UPDATE events SET version = 1")
    c.push()

    c.change("ALTER TABLE events ADD extra INTEGER DEFAULT 7")
    assert "keeps the old schema" in c.push().err
    a.push()
    assert b.report()["notes"] == []
    assert_tree_is(place, *hosts)


def test_a_glob_fails_while_hosts_differ_in_a_type(place, new_host):
    hosts = a, b = new_host("a"), new_host("b")
    for host in hosts:
        host.push()
    b.change("UPDATE events SET version = 0.5")
    a.tarn.sync("--table", "events", "--type", "version=DOUBLE")
    a.push(code=1)
    assert "a glob fails" in b.push().err
    # Else it would take the first file's BIGINT, and round the halves.
    with pytest.raises(duckdb.Error, match="schema-change-is-unfinished"):
        read_with_duckdb(place.folder / "events")
    assert "no host has pushed" not in b.push().err
    a.push()
    assert sum(read_with_duckdb(place.folder / "events")["version"].to_pylist()) == 20
    assert_tree_is(place, *hosts)


def test_files_that_come_back_find_a_name(place, new_host):
    host = new_host()
    host.push()
    first = host.tarn.snapshot()
    host.change("UPDATE events SET version = 1")
    host.push()
    host.tarn.run("restore", "events", "--at", first)
    assert host.report()["files_sent"] == 4
    assert_tree_is(place, host)


def test_a_schema_change_that_is_undone_leaves_nothing(place, new_host):
    a, b = new_host("a"), new_host("b")
    a.push(), b.push()
    a.change("ALTER TABLE events ADD extra INTEGER")
    a.push(code=1)
    a.change("ALTER TABLE events DROP extra")
    a.push()
    assert_tree_is(place, a, b)


def test_new_partition_keys_replace_the_folders(place, new_host):
    host = new_host()
    host.push()
    for keys in ("version,k", "", "version"):
        host.tarn.sync("--table", "events", "--partition-by", keys)
        host.push()
        assert_tree_is(place, host)


def test_an_empty_shard_adds_no_file(place, new_host):
    empty, full = new_host("a"), new_host("b")
    empty.change("DELETE FROM events; ALTER TABLE events ADD other TEXT")
    for host in (empty, full, empty):
        host.push()
    assert_tidy(place)
    assert_glob_gives(place, full)


def test_the_file_of_an_empty_table_never_lies_beside_rows(place, new_host):
    empty, full = new_host(), new_host()
    empty.change("DELETE FROM events")
    name = empty.report()["host"]
    assert "pushed it as an empty table" in full.push(code=1).err
    full.push("--take-over", name)
    empty.push()
    assert_tidy(place)
    assert_glob_gives(place, full)


def test_views_and_the_choice_of_tables(place, new_host):
    a, b = new_host("a"), new_host("b")
    for host in (a, b):
        view = ["view", "create"]
        host.tarn.run(*view, "plain", "FROM events")
        host.tarn.run(*view, "total", "SELECT count(*) n FROM events", "--materialized")
        by_site = "SELECT site, count(*) n FROM events GROUP BY ALL"
        host.tarn.run(*view, "by_site", by_site, "--materialized")
    a.push()
    assert_tree_is(place, a)
    report = b.push("--json", code=1).json()
    assert [table["table"] for table in report["tables"] if table["error"]] == ["total"]
    assert read_with_duckdb(place.folder / "by_site")["n"].to_pylist() == [40, 40]
    assert len(b.push("EV*", "by_site", "--json").json()["tables"]) == 2
    assert "--materialized" in b.push("plain", code=2).err
    assert "did you mean 'events'" in b.push("evnts", code=1).err


def test_many_small_tables(place, new_host):
    host = new_host()
    for n in range(20):
        host.db.execute(f"CREATE TABLE t{n} (n INTEGER); INSERT INTO t{n} VALUES ({n})")
    host.tarn.sync(host.db)
    assert len(host.push("--json").json()["tables"]) == 21
    assert_tree_is(place, host)


def test_a_lost_file_is_sent_again_and_a_stray_is_reported(place, new_host):
    host = new_host()
    host.push()
    lost, short, *_ = place.data_files()
    place.remove(lost)
    place.put(short, b"PAR1")
    assert host.report()["files_sent"] == 2
    assert_tree_is(place, host)
    place.put("events/k=k1/old.parquet", b"")
    assert "1 file that no host has pushed, such as k=k1/old.parquet" in host.push().err


@pytest.mark.parametrize(
    "path",
    ["../victim.parquet", "k=1/../../victim.parquet", "/victim.parquet", "k=1\r\nDELE x.parquet"],
)
def test_a_manifest_cannot_lead_outside_the_tree(place, new_host, path):
    host = new_host()
    host.push()
    place.put("victim.parquet", b"mine")
    (name,) = (name for name in place.listing() if name.endswith(".json"))
    manifest = json.loads(place.get(name))
    manifest["files"][0]["path"] = path
    place.put(name, json.dumps(manifest).encode())
    assert "is not the path of a table's file" in host.push(code=1).err
    assert place.get("victim.parquet") == b"mine"


@pytest.mark.parametrize(
    ("text", "words"),
    [(b'{"format": 2}', "upgrade tarn"), (b'{"form', "damaged"), (b"[" * 10**6, "too deeply")],
    ids=["newer", "cut", "deep"],
)
def test_a_manifest_that_cannot_be_read_is_refused(place, new_host, text, words):
    host = new_host()
    host.push()
    place.put("_tarn/events/other.1.json", text)
    message = host.push(code=1).err
    assert words in message
    assert "_tarn/events/other.1.json" in message


def test_a_tree_may_not_overlap_a_lake(place, new_host):
    host, other = new_host(), new_host()
    for to in ("lake", "lake/events", "lake/backup", other.tarn.lake):
        assert "would overlap a lake" in host.push(to=to, code=2).err
    host.tarn.sync()


class TestStepByStep:
    """FTP's commands can be read on their way, so these can act at each."""

    @pytest.fixture
    def place(self, request, tmp_path):
        return FtpPlace(tmp_path, *getattr(request, "param", ()))

    @pytest.mark.parametrize(
        ("place", "overwrites"),
        [((), True), (("strict", "AllowOverwrite off"), False)],
        indirect=["place"],
    )
    def test_a_kill_at_any_step_leaves_one_snapshot(self, place, new_host, relay_to, overwrites):
        host, relay = new_host(partitions=2), relay_to(place)
        url, signs = place.by_way_of(relay, host.tarn), 0
        host.push()
        for step in range(1, 100):
            old = committed_files(place)
            host.change(f"UPDATE events SET version = {step}, k = iif(id % 2, 'k1', 'n{step}')")
            commands = []

            def kill(chunk):
                if chunk.startswith((b"STOR", b"RNFR", b"DELE", b"RMD")):
                    commands.append(chunk)  # noqa: B023
                    if len(commands) == step:  # noqa: B023
                        process.kill()  # noqa: B023
                        relay.cut()

            relay.on_request = kill
            process = host.tarn.start("push", "--streams", 1, "--to", url)
            code = host.tarn.finish(process, code=None).code
            assert committed_files(place) in (old, files_of(host))
            # A glob finds a partition's old file or its new one, or else fails.
            names = [Path(name).name for name in place.data_files() if "/k=k1/" in name]
            is_signed = "push-is-unfinished.parquet" in names
            assert is_signed or len(names) == 1
            signs += is_signed
            if step % 2:
                host.change("UPDATE events SET version = 0 WHERE id = 1")
            host.push()
            assert_tree_is(place, host)
            if code == 0:
                break
        assert 10 < step < 99
        assert (signs > 0) == (not overwrites)

    def test_a_partition_of_several_files_is_whole_or_refuses(self, place, new_host, relay_to):
        host, relay = new_host(rows=1), relay_to(place)
        url, seen = place.by_way_of(relay, host.tarn), set()

        def send(site, n):
            options = ["--as", "t", "--format", "csv", "--set", f"site={site}", "--replace"]
            host.tarn.sync("-", *options, stdin=f"n\n{n}\n")

        def kill(chunk):
            if chunk.startswith((b"RNFR", b"DELE")) and next(commands) == step:
                process.kill()
                relay.cut()

        relay.on_request = kill
        for step in range(2, 9):  # noqa: B007
            for site in "ab":
                send(site, 0)
            host.push("t")
            assert read_with_duckdb(place.folder / "t")["n"].to_pylist() == [0, 0]
            assert_tidy(place)
            for site in "ab":
                send(site, 1)
            commands = itertools.count(1)
            process = host.tarn.start("push", "t", "--streams", 1, "--to", url)
            host.tarn.finish(process, code=None)
            if (place.folder / "t/push-is-unfinished.parquet").exists():
                seen.add("refused")
            else:
                seen.add(tuple(read_with_duckdb(place.folder / "t")["n"].to_pylist()))
        assert seen == {(0, 0), "refused", (1, 1)}

    def test_it_pushes_one_snapshot_while_syncs_go_on(self, place, new_host, relay_to):
        host, relay = new_host(), relay_to(place)
        url, first = place.by_way_of(relay, host.tarn), files_of(host)
        is_sending, may_go_on = threading.Event(), threading.Event()

        def hold(chunk):
            if chunk.startswith(b"STOR"):
                is_sending.set()
                may_go_on.wait()

        relay.on_request = hold
        process = host.tarn.start("push", "--to", url)
        try:
            assert is_sending.wait(60)
            host.change("UPDATE events SET version = 1")
            host.tarn.run("compact", "--keep", "0")
            assert "another run is pushing" in host.push(to=url, code=4).err
        finally:
            may_go_on.set()
        host.tarn.finish(process)
        assert committed_files(place) == first
        assert_tidy(place)
