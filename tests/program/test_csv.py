"""CSV as people save it gives the rows of a clean file, or a message that names the doubt."""

import bz2
import csv
import datetime
import gzip
import io
import json
import random

import pyarrow as pa
import pytest

CLEAN = """id,name,zip,price,day,seen,active
1,Ann,01234,1234.5,2024-03-01,2024-03-01 10:00:00,true
2,"Bo, ""B"" José",90210,2.25,2024-03-25,2024-03-25 14:30:00,false
3,,10001,,2024-12-02,2024-12-02 00:05:00,true
"""
TYPES = ["BIGINT", "VARCHAR", "VARCHAR", "DOUBLE", "DATE", "TIMESTAMP", "BOOLEAN"]
ROWS = [
    (1, "Ann", "01234", 1234.5, "2024-03-01", "2024-03-01 10:00:00", True),
    (2, 'Bo, "B" José', "90210", 2.25, "2024-03-25", "2024-03-25 14:30:00", False),
    (3, None, "10001", None, "2024-12-02", "2024-12-02 00:05:00", True),
]


def saved(separator=",", **columns):
    """The clean file with another separator, and other spellings in some columns."""
    names, *rows = csv.reader(io.StringIO(CLEAN))
    for name, cells in columns.items():
        for row, cell in zip(rows, cells, strict=True):
            row[names.index(name)] = cell
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([names, *rows])
    return text.getvalue()


def sync(tarn, text, *options, code=0):
    (tarn.folder / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return tarn.sync("t.csv", *options, code=code).err


def types(tarn):
    return [row[1] for row in tarn.query("DESCRIBE t")]


FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).rstrip(),
    "tabs": saved("\t"),
    "bars": saved("|"),
    "told separator": "sep=;\n" + saved(";"),
    "german": saved(
        ";", price=["1.234,5", "2,25", ""], day=["01.03.2024", "25.3.2024", "02.12.2024"]
    ),
    "french": saved(";", price=["1\u202f234,5", "2,25", ""]),
    "american": saved(
        price=["1,234.5", "2.25", ""],
        day=["3/1/2024", "3/25/2024", "12/2/2024"],
        seen=["3/1/2024 10:00 AM", "3/25/2024 2:30:00 PM", "12/2/2024 12:05 AM"],
        active=["TRUE", "False", "TRUE"],
    ),
    "british": saved(day=["01/03/2024", "25/03/2024", "02/12/2024"]),
    "month names": saved(day=["1 Mar 2024", "March 25, 2024", "02-Dec-2024"]),
    "padded numbers": saved(price=[" 1.2345e3 ", "2.250", " "], day=[r[4] + " " for r in ROWS]),
    "spaced": CLEAN.replace(",", ", ").replace("Bo,  ", "Bo, "),
    "empty rows": CLEAN.replace("\n2", "\n\n  \n,,,,,,\n2") + "\n,,,,,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "title": "Sales report\n\n" + CLEAN,
    "title in a sheet": "Sales report,,,,,,\n" + CLEAN,
    "export details": "Exported,2024-12-03\nBy,Ann\n\n" + CLEAN,
    "comments": "# exported\n# by Ann\n" + CLEAN,
    "gzip": gzip.compress(CLEAN[:70].encode()) + gzip.compress(CLEAN[70:].encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_same_rows(tarn, form):
    sync(tarn, FORMS[form])
    assert tarn.query("FROM t ORDER BY id") == ROWS
    assert types(tarn) == TYPES


@pytest.mark.parametrize(
    ("text", "message", "option", "rows"),
    [
        ("d\n01/02/2024\n", "day first or month first", "dates=dmy", [("2024-02-01",)]),
        ("d\n01/02/2024\n", "line 2 of 't.csv'", "dates=mdy", [("2024-01-02",)]),
        ('n\n"1,234"\n', "--csv decimal=", "decimal=.", [(1234,)]),
        ('n\n"1,234"\n', "two ways", "decimal=,", [(1.234,)]),
        ("1,a\n2,b\n", "header or a row of data", "header=false", [(1, "a"), (2, "b")]),
        ("k,2024\na,5\n", "header or a row of data", "header=true", [("a", 5)]),
        ("k,n\na,1\nTotal,1\n\n", "row of totals", "totals=true", [("a", 1)]),
        ("k,n\nsum,1\n", "row of totals", "totals=false", [("sum", 1)]),
        ("k,n\n,kg\na,1\nb,2\n", "line 2 of 't.csv' may be", "units=true", [("a", 1), ("b", 2)]),
        ("n\nkg\n1\n2\n", "row of units", "units=false", [("kg",), ("1",), ("2",)]),
        ("k,n\na,1\nK,N\nb,2\n", "line 3 of 't.csv' may be", "repeats=true", [("a", 1), ("b", 2)]),
        ('\ufeff"k",n\na,1\n' * 2, "header again", "repeats=true", [("a", 1)] * 2),
        (",k,n\n0,a,1\n" * 2, "header again", "repeats=true", [(0, "a", 1)] * 2),
        ("word\nwok\nword\n", "header again", "repeats=false", [("wok",), ("word",)]),
        ("Report\na,b\nx,1\ny,2\n", "--csv skip=1", "skip=1", [("x", 1), ("y", 2)]),
        ('a,b\n1,"Hi" she said\n', "line 2", "quote=none", [(1, '"Hi" she said')]),
        ("a\né\n".encode("cp1252"), "--csv encoding", "encoding=cp1252", [("é",)]),
        ("a\tb\né\t1\n".encode("utf-16"), "UTF-16", "encoding=UTF-16", [("é", 1)]),
    ],
)
def test_a_doubt_is_named_and_an_option_ends_it(tarn, text, message, option, rows):
    assert message in sync(tarn, text, code=1)
    assert not tarn.published()
    sync(tarn, text, "--csv", option)
    assert tarn.query("FROM t") == rows
    tarn.run("verify")


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("d,s\n01/02/2024,x\n", "--type d=VARCHAR --exclude s", [("01/02/2024",)]),
        ("k,d\na,01/02/2024\n", "--exclude d", [("a",)]),
        ("Report\nk,s\na,1\nb,2\n", "--csv skip=1 --exclude s", [("a",), ("b",)]),
        ("1,2\n", "--csv header=false --type column2=VARCHAR", [(1, "2")]),
    ],
)
def test_options_that_name_columns_end_a_doubt_or_go_with_one_that_does(tarn, text, options, rows):
    sync(tarn, text, code=1)
    sync(tarn, text, *options.split())
    assert tarn.query("FROM t") == rows


