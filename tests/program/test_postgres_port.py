"""The PostgreSQL port's protocol: logging in, statements, transactions, cursors and cancelling."""

import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import servers
from harness.postgres_port import (
    FOREVER,
    connect,
    message,
    raw,
    receive,
    refusal,
    wait_for_running,
)
from harness.samples import synced_events
from harness.serving import Served, certificate

COUNT = "SELECT count(*) FROM events"


@pytest.fixture
def psycopg():
    return servers.driver("psycopg")


@pytest.fixture
def served(tarn, db):
    synced_events(tarn, db)
    served = Served(tarn)
    yield served
    served.stop()


@pytest.fixture
def pg(served):
    with connect(served) as connection:
        yield connection


def value(connection, sql, *values, **options):
    return connection.execute(sql, values or None, **options).fetchone()[0]


def delete_one(tarn, db):
    db.execute("DELETE FROM events WHERE id = (SELECT max(id) FROM events)")
    tarn.sync()


def test_the_password_is_the_token_and_goes_by_scram(served, psycopg):
    with connect(served, user="李", require_auth="scram-sha-256") as connection:
        names = connection.execute("SELECT current_user, current_database()").fetchone()
        assert names == ("李", "shop")
    for wrong in ("x", served.token + "x"):
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            connect(served, password=wrong)


def test_nothing_is_answered_before_the_password(served):
    greeting = message(b"", struct.pack("!I", 3 << 16) + b"user\0ann\0\0")
    for bytes_sent, kinds in [
        (greeting + message(b"Q", b"FROM events\0"), b"RE"),
        (greeting + message(b"p", b"SCRAM-SHA-256\0\0\0\0\2n,"), b"RE"),
        (message(b"", struct.pack("!I", 2 << 16)), b"E"),
        (message(b"", b"\0" * 20_000), b"E"),
        (b"GET / HTTP/1.1\r\n\r\n", b""),
    ]:
        with socket.create_connection((servers.HOST, served.pg_port)) as link:
            link.sendall(bytes_sent)
            assert b"".join(kind for kind, _ in receive(link)) == kinds


def test_with_a_certificate_tls_is_required_and_bound(tarn, psycopg):
    cert, options = certificate(tarn.folder)
    served = Served(tarn, *options)
    strict = {"sslmode": "verify-full", "sslrootcert": cert, "channel_binding": "require"}
    with connect(served, **strict) as connection:
        assert len(connection.execute("FROM range(100_000)").fetchall()) == 100_000
    connect(served, channel_binding="disable").close()
    with pytest.raises(psycopg.OperationalError, match="requires TLS"):
        connect(served, sslmode="disable")


def test_connections_have_a_limit(tarn, psycopg):
    served = Served(tarn, "--max-connections", "2")
    with connect(served) as first, connect(served):
        with pytest.raises(psycopg.OperationalError, match="the limit is 2"):
            connect(served)
        assert value(first, "SELECT 1") == 1


def test_errors_have_postgresqls_codes(pg):
    for sql, code in [
        ("SELEC 1", "42601"),
        ("FROM event", "42P01"),
        ("SELECT nothing FROM events", "42703"),
        ("SELECT nothing()", "42883"),
        ("SELECT 'x'::INT", "22P02"),
        ("FROM read_csv('a')", "42501"),
        ("INSERT INTO events VALUES (1)", "25006"),
        ("FROM pg_catalog.pg_authid", "42P01"),
        ("DEALLOCATE nothing", "26000"),
        ("FETCH 1 FROM nothing", "34000"),
        ("SELECT error('late') FROM range(1_000_000) WHERE range > 900_000", "22000"),
    ]:
        assert refusal(pg, sql)[0] == code, sql
    assert "did you mean 'events'" in refusal(pg, "FROM event")[1]
    assert value(pg, "SELECT count(*) FROM shop.public.events WHERE public.events.k = 'k1'") == 25


