"""--cdc against real servers: what it leaves there, and what it does when that is taken away."""

import contextlib
import random
import shutil
import signal
import threading
import time

import pytest

from harness import servers
from harness.clock import fake_clock
from harness.postgres import (
    NEWEST,
    OLDEST,
    CdcDatabase,
    PostgresServer,
    shared_server,
    start_pgbouncer,
)
from harness.program import wait_until
from harness.readers import assert_mirrors

TABLE = """
    CREATE TABLE {0} (id int PRIMARY KEY, v int);
    INSERT INTO {0} SELECT i, 0 FROM generate_series(1, 20000) i;
    ANALYZE {0};
"""
SLOTS = "FROM pg_replication_slots WHERE database = current_database()"


def database_on(server):
    database = CdcDatabase(None, "app", server)
    database.execute(TABLE.format("t"))
    return contextlib.closing(database)


@pytest.fixture
def pg(request):
    with database_on(shared_server(getattr(request, "param", NEWEST))) as database:
        yield database


@pytest.fixture
def own_pg():
    """On a server that the test may stop."""
    server = PostgresServer.create()
    with database_on(server) as database:
        yield database
    server.stop()


both_versions = pytest.mark.parametrize("pg", [OLDEST, NEWEST], indirect=True)


def left_on(pg):
    """The number of slots, the number of publications, and the published tables."""
    _, tables = pg.select("SELECT tablename FROM pg_publication_tables ORDER BY 1")
    counts = [pg.value(f"SELECT count(*) {rest}") for rest in (SLOTS, "FROM pg_publication")]
    return *counts, [name for (name,) in tables]


def wait_until_alone(pg):
    others = (
        "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'tarn'"
    )
    wait_until(lambda: pg.value(f"SELECT count(*) {others}") == 0, "tarn's sessions have ended")


def is_behind(pg, place):
    return pg.value(f"SELECT confirmed_flush_lsn < '{place}' {SLOTS}")


def log_end(pg):
    return pg.value("SELECT pg_current_wal_insert_lsn()::text")


def blocks_read(pg):
    """Of the table `t`, by sessions that have ended."""
    wait_until_alone(pg)
    return pg.value("SELECT pg_stat_get_blocks_fetched('t'::regclass)")


def sync_by_log(tarn, pg, *options):
    """Syncs, and sees that nothing had to be compared."""
    result = tarn.sync(*options)
    assert "compar" not in result.out + result.err
    assert_mirrors(tarn, pg, "t")


def sync_by_comparing(tarn, pg, reason, *options):
    result = tarn.sync(*options)
    assert reason in result.out + result.err
    assert_mirrors(tarn, pg, "t")
    pg.execute("UPDATE t SET v = v + 1 WHERE id = 100")
    sync_by_log(tarn, pg)


def test_a_few_changes_read_a_few_blocks(tarn, pg):
    tarn.sync(pg, "--cdc")
    with pg.connect() as writer:
        writer.execute("UPDATE t SET v = 1 WHERE id IN (5, 9000); DELETE FROM t WHERE id = 7")
        writer.execute("SET application_name = tarn")
    pg.execute("SELECT pg_stat_force_next_flush()")
    before = blocks_read(pg)
    (report,) = tarn.sync("--json").json()["tables"]
    assert (report["rows_added"], report["rows_removed"]) == (2, 3)
    assert 0 < blocks_read(pg) - before < 10
    assert_mirrors(tarn, pg, "t")


@both_versions
def test_tables_share_a_slot_that_goes_with_the_last(tarn, pg):
    pg.execute(TABLE.format("u") + TABLE.format("w"))
    tarn.sync(pg, "--cdc", "--dry-run")
    assert left_on(pg) == (0, 0, [])
    tarn.sync(pg, "--cdc")
    assert left_on(pg) == (1, 1, ["t", "u", "w"])

    pg.execute("UPDATE t SET v = 1 WHERE id = 1; UPDATE u SET v = 2 WHERE id = 2")
    written = log_end(pg)
    tarn.sync("--table", "u")
    assert is_behind(pg, written)
    sync_by_log(tarn, pg)
    assert not is_behind(pg, written)

    tarn.run("drop", "w")
    tarn.sync("--table", "u", "--no-cdc")
    assert left_on(pg) == (1, 1, ["t"])
    assert_mirrors(tarn, pg, "u")
    pg.execute("DELETE FROM t WHERE id = 1")
    sync_by_log(tarn, pg)
    pg.execute("ALTER TABLE t RENAME TO gone")
    tarn.run("drop", "t")
    assert left_on(pg) == (0, 0, [])


