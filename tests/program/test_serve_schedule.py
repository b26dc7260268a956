"""The jobs of `tarn serve`: when they run, how they fail, and reloading."""

import fcntl
import re
import signal

import pytest

from harness.databases import SqliteDatabase
from harness.kafka import Topic
from harness.postgres import CdcDatabase, PostgresDatabase
from harness.program import wait_until

SCRIPT = """
    CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1);
    CREATE TABLE u (id INTEGER PRIMARY KEY); INSERT INTO u VALUES (1);
"""


@pytest.fixture(autouse=True)
def source(db):
    db.execute(SCRIPT)


def configure(tarn, text):
    (tarn.folder / "tarn.toml").write_text(text)


def block(name, rest, source="app.db"):
    return f'[tables.{name}]\nsource = "{source}"\n{rest}\n'


def jobs(server):
    return {job["name"]: job for job in server.status()["jobs"]}


def wait_for_rows(server, table, count):
    sql = f"SELECT count(*) AS n FROM {table}"
    wait_until(lambda: server.post(sql).json() == [{"n": count}], f"{table} has {count} rows")


def reload(server):
    outcomes = r"reloaded the settings|keeping the old settings"
    before = len(re.findall(outcomes, server.log()))
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: len(re.findall(outcomes, server.log())) > before, "it has reloaded")


def test_each_table_runs_on_its_own_every(tarn, db, serve):
    configure(tarn, block("t", 'every = "200ms"') + block("u", 'every = "1h"'))
    server = serve()
    wait_for_rows(server, "u", 1)
    db.execute("INSERT INTO t VALUES (2); INSERT INTO u VALUES (2)")
    wait_for_rows(server, "t", 2)
    wait_until(lambda: jobs(server)["t"]["runs"] > 3, "t has run again")
    assert server.query("FROM u") == [(1,)]
    assert (jobs(server)["u"]["runs"], jobs(server)["u"]["every_seconds"]) == (1, 3600)
    assert "t: updated" in server.log() and "unchanged" not in server.log()


def test_without_an_every_nothing_runs(tarn, serve):
    configure(tarn, block("t", ""))
    assert jobs(serve()) == {}
    assert not tarn.lake.exists()


def test_it_keeps_up_with_command_line_runs(tarn, db, serve):
    server = serve("--every", "200ms")
    assert (server.status()["ok"], server.status()["tables"]) == (True, [])
    tarn.sync(db)
    db.execute("INSERT INTO t VALUES (2)")
    wait_for_rows(server, "t", 2)
    wait_until(lambda: tarn.run("drop", "u", code=None).code == 0, "u is dropped")
    wait_until(lambda: list(jobs(server)) == ["t"], "u's job is gone")
    assert server.post("FROM u").status == 400


def test_status_judges_by_the_servers_every_until_it_stops(tarn, db, serve):
    def states(status):
        return {table["table"]: table["state"] for table in status["tables"]}

    db.execute("INSERT INTO u VALUES (300)")
    configure(tarn, block("u", 'every = "1h"\nbad_rows = "keep"\ntype = { id = "TINYINT" }'))
    tarn.sync(db, "--table", "t")
    tarn.sync()
    with (tarn.lake / ".tarn/locks/t").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        server = serve("--every", "1ms")
        late = {"t": "stale", "u": "ok", "u_rejects": "ok"}
        assert states(server.status()) == late
        assert states(tarn.run("status", "--check", "--json", code=3).json()) == late
        server.stop()
    tarn.run("status", "--check")


def test_a_table_that_another_run_holds_waits_its_turn(tarn, db, serve):
    tarn.sync(db)
    db.execute("INSERT INTO t VALUES (2); INSERT INTO u VALUES (2)")
    with (tarn.lake / ".tarn/locks/t").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        server = serve("--every", "1h")
        wait_for_rows(server, "u", 2)
        assert server.query("FROM t") == [(1,)]
    wait_for_rows(server, "t", 2)
    assert jobs(server)["t"]["failures"] == 0


@pytest.mark.parametrize("schedule", ['every = "1h"', "follow = true"])
def test_a_failure_is_shown_and_retried_and_stops_nothing_else(tarn, serve, schedule):
    unset = block("v", 'every = "${NEVER_SET}"')
    configure(tarn, block("t", schedule, "late.db") + block("u", 'every = "1h"') + unset)
    server = serve()
    wait_for_rows(server, "u", 1)
    wait_until(
        lambda: "table 't' failed, and is tried again in 2 s" in server.log(), "it backs off"
    )
    assert "table 't' failed, and is tried again in 1 s" in server.log()
    assert "late.db" in jobs(server)["t"]["error"]["message"]
    assert "NEVER_SET" in jobs(server)["v"]["error"]["message"]
    assert not server.status()["ok"]
    checked = tarn.run("status", "--check", env={"NEVER_SET": "1h"}, code=3).out
    assert re.search(r"t: its last sync failed: .*late\.db", checked)
    assert server.metrics()['tarn_job_failures_total{kind="table",name="t"}'] >= 2

    late = SqliteDatabase(tarn.folder, "making")
    late.execute(SCRIPT)
    late.close()
    late.path.rename(tarn.folder / "late.db")
    wait_for_rows(server, "t", 1)
    wait_until(lambda: jobs(server)["t"]["error"] is None, "it has recovered")
    tarn.run("status", "t", "--check", env={"NEVER_SET": "1h"})