def test_a_script_gives_each_result(pg):
    cursor = pg.execute("SELECT 1; SET application_name = 'a;b'; SHOW application_name;")
    assert cursor.fetchall() == [(1,)]
    assert cursor.nextset() and cursor.statusmessage == "SET"
    assert cursor.nextset() and cursor.fetchall() == [("a;b",)]
    assert pg.info.parameter_status("application_name") == "a;b"
    assert pg.execute("-- nothing").description is None


def test_a_setting_is_kept_or_refused_but_never_ignored(served, pg):
    for sql in [
        "SET TIME ZONE 'UTC'",
        "SET NAMES 'utf8'",
        "SET extra_float_digits TO -3",
        "SET SESSION datestyle = ISO, MDY",
        'SET search_path = "$user", public',
        "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY",
    ]:
        pg.execute(sql)
    for sql in ["SET TIME ZONE 'Asia/Tokyo'", "SET datestyle = German", "SET search_path = other"]:
        assert refusal(pg, sql)[0] == "0A000"
    assert refusal(pg, "SET memory_limit = '1TB'")[0] == "42704"
    pg.execute("SET app.tenant = 7; BEGIN; SET app.tenant = 8; ROLLBACK")
    pg.execute("BEGIN; SET LOCAL app.tenant = 9; COMMIT")
    assert value(pg, "SELECT current_setting('app.tenant')") == "7"
    with connect(served, options="-c statement_timeout=100") as other:
        assert "cancelled" in refusal(other, FOREVER)[1]
        other.execute("SET statement_timeout = '10min'")
        assert value(other, "SELECT current_setting('app.tenant', true)") is None
    assert value(pg, "SELECT pg_catalog.set_config('app.tenant', '5', false)") == "5"
    assert value(pg, "SHOW app.tenant") == "5"
    pg.execute("DISCARD ALL")
    assert value(pg, "SHOW extra_float_digits") == "1"


