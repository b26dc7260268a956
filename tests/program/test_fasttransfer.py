"""FastTransfer's command lines, run as `tarn load`."""

import os
import shlex
from urllib.parse import urlsplit

import duckdb
import pytest

from harness.targets import TARGETS, DuckdbTarget

FROM_FILES = "--sourceconnectiontype duckdbstream --sourceserver :memory:"
TO_FILE = "--targetconnectiontype duckdb --targetserver target.duckdb --targetschema main -T t"
FILES = "read_parquet('in/*.parquet', filename = true)"


@pytest.fixture
def target(tmp_path):
    database = DuckdbTarget(tmp_path)
    database.execute("CREATE TABLE t (id INT, year INT DEFAULT 0)")
    (tmp_path / "in").mkdir()
    for n, year in enumerate([2024, 2025, "NULL"]):
        duckdb.sql(f"COPY (SELECT {n} AS id, {year}::INT AS year) TO '{tmp_path}/in/{n}.parquet'")
    return database


@pytest.fixture
def transfer(tarn, target):
    def run(flags, *words, code=0):
        return tarn.run("load", *shlex.split(flags), *words, code=code)

    return run


def test_the_defaults_are_to_append_by_position_and_create_nothing(transfer, target):
    for _ in range(2):
        transfer(f"{FROM_FILES} {TO_FILE} --query 'SELECT 1 AS year, 2 AS id;'")
    assert target.rows("FROM t") == [(1, 2), (1, 2)]
    assert "no such table" in transfer(f"{FROM_FILES} {TO_FILE}2 -q 'SELECT 1'", code=1).err


def test_names_ignore_case_and_skip_what_either_side_lacks(transfer, target):
    target.execute("INSERT INTO t VALUES (9, 9)")
    flags = (
        "--MapMethod NAME -L truncate --batchsize=10000 -W --runid r1 --nobanner --licence x.lic"
    )
    assert (
        transfer(f"{FROM_FILES} {TO_FILE} {flags} --loglevel Error -q 'SELECT 5 extra, 1 ID'").err
        == ""
    )
    assert target.rows("FROM t") == [(1, 0)]


def test_a_duckdb_file_and_a_query_file_are_sources(transfer, target, tmp_path):
    with duckdb.connect(tmp_path / "source.duckdb") as source:
        source.execute('CREATE SCHEMA s; CREATE TABLE s."my t" AS SELECT 1 AS a, 2 AS b')
    (tmp_path / "in/q.sql").write_text('\ufeff--a\r\nSELECT b, a FROM s."my t" --z')
    transfer(f"-c duckdb -i source.duckdb -s s -t 'my t' {TO_FILE} -M DBPartition")
    transfer(rf"-c duckdb -g 'Data Source=source.duckdb' -f '.\in\q.sql' {TO_FILE}")
    assert target.rows("FROM t") == [(1, 2), (2, 1)]


@pytest.mark.parametrize(
    ("query", "key", "listing", "ids"),
    [
        (
            rf"SELECT * EXCLUDE filename FROM {FILES}".replace("/", "\\"),
            "filename",
            r"SELECT file FROM glob('in\[02].parquet');",
            [0, 2],
        ),
        (f"SELECT id FROM {FILES} WHERE id = 0 OR id = 1 -- end", "year", "SELECT '2025'", [1]),
        (f"SELECT id FROM {FILES} ORDER BY id", "year", "VALUES (NULL), (2024), (2024)", [0, 2]),
        (f"SELECT count(*) FROM {FILES} GROUP BY ALL", "year || '-' || id", "SELECT '2025-1'", [1]),
        (f"WITH f AS (FROM {FILES} WHERE true) FROM f SELECT id + 5 AS n", "n", "SELECT 6 n", [6]),
        ("SELECT 1 AS id UNION ALL SELECT 2", "id", "SELECT 2", [2]),
    ],
)
def test_a_data_driven_query_filters(transfer, target, query, key, listing, ids):
    flags = f"{FROM_FILES} {TO_FILE} --parallelmethod DataDriven --degree -2"
    transfer(flags, "--distributeKeyColumn", key, "--datadrivenquery", listing, "--query", query)
    assert target.rows("SELECT id FROM t ORDER BY id") == [(n,) for n in ids]


