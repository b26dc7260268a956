"""Every built-in type, from the oldest and the newest server to each reader of the lake."""

import contextlib
import datetime
import decimal
import random
import uuid

import pyarrow as pa
import pytest

from harness.postgres import NEWEST, OLDEST, PostgresDatabase, shared_server
from harness.readers import READERS, attach_ducklake

UUID = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
# The type, a value, its type in the lake, and its text there.
TYPED = [
    ("bool", "t", "BOOLEAN", "true"),
    ("int2", "-32768", "SMALLINT", "-32768"),
    ("int4", "-2147483648", "INTEGER", "-2147483648"),
    ("int8", "9223372036854775807", "BIGINT", "9223372036854775807"),
    ("oid", "4294967295", "UINTEGER", "4294967295"),
    ("float4", "1.17549e-38", "FLOAT", "1.17549e-38"),
    ("float4", "NaN", "FLOAT", "nan"),
    ("float8", "0.30000000000000004", "DOUBLE", "0.30000000000000004"),
    ("float8", "5e-324", "DOUBLE", "5e-324"),
    ("float8", "NaN", "DOUBLE", "nan"),
    ("float8", "-0", "DOUBLE", "-0.0"),
    ("float8", "Infinity", "DOUBLE", "inf"),
    ("float8", "-Infinity", "DOUBLE", "-inf"),
    ("numeric(4,3)", "-0.001", "DECIMAL(4,3)", "-0.001"),
    ("numeric(38,0)", "9" * 38, "DECIMAL(38,0)", "9" * 38),
    ("numeric", "-Infinity", "VARCHAR", "-Infinity"),
    ("date", "4713-01-01 BC", "DATE", "4713-01-01 (BC)"),
    ("date", "5874897-12-31", "DATE", "5874897-12-31"),
    ("time", "24:00:00", "TIME", "24:00:00"),
    ("time", "00:00:00.000001", "TIME", "00:00:00.000001"),
    ("timestamp", "1969-12-31 23:59:59.999999", "TIMESTAMP", "1969-12-31 23:59:59.999999"),
    ("timestamp", "-infinity", "TIMESTAMP", "-infinity"),
    ("timestamptz", "2024-01-01 09:00+09", "TIMESTAMP WITH TIME ZONE", "2024-01-01 00:00:00+00"),
    (
        "interval",
        "-1 year -2 mons +3 days -04:05:06.7",
        'STRUCT("months" INTEGER, "days" INTEGER, "microseconds" BIGINT)',
        "{'months': -14, 'days': 3, 'microseconds': -14706700000}",
    ),
    ("uuid", str(UUID), "UUID", str(UUID)),
    ("bytea", r"\x00ff", "BLOB", r"\x00\xFF"),
    ("text", 'ж "😀", {x}\\', "VARCHAR", 'ж "😀", {x}\\'),
    ("text", "NULL", "VARCHAR", "NULL"),
    ("text", "", "VARCHAR", ""),
    ("varchar(3)", "ab", "VARCHAR", "ab"),
    ("char(3)", "ab", "VARCHAR", "ab "),
    ("json", '{"a":  1e999}', "JSON", '{"a":  1e999}'),
    ("json", r'["\ud83d\ude00\u0000"]', "JSON", r'["\ud83d\ude00\u0000"]'),
    ("jsonb", '{"a":  [1]}', "JSON", '{"a": [1]}'),
]
AS_TEXT = {
    "name": "x", '"char"': "x", "money": "$1.50", "timetz": "12:00:00+05:45", "bit(3)": "101",
    "varbit": "1", "inet": "::1", "cidr": "10.0.0.0/8", "macaddr": "08:00:2b:01:02:03",
    "macaddr8": "08:00:2b:01:02:03:04:05", "point": "(1,0.30000000000000004)", "line": "{1,2,3}",
    "lseg": "[(0,0),(1,1)]", "box": "(1,1),(0,0)", "path": "[(0,0),(1,1)]", "circle": "<(0,0),1>",
    "polygon": "((0,0),(1,1),(1,0))", "tsvector": "'a':1", "tsquery": "'a' & 'b'", "xml": "<a/>",
    "jsonpath": '$."a"', "pg_lsn": "1/2", "pg_snapshot": "1:3:2", "xid": "7", "xid8": "7",
    "cid": "7", "tid": "(1,2)", "int2vector": "1 2", "oidvector": "1 2", "int4range": "[1,3)",
    "numrange": "empty", "daterange": "[2024-01-01,)", "int8multirange": "{[1,2),[5,6)}",
    "tstzrange": '["2024-01-01 00:00:00+00",)',
}  # fmt: skip
TYPED += [(name, text, "VARCHAR", text) for name, text in AS_TEXT.items()]


