"""What `tarn push` does the same in every kind of place."""

import itertools
import signal
import threading

import pytest

from harness.places import PLACES
from harness.pushing import assert_glob_gives, assert_tidy, assert_tree_is, committed_files
from harness.readers import READERS

SERVERS = [name for name in PLACES if name != "folder"]


@pytest.fixture(params=PLACES)
def place(request, tmp_path):
    return PLACES[request.param](tmp_path)


def test_only_changed_files_travel(place, new_host):
    host = new_host()
    first = host.report()
    assert (first["outcome"], first["files_sent"], first["rows"]) == ("pushed", 4, 40)
    assert_tree_is(place, host)
    folder = place.on_disk(host.tarn.folder / "fetched") / "events"
    assert [read(folder).num_rows for read in READERS.values()] == [40] * len(READERS)

    before = place.listing()
    assert "events: up to date" in host.push().err
    assert place.listing() == before

    host.change("UPDATE events SET version = 1 WHERE id = 1; DELETE FROM events WHERE k = 'k2'")
    plan = host.report("--dry-run")
    assert [path.split("/")[0] for path in plan["send"] + plan["remove"]] == ["k=k1", "k=k2"]
    assert place.listing() == before

    second = host.report()
    assert (second["files_sent"], second["files_removed"], second["host"]) == (1, 1, first["host"])
    assert len(place.data_files().items() & before.items()) == 2
    assert_tree_is(place, host)
    assert_glob_gives(place, host)


def test_odd_names_arrive_unchanged(place, new_host):
    host = new_host(rows=1)
    name = "größe 1%;'é\""
    host.db.execute('''
        CREATE TABLE "größe 1%;'é""" ("ключ #1+a&b@'" TEXT, n INTEGER);
        INSERT INTO "größe 1%;'é""" VALUES ('a/b', 1), ('a%2Fb', 2), ('東京 ', 3), ('../z', 4),
            ('x' || char(13, 10) || 'DELE y', 5), (NULL, 6), ('', 7), ('*?[a]"\\', 8), ('-l', 9);
    ''')
    host.tarn.sync(host.db, "--table", name, "--partition-by", '"ключ #1+a&b@\'"')
    host.push()
    assert_tree_is(place, host)
    host.change('''DELETE FROM "größe 1%;'é""" WHERE n > 4; UPDATE "größe 1%;'é""" SET n = -n''')
    host.push()
    assert_tree_is(place, host)


def test_it_removes_only_what_it_sent(place, new_host):
    host = new_host()
    host.push()
    foreign = {"events/k=k1/theirs.parquet", "events/notes.txt"}
    for name in foreign:
        place.put(name, b"theirs")
    host.tarn.run("drop", "events")
    assert host.report()["outcome"] == "removed"
    assert set(place.listing()) == foreign


def test_an_emptied_table_keeps_its_columns(place, new_host):
    host = new_host()
    host.push()
    for sql in ("DELETE FROM events", "INSERT INTO events VALUES (1, 'k1', 0, 'back')"):
        host.change(sql)
        host.push()
        assert_tree_is(place, host)
        assert_glob_gives(place, host)


def test_full_mends_a_damaged_tree(place, new_host):
    host = new_host()
    host.push()
    lost, spoilt, *_ = place.data_files()
    place.remove(lost)
    place.put(spoilt, bytes(len(place.get(spoilt))))
    assert host.report("--full")["files_sent"] == 4
    assert_tree_is(place, host)


def test_hosts_share_a_tree(place, new_host):
    a, b = new_host("a"), new_host("b")
    for process, host in [(h.tarn.start("push", "--to", place.url), h) for h in (a, b)]:
        host.tarn.finish(process)
    assert_tree_is(place, a, b)

    theirs = {name: stat for name, stat in place.data_files().items() if "site=b" in name}
    a.change("UPDATE events SET version = 1; DELETE FROM events WHERE k = 'k0'")
    a.push()
    assert theirs.items() <= place.data_files().items()
    assert_tree_is(place, a, b)

    before = place.listing()
    assert "partition site=b/k=k0 belongs to host" in new_host("b").push(code=1).err
    other = new_host("c")
    other.change("ALTER TABLE events ADD extra TEXT")
    assert "column 'extra' is only here" in other.push(code=1).err
    assert place.listing() == before


