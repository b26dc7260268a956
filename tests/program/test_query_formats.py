"""Each format keeps every value exact, for the readers that it is meant for."""

import csv
import io
import json
import os
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest

from harness.readers import connect_duckdb

AWKWARD = ["", "a,b", 'say "x"', "two\nlines", "東京 😀", "\x1b[2J", "a|b", None]
AWKWARD_SQL = "SELECT unnest(from_json(?, '[\"VARCHAR\"]')) AS v, 1 AS n"


def awkward(tarn, *options):
    return tarn.run("query", AWKWARD_SQL, "--arg", json.dumps(AWKWARD), *options).out


def test_json_numbers_keep_every_digit(tarn):
    sql = """SELECT sum(n) AS total, 0.1::DOUBLE AS d, 12345678901234567890.12 AS exact,
             'nan'::DOUBLE AS nan, '東京' AS text, [{'a': NULL}] AS nested, '{"x": 1}'::JSON AS j,
             TIMESTAMPTZ '2026-01-01 09:00:00+09' AS at, 1 AS twin, 2 AS twin
             FROM (VALUES (9007199254740992), (1)) t(n)"""
    assert tarn.run("query", "-json", sql).out == (
        '[{"total":9007199254740993,"d":0.1,"exact":12345678901234567890.12,"nan":"NaN",'
        '"text":"東京","nested":[{"a":null}],"j":{"x":1},"at":"2026-01-01 00:00:00+00",'
        '"twin":1,"twin_1":2}]\n'
    )


def test_json_is_valid_for_every_type(tarn):
    def refuse(constant):
        raise ValueError(constant)

    answer = tarn.run("query", "-json", "FROM test_all_types()").out
    least, greatest, nulls = json.loads(answer, parse_constant=refuse)
    assert (least["hugeint"], greatest["uhugeint"]) == (-(2**127), 2**128 - 1)
    assert set(nulls.values()) == {None}


@pytest.mark.parametrize(
    ("name", "expected"),
    [("json", "[]\n"), ("jsonl", ""), ("csv", "n\n"), ("markdown", "| n |\n|--:|\n")],
)
def test_no_rows(tarn, name, expected):
    assert tarn.run("query", "--format", name, "SELECT 1 AS n WHERE false").out == expected


def test_booleans_within_other_values(tarn):
    sql = "SELECT [true, false, NULL] AS a, {'b': [range = 1]} AS s, false AS c FROM range(2)"
    rows = [{"a": [True, False, None], "s": {"b": [n == 1]}, "c": False} for n in range(2)]
    assert tarn.run("query", "--format", "json", sql).json() == rows
    assert tarn.arrow(sql).to_pylist() == rows


def test_text_survives_json_and_csv(tarn):
    assert [row["v"] for row in json.loads(awkward(tarn, "-json"))] == AWKWARD
    lines = awkward(tarn, "--format", "jsonl").splitlines()
    assert [json.loads(line)["v"] for line in lines] == AWKWARD
    rows = csv.reader(io.StringIO(awkward(tarn, "-csv")), quoting=csv.QUOTE_NOTNULL)
    assert [row[0] for row in rows] == ["v", *AWKWARD]


def test_text_cannot_break_a_table(tarn):
    box = awkward(tarn)
    assert "\x1b" not in box
    assert len(box.splitlines()) == len(AWKWARD) + 4
    assert "│ 東京 😀    │ 1 │\n" in box
    assert "| a\\|b | 1 |" in awkward(tarn, "--format", "markdown").splitlines()


def test_arrow_is_what_duckdb_itself_gives(tarn):
    left_out = "'uhugeint', 'hugeint', 'bignum', 'bit', 'time_tz', 'uuid', 'geometry'"
    sql = f"""SELECT COLUMNS(c -> c NOT IN ({left_out})), NULL AS nothing
              FROM test_all_types() t, range(1000) ORDER BY range, t.int"""
    table = tarn.arrow(sql)
    expected = connect_duckdb().sql(sql).to_arrow_table()
    assert table.column_names == expected.column_names
    for name in table.column_names:
        # NaN is not equal to itself, but prints alike.
        ours, theirs = table[name].combine_chunks(), expected[name].combine_chunks()
        assert ours.equals(theirs) or str(ours) == str(theirs), name
    assert tarn.arrow(sql + " LIMIT 0").schema == table.schema


def test_parquet_keeps_sums_exact(tarn):
    sql = "SELECT sum(n) AS s, [sum(n)] AS l FROM (VALUES (9007199254740992), (1)) t(n) -- end"
    tarn.run("query", sql, "-o", "a.parquet")
    piped = pa.BufferReader(tarn.run("query", sql, "--format", "parquet").data)
    for source in (tarn.folder / "a.parquet", piped):
        exact = Decimal(9007199254740993)
        assert pyarrow.parquet.read_table(source).to_pylist() == [{"s": exact, "l": [exact]}]


@pytest.mark.parametrize("name", ["parquet", "arrow"])
def test_a_number_of_39_digits_is_refused(tarn, name):
    result = tarn.run("query", f"SELECT {10**38}::HUGEINT AS n", "-o", f"a.{name}", code=1)
    assert str(10**38) in result.err
    assert not (tarn.folder / f"a.{name}").exists()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a.CSV", "a,b\n1,2\n"),
        ("a.tsv", "a\tb\n1\t2\n"),
        ("a.json", '[{"a":1,"b":2}]\n'),
        ("a.jsonl", '{"a":1,"b":2}\n'),
    ],
)
def test_the_ending_of_a_file_sets_its_format(tarn, name, expected):
    assert tarn.run("query", "SELECT 1 AS a, 2 AS b", "-o", name).out == ""
    assert (tarn.folder / name).read_text() == expected


def test_an_output_file_keeps_its_mode_and_its_link(tarn):
    real = tarn.folder / "real.csv"
    real.write_text("n\n1\n")
    real.chmod(0o600)
    os.symlink("real.csv", tarn.folder / "link.csv")
    tarn.run("query", "SELECT n + 1 AS n FROM 'real.csv'", "-o", "link.csv")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("n\n2\n", 0o600)
