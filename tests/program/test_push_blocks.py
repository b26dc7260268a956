"""[pushes] in tarn.toml, as sync, push, status and serve run and show them."""

import json
import shutil
import signal

import pytest

from harness.program import wait_until
from harness.readers import read_with_duckdb
from harness.samples import fill_events

CONFIG = """
    [tables.events]
    source = "app.db"
    partition_by = ["k"]
    [tables.other]
    source = "app.db"
    [pushes.site]
    table = "ev*"
    to = "out"
"""


@pytest.fixture(autouse=True)
def configured(tarn, db):
    fill_events(db, 40, 4)
    db.execute("CREATE TABLE other (n INTEGER)")
    (tarn.folder / "tarn.toml").write_text(CONFIG)


def test_sync_runs_a_block_only_when_its_input_changed(tarn, db):
    assert "site: it has never been pushed" in tarn.run("status", "--check", code=3).out
    tarn.sync("--table", "other")
    assert "pushes are left out" in tarn.sync("--dry-run").err
    assert "site: events: sent 4 files" in tarn.sync().err
    assert [path.name for path in sorted((tarn.folder / "out").iterdir())] == ["_tarn", "events"]

    shutil.rmtree(tarn.folder / "out")
    db.execute("INSERT INTO other VALUES (1)")
    (entry,) = tarn.sync("--json").json()["pushes"]
    assert (entry["push"], entry["unchanged"], entry["tables"]) == ("site", True, [])
    db.execute("DELETE FROM events WHERE id = 1")
    tarn.sync("--table", "events")
    assert not (tarn.folder / "out").exists()
    assert "would send 4 files" in tarn.sync("--dry-run").out
    tarn.sync()
    assert read_with_duckdb(tarn.folder / "out/events").num_rows == 39

    (status,) = tarn.run("status", "site", "--check", "--json").json()["pushes"]
    assert (status["state"], status["rows"], status["inputs"]) == ("ok", 39, ["events"])
    assert status["to"] == str(tarn.folder / "out")


def test_push_always_runs_a_block_from_any_folder(tarn):
    tarn.sync()
    shutil.rmtree(tarn.folder / "out")
    tarn.run("push", "site", "--config", tarn.folder / "tarn.toml", "--lake", tarn.lake, cwd="/")
    assert read_with_duckdb(tarn.folder / "out/events").num_rows == 40
    assert "name a push of tarn.toml: site" in tarn.run("push", "events", code=2).err


def test_a_failed_block_shows_and_is_run_again(tarn):
    (tarn.folder / "out").write_text("in the way")
    assert "site" in tarn.sync(code=1).err
    assert "site: its last push failed" in tarn.run("status", "--check", code=3).out
    (tarn.folder / "out").unlink()
    assert "sent 4 files" in tarn.sync().err
    tarn.run("status", "--check")


def test_serve_pushes_what_changed(tarn, db, serve):
    server = serve("--every", "200ms")
    wait_until(lambda: "site: events: sent 4 files" in server.log(), "the first push is done")
    db.execute("DELETE FROM events WHERE id = 1")
    wait_until(lambda: "site: events: sent 1 file" in server.log(), "the change is pushed")
    wait_until(lambda: server.status()["pushes"][0]["rows"] == 39, "the status shows it")
    assert read_with_duckdb(tarn.folder / "out/events").num_rows == 39


def test_follow_loads_and_pushes_each_change_whatever_block_fails(tarn, db):
    def load(name, source, more=""):
        return f'[loads.{name}]\nfrom = "{source}"\nto = "{name}.db"\nmode = "replace"\n{more}\n'

    loads = load("broken", "nothing") + load("live", "events")
    (tarn.folder / "tarn.toml").write_text(CONFIG + loads + load("rare", "events", 'every = "1h"'))
    follower = tarn.start("sync", "--follow", "--json")

    def loads_before_the_next_push():
        told = []
        while "push" not in (entry := json.loads(follower.stdout.readline())):
            told += [(entry["load"], entry.get("rows"))] if "load" in entry else []
        return told

    assert loads_before_the_next_push() == [("broken", None), ("live", 40), ("rare", 40)]
    db.execute("DELETE FROM events WHERE id = 1")
    assert [told for told in loads_before_the_next_push() if told[0] != "broken"] == [("live", 39)]
    assert read_with_duckdb(tarn.folder / "out/events").num_rows == 39
    follower.send_signal(signal.SIGINT)
    assert "load 'broken'" in tarn.finish(follower).err


def test_a_push_loads_no_arrow(tarn):
    tarn.sync()
    loaded = tarn.run("push", env={"LD_DEBUG": "files"}).err
    assert "file=libcurl" in loaded
    assert "file=libarrow" not in loaded
