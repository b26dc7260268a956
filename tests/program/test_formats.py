"""A lake of each released format opens whole and syncs on. One of a later format is refused."""

import contextlib
import sqlite3

import pytest

from harness import frozen_lake
from harness.frozen_lake import change, send
from harness.program import Tarn

RELEASED = [1]


@pytest.fixture(params=[*RELEASED, "this build"], autouse=True)
def lake(request, tarn, tmp_path_factory):
    if request.param in RELEASED:
        archive = frozen_lake.FOLDER / f"{request.param}.tar.xz"
    else:
        archive = tmp_path_factory.getbasetemp() / "lake.tar.xz"
        archive = request.config.getoption("--freeze") or archive
        if not archive.exists():
            writer = Tarn(tmp_path_factory.mktemp("writer"))
            frozen_lake.write(writer)
            frozen_lake.freeze(writer, archive)
    frozen_lake.thaw(tarn, archive)


def by_name(entries, key):
    return {entry[key]: entry for entry in entries}


def test_it_opens_whole(tarn):
    assert tarn.query("FROM orders WHERE id = 5") == [
        (5, "東京", "n5", 1.25, 0.0, True, "\\x00\\xFF", "2026-06-01 00:00:00+00", 3, "2026-06-01")
    ]
    assert tarn.query("SELECT region, count(*) FROM orders GROUP BY 1 ORDER BY 1") == [
        ("a/b", 200),
        ("東京", 199),
        (None, 199),
    ]
    assert tarn.query("SELECT count(*) FROM orders_rejects") == [(1,)]
    assert tarn.query("SELECT site, count(*) FROM visits GROUP BY 1 ORDER BY 1") == [
        ("jp", 2),
        ("vn", 2),
    ]
    assert tarn.query("SELECT id, tags[1], user.name FROM events") == [(1, "x", "ann")]
    assert tarn.query("SELECT paid, n FROM sums ORDER BY 1") == [(False, 299), (True, 299)]
    assert tarn.query("SELECT count(*) FROM unpaid") == [(299,)]
    tarn.run("verify")


def test_its_history_is_there(tarn):
    first, *_, before_last, _ = reversed(tarn.run("log", "orders", "--json").json()["snapshots"])
    old = tarn.arrow("FROM orders", "--at", first["snapshot"])
    assert (old.num_rows, "rating" in old.column_names) == (600, False)
    changes = tarn.run("changes", "orders", "--since", before_last["snapshot"], "--json").json()
    assert sorted((row["_change"], row["id"]) for row in changes) == [("delete", 2), ("delete", 3)]
    _, alive = tarn.run("log", "gone", "--json").json()["snapshots"]
    tarn.run("restore", "gone", "--at", alive["snapshot"])
    assert tarn.query("FROM gone") == [(7,)]


def test_an_idle_sync_rewrites_nothing(tarn):
    before = tarn.published()
    report = tarn.sync("--json").json()
    send(tarn, "b1", '{"id": 9}')
    assert tarn.published() == before
    assert {entry["outcome"] for entry in report["views"]} <= {"unchanged"}


def test_it_syncs_on_at_the_cost_of_the_change(tarn):
    change(tarn, "app", "UPDATE orders SET total = 900, paid = 1 WHERE id = 400")
    change(tarn, "sites/jp", "DELETE FROM visits; INSERT INTO visits VALUES (3, '/b')")
    (tarn.folder / "prices/2.csv").write_text("item,price\nrice,2.5\n")
    report = tarn.sync("--json").json()
    orders = by_name(report["tables"], "table")["orders"]
    assert (orders["rows_added"], orders["rows_removed"], orders["files_written"]) == (1, 1, 1)
    methods = {name: view["method"] for name, view in by_name(report["views"], "view").items()}
    assert methods == {"sums": "delta", "medians": "partition", "large": "delta"}
    send(tarn, "b2", '{"id": 1, "tags": ["y"]}')
    change(tarn, "app", "UPDATE orders SET at = '2026-06-03' WHERE id = 3")
    tarn.sync()
    assert tarn.query("FROM orders_rejects") == []

    tarn.sync("--full")
    tarn.run("compact", "--keep", "0")
    assert tarn.query("SELECT k FROM visits WHERE site = 'jp' ORDER BY k") == [(1,), (2,), (3,)]
    assert tarn.query("SELECT id, tags[1] FROM events") == [(1, "y")]
    assert tarn.query("SELECT sum(price) FROM prices") == [(4,)]
    tarn.run("verify")


def test_its_pushed_tree_is_pulled_and_pushed_on(tarn):
    def pushed():
        return {path.read_bytes() for path in tarn.folder.glob("tree/orders/**/*.parquet")}

    def pulled():
        tarn.sync("tree", "--lake", "other")
        return tarn.query("SELECT count(*), max(total) FROM orders", "--lake", "other")

    assert pulled() == [(598, 150)]
    before = pushed()
    change(tarn, "app", "UPDATE orders SET total = 900 WHERE id = 400")
    tarn.sync()
    assert len(before ^ pushed()) == 2
    assert pulled() == [(598, 900)]


def test_a_later_format_is_refused_and_left_alone(tarn):
    tarn.query("FROM sums")
    catalog = tarn.lake / ".tarn/catalog.sqlite"
    with contextlib.closing(sqlite3.connect(catalog, autocommit=True)) as db:
        db.execute("UPDATE tarn_setting SET value = 999 WHERE key = 'format'")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tarn.lake.rglob("*")}

    before = contents()
    commands = ["sync", "status", "verify", "log", "compact", "drop orders", "push", "load"]
    for words in [
        *map(str.split, commands),
        ["view", "refresh"],
        ["query", "--format", "json", "FROM sums"],
    ]:
        error = tarn.run(*words, code=1).err
        assert "format version 999" in error
        assert "upgrade tarn" in error
    assert contents() == before
