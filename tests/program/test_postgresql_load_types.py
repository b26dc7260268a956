"""Values arrive in PostgreSQL unchanged, in both of COPY's formats, or are refused."""

import random
from decimal import Decimal

import pytest

from harness.postgres import NEWEST, OLDEST, PostgresDatabase, shared_server

# DuckDB's value, the new column's type, and PostgreSQL's text of the value.
CREATED = [
    ("true", "boolean", "true"),
    ("(-128)::TINYINT", "smallint", "-128"),
    ("65535::USMALLINT", "integer", "65535"),
    ("4294967295::UINTEGER", "bigint", "4294967295"),
    ("(-9223372036854775808)::BIGINT", "bigint", "-9223372036854775808"),
    ("18446744073709551615::UBIGINT", "numeric(20,0)", "18446744073709551615"),
    ("0.1::FLOAT", "real", "0.1"),
    ("'-inf'::DOUBLE", "double precision", "-Infinity"),
    ("1.7976931348623157e308", "double precision", "1.7976931348623157e+308"),
    ("-0.050::DECIMAL(9,3)", "numeric(9,3)", "-0.050"),
    ("DATE '0044-03-15 (BC)'", "date", "0044-03-15 BC"),
    ("DATE '-infinity'", "date", "-infinity"),
    ("TIME '24:00:00'", "time without time zone", "24:00:00"),
    ("TIMESTAMP 'infinity'", "timestamp without time zone", "infinity"),
    ("TIMESTAMP_S '1969-12-31 23:59:59'", "timestamp without time zone", "1969-12-31 23:59:59"),
    (
        "TIMESTAMP_NS '2026-01-01 00:00:00.000001'",
        "timestamp without time zone",
        "2026-01-01 00:00:00.000001",
    ),
    ("TIMESTAMPTZ '2026-01-01 05:00:00+05'", "timestamp with time zone", "2026-01-01 00:00:00+00"),
    (
        "TIMESTAMPTZ '0044-03-15 (BC) 12:00:00+00'",
        "timestamp with time zone",
        "0044-03-15 12:00:00+00 BC",
    ),
    ("INTERVAL '14 months -3 days 4.5 seconds'", "interval", "1 year 2 mons -3 days +00:00:04.5"),
    ("{months: 1, days: 2, microseconds: 3::BIGINT}", "interval", "1 mon 2 days 00:00:00.000003"),
    ("'a' || chr(9) || '\\' || chr(10)", "text", "a\t\\\n"),
    ("'b'::ENUM('a(', 'b')", "text", "b"),
    ("'\\x00\\xFF'::BLOB", "bytea", "\\000\\377"),
    (
        "'00112233-4455-6677-8899-aabbccddeeff'::UUID",
        "uuid",
        "00112233-4455-6677-8899-aabbccddeeff",
    ),
    ("""'{"a": 1,  "a": 2}'::JSON""", "json", '{"a": 1,  "a": 2}'),
    ("[1, NULL, 3]", "integer[]", "{1,NULL,3}"),
    ("[]::TEXT[]", "text[]", "{}"),
    ("['NULL', 'a,\"b\\']", "text[]", '{"NULL","a,\\"b\\\\"}'),
    ("[1.5, 2]::DECIMAL(3,1)[2]", "numeric(3,1)[]", "{1.5,2.0}"),
    ("[true, false]", "boolean[]", "{t,f}"),
    ("[INTERVAL 1 DAY]", "interval[]", '{"1 day"}'),
    ("[[1], [2, 3]]", "jsonb", "[[1], [2, 3]]"),
    (
        "{a: 9007199254740993, b: [DATE '2026-01-01']}",
        "jsonb",
        '{"a": 9007199254740993, "b": ["2026-01-01"]}',
    ),
    ("MAP {1: 'x'}", "jsonb", '{"1": "x"}'),
]
# These make the whole COPY go as text.
AS_TEXT = [
    (
        "(-170141183460469231731687303715884105728)::HUGEINT",
        "numeric(39,0)",
        "-170141183460469231731687303715884105728",
    ),
    ("'101'::BIT", "bit varying", "101"),
    ("TIMETZ '10:00:00+05:30'", "time with time zone", "10:00:00+05:30"),
]
# A column's type, a value that it takes with its text there, and one that is refused.
EXISTING = [
    ("boolean", "1", "true", "2"),
    ("real", "0.1::DOUBLE", "0.1", "0.123456789::DOUBLE"),
    ("float8", "0.1", "0.1", "9007199254740993"),
    ("bigint", "sum(5)", "5", "1e19"),
    ("numeric", "1e-30", "0.000000000000000000000000000001", "'abc'"),
    ("numeric(50,2)", "'1.2500e1'", "12.50", "'1.255'"),
    ("numeric(50,2)", "1.250", "1.25", "1.251"),
    ("money", "1.50", "$1.50", "1.505"),
    ("date", "'2026-02-28'", "2026-02-28", "'2026-02-30'"),
    ("date", "TIMESTAMP 'infinity'", "infinity", "DATE '5000-01-01 (BC)'"),
    ("timestamptz(3)", "DATE '2026-01-01'", "2026-01-01 00:00:00+00", "'2026-01-01 00:00:00.0001'"),
    (
        "timestamp",
        "TIMESTAMP_MS '2026-01-01 00:00:00.001'",
        "2026-01-01 00:00:00.001",
        "TIMESTAMP_NS '2026-01-01 00:00:00.000000001'",
    ),
    ("time(0)", "TIME '10:00:01'", "10:00:01", "TIME '10:00:01.5'"),
    ("interval day", "INTERVAL 2 DAY", "2 days", "INTERVAL 1 HOUR"),
    ("interval(0)", "INTERVAL 2 SECOND", "00:00:02", "INTERVAL 1 MILLISECOND"),
    ("interval", "'1.000001000 seconds'", "00:00:01.000001", "'00:00:01.000000001'"),
    ("interval[]", "['1.5 s']", "{00:00:01.5}", "['1 s', '1.0000001 s']"),
    (
        "tsrange",
        "'[2026-01-01 00:00:00.5,)'",
        '["2026-01-01 00:00:00.5",)',
        "'[2026-01-01 00:00:00.5,2026-01-02 00:00:00.1234567)'",
    ),
    ("timetz", "'10:00:00.5+01'", "10:00:00.5+01", "'10:00:00.1234567+01'"),
    ("name", "repeat('n', 63)", "n" * 63, "repeat('é', 32)"),
    ('"char"', "'a'", "a", "'ab'"),
    ("text", "[1.50]", "[1.50]", "'\\xFF'::BLOB"),
    ("uuid", "repeat('0', 32)", "00000000-0000-0000-0000-000000000000", "'0'"),
    ("jsonb", "'[1]'", "[1]", "'[1'"),
    ("inet", "'10.0.0.1/8'", "10.0.0.1/8", "'10.0.0.256'"),
    ("mood", "'glad'", "glad", "'mad'"),
    ("code", "'abc'", "abc", "'abc '"),
    ("code[]", "['a', NULL]", "{a,NULL}", "['a', 'abcd']"),
    ("smallint[]", "[[1, 2], [3, 4]]", "{{1,2},{3,4}}", "[[1], [70000]]"),
    ("int[]", "'{1,2}'", "{1,2}", "1"),
    ("real[]", "[0.5]", "{0.5}", "'{0.123456789012}'"),
    ("date[]", "['2026-01-01']", "{2026-01-01}", "'{2026-01-01 10:00}'"),
    ("timetz", "'10:00+01'", "10:00:00+01", "TIME '10:00'"),
]


