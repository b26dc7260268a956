"""The HTTP port of `tarn serve`: answers, refusals and limits."""

import csv
import http.client
import io
import json
import os
import socket
import ssl

import pyarrow.parquet as pq
import pytest

from harness.program import wait_until
from harness.servers import HOST
from harness.serving import TOKEN, certificate

ENDLESS = "SELECT count(*) FROM range(1_000_000_000_000) WHERE hash(range) = 7"
FORMATS = {
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "csv": "text/csv",
    "markdown": "text/markdown",
    "table": "text/plain",
    "arrow": "application/vnd.apache.arrow.stream",
}


@pytest.fixture(autouse=True)
def lake(tarn, db):
    db.execute("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT);
        INSERT INTO t VALUES (1, '東京'), (2, 'O''Hara'), (9007199254740993, NULL);
    """)
    tarn.sync(db)


def talk(server, request):
    """All that the server says to some bytes, until it closes the connection."""
    with socket.create_connection((HOST, server.port)) as client:
        client.sendall(request)
        return client.makefile("rb").read()


def test_each_format_is_that_of_the_command_line(tarn, serve):
    server = serve()
    for sql in ("FROM t ORDER BY id", "FROM t LIMIT 0", "FROM range(10_000), t ORDER BY ALL"):
        for name, content_type in FORMATS.items():
            reply = server.post(sql, format=name)
            assert reply.headers.get_content_type() == content_type
            assert reply.data == tarn.run("query", "--format", name, sql).data
        parquet = server.request("POST", "/query?format=parquet", {"sql": sql}).data
        assert pq.read_table(io.BytesIO(parquet)).to_pylist() == server.post(sql).json()
    assert server.post(sql, cache=False).headers["Transfer-Encoding"] == "chunked"


def test_parameters_are_values(serve):
    server = serve()
    assert server.query("SELECT id FROM t WHERE name = $Who", params={"Who": "O'Hara"}) == [(2,)]
    assert server.query("FROM t WHERE name = ?", params=["' OR true --"]) == []
    assert server.query("SELECT name FROM t WHERE id = ?", params=[2**53 + 1]) == [(None,)]
    assert server.query("SELECT ? AS a, ? AS b", params=[None, True]) == [(None, True)]
    assert server.query("SELECT $x::JSON::VARCHAR[]", params={"x": '["a"]'}) == [(["a"],)]
    exact = '{"sql": "SELECT ?::DECIMAL(30,20) AS x", "params": [1.00000000000000000001]}'
    assert server.request("POST", "/query", exact).data == b'[{"x":1.00000000000000000001}]\n'


def test_a_body_is_json_whatever_it_is_called(serve):
    headers = {"Authorization": f"bearer {TOKEN}", "Range": "bytes=0-1"}
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    reply = serve().request("POST", "/query", {"sql": "SELECT 1 AS a" + " " * 20_000}, headers)
    assert (reply.status, reply.json()) == (200, [{"a": 1}])


def test_an_error_is_json_with_a_fitting_status(serve):
    server = serve("--query-timeout", "2s")
    for body, status, words in [
        ("", 400, "not JSON"),
        (b'{"sql": "\xff"}', 400, "not JSON"),
        ("[" * 100_000, 400, "not a JSON object"),
        ({}, 400, "no 'sql'"),
        ({"sql": 1}, 400, "'sql' cannot take"),
        ({"sql": "SELECT 1", "parms": []}, 400, "did you mean 'params'"),
        ({"sql": "SELECT 1", "format": "xml"}, 400, "no format 'xml'"),
        ({"sql": "SELECT ?", "params": [[1]]}, 400, "a parameter must be"),
        ({"sql": "SELECT $x"}, 400, "$x"),
        ({"sql": "SELEC 1"}, 400, "syntax error"),
        ({"sql": "SELECT nam FROM t"}, 400, "nam"),
        ({"sql": "FROM nowhere"}, 400, "nowhere"),
        ({"sql": "DELETE FROM t"}, 403, "not allow"),
        ({"sql": "FROM read_text('app.db')"}, 403, "not allow"),
        ({"sql": "SELECT 1" + " " * 1_100_000}, 413, "larger than"),
        (iter([b" " * 600_000] * 2), 413, "larger than"),
        ({"sql": ENDLESS}, 504, "timed out"),
    ]:
        reply = server.request("POST", "/query", body)
        assert (reply.status, reply.headers["Content-Type"]) == (status, "application/json"), words
        assert words in f"{reply.error['message']} {reply.error['hint']}"
    assert server.request("GET", "/query").status == 405
    assert server.request("GET", "/../app.db").error["message"] == "there is no such route"
    assert server.request("GET", "/log?table=%ff").status == 400
    assert server.request("GET", "/log?limit=x").status == 400
    for request in (b"nonsense\r\n\r\n", b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * 20_000):
        head, _, body = talk(server, request).partition(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 400") and json.loads(body)["error"]["kind"] == "usage"
    assert server.query("SELECT count(*) FROM t") == [(3,)]


def test_a_late_failure_cannot_pass_for_a_whole_answer(serve):
    sql = "SELECT if(range < 3_000_000, range, error('late')) FROM range(4_000_000)"
    with pytest.raises(http.client.IncompleteRead):
        serve().post(sql, format="csv")


def test_every_route_with_data_needs_the_token(tarn, serve):
    server = serve()
    wrong = ["", "Bearer", "Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}"]
    for method, path in [
        ("POST", "/query"),
        *(("GET", p) for p in ("/status", "/log", "/metrics")),
    ]:
        for headers in [{}, *({"Authorization": value} for value in wrong)]:
            reply = server.request(method, f"{path}?token={TOKEN}", {"sql": "FROM t"}, headers)
            assert (reply.status, reply.error["kind"]) == (401, "token")
    page = server.request("GET", "/", headers={})
    assert page.status == 200 and "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert TOKEN not in f"{server.announced}{server.log()}{page.data}"


def test_a_token_is_made_up_if_there_is_none(serve):
    first, second = serve(token=None), serve(token=None, env={"TARN_TOKEN": " "})
    assert len(first.token) == 48 and first.token != second.token
    assert first.query("SELECT 1") == second.query("SELECT 1") == [(1,)]


def test_requests_may_follow_each_other_unanswered(serve):
    def request(sql, more=""):
        body = json.dumps({"sql": sql})
        head = f"Authorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}\r\n{more}"
        return f"POST /query HTTP/1.1\r\n{head}\r\n{body}".encode()

    said = talk(serve(), request("SELECT 1 a") + request("SELECT 2 a", "Connection: close\r\n"))
    assert said.index(b'[{"a":1}]') < said.index(b'[{"a":2}]')


def test_tls(tarn, serve):
    cert, options = certificate(tarn.folder)
    server = serve(*options)
    assert server.url.startswith("https://")
    assert server.query("FROM range(200_000)") == [(i,) for i in range(200_000)]
    with pytest.raises(ssl.SSLCertVerificationError):
        http.client.HTTPSConnection(HOST, server.port).connect()
    with pytest.raises((http.client.HTTPException, ConnectionError)):
        plain = http.client.HTTPConnection(HOST, server.port)
        plain.request("GET", "/")
        plain.getresponse()
    assert "go together" in tarn.run("serve", "--tls-cert", cert, code=2).err
    wrong_key = tarn.run("serve", "--tls-cert", cert, "--tls-key", cert, code=2)
    assert "cannot use the key" in wrong_key.err


def test_a_port_that_is_taken_or_wrong(tarn, serve):
    taken = ["--listen", f"{HOST}:{serve().port}", "--pg-listen", f"{HOST}:0"]
    assert "Address already in use" in tarn.run("serve", *taken, code=1).err
    for address in ("localhost", ":70000", "::1:80", "http://localhost:80"):
        assert "write HOST:PORT" in tarn.run("serve", "--listen", address, code=2).err


def test_connections_past_the_limit_are_refused(serve):
    server = serve("--max-connections", "2")
    held = [server.send("GET", "/status") for _ in range(2)]
    assert [connection.getresponse().status for connection in held] == [200, 200]
    reply = server.post("SELECT 1")
    assert reply.status == 503 and "--max-connections" in reply.error["hint"]
    held.pop().close()
    wait_until(lambda: server.post("SELECT 1").status == 200, "there is room")


def test_a_request_that_never_ends_loses_its_connection(serve):
    assert talk(serve(), b"GET / HTTP/1.1\r\nHost: ").startswith(b"HTTP/1.1 408")


def test_a_client_that_leaves_frees_its_query(serve):
    server = serve("--max-queries", "1", "--query-timeout", "1h")
    client = server.send("POST", "/query", {"sql": ENDLESS})
    wait_until(lambda: server.metrics()["tarn_queries_running"] == 1, "it runs")
    client.close()
    wait_until(lambda: server.metrics()["tarn_queries_running"] == 0, "it is cancelled")

    stalled = server.send("POST", "/query", {"sql": "FROM range(1_000_000_000_000)"})
    assert stalled.getresponse().read(10) == b'[{"range":'
    assert server.query("SELECT 1") == [(1,)]
    # Neither that one nor a query under way holds up the end.
    running = server.send("POST", "/query", {"sql": ENDLESS})
    wait_until(lambda: server.metrics()["tarn_queries_running"] >= 1, "it runs")
    server.stop()
    running.close()


def test_a_spreadsheet_runs_no_formula(serve):
    server = serve()
    texts = ["=1+1", "+1", "-1", "@x", "\t=1", " =1", "＝1", "a;=1", "a\n=1", "a-b=c", ""]
    sql = 'SELECT unnest($t::JSON::VARCHAR[]) AS "=name", -1 AS n'

    def rows(**fields):
        reply = server.post(sql, params={"t": json.dumps(texts)}, format="csv", **fields)
        return list(csv.reader(io.StringIO(reply.data.decode())))

    assert rows() == [["=name", "n"], *([text, "-1"] for text in texts)]
    safe = ["'=1+1", "'+1", "'-1", "'@x", "'\t'=1", "' =1", "'＝1", "a;'=1", "a\n'=1", "a-b=c", ""]
    assert rows(spreadsheet=True) == [["\ufeff'=name", "n"], *([text, "-1"] for text in safe)]


def test_status_log_and_metrics(tarn, db, serve):
    db.execute('CREATE TABLE "a""\\b" (id INTEGER PRIMARY KEY); DELETE FROM t WHERE id = 1')
    tarn.sync(db)
    server = serve()
    ours, theirs = server.status(), tarn.run("status", "--json").json()
    for table in ours["tables"] + theirs["tables"]:
        assert table.pop("age_seconds") >= 0
    assert ours == theirs | {"jobs": [], "config_error": None}
    log = tarn.run("log", "t", "--json").json()["snapshots"]
    assert server.request("GET", "/log?table=t").json() == {"snapshots": log}
    assert server.request("GET", "/log?table=t&limit=1").json() == {"snapshots": log[:1]}

    for sql in ("FROM t", "FROM t", "FROM u"):
        server.post(sql)
    expected = {
        "tarn_ok": 1,
        'tarn_table_rows{table="t"}': 2,
        r'tarn_table_rows{table="a\"\\b"}': 0,
        "tarn_queries_total": 3,
        "tarn_query_cache_hits_total": 1,
        'tarn_http_responses_total{code="400"}': 1,
    }
    metrics = server.metrics()
    assert {name: metrics[name] for name in expected} == expected


def test_threads_bound_the_whole_process(serve):
    server = serve("--threads", "1")
    server.query("FROM t")
    assert len(os.sched_getaffinity(server.process.pid)) == 1
