"""Loads into PostgreSQL: what survives on each route, locks, poolers and kills."""

import re
import signal
import subprocess
import uuid
from itertools import product

import pytest

from harness.postgres import NEWEST, OLDEST, PostgresServer, shared_server, start_pgbouncer
from harness.program import wait_until
from harness.targets import PostgresTarget

TABLE = """
    CREATE TABLE t (id int NOT NULL, v text);
    INSERT INTO t VALUES (1, 'old');
"""
ROWS = "SELECT i::INT AS id, md5(i::TEXT) AS v FROM range(1, {} + 1) t(i)"
MANY = 200_000  # More than `midway` lets through.

# A twin is given all this.
CARRIED = {
    "indexes": """
        ALTER TABLE t ADD CONSTRAINT "odd ""key" PRIMARY KEY (id) INCLUDE (v)
            WITH (fillfactor = 70);
        ALTER TABLE t ADD UNIQUE (v, id) DEFERRABLE INITIALLY DEFERRED;
        CREATE INDEX ON t (lower(v) text_pattern_ops DESC) WHERE v <> ' ON t USING ';
        CREATE INDEX by_hash ON t USING hash (v);
        COMMENT ON INDEX by_hash IS 'it''s \\ a hash';
        COMMENT ON CONSTRAINT "odd ""key" ON t IS 'key'""",
    "columns": """
        ALTER TABLE t ALTER v TYPE text COLLATE "POSIX", ADD gone int,
            ADD f float8 DEFAULT '0.30000000000000004',
            ADD d timestamptz DEFAULT '2026-03-04 05:06Z',
            ADD n serial, ADD CHECK (id > 0), ADD CONSTRAINT later CHECK (v <> '') NOT VALID;
        ALTER TABLE t DROP gone;
        COMMENT ON TABLE t IS 'table'; COMMENT ON COLUMN t.v IS 'column';
        COMMENT ON CONSTRAINT later ON t IS 'check'""",
    "storage": "ALTER TABLE t SET UNLOGGED, SET (fillfactor = 50, toast.autovacuum_enabled = off)",
    "rights": """
        GRANT CREATE ON SCHEMA public TO {owner}; ALTER TABLE t OWNER TO {owner};
        GRANT SELECT ON t TO PUBLIC; GRANT INSERT, UPDATE ON t TO {reader} WITH GRANT OPTION;
        REVOKE DELETE ON t FROM {owner}""",
    "default rights": "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {reader}",
}
TRIGGER = "CREATE FUNCTION f() RETURNS {} LANGUAGE plpgsql AS 'BEGIN RETURN {}; END';"
# With any of these the table itself is written.
BOUND = {
    "view": "ALTER TABLE t ADD PRIMARY KEY (id); CREATE VIEW w AS SELECT id, v FROM t GROUP BY id",
    "materialized view": "CREATE MATERIALIZED VIEW w AS SELECT * FROM t",
    "row type": "CREATE TABLE u (rows t[])",
    "function": "CREATE FUNCTION f() RETURNS bigint RETURN (SELECT count(*) FROM t)",
    "rule": "CREATE RULE r AS ON DELETE TO t DO INSTEAD NOTHING",
    "trigger": TRIGGER.format("trigger", "NEW")
    + "CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f()",
    "event trigger": TRIGGER.format("event_trigger", "")
    + "CREATE EVENT TRIGGER g ON sql_drop EXECUTE FUNCTION f()",
    "policy": "CREATE POLICY p ON t USING (id > 0)",
    "row security": "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
    "publication": "CREATE PUBLICATION p FOR TABLE t",
    "publication of all": "CREATE PUBLICATION p FOR ALL TABLES",
    "identity": "ALTER TABLE t ALTER id ADD GENERATED ALWAYS AS IDENTITY",
    "formula": "ALTER TABLE t ADD twice int GENERATED ALWAYS AS (2 * id) STORED",
    "statistics": "CREATE STATISTICS s ON id, v FROM t",
    "column settings": "ALTER TABLE t ALTER v SET STORAGE EXTERNAL, ALTER id SET STATISTICS 5",
    "column grant": "GRANT SELECT (v) ON t TO {reader}",
    "passed-on grant": """GRANT SELECT ON t TO {owner} WITH GRANT OPTION;
        SET ROLE {owner}; GRANT SELECT ON t TO {reader}; RESET ROLE""",
    "replica identity": "ALTER TABLE t REPLICA IDENTITY FULL",
    "clustering": "CREATE INDEX i ON t (v); CREATE INDEX ON t (id); ALTER TABLE t CLUSTER ON i",
    "exclusion": "ALTER TABLE t ADD EXCLUDE (id WITH =)",
    "heir": "CREATE TABLE u () INHERITS (t)",
    "parent": "CREATE TABLE u (id int); ALTER TABLE t INHERIT u",
    "partition": """CREATE TABLE u (LIKE t) PARTITION BY RANGE (id); CREATE INDEX ON u (v);
        ALTER TABLE u ATTACH PARTITION t DEFAULT""",
    "partitions": """ALTER TABLE t RENAME TO u; CREATE TABLE t (LIKE u) PARTITION BY RANGE (id);
        ALTER TABLE t ATTACH PARTITION u DEFAULT; CREATE INDEX ON t (v)""",
    "foreign keys": """
        ALTER TABLE t ADD PRIMARY KEY (id),
            ADD up int DEFAULT 1 REFERENCES t DEFERRABLE INITIALLY DEFERRED;
        CREATE TABLE u (a int CONSTRAINT k REFERENCES t ON DELETE SET NULL, b int);
        ALTER TABLE u ADD FOREIGN KEY (b) REFERENCES t NOT VALID; INSERT INTO u VALUES (1, 1);
        COMMENT ON CONSTRAINT k ON u IS 'key'""",
}