@pytest.mark.parametrize("command", [["init", "t.csv"], ["query", "--from", "t=t.csv", "FROM t"]])
def test_a_command_that_cannot_end_a_doubt_names_one_that_can(tarn, command):
    (tarn.folder / "t.csv").write_text("d\n01/02/2024\n")
    assert "`tarn sync`" in tarn.run(*command, code=1).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a,b\n1,"x\n2,y\n3,"z"\n', "line 2 of 't.csv' has a quote"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3 of 't.csv' has a quote"),
        ('a,b\n1,"x\ny"\n2,x,y\n3,z\n', "line 4 of 't.csv': it has 3 fields"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "line 4 of 't.csv': it has 2 fields"),
        ("a,A\nx,y\n", "repeats the name"),
        ("a,,c\nx,y,z\n", "has no name"),
        ("", "is empty"),
        (gzip.compress(CLEAN.encode())[:-20], "cannot read 't.csv'"),
    ],
)
def test_a_broken_file_leaves_the_table(tarn, text, message):
    sync(tarn, "a,b\n1,x\n")
    assert message in sync(tarn, text, code=1)
    assert tarn.query("FROM t") == [(1, "x")]


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "01234"],
        ["1", "+4915112345"],
        ["0.5", "9007199254740993"],
        ["1", "18446744073709551616"],
        ["1.5", "0.123456789012345678901"],
        ["1,2", "3"],
        ["192.168.100.200"],
        ["12:30"],
        ["2024-03-01", "2024-02-30"],
        ["2024-03-01 10:00:00.123456789"],
        ["true", "1"],
    ],
)
def test_what_no_type_holds_exactly_stays_text(tarn, cells):
    sync(tarn, "k,v\n" + "".join(f'x,"{cell}"\n' for cell in cells), "--csv", "header=true")
    assert tarn.query("SELECT v FROM t") == [(cell,) for cell in cells]


