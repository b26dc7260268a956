"""What both ports of `tarn serve` promise of a query: fresh, confined and bounded."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.postgres_port import FOREVER, connect, refusal, wait_for_running
from harness.samples import synced_events
from harness.serving import Served


@pytest.fixture
def events(tarn, db):
    synced_events(tarn, db)


def count(served):
    """The same answer from both ports."""
    sql = "SELECT count(*) FROM events"
    with connect(served) as connection:
        rows = connection.execute(sql).fetchall()
    assert served.query(sql) == rows
    return rows[0][0]


def test_a_cached_answer_lasts_only_as_long_as_its_table(tarn, db, events):
    served = Served(tarn)
    for rows in range(100, 95, -1):
        assert count(served) == count(served) == rows
        db.execute("DELETE FROM events WHERE id = (SELECT max(id) FROM events)")
        tarn.sync()
    assert served.metrics()["tarn_query_cache_hits_total"] == 10
    assert served.query("SELECT random() FROM events") != served.query(
        "SELECT random() FROM events"
    )
    tarn.run("drop", "events")
    assert served.post("SELECT count(*) FROM events").status >= 400
    served.stop()


def test_a_lake_may_come_later_and_be_made_again(tarn, db):
    tarn.move_to(tarn.folder / "odd [name]=1")
    served = Served(tarn)
    assert served.query("SELECT 1") == [(1,)]
    synced_events(tarn, db)
    assert count(served) == 100
    shutil.rmtree(tarn.lake)
    db.execute("DELETE FROM events WHERE id IN (SELECT id FROM events LIMIT 7)")
    tarn.sync(db)
    assert count(served) == 93


def test_only_one_select_over_the_lakes_tables_is_answered(tarn, events):
    (tarn.folder / "secret.csv").write_text("n\n4711\n")
    served = Served(tarn)
    with connect(served) as connection:
        for sql in [
            "FROM 'secret.csv'",
            "FROM read_text('secret.csv')",
            "FROM read_blob('lake/.tarn/catalog.sqlite')",
            "FROM read_parquet('lake/.tarn/data/events/*/*')",
            "FROM glob('*')",
            "FROM query('FROM read_csv(''secret.csv'')')",
            "FROM duckdb_views()",
            "FROM duckdb_settings()",
            "FROM duckdb_databases",
            "FROM lake_1.main.events",
            "SHOW ALL TABLES",
            "SELECT (SELECT n FROM 'secret.csv') FROM pg_catalog.pg_class",
            "SELECT getenv('TARN_TOKEN')",
            "SELECT setseed(0.5)",
            "SELECT json_serialize_plan('FROM read_csv(''secret.csv'')')",
            "COPY events TO 'out.csv'",
            "EXPLAIN ANALYZE COPY events TO 'out.csv'",
            "CREATE TEMP TABLE t AS SELECT 1",
            "CREATE MACRO count(x) AS 0",
            "DELETE FROM events",
            "ATTACH 'out.duckdb'",
            "LOAD json",
            "SET threads = 1",
            "SET VARIABLE a = 1",
            "PRAGMA version",
            "CHECKPOINT",
            "SELECT 1; COPY events TO 'out.csv'",
        ]:
            reply = served.post(sql)
            assert 400 <= reply.status < 500, sql
            assert "4711" not in refusal(connection, sql)[1] + reply.data.decode()
    assert not list(tarn.folder.glob("out.*"))
    assert count(served) == 100


def test_queries_at_the_same_time_each_read_their_own_files(tarn, events):
    served = Served(tarn)
    sql = "SELECT min(k), max(k), count(*) FROM events WHERE k = ?"

    def ask(n):
        return served.query(sql, params=[f"k{n % 4}"], cache=False)

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, range(64))) == [[(f"k{n % 4}",) * 2 + (25,)] for n in range(64)]


def test_a_query_past_a_limit_is_refused_and_the_server_lives_on(tarn, events):
    served = Served(tarn, "--memory", "256MB")
    with connect(served) as connection:
        for sql, code in [
            ("SELECT list(range) FROM range(1_000_000_000)", "53200"),
            # DuckDB does not count these against its own limit.
            ("SELECT max(repeat(range::TEXT, 100_000_000)) FROM range(2000)", "53200"),
            ("SELECT len(range(range + 1_000_000_000)) FROM range(1)", "53200"),
            ("SELECT '" + "x" * 2_000_000 + "'", "54000"),
            ("SELECT " + "(" * 100_000 + "1" + ")" * 100_000, "54000"),
            ("SELECT " + "[" * 100_000 + "1" + "]" * 100_000, "42601"),
            ("SELECT 1" + "+1" * 100_000, "42601"),
        ]:
            assert refusal(connection, sql)[0] == code, sql[:80]
        many = "SELECT " + "$1, " * 10_000
        assert served.post(many, params=["x" * 500_000]).status == 413
    assert count(served) == 100
    served.stop()


def test_a_query_has_a_time_limit_which_a_slow_reader_does_not_use_up(tarn):
    served = Served(tarn, "--query-timeout", "2s", "--max-queries", "1")
    with connect(served, autocommit=False) as slow, connect(served) as other:
        cursor = slow.cursor("numbers")
        cursor.execute("SELECT repeat('x', 1000) FROM range(20_000)")
        cursor.fetchone()
        code, text = refusal(other, FOREVER)
        assert code == "57014" and "timed out after 2.00 s" in text
        assert len(cursor.fetchall()) == 19_999
        cursor.close()


def test_a_query_that_gets_no_turn_is_refused(tarn):
    served = Served(tarn, "--max-queries", "1", "--threads", "1")
    link = served.send("POST", "/query", {"sql": FOREVER})
    wait_for_running(served, 1)
    with connect(served) as connection:
        code, text = refusal(connection, "SELECT 1")
        assert code == "53000" and "busy" in text
        link.close()
        assert connection.execute("SELECT 1").fetchall() == [(1,)]


def test_an_error_that_quotes_a_long_value_is_cut_short(tarn, events):
    sql = "SELECT repeat('é', 6_000_000)::INT"
    served = Served(tarn)
    with connect(served) as connection:
        messages = [refusal(connection, sql)[1], tarn.run("query", sql, code=1).err]
    for message in messages:
        assert "Could not convert string 'ééé" in message
        assert len(message) < 5000
    assert count(served) == 100
    served.stop()
