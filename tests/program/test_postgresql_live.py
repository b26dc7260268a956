"""A PostgreSQL source that others write, alter, restore and cut off while tarn reads it."""

import concurrent.futures
import contextlib
import os
import shutil
import signal
import threading

import pytest

from harness import servers
from harness.postgres import (
    NEWEST,
    OLDEST,
    PostgresDatabase,
    PostgresServer,
    fill,
    shared_server,
    start_pgbouncer,
)
from harness.program import wait_until
from harness.readers import assert_mirrors
from harness.relay import Relay

ROWS = 20_000  # Three slices.
THREADS = ("--threads", "3")


@pytest.fixture
def pg(request):
    server = shared_server(getattr(request, "param", NEWEST))
    database = PostgresDatabase(None, "", server)
    yield database
    database.destroy()


both_versions = pytest.mark.parametrize("pg", [OLDEST, NEWEST], indirect=True)


@pytest.fixture
def relay(pg):
    with contextlib.closing(Relay(pg.server.port)) as opened:
        yield opened


@pytest.fixture
def own_server():
    server = PostgresServer.create()
    yield server
    server.stop()


def before_request(relay, phrase, action):
    """Calls `action` once, while the first request with that phrase is held back."""
    unspent = threading.Lock()

    def on_request(chunk):
        if phrase in chunk and unspent.acquire(blocking=False):
            action()

    relay.on_request = on_request
    return unspent.locked


def summary(tarn, table="t"):
    (row,) = tarn.query(f"SELECT count(*), count(DISTINCT id), min(v), max(v) FROM {table}")
    return row


@both_versions
def test_only_changed_pages_are_sent(tarn, pg, relay):
    pg.execute("""
        CREATE TABLE t AS SELECT i AS id, i % 7 AS k, md5(i::text) AS a, sha256(i::text::bytea) AS b
        FROM generate_series(1, 120000) i
    """)

    def bytes_of_sync(*options):
        before = relay.replied
        tarn.sync(relay.reroute(pg.address), *THREADS, *options)
        return relay.replied - before

    whole = bytes_of_sync("--partition-by", "k")
    files = tarn.published()
    for no_change in ("CREATE TABLE pg_temp.x ()", "VACUUM FREEZE t", "SELECT FROM t FOR UPDATE"):
        pg.execute(no_change)
        assert bytes_of_sync() < whole / 100
    assert tarn.published() == files

    pg.execute("UPDATE t SET a = 'new' WHERE id % 21000 = 0; DELETE FROM t WHERE id = 7")
    assert bytes_of_sync() < whole / 50
    assert {path.split("/")[1] for path in files.keys() ^ tarn.published().keys()} == {"k=0"}
    tarn.run("verify")


@both_versions
def test_a_row_in_the_place_of_another_is_found(tarn, pg):
    pg.execute("CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'old')")
    tarn.sync(pg)
    for step in ("DELETE FROM t", "VACUUM t", "INSERT INTO t VALUES (1, 'new')"):
        pg.execute(step)
    assert pg.value("SELECT ctid::text FROM t") == "(0,1)"
    tarn.sync()
    assert tarn.query("SELECT v FROM t") == [("new",)]


def test_a_late_commit_arrives(tarn, pg):
    pg.execute("CREATE TABLE t (id int)")
    with pg.connect() as slow:
        slow.execute("BEGIN; INSERT INTO t VALUES (1)")
        pg.execute("INSERT INTO t VALUES (2)")
        tarn.sync(pg)
        assert tarn.query("FROM t") == [(2,)]
        slow.execute("COMMIT")
    tarn.sync()
    assert tarn.query("FROM t ORDER BY id") == [(1,), (2,)]


@both_versions
def test_all_connections_and_tables_see_one_state(tarn, pg, relay):
    fill(pg, ROWS)
    fill(pg, 10, "u")
    joined, writing = [], threading.Lock()

    def on_request(chunk):
        if b"SET TRANSACTION SNAPSHOT" in chunk:
            joined.append(chunk)
        if b"SET TRANSACTION SNAPSHOT" in chunk or b"SAVEPOINT" in chunk:
            with writing:
                pg.execute("UPDATE t SET v = v + 1; UPDATE u SET v = v + 1")

    relay.on_request = on_request
    tarn.sync(relay.reroute(pg.address), *THREADS)
    assert len(joined) == 2
    assert summary(tarn) == (ROWS, ROWS, 0, 0)
    assert summary(tarn, "u") == (10, 10, 0, 0)


