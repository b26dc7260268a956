"""Loads into MySQL and MariaDB, beyond what every target must do."""

import json
import threading
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from harness import servers
from harness.relay import Relay

CLIENT_LOCAL_FILES = 0x80


@pytest.fixture
def load(tarn, my):
    def run(sql, *options, to=my.address, code=0):
        return tarn.run("load", sql, "--to", to, "--table", "t", *options, code=code)

    return run


def rows(my, sql="SELECT * FROM t ORDER BY 1"):
    return my.select(sql)[1]


def test_a_new_table_keeps_every_value(load, my):
    my.execute(f"ALTER DATABASE {my.name} CHARACTER SET latin1")
    load("""
        SELECT true AS yes, (-128)::TINYINT AS tiny, 18446744073709551615::UBIGINT AS u,
          170141183460469231731687303715884105727 AS huge, 1.5::FLOAT AS f, 1e-300 AS d,
          -1234567890123456789012345678.0123456789 AS exact, DATE '0001-01-01' AS day,
          TIME '23:59:59.999999' AS clock, TIMESTAMPTZ '1969-12-31 23:00:00.25-00:30' AS instant,
          repeat('😀', 70_000) AS words, '\\x00\\xFF'::BLOB AS bytes, {'a': [1]} AS nested
    """)
    (row,) = rows(my)
    exact = Decimal("-1234567890123456789012345678.0123456789")
    assert row[:7] == (1, -128, 2**64 - 1, 2**127 - 1, 1.5, 1e-300, exact)
    clock = timedelta(days=1, microseconds=-1)
    assert row[7:10] == (date.min, clock, datetime(1969, 12, 31, 23, 30, 0, 250000))
    assert (*row[10:12], json.loads(row[12])) == ("😀" * 70_000, b"\x00\xff", {"a": [1]})


def test_what_the_server_would_change_is_refused(load, my):
    cases = [
        ("CHAR(3)", "'a'", "'a '"),
        ("BINARY(2)", "'ab'::BLOB", "'a'::BLOB"),
        ("ENUM('a','it''s')", "'it''s'", "'1'"),
        ("VARCHAR(3) CHARACTER SET latin1", "'é'", "'今'"),
        ("TINYTEXT", "repeat('a', 255)", "repeat('é', 128)"),
        ("ENUM('a\\b','😀?') COLLATE utf8mb4_general_ci", "'a\\b'", "'A\\b'"),
        ("SET('a','b')", "'b,a'", "'3'"),
        ("FLOAT(10,2)", "16777216", "12345678.91"),
        ("DOUBLE(40,2)", "0.1", "123456789012345678.01"),
        ("FLOAT(5,2)", "1.25", "1.005"),
        ("DECIMAL(50,2)", "'1.25'", "'1.005'"),
        ("DECIMAL(5,2) UNSIGNED", "1", "-1"),
        ("BIT(3)", "7", "8"),
        ("YEAR", "2026", "26"),
        ("TIMESTAMP NULL", "TIMESTAMP '2026-01-01'", "TIMESTAMP '2200-01-01'"),
        ("INT AUTO_INCREMENT PRIMARY KEY", "0", "NULL"),
        ("INT CHECK (v > 0)", "1", "0"),
    ]
    if my.server.name == "mysql":
        cases.append(
            ("JSON", """'[0.1, "1.23456789012345678901"]'""", "'[1.23456789012345678901]'")
        )
    for declared, fits, misfit in cases:
        my.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (v {declared})")
        load(f"SELECT {fits} AS v")
        assert "row 1" in load(f"SELECT {misfit} AS v", code=1).err, declared
        assert len(rows(my)) == 1, declared


def test_a_twin_keeps_the_definition_the_counter_and_the_grants(load, my):
    my.execute("""
        CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v VARCHAR(9) DEFAULT 'x' COMMENT 'c',
          w INT UNIQUE, KEY by_v (v(3), id), KEY "odd ` name" (w, v)) AUTO_INCREMENT = 90000;
        CREATE VIEW seen AS SELECT id FROM t
    """)
    user = my.new_user(privileges="")
    my.execute(f"GRANT SELECT ON t TO {user}; SET sql_mode = ''")
    before = [rows(my, sql) for sql in ("SHOW CREATE TABLE t", f"SHOW GRANTS FOR {user}")]
    sql = "SELECT i AS id FROM range(30_000) t(i)"
    assert "RENAME" in load(sql, "--mode", "truncate", "--dry-run").out
    load(sql, "--mode", "truncate", "--streams", 2)
    assert [rows(my, sql) for sql in ("SHOW CREATE TABLE t", f"SHOW GRANTS FOR {user}")] == before
    assert rows(my, "SELECT count(*), min(id) FROM seen") == [(30_000, 0)]