def test_a_transaction_sees_new_commits_unless_it_is_repeatable(tarn, db, pg):
    pg.execute("BEGIN")
    assert value(pg, COUNT) == 100
    delete_one(tarn, db)
    assert value(pg, COUNT) == 99
    pg.execute("COMMIT; BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    assert value(pg, COUNT) == 99
    delete_one(tarn, db)
    tarn.run("compact", "--keep", "0s")
    assert value(pg, COUNT) == value(pg, "SELECT count(body) FROM events") == 99
    pg.execute("COMMIT")
    assert value(pg, COUNT) == 98


def test_a_failed_transaction_waits_for_a_rollback(pg, psycopg):
    with pg.transaction():
        with pytest.raises(psycopg.errors.UndefinedTable), pg.transaction():
            pg.execute("FROM nothing")
        assert value(pg, COUNT) == 100
        refusal(pg, "FROM nothing")
        assert refusal(pg, COUNT)[0] == "25P02"
    assert value(pg, COUNT) == 100


def test_a_pipeline_skips_from_an_error_to_its_sync(pg, psycopg):
    with pg.pipeline():
        cursors = [pg.execute("SELECT %s + 1", [n]) for n in range(20)]
    assert [cursor.fetchone()[0] for cursor in cursors] == list(range(1, 21))
    with pytest.raises(psycopg.errors.UndefinedTable), pg.pipeline():
        pg.execute("FROM nothing")
        pg.execute("SET application_name = 'skipped'")
    assert value(pg, "SHOW application_name") == ""


@pytest.mark.parametrize("binary", [False, True])
def test_a_cursor_gives_rows_in_steps(served, pg, binary):
    with pg.transaction(), pg.cursor("steps", binary=binary) as cursor:
        cursor.execute("SELECT range AS n, %s AS word FROM range(1_000_000_000_000)", ["a"])
        assert [column.name for column in cursor.description] == ["n", "word"]
        assert cursor.fetchmany(2) == [(0, "a"), (1, "a")]
        assert value(pg, COUNT) == 100
        assert cursor.fetchmany(50_000)[-1] == (50_001, "a")
    wait_for_running(served, 0)


def test_a_portal_is_suspended_until_its_transaction_ends(served):
    def kinds(*messages):
        link.sendall(b"".join(messages))
        return b"".join(kind for kind, _ in receive(link))

    two_rows, sync = message(b"E", b"\0\0\0\0\2"), message(b"S")
    with raw(served) as link:
        assert kinds(message(b"Q", b"BEGIN\0")) == b"CZ"
        parse = message(b"P", b"\0PIVOT events ON k USING count(*) GROUP BY id LIMIT 3\0\0\0")
        assert kinds(parse, message(b"D", b"S\0"), sync) == b"1tTZ"
        assert kinds(message(b"B", b"\0" * 8), two_rows, sync) == b"2DDsZ"
        assert kinds(two_rows, sync) == b"DCZ"
        assert kinds(message(b"Q", b"COMMIT\0")) == b"CZ"
        assert kinds(two_rows, sync) == b"EZ"


def test_cursors_and_prepared_statements_have_limits(pg):
    declare = "DECLARE c{} CURSOR WITH HOLD FOR SELECT 1"
    pg.execute(";".join(map(declare.format, range(16))))
    assert refusal(pg, declare.format(16))[0] == "54000"
    big = b"SELECT '" + b"x" * 1_000_000 + b"'"
    errors = [pg.pgconn.prepare(b"s%d" % n, big).error_message for n in range(17)]
    assert not any(errors[:16]) and b"16 MiB" in errors[16]
    pg.execute("DEALLOCATE ALL")
    assert not pg.pgconn.prepare(b"s0", big).error_message


def test_a_client_cancels_only_its_own_query(served, pg):
    with ThreadPoolExecutor() as pool, connect(served) as other:
        outcome = pool.submit(refusal, pg, FOREVER)
        wait_for_running(served, 1)
        other.cancel()
        with socket.create_connection((servers.HOST, served.pg_port)) as link:
            link.sendall(message(b"", struct.pack("!III", 80877102, pg.info.backend_pid, 0)))
            assert receive(link) == []
        assert value(other, "SELECT count(*) FROM range(50_000_000)") == 50_000_000
        assert not outcome.done()
        pg.cancel()
        assert outcome.result()[0] == "57014"
    assert value(pg, COUNT) == 100


@pytest.mark.parametrize("sql", [FOREVER, "FROM range(1_000_000_000_000)"])
def test_a_client_that_vanishes_frees_its_query(served, sql):
    with raw(served) as link:
        link.sendall(message(b"Q", sql.encode() + b"\0"))
        wait_for_running(served, 1)
        link.shutdown(socket.SHUT_RDWR)
    wait_for_running(served, 0)


def test_the_server_stops_while_queries_run(tarn):
    served = Served(tarn)
    with raw(served) as busy, raw(served) as stalled, raw(served):
        busy.sendall(message(b"Q", FOREVER.encode() + b"\0"))
        stalled.sendall(message(b"Q", b"FROM range(1_000_000_000_000)\0"))
        wait_for_running(served, 2)
        served.stop()


def test_a_broken_message_gets_an_error(served):
    parse = message(b"P", b"\0SELECT $1\0\0\1" + struct.pack("!I", 23))

    def bind(rest):
        return parse + message(b"B", b"\0\0" + rest)

    with raw(served) as link:
        for bytes_sent, code in [
            (message(b"P", b"no end"), b"08P01"),
            (message(b"P", b"\0SELECT '\xff'\0\0\0"), b"22021"),
            (message(b"P", b"\0SELECT 1; SELECT 2\0\0\0"), b"42601"),
            (message(b"P", b"\0SELECT $70000\0\0\0"), b"42601"),
            (message(b"E", b"nothing\0\0\0\0\0"), b"34000"),
            (bind(b"\0\0\0\0\0\0"), b"08P01"),
            (bind(b"\0\0\0\1\x7f\xff\xff\xff"), b"08P01"),
            (bind(b"\0\1\0\1\0\1\0\0\0\3abc\0\0"), b"22P03"),
            (bind(b"\0\0\0\1\0\0\0\0031.5\0\0"), b"22P02"),
        ]:
            link.sendall(bytes_sent + message(b"S"))
            (kind, body), _ = receive(link)[-2:]
            assert kind == b"E" and code in body, body
        link.sendall(message(b"?"))
        assert b"FATAL" in receive(link)[0][1]