def test_a_reload_takes_new_settings_and_survives_broken_ones(tarn, db, serve):
    configure(tarn, block("t", "follow = true"))
    server = serve()
    wait_for_rows(server, "t", 1)
    for count, (text, words) in enumerate(
        [("[tables.t", "tarn.toml:1"), ("evry = 1", "unknown key"), ("threads = 1", "restart")], 2
    ):
        configure(tarn, text)
        reload(server)
        status = server.status()
        assert not status["ok"] and words in str(status["config_error"]) and words in server.log()
        db.execute(f"INSERT INTO t VALUES ({count})")
        wait_for_rows(server, "t", count)

    configure(
        tarn,
        block("u", "follow = true") + block("t", 'every = "1h"\nset = { n = "x" }\nfull = true'),
    )
    reload(server)
    wait_for_rows(server, "u", 1)
    wait_until(lambda: server.post("SELECT n FROM t").status == 200, "t has its new column")
    assert server.status()["config_error"] is None
    assert {name: job["every_seconds"] for name, job in jobs(server).items()} == {
        "u": None,
        "t": 3600,
    }


def test_sigterm_ends_a_sync_and_leaves_the_lake_whole(tarn, serve):
    endless = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) m FROM n"
    )
    slow = block("slow", f'every = "1h"\nquery = "{endless}"')
    configure(tarn, block("t", "follow = true") + slow)
    server = serve()
    wait_until(lambda: jobs(server)["slow"]["running"], "the sync runs")
    wait_for_rows(server, "t", 1)
    server.stop()
    assert "error" not in server.log()
    tarn.run("verify", "t")


@pytest.mark.parametrize("schedule", ['every = "200ms"', "follow = true"])
def test_a_change_flows_through_views_into_loads(tarn, db, serve, schedule):
    chain = """
        [views.doubled]
        sql = "SELECT 2 * total AS n FROM total"
        materialized = true
        [views.total]
        sql = "SELECT sum(id) AS total FROM t"
        materialized = true
        [views.broken]
        sql = "SELECT nothing FROM t"
        [loads.out]
        from = "doubled"
        to = "$TARGET"
        mode = "truncate"
        every = "200ms"
    """
    target = PostgresDatabase(tarn.folder, "site")
    configure(tarn, block("t", schedule) + chain.replace("$TARGET", target.address))
    server = serve()
    wait_until(lambda: "out: loaded" in server.log(), "the first load is done")
    db.execute("INSERT INTO t VALUES (20)")
    wait_until(lambda: target.select("SELECT n FROM doubled")[1] == [(42,)], "it is loaded")
    runs = jobs(server)["out"]["runs"]
    wait_until(lambda: jobs(server)["out"]["runs"] > runs + 2, "the load has had more turns")
    assert server.log().count("out: loaded") == 2
    assert "total: refreshed by delta" in server.log()
    wait_until(lambda: jobs(server)["broken"]["retries"] > 0, "the broken view has failed")
    # The others have waited for their inputs' first rows.
    assert [name for name, job in jobs(server).items() if job["failures"]] == ["broken"]
    assert "broken: its last" in tarn.run("status").out
    server.stop()
    target.destroy()


def test_a_view_does_not_wait_for_a_table_that_fails(tarn, serve):
    configure(tarn, block("t", "follow = true", "missing.db") + '[views.v]\nsql = "FROM t"')
    server = serve()
    wait_until(lambda: jobs(server)["v"]["failures"] > 0, "the view has failed")
    wait_until(lambda: "view 'v' failed" in server.log(), "that is logged")


def test_a_view_runs_on_its_every(tarn, serve):
    configure(tarn, '[views.v]\nsql = "SELECT random() r"\nmaterialized = true\nevery = "200ms"')
    server = serve()
    wait_for_rows(server, "v", 1)
    first = server.query("FROM v")
    wait_until(lambda: server.query("FROM v") != first, "it is refreshed")


def test_tables_that_share_a_slot_are_followed_side_by_side(tarn, serve):
    source = CdcDatabase(tarn.folder, "site")
    source.execute(SCRIPT)
    configure(tarn, "".join(block(t, "follow = true\ncdc = true", source.address) for t in "tu"))
    server = serve()
    for count in range(2, 5):
        source.execute(f"INSERT INTO t VALUES ({count}); INSERT INTO u VALUES ({count})")
        wait_for_rows(server, "t", count)
        wait_for_rows(server, "u", count)
    wait_until(lambda: 'tarn_table_slot_lag_bytes{table="t"}' in server.metrics(), "it has a lag")
    server.stop()
    assert "error" not in server.log()
    tarn.run("verify")
    source.destroy()


def test_a_stream_is_followed_through_a_reload(tarn, serve):
    topic = Topic()
    topic.send({"n": 1})
    tarn.sync(topic.address, "--as", "events")
    tarn.run("view", "create", "total", "SELECT sum(n) AS n FROM events", "--materialized")
    server = serve()
    for count in (2, 3):
        topic.send({"n": count})
        wait_for_rows(server, "events", count)
        reload(server)
    wait_until(lambda: server.query("FROM total") == [(6,)], "the view has caught up")
    server.stop()
    assert tarn.query("SELECT n FROM events ORDER BY n") == [(1,), (2,), (3,)]
    assert "error" not in server.log()
    topic.destroy()