@pytest.fixture
def target(request, tmp_path):
    database = PostgresTarget(tmp_path, shared_server(getattr(request, "param", NEWEST)))
    database.database.execute(TABLE)
    yield database
    database.destroy()


@pytest.fixture
def pg(target):
    return target.database


@pytest.fixture
def roles(pg):
    names = {kind: f"{kind}_{uuid.uuid4().hex[:12]}" for kind in ("owner", "reader")}
    for name in names.values():
        pg.execute(f"CREATE ROLE {name} LOGIN")
    return names


def words(sql, address, mode, *more):
    return ["load", sql, "--to", address, "--table", "t", "--mode", mode, "--streams", 2, *more]


def definitions(pg):
    dump = [pg.server.program("pg_dump"), "--schema-only", pg.address]
    text = subprocess.run(dump, capture_output=True, text=True, check=True).stdout
    return re.sub(r"(?m)^\\(un)?restrict .*", "", text)


def oid(pg):
    return pg.value("SELECT 't'::regclass::oid")


def count(pg):
    return pg.value("SELECT count(*) FROM t")


both_versions = pytest.mark.parametrize("target", [OLDEST, NEWEST], indirect=True)


@both_versions
@pytest.mark.parametrize("streams", [1, 2])
def test_a_twin_is_the_same_table(tarn, pg, roles, streams):
    for sql in CARRIED.values():
        pg.execute(sql.format(**roles))
    pg.execute("ANALYZE t")
    before, first = definitions(pg), oid(pg)
    load = words(ROWS.format(9000), pg.address, "truncate", "--json")
    load[load.index("--streams") + 1] = streams
    assert tarn.run(*load).json()["streams"] == streams
    assert oid(pg) != first
    assert definitions(pg) == before
    assert pg.select("SELECT count(*), min(n), max(n) FROM t")[1] == [(9000, 2, 9001)]
    assert pg.value("SELECT count(*) FROM pg_stats WHERE tablename = 't'") == 5


def test_a_twin_gets_no_rights_that_the_table_lacked(tarn, pg, roles):
    pg.execute(CARRIED["default rights"].format(**roles))
    tarn.run(*words(ROWS.format(5), pg.address, "truncate"))
    assert not pg.value(f"SELECT has_table_privilege('{roles['reader']}', 't', 'SELECT')")


@pytest.mark.parametrize("part", BOUND)
def test_what_a_twin_would_lose_keeps_the_table_in_place(tarn, pg, roles, part):
    pg.execute(BOUND[part].format(**roles))
    before, first = definitions(pg), oid(pg)
    tarn.run(*words(ROWS.format(3000), pg.address, "truncate"))
    assert (oid(pg), count(pg)) == (first, 3000)
    assert definitions(pg) == before


@both_versions
def test_indexes_are_built_again_in_place(tarn, pg):
    pg.execute(CARRIED["indexes"] + "; CREATE VIEW w AS SELECT v FROM t")
    before = definitions(pg)
    assert "DROP INDEX" in tarn.run(*words(ROWS.format(9), pg.address, "truncate", "--dry-run")).out
    tarn.run(*words(ROWS.format(3000), pg.address, "truncate"))
    twice = "SELECT 7 AS id, 'v' AS v FROM range(2)"
    assert "(id)=(7)" in tarn.run(*words(twice, pg.address, "truncate"), code=1).err
    assert definitions(pg) == before
    assert count(pg) == 3000