@pytest.mark.parametrize("method", ["DataDriven", "Random", "RangeId", "Ntile", "Timepartition"])
def test_a_split_loses_no_row(transfer, target, method):
    flags = f"{FROM_FILES} {TO_FILE} -M {method} -P 0"
    assert "--distributekeycolumn" in transfer(flags, "-q", "SELECT 1", code=2).err
    transfer(flags, "-K", "year", "-q", "FROM 'in/*.parquet'")
    assert target.rows("SELECT count(*) FROM t") == [(3,)]


@pytest.mark.parametrize(
    ("system", "kind", "schema"), [("postgresql", "pgcopy", "public"), ("mysql", "mysqlbulk", None)]
)
def test_servers_by_flags_and_by_connection_string(transfer, tmp_path, system, kind, schema):
    server = TARGETS[system](tmp_path)
    server.execute("CREATE TABLE t (id INT)")
    url = urlsplit(server.address)
    database = url.path[1:]
    common = f"{FROM_FILES} -C {kind} -S {schema or database} -T t --json -q 'FROM range(99_000)'"
    flags = f"-I {url.hostname},{url.port} -U {url.username} -D {database}"
    assert transfer(f"{common} {flags} --degree 2").json()["streams"] == 1
    text = f"Host={url.hostname}; Port={url.port};Database='{database}';User Id={url.username};"
    text += "Trust Server Certificate=True;Application Name=x;Timeout=15;Command Timeout=10800"
    split = "-L Truncate -M Random -K range -P 1000 -I overridden"
    report = transfer(f"{common} {split}", "--targetconnectstring", text).json()
    assert report["streams"] <= os.process_cpu_count()
    assert server.rows("SELECT count(*) FROM t") == [(99_000,)]
    server.destroy()


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (f"-c pgsql -i h {TO_FILE}", "--sourceconnectiontype pgsql"),
        (f"{FROM_FILES} -C orabulk -I h -S s -T t", "--targetconnectiontype orabulk"),
        (f"{FROM_FILES} {TO_FILE} --method Ctid", "--method Ctid"),
        (f"{FROM_FILES} {TO_FILE} -L Upsert", "--loadmode Upsert"),
        (f"{FROM_FILES} {TO_FILE} --settingsfile s.json", "--settingsfile"),
        (f"{FROM_FILES} {TO_FILE} --sourcedsn d", "--sourcedsn"),
        (f"{FROM_FILES} {TO_FILE} -f q.sql", "--fileinput"),
        (f"{FROM_FILES} {TO_FILE} --paralleldegree 2", "--paralleldegree"),
        (f"{FROM_FILES} {TO_FILE} --degree many", "--degree"),
        (f"{FROM_FILES} -C msbulk -I 127.0.0.1 -T t", "--targetschema"),
        (f"{FROM_FILES} -C msbulk -I 127.0.0.1 -S s -T t -A -X hunter2", "--targetpassword"),
        (f"{FROM_FILES} -C msbulk -I 127.0.0.1 -S s -T t -X my hunter2", "follows no flag"),
        (f"{FROM_FILES} -C pgsql -S s -T t --targetconnectstring 'Host=h;Colour=red'", "colour"),
        (f"{FROM_FILES} -C pgsql -S s -T t --targetconnectstring 'Pwd=a;hunter2'", "malformed"),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_named(tarn, flags, named):
    refusal = tarn.run("load", *shlex.split(flags), "-q", "SELECT 1", code=2).err
    assert named in refusal
    assert "hunter2" not in refusal