def test_a_trigger_that_the_user_cannot_see_survives(load, my):
    my.execute("CREATE TABLE t (a INT); CREATE TABLE seen (a INT); INSERT INTO t VALUES (0)")
    my.execute("CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW INSERT INTO seen VALUES (NEW.a)")
    for a, privileges in enumerate(
        ["SELECT, INSERT, DELETE", "SELECT, INSERT, DELETE, CREATE, DROP, ALTER"]
    ):
        address = my.server.url(my.name, my.new_user(privileges))
        load(f"SELECT {a} AS a", "--mode", "truncate", to=address)
    assert "trigger" in load("SELECT 1 AS b", "--mode", "replace", to=address, code=1).err
    assert (rows(my), rows(my, "SELECT a FROM seen ORDER BY a")) == ([(1,)], [(0,), (1,)])
    assert "grant" in load("SELECT 1 AS a", to=my.server.url(my.name, my.new_user()), code=1).err


def test_a_grant_on_a_pattern_of_databases_allows_a_twin(load, my):
    my.execute("CREATE TABLE t (a INT PRIMARY KEY)")
    user = my.new_user(privileges="")
    my.execute(f'GRANT ALL ON "test\\_%".* TO {user}')
    address = my.server.url(my.name, user)
    assert "RENAME" in load("SELECT 1 AS a", "--mode", "truncate", "--dry-run", to=address).out


def test_a_user_who_cannot_see_the_child_tables_may_not_truncate(load, my):
    my.execute("""
        CREATE TABLE t (a INT PRIMARY KEY); INSERT INTO t VALUES (1);
        CREATE TABLE child (a INT, FOREIGN KEY (a) REFERENCES t (a)); INSERT INTO child VALUES (1)
    """)
    user = my.new_user(privileges="")
    my.execute(f"GRANT SELECT, INSERT, DELETE ON t TO {user}")
    address = my.server.url(my.name, user)
    for to in (address, address + "?child-tables=database"):
        assert "orphans" in load("SELECT 2 AS a", "--mode", "truncate", to=to, code=1).err
    load("SELECT 2 AS a", to=address)
    assert rows(my) == [(1,), (2,)]


def test_a_child_table_in_another_database_is_never_orphaned(load, my, tmp_path):
    other = type(my)(tmp_path, "other")
    my.execute("""
        CREATE TABLE t (a INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 0);
        CREATE TABLE near (a INT, FOREIGN KEY (a) REFERENCES t (a))
    """)
    key = f"CONSTRAINT distant FOREIGN KEY (a) REFERENCES {my.name}.t (a) ON DELETE CASCADE"
    other.execute(f"CREATE TABLE child (a INT, {key}); INSERT INTO child VALUES (1)")
    user = my.new_user("ALL")
    address = my.server.url(my.name, user)

    def truncate(to=address, code=1):
        return load("SELECT 2 AS a", "--mode", "truncate", to=to, code=code).err

    assert "REFERENCES on *.*" in truncate()
    load("SELECT 1 AS a, 5 AS v", "--mode", "upsert", to=address)
    my.execute(f"GRANT REFERENCES ON *.* TO {user}")
    assert "denied" in truncate()
    my.execute(f"GRANT SELECT ON {other.name}.child TO {user}")
    assert "'distant'" in truncate()
    assert (rows(my), rows(other, "SELECT * FROM child")) == ([(1, 5)], [(1,)])
    other.destroy()
    truncate(my.server.url(my.name, my.new_user("ALL")) + "?child-tables=database", code=0)


def test_an_upsert_changes_no_row_by_another_key(load, my):
    my.execute("""
        CREATE TABLE t (k VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, u INT UNIQUE);
        INSERT INTO t VALUES ('a', 1)
    """)
    assert "Duplicate" in load("SELECT 'b' AS k, 1 AS u", "--mode", "upsert", code=1).err
    sql = "FROM (VALUES ('c', 2), ('C', 3)) t(k, u)"
    assert "Duplicate" in load(sql, "--mode", "upsert", code=1).err
    assert rows(my) == [("a", 1)]


def test_a_row_may_come_before_its_parent(load, my):
    my.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, up INT, "
        "CONSTRAINT tree FOREIGN KEY (up) REFERENCES t (id))"
    )
    load("FROM (VALUES (2, 1), (1, NULL)) t(id, up)")
    assert "'tree'" in load("SELECT 3 AS id, 9 AS up", code=1).err
    assert rows(my) == [(1, None), (2, 1)]


def test_an_engine_without_transactions_takes_only_a_swap(load, my):
    my.execute("CREATE TABLE t (a INT) ENGINE = MyISAM")
    load("SELECT 1 AS a", "--mode", "truncate")
    assert "MyISAM" in load("SELECT 2 AS a", code=1).err
    my.execute("ALTER TABLE t ENGINE = MEMORY")
    assert "MEMORY" in load("SELECT 2 AS b", "--mode", "replace", code=1).err
    assert rows(my) == [(1,)]


def test_long_rows_are_split_among_packets(load, my):
    load("SELECT i, repeat('x', if(i = 5, 17_000_000, 200_000)) AS v FROM range(40) t(i)")
    assert rows(my, "SELECT count(*), sum(length(v)) FROM t") == [(40, 24_800_000)]
    sql = "SELECT 1 AS i, repeat('x', 34_000_000) AS v"
    assert "max_allowed_packet" in load(sql, code=1).err