def test_runs_that_start_together_make_one_slot(tarn, pg):
    names = ["t", "u", "v", "w"]
    pg.execute("".join(map(TABLE.format, names[1:])))
    tarn.sync(pg, "--table", "t")
    with pg.connect() as writer, writer.transaction():
        # Making a slot waits for this, so that every run finds it half made.
        writer.execute("SELECT pg_current_xact_id()")
        runs = [tarn.start("sync", pg, "--table", name, "--cdc") for name in names]
        waiting = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type"
        wait_until(lambda: pg.value(f"SELECT count(*) {waiting} = 'Lock'") == 4, "all wait")
    for run in runs:
        tarn.finish(run)
    assert left_on(pg) == (1, 1, names)
    pg.execute("UPDATE t SET v = 1 WHERE id = 1; UPDATE w SET v = 1 WHERE id = 1")
    sync_by_log(tarn, pg)


def test_an_idle_table_frees_the_log_without_a_snapshot(tarn, pg):
    def lag():
        return tarn.run("status", "--json").json()["tables"][0]["slot_lag_bytes"]

    tarn.sync(pg, "--cdc")
    snapshot = tarn.snapshot()
    pg.execute("CREATE TABLE other (body text); ALTER TABLE other ALTER body SET STORAGE EXTERNAL")
    pg.execute("INSERT INTO other SELECT repeat('x', 1000000) FROM generate_series(1, 20)")
    written = log_end(pg)
    pg.execute("CHECKPOINT")
    assert lag() > 20e6
    assert "slot lag" in tarn.run("status").out
    tarn.sync()
    assert not is_behind(pg, written)
    assert tarn.snapshot() == snapshot

    tarn.run("compact")
    pg.execute("UPDATE t SET v = 1 WHERE id = 1")
    sync_by_log(tarn, pg)


def test_a_refused_sync_leaves_the_slot_where_it_was(tarn, pg):
    tarn.sync(pg, "--cdc", "--max-delete", "1%")
    pg.execute("DELETE FROM t WHERE id < 1000")
    written = log_end(pg)
    tarn.sync(code=1)
    assert is_behind(pg, written)
    sync_by_log(tarn, pg, "--max-delete", "10%")


@pytest.mark.parametrize("how", ["failing", "forgotten"])
def test_no_table_holds_more_log_than_the_server_expects(tarn, own_pg, how):
    pg = own_pg
    pg.execute("ALTER SYSTEM SET max_wal_size = '32MB'")
    pg.execute("SELECT pg_reload_conf()")
    if how == "forgotten":
        pg.execute("CREATE TABLE u (id int PRIMARY KEY)")
    tarn.sync(pg, "--cdc", "--max-delete", "1%")
    pg.execute("DELETE FROM t WHERE id < 1000")
    for segments in (4, 1):
        for _ in range(segments):
            pg.execute("SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()")
        written = log_end(pg)
        pg.execute("SELECT pg_logical_emit_message(true, '', '')")
        tarn.sync(*(["--table", "u"] if how == "forgotten" else []), code=int(how == "failing"))
        assert not is_behind(pg, written)
    sync_by_comparing(tarn, pg, "no longer has the table's position", "--max-delete", "10%")


def test_a_failed_first_sync_leaves_nothing(tarn, pg):
    pg.execute("ALTER TABLE t ADD n numeric(9,2) DEFAULT 'NaN'")
    tarn.sync(pg, "--cdc", code=1)
    assert left_on(pg) == (0, 0, [])


@both_versions
def test_a_late_or_unflushed_commit_arrives(tarn, pg):
    tarn.sync(pg, "--cdc")
    pg.execute("SET synchronous_commit = off")
    with pg.connect() as late:
        late.execute("BEGIN; INSERT INTO t VALUES (-1, 0); SAVEPOINT s; DELETE FROM t WHERE id = 1")
        pg.execute("INSERT INTO t VALUES (-2, 0)")
        sync_by_log(tarn, pg)
        sync_by_log(tarn, pg)
        late.execute("COMMIT")
    sync_by_log(tarn, pg)