def days_to(year, month, day):
    """From 1970. The calendar repeats every 400 years."""
    like = datetime.date(2000 + year % 400, month, day)
    return (like - datetime.date(1970, 1, 1)).days + (year - like.year) // 400 * 146_097


@pytest.fixture(params=[OLDEST, NEWEST])
def pg(request):
    with contextlib.closing(PostgresDatabase(None, "", shared_server(request.param))) as database:
        yield database


def test_each_type_alone_and_in_an_array(tarn, pg):
    values = [f"$${text}$$::{name}" for name, text, _, _ in TYPED]
    columns = [f"{value} AS s{i}" for i, value in enumerate(values)]
    # ARRAY[] takes the two vectors for arrays themselves.
    listed = [i for i, (name, *_) in enumerate(TYPED) if name not in ("int2vector", "oidvector")]
    columns += [f"ARRAY[{values[i]}, NULL]::{TYPED[i][0]}[] AS a{i}" for i in listed]
    pg.execute(f"""
        CREATE TABLE t AS SELECT 1 AS id, {", ".join(columns)};
        INSERT INTO t (id) VALUES (2)
    """)
    tarn.sync(pg)
    tarn.run("verify")

    def check(names, expected):
        sql = ", ".join(f"{name}::text" for name in names)
        first, second = tarn.query(f"SELECT {sql} FROM t ORDER BY id")
        assert list(first) == [text for *_, text in expected]
        assert set(second) == {None}
        (types,) = tarn.query(f"SELECT {', '.join(f'typeof({n})' for n in names)} FROM t LIMIT 1")
        assert list(types) == [name for _, _, name, _ in expected]

    check([f"s{i}" for i in range(len(TYPED))], TYPED)
    check([f"a{i}[1]" for i in listed], [TYPED[i] for i in listed])
    everything = "SELECT t::text FROM t ORDER BY id"
    assert attach_ducklake(tarn.lake).sql(everything).fetchall() == tarn.query(everything)

    # A row that moves is compared with the lake's, and found equal.
    before = tarn.published()
    pg.execute("UPDATE t SET id = id")
    tarn.sync()
    assert tarn.published() == before


def test_random_decimals_keep_each_digit(tarn, pg):
    draw = random.Random(1)
    shapes = [(p, draw.randint(0, p)) for p in range(1, 39)]
    if pg.server.version >= 15:
        shapes += [(3, -2), (2, 7), (30, -8)]

    def number(precision, scale):
        digits = "".join(draw.choices("0009" + "123456789", k=draw.randint(1, precision)))
        return decimal.Decimal(f"{draw.choice('+-')}{digits}e{-scale}")

    rows = [(i, *(number(*shape) for shape in shapes)) for i in range(300)]
    columns = ", ".join(f"c{i} numeric({p},{s})" for i, (p, s) in enumerate(shapes))
    pg.execute(f"CREATE TABLE t (id int, {columns})")
    pg.insert("t", rows)
    tarn.sync(pg)
    assert [tuple(row.values()) for row in tarn.arrow("FROM t ORDER BY id").to_pylist()] == rows
    tarn.run("verify")