def test_no_connection_offers_local_files(load, my):
    relay, requests = Relay(my.server.port), []
    relay.on_request = requests.append
    load("FROM range(50_000)", "--streams", 2, to=relay.reroute(my.address) + "?ssl-mode=DISABLED")
    relay.close()
    logins = [chunk for chunk in requests if b"program_name" in chunk]
    assert len(logins) > 1
    assert not any(login[4] & CLIENT_LOCAL_FILES for login in logins)


def test_a_foreign_key_that_the_user_cannot_see_stays_with_the_table(load, my, tmp_path):
    other = type(my)(tmp_path, "other")
    my.execute("CREATE TABLE t (a INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    other.execute(f"CREATE TABLE child (a INT, FOREIGN KEY (a) REFERENCES {my.name}.t (a))")
    address = my.server.url(my.name, my.new_user("ALL"))
    assert "cannot see" in load("SELECT 2 AS a", "--mode", "truncate", to=address, code=1).err
    other.execute("INSERT INTO child VALUES (1)")
    assert (rows(my), rows(my, "SHOW TABLES")) == ([(1,)], [("t",)])
    other.destroy()


def test_an_upsert_into_a_fresh_table_looks_its_keys_up(load, my):
    def rows_scanned():
        return int(rows(my, "SHOW GLOBAL STATUS LIKE 'Handler_read_rnd_next'")[0][1])

    sql = "SELECT i AS id, {} AS v FROM range({}) t(i)"
    load(sql.format(0, 20_000), "--key", "id")
    before = rows_scanned()
    load(sql.format(1, 30_000), "--mode", "upsert")
    assert rows_scanned() - before < 100_000_000
    assert rows(my, "SELECT count(*), sum(v) FROM t") == [(30_000, 30_000)]


def while_filling(my, relay, action):
    """Calls `action` once a twin is made and not yet filled. Returns the address to load."""
    unspent = threading.Lock()
    relay.on_request = lambda chunk: b"INSERT" in chunk and unspent.acquire(False) and action()
    return relay.reroute(my.address) + "?ssl-mode=DISABLED"


def test_a_reader_that_began_during_the_load_never_sees_a_part(load, my, relay_to):
    my.execute("CREATE TABLE t (a INT)")
    with my.connect() as connection:
        reader = connection.cursor()
        reader.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        begin = "START TRANSACTION WITH CONSISTENT SNAPSHOT"
        address = while_filling(my, relay_to(my.server), lambda: reader.execute(begin))
        load("SELECT 1 AS a", "--mode", "truncate", to=address)
        with pytest.raises(servers.driver("pymysql").OperationalError, match="retry transaction"):
            reader.execute("SELECT * FROM t")


@pytest.mark.parametrize(
    ("mode", "change"),
    [
        ("truncate", "CREATE INDEX by_a ON t (a)"),
        ("truncate", "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.a = 0"),
        ("append", "ALTER TABLE t MODIFY a FLOAT"),
    ],
)
def test_a_change_of_definition_during_the_load_is_noticed(load, my, relay_to, mode, change):
    my.execute("CREATE TABLE t (a INT)")
    address = while_filling(my, relay_to(my.server), lambda: my.execute(change))
    assert "changed the" in load("SELECT 16777217 AS a", "--mode", mode, to=address, code=1).err
    assert (rows(my), rows(my, "SHOW TABLES")) == ([], [("t",)])


def test_a_server_that_keeps_no_warnings_cannot_hide_a_change(tarn, load, my, relay_to):
    """The relay sets what would be the server's default, which other tests share."""
    my.execute("CREATE TABLE t (v DECIMAL(50,2))")
    relay = relay_to(my.server)
    relay.edit_request = lambda chunk: chunk.replace(
        b"wait_timeout = 86400", b"max_error_count =  0"
    )
    address = relay.reroute(my.address) + "?ssl-mode=DISABLED"
    reason = "max_error_count" if my.server.name == "mysql" else "truncated"
    assert reason in load("SELECT '1.005' AS v", to=address, code=1).err
    tarn.sync(address, "--query", "SELECT repeat('x', 40000000) AS v", "--as", "q", code=1)
    assert rows(my) == []


def test_replace_keeps_the_options_and_the_odd_spellings_of_a_table(load, my):
    my.execute("SET sql_mode = ''")
    my.execute(r"""
        CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, `it's ``"` VARCHAR(9) DEFAULT 'a\\'',',
          at DATETIME DEFAULT now(), CONSTRAINT odd CHECK (`it's ``"` <> 'it''s'))
        AUTO_INCREMENT = 50 CHARSET latin1 COMMENT 'kept'""")
    sql = """SELECT 1 AS id, '{}' AS "it's `\"\"", now() AS "at", '😀' AS new"""
    assert "of column 'at'" in load(sql.format("x"), "--mode", "replace").err
    load(sql.format("it''s").replace("1", "2"), code=1)
    load("SELECT 'y' AS new")
    found = [(key, text, new) for key, text, _, new in rows(my)]
    assert (found[0], found[1][1:]) == ((1, "x", "😀"), ("a\\',", "y"))
    assert found[1][0] >= 50
    assert "COMMENT='kept'" in rows(my, "SHOW CREATE TABLE t")[0][1]