def test_a_commit_that_is_logged_but_not_yet_visible_arrives(tarn, own_pg):
    """It waits for a synchronous standby that never comes."""
    pg = own_pg
    tarn.sync(pg, "--cdc")
    pg.execute("SET synchronous_commit = local")
    pg.execute("ALTER SYSTEM SET synchronous_standby_names = nobody")
    pg.server.stop()
    pg.server.start()
    pg.reopen()
    waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    with pg.connect() as writer:
        thread = threading.Thread(target=writer.execute, args=["DELETE FROM t WHERE id = 1"])
        tarn.sync()
        thread.start()
        wait_until(lambda: pg.value(f"SELECT count(*) {waiting}"), "the commit waits")
        sync_by_log(tarn, pg)
        pg.execute(f"SELECT pg_cancel_backend(pid) {waiting}")
        thread.join()
    sync_by_log(tarn, pg)
    assert tarn.query("SELECT min(id) FROM t") == [(2,)]


def test_a_table_joins_after_the_writers_that_began_before(tarn, pg):
    pg.execute(TABLE.format("u"))
    tarn.sync(pg, "--cdc", "--table", "u")
    with pg.connect() as early:
        early.execute("BEGIN; DELETE FROM t WHERE id = 1")
        process = tarn.start("sync", pg, "--cdc")
        wait_until(lambda: "t" in left_on(pg)[2], "the table is published")
        early.execute("COMMIT")
    tarn.finish(process)
    sync_by_log(tarn, pg)


@pytest.mark.parametrize("has_slot", [False, True])
def test_a_transaction_that_stays_open_leaves_a_table_to_comparing(tarn, own_pg, has_slot):
    pg = own_pg  # Until a transaction ends, it holds up the new slots of its whole server.
    pg.execute(TABLE.format("u"))
    if has_slot:
        tarn.sync(pg, "--cdc", "--table", "u")
    with pg.connect() as early:
        early.execute("BEGIN; DELETE FROM t WHERE id = 1")
        # For a new slot it is the server that waits.
        env = fake_clock(FAKETIME="+0 x10") if has_slot else {}
        assert "transactions that stay open" in tarn.sync(pg, "--cdc", "--table", "t", env=env).err
        assert_mirrors(tarn, pg, "t")
        early.execute("COMMIT")
    assert "stay open" not in tarn.sync().err
    assert_mirrors(tarn, pg, "t")
    sync_by_log(tarn, pg)


def test_a_standby_is_refused(tarn, own_pg):
    standby = own_pg.server.copy("--write-recovery-conf")
    standby.start()
    result = tarn.sync(standby.url(own_pg.name), "--cdc", code=1)
    assert "sync from the primary, or leave out --cdc" in result.err
    assert tarn.published() == {}
    tarn.sync(standby.url(own_pg.name))
    assert_mirrors(tarn, own_pg, "t")
    standby.stop()


@contextlib.contextmanager
def transfers(pg):
    """Keeps moving 1 between two rows, so that `v` sums to 0 in every committed state."""
    done = threading.Event()

    def write():
        dice = random.Random(1)
        with pg.connect() as connection:
            while not done.wait(0.002):
                a, b = dice.sample(range(1, 20000, 500), 2)
                connection.execute(
                    f"UPDATE t SET v = v + 1 WHERE id = {a}; UPDATE t SET v = v - 1 WHERE id = {b}"
                )

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def assert_balanced(tarn):
    assert tarn.query("SELECT sum(v), count(*), count(DISTINCT id) FROM t") == [(0, 20000, 20000)]


@both_versions
def test_every_sync_under_writes_and_kills_is_a_committed_state(tarn, pg):
    dice = random.Random(2)
    with transfers(pg):
        began = time.monotonic()
        tarn.sync(pg, "--cdc", "--threads", "3")
        seconds = time.monotonic() - began
        for _ in range(8):
            assert_balanced(tarn)
            process = tarn.start("sync")
            time.sleep(dice.uniform(0.3, 1.3) * seconds)
            process.kill()
            assert tarn.finish(process, code=None).code in (0, -signal.SIGKILL)
    sync_by_log(tarn, pg)


