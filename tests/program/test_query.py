"""Where `tarn query` takes its SQL and parameters from, and how it ends."""

import os
import signal

import pytest

from harness.program import wait_until
from harness.samples import synced_events

ENDLESS = "SELECT sum(hash(i)) FROM range(1000000000000000) t(i)"


def test_plain_files_need_no_lake(tarn):
    (tarn.folder / "a.csv").write_text("n\n1\n2\n")
    tarn.run("query", "COPY (FROM 'a.csv') TO 'a.parquet'")
    assert tarn.query("SELECT sum(n) FROM read_parquet('*.parquet')") == [(3,)]
    assert not tarn.lake.exists()


def test_sql_comes_from_an_option_a_file_or_standard_input(tarn):
    (tarn.folder / "a.sql").write_bytes("\ufeff-- é\r\nSELECT 1 AS n;\r\n".encode())
    for words, stdin in [
        (["-c", "SELECT 1 AS n"], None),
        (["-- a comment\nSELECT 1 AS n"], None),
        (["-f", "a.sql"], None),
        (["-f", "-"], "SELECT 1 AS n"),
        ([], "CREATE TABLE t AS SELECT 1 AS n;\nFROM t;\n"),
    ]:
        assert tarn.run("query", "-csv", *words, stdin=stdin).out == "n\n1\n"


def test_rows_come_from_a_pipe(tarn):
    rows = "n\n" + "1\n" * 100_000
    result = tarn.run("query", "-csv", "SELECT sum(n) AS n FROM read_csv('/dev/stdin')", stdin=rows)
    assert result.out == "n\n100000\n"


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ([], "no SQL"),
        (["-- nothing"], "no SQL"),
        (["SELECT 1", "-c", "SELECT 2"], "more than once"),
        (["SELECT $a"], "--param a="),
        (["SELECT ?, ?", "--arg", "1"], "parameter 2"),
        (["SELECT '?'", "--arg", "1"], "takes 0 values"),
        (["SELECT 1", "--param", "a=1"], "single quotes"),
        (["SELECT $a", "--param", "a"], "NAME=VALUE"),
        (["SELECT 1", "-o", "a.xlsx"], "--format"),
        (["SELECT 1; SELECT 2", "--format", "arrow"], "one result"),
    ],
)
def test_wrong_usage(tarn, words, phrase):
    assert phrase in tarn.run("query", *words, code=2).err


@pytest.mark.parametrize(
    ("sql", "values", "expected"),
    [
        ("SELECT ?, ?", ["007", "'; DROP"], ("007", "'; DROP")),
        ("SELECT $2, $1, $2", ["a", ""], ("", "a", "")),
        ("SELECT 10 > ?, '10' > ?", ["9", "9"], (True, False)),
        ("SELECT 2 > ?, 2 = ?, 3 * ?, '1.5' = ?", ["1.5", "1.5", "1.5", "1.50"], (1, 0, 4.5, 0)),
        ("SELECT DATE '2026-01-09' - ?, '7' = ?", ["8", "07"], ("2026-01-01", False)),
        ("SELECT '5' LIKE ?, ? + ?, -?", ["5", "1", "2", "-3"], (True, 3, 3)),
        ("SELECT DATE '2026-01-01' + INTERVAL ? DAY > ?", ["2", "2026-01-02"], (True,)),
        ("SELECT count(*) FROM (FROM range(?) LIMIT ?)", ["9", "4"], (4,)),
    ],
)
def test_a_parameter_takes_the_type_of_its_place(tarn, sql, values, expected):
    assert tarn.query(sql, *(f"--arg={value}" for value in values)) == [expected]


def test_tables_are_found_by_any_spelling_and_in_any_statement(tarn, db):
    synced_events(tarn, db)
    tarn.sync(db, "--table", "events", "--as", "staging.dec23")
    tarn.sync(db, "--table", "events", "--as", 'odd "name"')
    for name in ["EVENTS", "main.events", "staging.dec23", '"staging.dec23"', '"odd ""name"""']:
        assert tarn.query(f"SELECT count(*) FROM {name} WHERE k = 'k1'") == [(25,)]
        assert tarn.query(f"CREATE VIEW v AS FROM {name}; SELECT count(*) FROM v") == [(100,)]
    assert tarn.query("SHOW TABLES") == [("events",), ('odd "name"',), ("staging.dec23",)]
    assert tarn.query("SELECT count(*) FROM query_table('eve' || 'nts')") == [(100,)]
    assert tarn.query("WITH events AS (FROM events LIMIT 3) SELECT count(*) FROM events") == [(3,)]
    assert tarn.query("PIVOT events ON k USING count(*) GROUP BY version") == [(0, 25, 25, 25, 25)]
    assert "did you mean 'events'?" in tarn.run("query", "FROM evnets", code=1).err


def test_a_missing_lake_is_named(tarn):
    assert f"no lake at '{tarn.lake}'" in tarn.run("query", "FROM events", code=1).err


def test_arguments_as_duckdb_takes_them(tarn, db):
    synced_events(tarn, db)
    assert tarn.run("-json", "SELECT count(*) AS n FROM events").json() == [{"n": 100}]
    tarn.run("-json", "saved.duckdb", "CREATE VIEW v AS SELECT count(*) AS n FROM events")
    assert tarn.run("-json", "saved.duckdb", "-c", "FROM v").json() == [{"n": 100}]
    assert tarn.run("-csv", "-readonly", "saved.duckdb", stdin="FROM v").out == "n\n100\n"
    options = ["-noheader", "-separator", ";", "-nullvalue", "-", ":memory:"]
    assert tarn.run("-csv", *options, "SELECT 1, NULL", "SELECT '-'").out == '1;-\n"-"\n'
    assert "-html" in tarn.run("-json", "-html", "SELECT 1", code=2).err
    tarn.run("-json", "misspelt.duckdb", "FROM v", code=1)
    assert not (tarn.folder / "misspelt.duckdb").exists()


def test_a_timeout_ends_the_query_and_keeps_the_old_file(tarn):
    (tarn.folder / "out.csv").write_text("old")
    result = tarn.run("query", ENDLESS, "--timeout", "50ms", "-o", "out.csv", code=1)
    assert "timed out" in result.err
    assert (tarn.folder / "out.csv").read_text() == "old"
    assert sorted(path.name for path in tarn.folder.iterdir()) == ["cache", "out.csv"]


def test_ctrl_c_ends_the_query(tarn):
    process = tarn.start("query", ENDLESS, "--threads", 1)
    wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) > 1, "DuckDB has started")
    process.send_signal(signal.SIGINT)
    assert "interrupted" in tarn.finish(process, code=130).err


def test_a_reader_that_leaves_ends_the_query_quietly(tarn):
    process = tarn.start("query", "-csv", "FROM range(1000000000000000)")
    assert process.stdout.readline() == b"range\n"
    process.stdout.close()
    assert process.stderr.read() == b""
    assert process.wait() == 141


def test_an_error_among_the_rows_is_a_failure(tarn):
    sql = "SELECT if(i < 900000, i, error('late')) FROM range(1000000) t(i)"
    tarn.run("query", "-csv", sql, code=1)
    assert "late" in tarn.run("query", "-csv", sql, "--threads", 1, code=1).err