@pytest.fixture(params=[NEWEST])
def pg(request, tmp_path):
    database = PostgresDatabase(tmp_path, "types", shared_server(request.param))
    yield database
    database.destroy()


def load(tarn, pg, sql, table="t", code=0):
    return tarn.run("load", sql, "--to", pg.address, "--table", table, code=code)


@pytest.mark.parametrize("pg", [OLDEST, NEWEST], indirect=True)
@pytest.mark.parametrize("cases", [CREATED, CREATED + AS_TEXT], ids=["binary", "text"])
def test_a_new_table_holds_each_type(tarn, pg, cases):
    values = ", ".join(f"{value} AS c{i}" for i, (value, _, _) in enumerate(cases))
    load(tarn, pg, f"SELECT 1 AS n, {values} UNION ALL BY NAME SELECT 2 AS n")
    types = pg.select("""SELECT format_type(atttypid, atttypmod) FROM pg_attribute
                         WHERE attrelid = 't'::regclass AND attnum > 1 ORDER BY attnum""")[1]
    texts = ", ".join(f"c{i}::text" for i in range(len(cases)))
    found, nulls = pg.select(f"SELECT {texts} FROM t ORDER BY n")[1]
    assert [(value, *types[i], found[i]) for i, (value, _, _) in enumerate(cases)] == cases
    assert set(nulls) == {None}


def test_an_existing_column_takes_a_value_exactly_or_refuses_it(tarn, pg):
    pg.execute("CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN code AS varchar(3)")
    for i, (declared, fits, text, misfit) in enumerate(EXISTING):
        pg.execute(f"CREATE TABLE t{i} (v {declared})")
        load(tarn, pg, f"SELECT {fits} AS v", f"t{i}")
        assert "column 'v'" in load(tarn, pg, f"SELECT {misfit} AS v", f"t{i}", code=1).err
        assert pg.select(f"SELECT v::text FROM t{i}")[1] == [(text,)], declared


def test_decimals_of_every_scale_and_length(tarn, pg):
    draw, scales = random.Random(5), range(39)

    def number(scale):
        digits = "".join(draw.choices("000123456789", k=draw.randint(1, 38)))
        return Decimal(f"{draw.choice('+-')}{digits}e-{scale}")

    rows = [tuple(map(number, scales)) for _ in range(200)]
    lines = (",".join([str(i), *(f"{value:f}" for value in row)]) for i, row in enumerate(rows))
    (tarn.folder / "numbers.csv").write_text("\n".join(lines))
    types = ", ".join(f"c{scale}: 'DECIMAL(38,{scale})'" for scale in scales)
    load(tarn, pg, f"FROM read_csv('numbers.csv', header = false, columns = {{n: 'INT', {types}}})")
    assert [row[1:] for row in pg.select("SELECT * FROM t ORDER BY n")[1]] == rows


def test_a_synced_table_goes_back_as_it_was(tarn, pg):
    pg.execute("""
        CREATE TABLE t AS SELECT 1.5::numeric AS n, '1 mon'::interval AS i,
            ARRAY['1 day'::interval] AS a,
            '{"a": 1}'::jsonb AS j, '[1,5)'::int4range AS r, 12.34::money AS m, ARRAY[1, NULL] AS l;
        CREATE TABLE back (LIKE t)""")
    tarn.sync(pg.address, "--table", "t")
    load(tarn, pg, "t", "back")
    assert pg.select("SELECT back::text FROM back")[1] == pg.select("SELECT t::text FROM t")[1]