def test_follow_outlasts_its_connections(tarn, pg):
    tarn.sync(pg, "--cdc")
    follower = tarn.start("sync", "--follow")
    with transfers(pg):
        for _ in range(2):
            snapshot = tarn.snapshot()
            wait_until(lambda seen=snapshot: tarn.snapshot() > seen, "it has committed")
            assert_balanced(tarn)
            pg.execute("""
                SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                WHERE datname = current_database() AND application_name = 'tarn'
            """)
    pg.execute("UPDATE t SET v = 1000000 WHERE id = 2")
    wait_until(lambda: tarn.query("SELECT v FROM t WHERE id = 2") == [(1000000,)], "it is level")
    follower.terminate()
    tarn.finish(follower)
    sync_by_log(tarn, pg)


@pytest.mark.parametrize(
    "loss",
    [
        "SELECT pg_drop_replication_slot('{0}')",
        "SELECT pg_drop_replication_slot('{0}'),"
        " pg_create_logical_replication_slot('{0}', 'pgoutput')",
        "SELECT pg_replication_slot_advance('{0}', pg_current_wal_lsn())",
        "DROP PUBLICATION {0}",
        "ALTER PUBLICATION {0} SET (publish = 'insert')",
    ],
    ids=["dropped", "recreated", "advanced", "unpublished", "narrowed"],
)
def test_a_lost_position_is_made_up_for(tarn, pg, loss):
    tarn.sync(pg, "--cdc")
    pg.execute("UPDATE t SET v = 1 WHERE id IN (1, 2); INSERT INTO t VALUES (-1, 0), (-2, 0)")
    tarn.sync()
    pg.execute("DELETE FROM t WHERE id IN (1, -1, 15000)")
    pg.execute(loss.format(pg.value(f"SELECT slot_name {SLOTS}")))
    sync_by_comparing(tarn, pg, "no longer has the table's position")
    assert left_on(pg) == (1, 1, ["t"])


def test_a_spell_outside_the_publication_is_made_up_for(tarn, pg):
    tarn.sync(pg, "--cdc")
    name = pg.value("SELECT pubname FROM pg_publication")
    pg.execute(f"ALTER PUBLICATION {name} DROP TABLE t")
    pg.execute("DELETE FROM t WHERE id = 1")
    pg.execute(f"ALTER PUBLICATION {name} ADD TABLE t")
    sync_by_comparing(tarn, pg, "does not tell all")


def test_a_row_filter_in_the_publication_hides_no_change(tarn, pg):
    tarn.sync(pg, "--cdc")
    name = pg.value("SELECT pubname FROM pg_publication")
    pg.execute(f"ALTER PUBLICATION {name} SET TABLE t WHERE (id > 9)")
    for key in (1, 2, 3):
        pg.execute(f"DELETE FROM t WHERE id = {key}")
        tarn.sync()
        assert tarn.query("SELECT min(id) FROM t") == [(key + 1,)]


def test_a_restart_goes_on_and_a_restored_server_is_compared(tarn, own_pg):
    pg, server = own_pg, own_pg.server

    def restart(meanwhile):
        server.stop()
        meanwhile()
        server.start()
        pg.reopen()

    tarn.sync(pg, "--cdc")
    restart(lambda: servers.run(["cp", "-a", "data", "backup"], server.folder))
    pg.execute("DELETE FROM t WHERE id = 1")
    sync_by_log(tarn, pg)

    def put_back():
        shutil.rmtree(server.data)
        (server.folder / "backup").rename(server.data)

    restart(put_back)
    pg.execute("UPDATE t SET v = 5 WHERE id > 19000")  # Its log grows past the lake's position.
    sync_by_comparing(tarn, pg, "may have been restored")

    server.stop()
    assert "lag is unknown" in tarn.run("status", "--check").out
    assert "until you drop them" in tarn.run("drop", "t").err
    server.start()
    pg.reopen()


def test_a_restored_table_lets_go_of_the_log_until_it_resumes(tarn, pg):
    tarn.sync(pg, "--cdc")
    snapshot = tarn.snapshot()
    pg.execute("DELETE FROM t WHERE id = 1")
    tarn.sync()
    tarn.run("restore", "t", "--at", snapshot)
    sync_by_comparing(tarn, pg, "compared", "--resume")
    tarn.run("restore", "t", "--at", tarn.snapshot() - 1)
    tarn.sync()
    assert left_on(pg) == (0, 0, [])
    sync_by_comparing(tarn, pg, "compared", "--resume")