def test_of_hosts_that_clash_at_once_one_wins(place, new_host):
    hosts = [new_host() for _ in range(3)]
    started = [(host, host.tarn.start("push", "--to", place.url)) for host in hosts]
    codes = [host.tarn.finish(process, code=None).code for host, process in started]
    assert sorted(codes) == [0, 1, 1]
    assert_tree_is(place, hosts[codes.index(0)])


@pytest.mark.parametrize("place", SERVERS, indirect=True)
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_next_push_finishes_an_interrupted_one(place, new_host, relay_to, how):
    host = new_host(partitions=8)
    host.push()
    old, placed = committed_files(place), place.data_files()
    host.change("UPDATE events SET version = 1")
    relay, signalled = relay_to(place), threading.Event()

    def arrived():
        parts = {name: stat for name, stat in place.listing().items() if ".incoming/" in name}
        return {stat for name, stat in parts.items() if name.endswith(".part") and stat[0] > 0}

    def stop_halfway(_):
        if not signalled.is_set() and len(arrived()) >= 3:
            signalled.set()
            process.send_signal(how)
            process.wait()
            relay.cut()

    relay.on_request = stop_halfway
    process = host.tarn.start("push", "--streams", 1, "--to", place.by_way_of(relay, host.tarn))
    host.tarn.finish(process, code=130 if how == signal.SIGINT else -how)
    assert (committed_files(place), place.data_files()) == (old, placed)

    place.admit(host.tarn)
    assert host.report()["files_sent"] <= 5
    assert_tree_is(place, host)


@pytest.mark.parametrize("place", SERVERS, indirect=True)
def test_broken_connections_are_retried(place, new_host, relay_to):
    host = new_host(partitions=2)
    relay, requests = relay_to(place), itertools.count()
    url = place.by_way_of(relay, host.tarn)
    host.push(to=url)
    host.change("UPDATE events SET version = 1")
    relay.on_request = lambda _: next(requests)
    host.push("--streams", 1, to=url)
    length = next(requests)

    def cut_at(goal):
        seen = itertools.count()
        relay.on_request = lambda _: next(seen) == goal and relay.cut()
        host.change(f"UPDATE events SET version = {goal + 2}")
        host.push("--streams", 1, to=url)
        assert next(seen) > goal
        assert_tree_is(place, host)

    for share in (0.1, 0.6, 0.8):
        cut_at(int(length * share))


@pytest.mark.parametrize("place", ["s3"], indirect=True)
@pytest.mark.parametrize(
    "body",
    [b"", b" " * 8, b"<Error><Code>InternalError</Code></Error>"],
    ids=["none", "spaces", "error"],
)
def test_a_copy_that_fails_after_its_200_is_repeated(place, new_host, relay_to, body):
    host, relay, copies = new_host(partitions=1), relay_to(place), []
    host.push()
    host.change("UPDATE events SET version = 1")

    def fail_the_first_copy(chunk):
        if b"x-amz-copy-source" not in chunk:
            return None
        copies.append(chunk)
        return len(copies) == 1 and b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (
            len(body),
            body,
        )

    relay.answer = fail_the_first_copy
    host.push(to=place.by_way_of(relay, host.tarn))
    assert len(copies) == 2
    assert_tree_is(place, host)


@pytest.mark.parametrize("place", SERVERS, indirect=True)
def test_a_silent_server_is_given_up(place, new_host, relay_to):
    host = new_host()
    relay, over = relay_to(place), threading.Event()
    relay.on_reply = lambda _: place.listing() and over.wait()
    url = place.by_way_of(relay, host.tarn)
    try:
        assert "hint:" in host.push("--timeout", "1s", "--retries", 0, to=url, code=1).err
    finally:
        over.set()
    host.push(to=url)
    assert_tidy(place)