def test_a_reader_of_the_log_sees_the_table_and_its_key(tarn, pg):
    pg.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
    pg.execute(f"SELECT pg_create_logical_replication_slot('{pg.name}', 'test_decoding', true)")
    load = words(ROWS.format(1), pg.address, "truncate")
    assert "DROP" not in tarn.run(*load, "--dry-run").out
    tarn.run(*load)
    changes = pg.select(f"SELECT data FROM pg_logical_slot_get_changes('{pg.name}', NULL, NULL)")[1]
    seen = [text.split(":")[:2] for (text,) in changes if text.startswith("table")]
    assert seen == [["table public.t", " TRUNCATE"], ["table public.t", " INSERT"]]
    pg.execute(f"SELECT pg_drop_replication_slot('{pg.name}')")


def test_an_orphan_is_refused_under_a_key_that_is_not_valid(tarn, pg):
    pg.execute("""ALTER TABLE t ADD PRIMARY KEY (id); CREATE TABLE u AS SELECT 1 AS id;
                  ALTER TABLE u ADD CONSTRAINT loose FOREIGN KEY (id) REFERENCES t NOT VALID""")
    assert "loose" in tarn.run(*words("SELECT 2 AS id", pg.address, "truncate"), code=1).err


def test_replace_keeps_what_still_applies(tarn, pg, roles):
    pg.execute(f"""
        CREATE TABLE parent AS SELECT generate_series(1, 9) AS id;
        ALTER TABLE parent ADD UNIQUE (id);
        ALTER TABLE t ADD PRIMARY KEY (id), ADD FOREIGN KEY (id) REFERENCES parent (id),
            ALTER id ADD GENERATED BY DEFAULT AS IDENTITY (START 50);
        CREATE INDEX by_v ON t (v); GRANT SELECT ON t TO {roles["reader"]}""")
    result = tarn.run(*words("SELECT 3::BIGINT AS id, 1.5 AS x", pg.address, "replace"))
    assert "the new table lacks index by_v" in result.err
    dump = definitions(pg)
    for kept in ("t_pkey PRIMARY KEY", "t_id_fkey FOREIGN KEY", "GRANT SELECT", "id bigint"):
        assert kept in dump
    assert pg.value("SELECT nextval('t_id_seq')") == 50

    pg.execute(BOUND["policy"])
    refusal = tarn.run(*words("SELECT 3 AS y", pg.address, "replace"), code=1).err
    assert "policy p on table t" in refusal
    tarn.run(*words("SELECT 4::BIGINT AS id, 2.5 AS x", pg.address, "replace"))
    assert "CREATE POLICY" in definitions(pg)


@pytest.mark.parametrize(
    ("column", "mode"),
    [
        *product(["serial", "int GENERATED ALWAYS AS IDENTITY"], ["append", "truncate", "replace"]),
        ("numeric(10) DEFAULT nextval('ids')", "append"),
    ],
)
def test_a_sequence_moves_only_forward(tarn, pg, column, mode):
    pg.execute(f"DROP TABLE t; CREATE SEQUENCE ids; CREATE TABLE t (id {column})")
    tarn.run(*words("SELECT i AS id FROM range(1, 4) t(i)", pg.address, mode))
    assert pg.value("INSERT INTO t DEFAULT VALUES RETURNING id") == 4
    tarn.run(*words("SELECT 1 AS id", pg.address, mode))
    assert pg.value("INSERT INTO t DEFAULT VALUES RETURNING id") == 5


@both_versions
def test_an_upsert_leaves_equal_rows_alone(tarn, pg):
    pg.execute("""ALTER TABLE t ADD PRIMARY KEY (id), ADD j json, ADD n numeric;
                  INSERT INTO t VALUES (2, 'same', '[1]', 1.0), (3, 'same', '[1]', 1.00)""")
    before = pg.value("SELECT xmin::text FROM t WHERE id = 2")
    sql = "SELECT i AS id, 'same' AS v, [1] AS j, 1.0 AS n FROM range(1, 5) t(i)"
    tarn.run(*words(sql, pg.address, "upsert"))
    tarn.run(*words("SELECT 4 AS id", pg.address, "upsert"))
    assert pg.select(f"SELECT id FROM t WHERE xmin::text = '{before}'")[1] == [(2,)]
    assert pg.select("SELECT v, n::text FROM t")[1] == [("same", "1.0")] * 4