def test_a_transaction_larger_than_memory(tarn, pg):
    tarn.sync(pg, "--cdc")
    pg.execute("UPDATE t SET v = 1 WHERE id = 1")
    tarn.sync()
    pg.execute(
        "INSERT INTO t SELECT -i, i FROM generate_series(1, 300000) i; DELETE FROM t WHERE id = 1"
    )
    written = log_end(pg)
    tarn.sync("--memory", "128MB")
    tarn.run("verify")
    assert not is_behind(pg, written)


@both_versions
def test_a_table_without_an_identity_is_never_published(tarn, pg):
    pg.execute("""
        CREATE TABLE bare (v int);
        CREATE TABLE deferred (v int PRIMARY KEY DEFERRABLE);
        CREATE TABLE nothing (v int PRIMARY KEY);
        ALTER TABLE nothing REPLICA IDENTITY NOTHING;
        CREATE TABLE derived (v int, w int GENERATED ALWAYS AS (v + 1) STORED PRIMARY KEY);
        CREATE UNLOGGED TABLE scratch (v int PRIMARY KEY);
        CREATE TABLE parted (v int) PARTITION BY LIST (v);
    """)
    others = ["bare", "deferred", "nothing", "derived", "scratch", "parted"]
    result = tarn.sync(pg, "--cdc")
    assert "public.bare has no primary key" in result.out + result.err
    assert left_on(pg) == (1, 1, ["t"])
    pg.execute("CREATE TABLE part PARTITION OF parted DEFAULT")
    for name in others:
        pg.execute(f"INSERT INTO {name} VALUES (1), (2); DELETE FROM {name} WHERE v = 1")
    pg.execute("ALTER TABLE t DROP CONSTRAINT t_pkey")
    tarn.sync()
    assert left_on(pg) == (0, 0, [])
    for name in others:
        assert_mirrors(tarn, pg, name)


def test_each_missing_right_is_named(tarn, pg):
    role = f"role_{pg.name}"
    pg.execute(f"CREATE ROLE {role} LOGIN; GRANT SELECT ON t TO {role}")
    address = pg.server.url(pg.name, role)
    for hint, fix in [
        ("REPLICATION", f"ALTER ROLE {role} REPLICATION"),
        ("GRANT CREATE ON DATABASE", f"GRANT CREATE ON DATABASE {pg.name} TO {role}"),
        ("owner may publish", f"ALTER TABLE t OWNER TO {role}"),
    ]:
        assert hint in tarn.sync(address, "--cdc", code=1).err
        assert left_on(pg) == (0, 0, [])
        pg.execute(fix)
    tarn.sync(address, "--cdc")
    pg.execute("DELETE FROM t WHERE id = 1")
    sync_by_log(tarn, pg)
    tarn.run("drop", "t")
    assert left_on(pg) == (0, 0, [])


def test_a_pooler_passes_replication_on_or_is_named(tarn, pg):
    """PgBouncer does from version 1.23."""
    port = start_pgbouncer(pg.server, 4)
    result = tarn.sync(pg.address.replace(f":{pg.server.port}/", f":{port}/"), "--cdc", code=None)
    if result.code != 0:
        assert "direct connection" in result.err
        assert left_on(pg) == (0, 0, [])
    else:
        pg.execute("DELETE FROM t WHERE id = 1")
        sync_by_log(tarn, pg)


def test_each_shard_has_a_slot_that_goes_with_it(tarn, pg):
    with database_on(pg.server) as other:
        for site, database in [("a", pg), ("b", other)]:
            tarn.sync(database, "--cdc", "--set", f"site={site}")
        other.execute("DELETE FROM t WHERE id > 19990")
        tarn.sync()
        assert tarn.query("SELECT max(id) FROM t GROUP BY site ORDER BY site") == [
            (20000,),
            (19990,),
        ]
        tarn.run("drop", "t", "--shard", "site=b")
        assert (left_on(pg), left_on(other)) == ((1, 1, ["t"]), (0, 0, []))


def test_wal_level_is_named(tarn):
    server = PostgresServer.create(settings="wal_level = replica")
    with database_on(server) as pg:
        assert "ALTER SYSTEM SET wal_level = logical" in tarn.sync(pg, "--cdc", code=1).err
    server.stop()