@pytest.mark.parametrize("reader", READERS)
def test_outside_readers_get_the_same_values(tarn, reader):
    with contextlib.closing(PostgresDatabase(None, "")) as pg:
        pg.execute(f"""
            CREATE TABLE t AS
            SELECT 'a' AS k, 12.5::numeric(5,2) AS small, 1e30::numeric(38,2) AS big,
                '{UUID}'::uuid AS u, interval '1 mon -2 days' AS i, ARRAY[1, NULL] AS a,
                ARRAY[interval '1 sec'] AS il, '[1]'::jsonb AS j, time '01:02:03' AS clock,
                date '0044-03-15 BC' AS bc, date 'infinity' AS never, timestamp '20240-01-01' AS far
        """)
        tarn.sync(pg, "--partition-by", "k")
    table = READERS[reader](tarn.lake / "t")
    counts = {"bc": pa.int32(), "never": pa.int32(), "far": pa.int64()}
    row = {name: table[name].cast(counts[name])[0].as_py() for name in counts}
    row |= table.drop_columns(list(counts)).to_pylist()[0]
    assert row.pop("u") in (UUID, UUID.bytes, str(UUID))
    assert row.pop("j") in ("[1]", b"[1]")
    assert row == {
        "k": "a",
        "small": decimal.Decimal("12.5"),
        "big": 10**30,
        "i": {"months": 1, "days": -2, "microseconds": 0},
        "a": [1, None],
        "il": [{"months": 0, "days": 0, "microseconds": 1_000_000}],
        "clock": datetime.time(1, 2, 3),
        "bc": days_to(-43, 3, 15),
        "never": 2**31 - 1,
        "far": days_to(20240, 1, 1) * 86_400_000_000,
    }


def test_ducklake_prunes_far_times_and_decimals_rightly(tarn, pg):
    pg.execute("""
        CREATE TABLE t AS SELECT k, v::date AS d, v::timestamp AS ts, v::timestamptz AS tz,
            (k * 1e25 - 25e24)::numeric(38, 1) AS n, md5(v)::uuid AS u
        FROM unnest('{-infinity,0044-03-15 BC,0001-01-01,2024-01-01,20240-01-01,infinity}'::text[])
            WITH ORDINALITY AS x(v, k)
    """)
    tarn.sync(pg, "--partition-by", "k")
    stock = attach_ducklake(tarn.lake)
    for column in ("d", "ts", "tz", "n", "u"):
        rows = tarn.query(f"SELECT k, {column}::text FROM t ORDER BY t.{column}")
        extremes = f"SELECT min({column})::text, max({column})::text FROM t"
        assert stock.sql(extremes).fetchall() == [(rows[0][1], rows[-1][1])]
        above = [f"SELECT count(*) FROM t WHERE {column} >= '{text}'" for _, text in rows]
        assert [stock.sql(sql).fetchone()[0] for sql in above] == [6, 5, 4, 3, 2, 1]
        assert tarn.query(above[1]) + tarn.query(above[4]) == [(5,), (2,)]


def test_text_of_other_encodings(tarn):
    with contextlib.closing(
        PostgresDatabase(None, "", None, "TEMPLATE template0 ENCODING LATIN1")
    ) as pg:
        pg.execute("CREATE TABLE größe AS SELECT 'é' AS ä")
        tarn.sync(pg)
    assert tarn.query("SELECT ä FROM größe") == [("é",)]

    options = "TEMPLATE template0 ENCODING SQL_ASCII"
    with contextlib.closing(PostgresDatabase(None, "", None, options)) as pg:
        pg.execute(r"CREATE TABLE t AS SELECT 'é' AS fine, E'A\xff' AS broken")
        assert "column 'broken' in page 0" in tarn.sync(pg, code=1).err
        tarn.sync(pg, "--type", "broken=BLOB")
    assert tarn.query("SELECT fine, hex(broken) FROM t") == [("é", "41FF")]