def test_a_role_that_is_not_the_owner(tarn, pg, roles):
    name = roles["reader"]
    address = pg.server.url(pg.name, name)
    pg.execute(f"CREATE INDEX ON t (v); GRANT INSERT ON t TO {name}")
    tarn.run(*words(ROWS.format(2), address, "append"))
    assert "permission denied" in tarn.run(*words(ROWS.format(5), address, "truncate"), code=1).err
    pg.execute(f"GRANT TRUNCATE ON t TO {name}")
    tarn.run(*words(ROWS.format(2), address, "truncate"))
    pg.execute(
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t WITH CHECK (id < 9)"
    )
    assert "may hide" in tarn.run(*words(ROWS.format(5), address, "truncate"), code=1).err
    tarn.run(*words(ROWS.format(3), address, "append"))
    assert "row-level security" in tarn.run(*words(ROWS.format(9), address, "append"), code=1).err
    assert count(pg) == 5


def test_the_server_s_refusal_names_the_query_s_row(tarn, pg):
    pg.execute("ALTER TABLE t ADD CONSTRAINT lucky CHECK (id <> 13013)")
    for mode in ("append", "truncate"):
        refusal = tarn.run(*words(ROWS.format(20_000), pg.address, mode), code=1).err
        assert re.search(r"row 13,013: .*lucky", refusal)


def start_many(tarn, mode):
    return lambda address: tarn.start(*words(ROWS.format(MANY), address, mode))


def test_readers_see_the_old_rows_while_a_twin_fills(tarn, target, pg):
    with target.midway(start_many(tarn, "truncate")) as (process, _):
        assert pg.select("SELECT * FROM t")[1] == [(1, "old")]
        target.release()
        tarn.finish(process)
    assert count(pg) == MANY


@pytest.mark.parametrize(
    "change",
    ["CREATE VIEW w AS SELECT * FROM t", "CREATE INDEX ON t (v)", "GRANT ALL ON t TO PUBLIC"],
)
def test_what_is_bound_during_a_load_is_not_lost(tarn, target, pg, change):
    with target.midway(start_many(tarn, "truncate")) as (process, _):
        pg.execute(change)
        target.release()
        assert "changed the table's definition" in tarn.finish(process, 1).err
    assert (count(pg), target.tables()) == (1, ["t"])


@both_versions
@pytest.mark.parametrize("part", ["", "view", "partitions"])
def test_an_earlier_snapshot_sees_all_the_old_rows_or_all_the_new(tarn, target, pg, roles, part):
    pg.execute(BOUND.get(part, CARRIED["indexes"] + ";" + CARRIED["columns"]))
    name = roles["owner"]
    pg.execute(f"GRANT CREATE ON SCHEMA public TO {name}; ALTER TABLE t OWNER TO {name}")
    before, tables = definitions(pg), target.tables()
    with pg.connect() as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        tarn.run(*words(ROWS.format(9000), pg.server.url(pg.name, name), "truncate"))
        seen = reader.execute("SELECT count(DISTINCT v) FROM t").fetchone()
    assert seen == ((1,) if part == "partitions" else (9000,))
    assert (count(pg), definitions(pg), target.tables()) == (9000, before, tables)


def test_an_earlier_snapshot_on_a_standby_sees_all_the_new_rows(tarn):
    server = PostgresServer.create()
    server.execute(TABLE)
    standby = server.copy("--write-recovery-conf")
    standby.start()
    with server.connect() as primary, standby.connect() as reader:

        def await_replay():
            written = primary.execute("SELECT pg_current_wal_lsn()").fetchone()[0]
            sql = f"SELECT bool_and(replay_lsn >= '{written}') FROM pg_stat_replication"
            wait_until(lambda: primary.execute(sql).fetchone()[0], "the standby has replayed")

        await_replay()
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        load = words(ROWS.format(9000), server.url("postgres"), "truncate")
        assert "one stream" in tarn.run(*load).err
        await_replay()
        assert reader.execute("SELECT count(*) FROM t").fetchone() == (9000,)
    standby.stop()
    server.stop()


def test_emptying_partitions_neither_cascades_nor_leaves_a_row(tarn, pg):
    pg.execute(BOUND["partitions"])
    pg.execute("""ALTER TABLE u ADD PRIMARY KEY (id);
        CREATE TABLE child (id int REFERENCES u ON DELETE CASCADE); INSERT INTO child VALUES (1)""")
    load = words(ROWS.format(5), pg.address, "truncate")
    assert "child" in tarn.run(*load, code=1).err
    assert pg.value("SELECT count(*) FROM child") == 1
    pg.execute(f"""DROP TABLE child; {TRIGGER.format("trigger", "NULL")}
                   CREATE TRIGGER g BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION f()""")
    assert "keeps old rows" in tarn.run(*load, code=1).err
    assert count(pg) == 1