@pytest.mark.parametrize("source", [("--table", "t"), ("--table", "v"), ("--query", "TABLE t")])
@pytest.mark.parametrize(
    "ddl", ["ALTER TABLE t ALTER pad TYPE char(70)", "TRUNCATE t; INSERT INTO t SELECT * FROM u"]
)
def test_a_rewrite_between_snapshot_and_lock(tarn, pg, relay, source, ddl):
    fill(pg, 10)
    pg.execute("CREATE TABLE u AS TABLE t; CREATE VIEW v AS SELECT id, v FROM t")
    happened = before_request(relay, b"SAVEPOINT", lambda: pg.execute(ddl))
    tarn.sync(relay.reroute(pg.address), *source, "--as", "t")
    assert happened()
    assert summary(tarn) == (10, 10, 0, 0)


@pytest.mark.parametrize(
    ("source", "switch"),
    [
        (("--table", "t"), "ALTER TABLE t RENAME TO old; ALTER TABLE u RENAME TO t"),
        (("--query", "TABLE t"), "ALTER TABLE t RENAME TO old; ALTER TABLE u RENAME TO t"),
        (("--table", "v"), "CREATE OR REPLACE VIEW v AS TABLE u"),
        (("--table", "v"), "ROLLBACK; BEGIN; CREATE OR REPLACE VIEW v AS TABLE u; ROLLBACK"),
    ],
)
@both_versions
def test_a_table_that_is_filled_and_switched_to_is_never_empty(tarn, pg, relay, source, switch):
    fill(pg, 10)
    pg.execute("CREATE TABLE u (LIKE t); CREATE VIEW v AS TABLE t")
    script = f"BEGIN; INSERT INTO u TABLE t; {switch}; COMMIT"
    happened = before_request(relay, b"SAVEPOINT", lambda: pg.execute(script))
    tarn.sync(relay.reroute(pg.address), *source, "--as", "t")
    assert happened()
    assert summary(tarn) == (10, 10, 0, 0)


def test_a_truncate_that_queues_before_the_workers(tarn, pg, relay):
    fill(pg, ROWS)
    with concurrent.futures.ThreadPoolExecutor() as pool, pg.connect() as other:
        queued, truncates = threading.Lock(), []

        def on_request(chunk):
            if b"SET TRANSACTION SNAPSHOT" not in chunk:
                return
            with queued:
                truncates[:] = truncates or [pool.submit(other.execute, "TRUNCATE t")]
                waits = (
                    "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 't'::regclass"
                )
                wait_until(lambda: pg.value(waits), "TRUNCATE waits")

        relay.on_request = on_request
        tarn.sync(relay.reroute(pg.address), *THREADS)
        truncates[0].result()
    assert summary(tarn) == (ROWS, ROWS, 0, 0)


def test_a_table_is_unlocked_once_it_is_read(tarn, pg, relay):
    fill(pg, 10, "a")
    fill(pg, 10, "b")
    alter = "SET lock_timeout = '5s'; ALTER TABLE a ADD c int"
    before_request(relay, b"TABLE public.b", lambda: pg.execute(alter))
    tarn.sync(relay.reroute(pg.address))
    assert "c" in pg.select("TABLE a")[0]


def test_an_interrupt_ends_a_wait_for_a_lock(tarn, pg):
    fill(pg, 10)
    with pg.connect() as holder:
        holder.execute("BEGIN; LOCK t")
        sync = tarn.start("sync", pg)
        wait_until(lambda: pg.sessions("wait_event_type = 'Lock'"), "tarn waits")
        sync.send_signal(signal.SIGINT)
        tarn.finish(sync, code=130)
        wait_until(lambda: not pg.sessions(), "tarn's session ends")


@pytest.mark.parametrize("how", ["cut", "terminated"])
def test_a_dropped_connection_is_retried(tarn, pg, relay, how):
    fill(pg, ROWS)
    dropped = []

    def drop():
        if how == "cut":
            relay.cut()
        for pid in pg.sessions() if how == "terminated" else []:
            pg.execute(f"SELECT pg_terminate_backend({pid}, 10000)")
        pg.execute("UPDATE t SET v = 1")
        dropped.append(True)

    relay.after(200_000, drop)
    tarn.sync(relay.reroute(pg.address), "--threads", "1" if how == "terminated" else "3")
    assert dropped
    assert summary(tarn) == (ROWS, ROWS, 1, 1)


def test_retries_end(tarn, pg, relay):
    fill(pg, ROWS)
    fill(pg, 10, "u")
    relay.after(200_000, relay.close)
    result = tarn.sync(relay.reroute(pg.address), env={"TARN_RETRIES": "2"}, code=1)
    assert "gave up after 3 attempts" in result.err
    assert "gave up after 1 attempt)" in result.err
    assert tarn.published() == {}


