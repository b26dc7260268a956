"""Real clients find the lake's tables, views and columns through the PostgreSQL port."""

import json
from pathlib import Path

import pytest

from harness import servers
from harness.postgres_port import connect, run_client
from harness.program import PROGRAM
from harness.serving import Served

CLIENTS = Path(__file__).parent / "clients"
ODD = 'it\'s "odd"'


@pytest.fixture
def served(tarn, db):
    db.execute(
        """CREATE TABLE orders (id INTEGER, note TEXT, price TEXT, placed DATETIME);
        INSERT INTO orders VALUES (1, '日本', '9.50', '2026-06-24 10:00'),
            (2, 'it''s', '120', '2026-06-25');
        CREATE TABLE other ("名前" TEXT)"""
    )
    tarn.sync(db, "--table", "orders", "--type", "price=DECIMAL(10,2)")
    tarn.sync(db, "--table", "other", "--as", f"staging.{ODD}")
    tarn.run(
        "view", "create", "big_orders", "SELECT id, [note] AS notes FROM orders WHERE price > 100"
    )
    tarn.run("view", "create", "totals", "SELECT count(*) AS n FROM orders", "--materialized")
    return Served(tarn)


def psql(served, command):
    program = servers.programs("postgresql-18") / "bin/psql"
    return run_client(served, program, "-XAt", "-v", "ON_ERROR_STOP=1", "-c", command).splitlines()


def client(name):
    return servers.install("postgresql-clients") / name


def test_psql_lists_and_describes(served):
    assert psql(served, r"\dt") == ["public|orders|table|ann"]
    assert psql(served, r"\dt staging.*") == [f"staging|{ODD}|table|ann"]
    assert psql(served, r"\d") == [
        "public|big_orders|view|ann",
        "public|orders|table|ann",
        "public|totals|materialized view|ann",
    ]
    assert psql(served, r"\d orders") == [
        "id|bigint|||",
        "note|text|||",
        "price|numeric(10,2)|||",
        "placed|timestamp with time zone|||",
    ]
    assert psql(served, r"\d big*") == ["id|bigint|||", "notes|text[]|||"]
    assert psql(served, r"\d staging.*") == ["名前|text|||"]
    assert psql(served, r"\dn") == ["public|ann", "staging|ann"]
    assert psql(served, r"\l")[0].startswith("shop|ann|UTF8")
    for command in (r"\d+ orders", r"\d+ big_orders", r"\d+ totals", r"\dt+", r"\du"):
        assert psql(served, command), command
    assert psql(served, r"\df") == []


def test_information_schema_follows_the_lake(tarn, served):
    tables = (
        "SELECT table_schema, table_name, table_type FROM information_schema.tables ORDER BY 1, 2"
    )
    columns = """SELECT c.column_name, data_type, numeric_precision, numeric_scale
        FROM information_schema.columns c WHERE table_name = %s ORDER BY ordinal_position"""
    with connect(served) as pg:
        assert pg.execute(tables).fetchall() == [
            ("public", "big_orders", "VIEW"),
            ("public", "orders", "BASE TABLE"),
            ("public", "totals", "VIEW"),
            ("staging", ODD, "BASE TABLE"),
        ]
        assert pg.execute(columns, ["orders"]).fetchall()[::2] == [
            ("id", "bigint", 64, 0),
            ("price", "numeric", 10, 2),
        ]
        assert pg.execute('FROM staging."it\'s ""odd"""').fetchall() == []
        named = "WITH a AS (FROM pg_attribute) SELECT count(*) FROM a WHERE attrelid = %s::regclass"
        cursor = pg.execute(named, ['"public"."orders"'])
        assert (cursor.description[0].name, cursor.fetchone()) == ("count", (4,))
        assert pg.execute("SELECT DISTINCT(relkind) FROM pg_class").description[0].name == "relkind"
        tarn.run("drop", "totals")
        assert len(pg.execute(tables).fetchall()) == 3


def test_jdbc(served):
    lines = run_client(
        served,
        client("bin/java"),
        "-XX:TieredStopAtLevel=1",
        "-cp",
        client("jars/*"),
        CLIENTS / "Metadata.java",
    )
    assert lines.splitlines() == [
        "catalogs [shop]",
        "schemas [information_schema, pg_catalog, public, staging]",
        f"tables [public:totals:MATERIALIZED VIEW, public:orders:TABLE, staging:{ODD}:TABLE,"
        " public:big_orders:VIEW]",
        "escaped [big_orders]",
        "columns [id:int8:1, note:text:2, price:numeric:3, placed:timestamptz:4]",
        "digits [10:2]",
        "view [id:int8, notes:_text]",
        "facts [true, 63, 2, 2, public, true]",
        "prepared [[1, 9.50, 2026-06-24T10:00:00Z, [1, null], timestamptz]]",
        "fetched 4999950000",
    ]


def test_pdo(served):
    answers = json.loads(run_client(served, client("bin/php"), CLIENTS / "site.php"))
    row = {"id": 2, "note": "it's", "price": "120.00", "late": True}
    assert answers == [[[row], "numeric", "42P01"]] * 2


def test_asyncpg(tarn, served):
    change = [
        "env",
        f"HOME={tarn.folder}",
        PROGRAM,
        "view",
        "create",
        "big_orders",
        "SELECT 'two' AS id",
    ]
    change += ["--lake", tarn.lake]
    lines = run_client(served, client("bin/python"), CLIENTS / "pooled.py", *change)
    assert lines.splitlines() == [
        "[[('id', 2), ('id', 2)]]",
        "['a', None]",
        "2026-01-01",
        "2",
        "two",
    ]