def test_a_null_in_an_array_is_no_word(tarn, pg):
    pg.execute("ALTER TABLE t ADD words text[], ADD ip inet")
    load = words("SELECT 2 AS id, ['a', NULL] AS words, '::1' AS ip", pg.address, "truncate")
    tarn.run(*load, env={"PGOPTIONS": "-c array_nulls=off"})
    assert pg.value("SELECT words FROM t") == ["a", None]


def test_an_append_to_a_blank_table_keeps_rows_that_came_meanwhile(tarn, target, pg):
    pg.execute("TRUNCATE t")
    with target.midway(start_many(tarn, "append")) as (process, _):
        pg.execute("INSERT INTO t VALUES (0, 'meanwhile')")
        target.release()
        tarn.finish(process)
    assert (count(pg), target.tables()) == (MANY + 1, ["t"])


def test_a_swap_waits_for_a_reader_without_holding_up_others(tarn, target, pg):
    with pg.connect() as reader, reader.transaction():
        reader.execute("SELECT * FROM t")
        impatient = words(ROWS.format(5), pg.address, "truncate")
        refusal = tarn.run(*impatient, env={"PGOPTIONS": "-c lock_timeout=100"}, code=4).err
        assert "other sessions have held" in refusal
        process = tarn.start(*words(ROWS.format(7), pg.address, "truncate"))
        wait_until(lambda: pg.sessions("wait_event = 'relation'"), "the swap waits")
        assert count(pg) == 1
    tarn.finish(process)
    assert (count(pg), target.tables()) == (7, ["t"])


def test_loads_of_one_table_take_turns(tarn, target, pg):
    with target.midway(start_many(tarn, "truncate")) as (first, _):
        second = tarn.start(*words(ROWS.format(5), pg.address, "append"))
        wait_until(lambda: pg.sessions("wait_event = 'advisory'"), "the second waits")
        target.release()
        tarn.finish(first)
    tarn.finish(second)
    assert count(pg) == MANY + 5


def test_a_kill_at_the_swap_leaves_the_table_and_a_twin_for_any_next_load(tarn, target, pg):
    pg.execute(CARRIED["indexes"])
    before = definitions(pg)
    with pg.connect() as reader, reader.transaction():
        reader.execute("SELECT * FROM t")
        process = tarn.start(*words(ROWS.format(5000), pg.address, "truncate"))
        wait_until(lambda: pg.sessions("wait_event = 'relation'"), "the swap waits")
        process.kill()
        tarn.finish(process, -signal.SIGKILL)
    wait_until(lambda: not pg.sessions(), "its sessions have ended")
    assert (count(pg), len(target.tables())) == (1, 2)
    tarn.run("load", "SELECT 1 AS a", "--to", pg.address, "--table", "other")
    pg.execute("DROP TABLE other")
    assert definitions(pg) == before


@pytest.mark.parametrize(("pool_size", "streams"), [(1, 1), (4, 2)])
def test_through_pgbouncer(tarn, target, pg, pool_size, streams):
    port = start_pgbouncer(pg.server, pool_size)
    target.address = pooled = pg.address.replace(f":{pg.server.port}/", f":{port}/")
    pg.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
    before = definitions(pg)
    if pool_size > 1:
        with target.midway(start_many(tarn, "truncate")) as (process, _):
            process.kill()
            tarn.finish(process, -signal.SIGKILL)
        assert count(pg) == 1
    report = tarn.run(*words(ROWS.format(9000), pooled, "truncate", "--json")).json()
    assert report["streams"] == streams
    tarn.run(*words(ROWS.format(9500), pooled, "upsert"))
    assert count(pg) == 9500
    assert definitions(pg) == before
    assert (
        pg.value(
            "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"
            f" AND database = (SELECT oid FROM pg_database WHERE datname = '{pg.name}')"
        )
        == 0
    )


def test_a_server_with_few_connections_gets_fewer_streams(tarn, pg, roles):
    name = roles["owner"]
    pg.execute(f"""ALTER ROLE {name} CONNECTION LIMIT 1; GRANT CREATE ON SCHEMA public TO {name};
                   ALTER TABLE t OWNER TO {name}""")
    load = words(ROWS.format(5000), pg.server.url(pg.name, name), "truncate", "--json")
    assert tarn.run(*load).json()["streams"] == 1
    assert count(pg) == 5000