def test_amounts_stay_text_until_their_symbols_are_named(tarn):
    text = 'a,b,c\n"$1,200.50",7%,$5\n-$3,12.5 %,€5\n'
    assert "holds '$1,200.50'; if that is a number, add --csv symbols='$'" in sync(tarn, text)
    assert tarn.query("FROM t")[1] == ("-$3", "12.5 %", "€5")
    sync(tarn, text, "--csv", "symbols=$ %", "--full")
    assert tarn.query("FROM t") == [(1200.5, 7, "$5"), (-3, 12.5, "€5")]
    assert "--csv symbols='£'" in sync(tarn, text + "£4,1%,x\n", code=1)


def test_one_column_settles_the_spelling_of_another(tarn):
    sync(tarn, "a;b;c;d\n1.234;0,5;01/02/2024;31/01/2024\n")
    assert tarn.query("FROM t") == [(1234, 0.5, "2024-02-01", "2024-01-31")]
    sync(tarn, "a;b;c;d\n2.345;1;03/04/2024;05/06/2024\n")
    assert tarn.query("FROM t") == [(2345, 1, "2024-04-03", "2024-06-05")]


def test_decimal_commas_do_not_spread_to_a_file_that_commas_separate(tarn):
    assert "column 'b'" not in sync(tarn, "a;b\n0,5;1\n")
    sync(tarn, "a,b\n1.234,1\n")
    assert tarn.query("FROM t") == [(1.234, 1)]


def test_types_are_decided_on_all_rows(tarn):
    rows = "".join(f"{i},{i},,2024-03-01\n" for i in range(200_000))
    report = sync(tarn, f"a,b,c,d\n{rows}1.5,007,true,2024-03-01T10:00:00+02:00\n")
    assert types(tarn) == ["DOUBLE", "VARCHAR", "BOOLEAN", "TIMESTAMP WITH TIME ZONE"]
    assert "line 200002 of 't.csv' holds '007'" in report
    assert tarn.query("SELECT count(*), hour(max(d)) FROM t") == [(200_001, 8)]


def test_later_syncs_widen_but_never_to_text(tarn):
    sync(tarn, "k,n\na,1\n")
    sync(tarn, "k,n\na,1.5\n")
    assert "column 'n' in line 3 of 't.csv': 'n/a'" in sync(tarn, "k,n\na,2\nb,n/a\n", code=1)
    sync(tarn, "k,n\na,2\nb,n/a\nc\n", "--bad-rows", "keep")
    assert tarn.query("FROM t") == [("a", 2)]
    kept = tarn.query("SELECT data FROM t_rejects ORDER BY row")
    assert [json.loads(data) if isinstance(data, str) else data for (data,) in kept] == [
        {"k": "b", "n": "n/a"},
        {"k": "c"},
    ]
    sync(tarn, "k,n\na,2\nb,n/a\n", "--csv", "null=n/a")
    assert tarn.query("FROM t ORDER BY k") == [("a", 2), ("b", None)]
    assert tarn.query("FROM t_rejects") == []


def test_chosen_types_and_zone(tarn):
    text = "a;b;c;d\n007;1.234,50;1709287200;2024-03-01 12:00\n"
    options = ["--type", "a=INT,b=DECIMAL(8,2),c=epoch_s", "--timezone", "Europe/Athens"]
    sync(tarn, text, *options)
    moment = datetime.datetime(2024, 3, 1, 10, tzinfo=datetime.UTC)
    assert [tuple(row.values()) for row in tarn.arrow("FROM t").to_pylist()] == [
        (7, 1234.5, moment, moment)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_random_text_survives_the_cuts_between_threads(tarn, seed):
    draw = random.Random(seed)
    pieces = ['"', '""', ",", "\n", "\r\n", "\r", " ", "é", "x" * 40, '",', '\n"']
    texts = ["".join(draw.choices(pieces, k=draw.randrange(1, 30))) for _ in range(2000)]
    rows = [(i, draw.choice(texts), draw.choice(texts)) for i in range(30_000)]
    text = io.StringIO()
    csv.writer(text, lineterminator=["\n", "\r\n"][seed % 2]).writerows([("i", "a", "b"), *rows])
    data = text.getvalue().encode()
    sync(tarn, gzip.compress(data, 1) if seed == 2 else data, "--threads", 3)
    assert [tuple(row.values()) for row in tarn.arrow("FROM t ORDER BY i").to_pylist()] == rows