@pytest.mark.parametrize("pool_size", [1, 3])
def test_through_pgbouncer(tarn, pg, pool_size):
    fill(pg, ROWS)
    pooled = PostgresServer(NEWEST, "", start_pgbouncer(pg.server, pool_size))

    def leftovers():
        with pooled.connect(pg.name, plain=True) as connection:
            sql = """SELECT name, setting FROM pg_settings WHERE name <> 'application_name'
                     UNION ALL SELECT name, statement FROM pg_prepared_statements
                     UNION ALL SELECT 'process', pg_backend_pid()::text"""
            return dict(connection.execute(sql).fetchall())

    tarn.sync(pooled.url(pg.name), *THREADS)
    before = leftovers()
    pg.execute("UPDATE t SET v = 1 WHERE id % 1000 = 0")
    tarn.sync("--threads", "1")
    assert_mirrors(tarn, pg, "t")
    after = leftovers()
    assert after["DateStyle"] == "German, DMY"
    assert after["enable_seqscan"] == after["row_security"] == "on"
    if pool_size > 1:
        del before["process"], after["process"]
    assert after == before


def test_a_standby_whose_recovery_cancels_the_copy(tarn, own_server):
    with contextlib.closing(PostgresDatabase(None, "", own_server)) as pg:
        fill(pg, ROWS)
        standby = own_server.copy("--write-recovery-conf")
        with (standby.data / "postgresql.conf").open("a") as file:
            file.write("max_standby_streaming_delay = 0\n")
        standby.start()

        def replay(sql):
            pg.execute(sql)
            written = pg.value("SELECT pg_current_wal_lsn()")
            caught_up = f"SELECT bool_and(replay_lsn >= '{written}') FROM pg_stat_replication"
            wait_until(lambda: pg.value(caught_up), "the standby has replayed")

        with contextlib.closing(Relay(standby.port)) as relay:
            address = relay.reroute(standby.url(pg.name))
            rewrite = "SET synchronous_commit = on; ALTER TABLE t ALTER v TYPE int USING v + 1"
            before_request(relay, b"'(1024,0)' AND", lambda: replay(rewrite))
            result = tarn.sync(address, "--threads", "1", env={"TARN_RETRIES": "0"}, code=1)
            assert tarn.published() == {}, result.err

            before_request(relay, b"'(1024,0)' AND", lambda: replay(rewrite))
            tarn.sync(address, *THREADS)
            assert summary(tarn) == (ROWS, ROWS, 2, 2)
            replay("DELETE FROM t WHERE id = 1")
            tarn.sync()
            assert_mirrors(tarn, pg, "t")
        standby.stop()


def test_a_restored_server_that_repeats_a_transaction_id(tarn, own_server):
    server, backup = own_server, own_server.folder / "backup"
    server.execute("CREATE TABLE t AS SELECT 'first' AS v")
    server.stop()
    servers.run(["cp", "-a", server.data, backup], server.folder)
    places = []
    for value in ("lost", "kept"):
        server.start()
        with server.connect() as connection:
            sql = f"UPDATE t SET v = '{value}' RETURNING ctid::text, xmin::text"
            places.append(connection.execute(sql).fetchall())
        tarn.sync(server.url("postgres"))
        assert tarn.query("FROM t") == [(value,)]
        if value == "lost":
            server.stop()
            shutil.rmtree(server.data)
            backup.rename(server.data)
    assert places[0] == places[1]


def test_a_crash_that_empties_an_unlogged_table_and_repeats_a_transaction_id(tarn):
    server = PostgresServer.create(OLDEST)
    server.execute("CREATE UNLOGGED TABLE t AS SELECT 1 AS v; CREATE TABLE u AS SELECT 'a' AS v")
    server.execute("CHECKPOINT")
    update = "UPDATE u SET v = '{}' RETURNING ctid::text, xmin::text"
    with server.connect() as connection:
        writers = "backend_type IN ('walwriter', 'background writer')"
        pids = connection.execute(f"SELECT pid FROM pg_stat_activity WHERE {writers}").fetchall()
        for (pid,) in pids:
            os.kill(pid, signal.SIGSTOP)
        connection.execute("SET synchronous_commit = off")
        lost = connection.execute(update.format("lost")).fetchall()
        tarn.sync(server.url("postgres"))
        for (pid,) in pids:
            os.kill(pid, signal.SIGKILL)
    log = server.folder / "server.log"
    wait_until(lambda: log.read_text().count("ready to accept") == 2, "the server has recovered")
    with server.connect() as connection:
        assert connection.execute(update.format("kept")).fetchall() == lost
    tarn.sync()
    assert (tarn.query("FROM t"), tarn.query("FROM u")) == ([], [("kept",)])
    server.stop()


def test_rows_that_an_extension_serves_are_not_sought_in_pages(tarn, pg, relay):
    """The relay makes the plan look like that of a table of Citus."""
    fill(pg, 10)
    relay.edit_reply = lambda reply: reply.replace(b"Seq Scan on", b"Custom Scan")
    asked_for_pages = before_request(relay, b"ctid", lambda: None)
    tarn.sync(relay.reroute(pg.address))
    assert not asked_for_pages()
    assert_mirrors(tarn, pg, "t")
