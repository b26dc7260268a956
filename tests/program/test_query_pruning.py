"""Skipping files saves reading them, and never changes an answer."""

import json
import random

import pytest

from harness.samples import synced_events

CONSTANTS = {
    "k": ["'a'", "'B'", "''", "'007'", "'7'", "'é'", "'A' COLLATE nocase", "NULL"],
    "day": [
        "'2026-01-02'",
        "DATE '2026-01-03'",
        "'2026-1-2'",
        "'2026-01-02 10:00:00'",
        "TIMESTAMP '2026-01-02 10:00:00'",
        "DATE '2026-01-03' - 1",
        "'infinity'",
    ],
    "seen": [
        "'2026-01-02'",
        "'2026-01-02T07:00:00Z'",
        "'2026-01-02 01:00:00+09'",
        "TIMESTAMP '2026-01-03 00:00:00'",
        "DATE '2026-01-02'",
        "'2026-01-02 23:00:00'::DATE",
        "TIMESTAMPTZ '2026-01-03' - INTERVAL 5 HOUR",
    ],
    "n": ["0", "-3", "20", "'33'", "20.5", "'20.5'", "9223372036854775807", "5 * 4"],
    "word": ["'w1'", "'w40'", "'w9'", "'x'"],
}
SHAPES = [
    "FROM t a WHERE {}",
    "FROM t a LEFT JOIN t b ON b.id = a.id + 1 WHERE {}",
    "FROM t b LEFT JOIN t a ON b.id = a.id + 1 WHERE {}",
    "FROM t b FULL JOIN t a ON b.id = a.id + 7 WHERE {}",
    "FROM t a ANTI JOIN t b ON b.id = a.id + 1 WHERE {}",
    "FROM t b ASOF JOIN t a ON b.id > a.id WHERE {}",
    "FROM t a WHERE ({}) AND id > (SELECT min(id) + 5 FROM t)",
    "FROM (FROM t ORDER BY id LIMIT 30) a WHERE {}",
]


@pytest.fixture
def lake(tarn, db):
    db.execute("CREATE TABLE t (id INTEGER, k TEXT, seen DATETIME, n INTEGER, word TEXT)")
    keys = ["a", "B", "", "007", "é", None]
    rows = [
        (
            i,
            keys[i % 6],
            f"2026-01-0{1 + i // 20} {i % 20:02}:00:00",
            i - 5 if i % 6 else None,
            f"w{i}",
        )
        for i in range(60)
    ]
    db.insert("t", rows)
    tarn.sync(db, "--partition-by", "k,day=date(seen)")


def condition(choose, table, depth):
    if depth and choose.random() < 0.6:
        left, right = (condition(choose, table, depth - 1) for _ in range(2))
        return choose.choice(["({} AND {})", "({} OR {})", "NOT ({} AND {})"]).format(left, right)
    column = choose.choice(list(CONSTANTS))
    forms = ["{c} IN ({x}, {y})", "{c} BETWEEN {x} AND {y}", "{c} IS NULL", "{c} <> {x}"]
    for mark in ("=", "<", "<=", ">", ">="):
        forms += [f"{{c}} {mark} {{x}}", f"{{x}} {mark} {{c}}"]
    x, y = (f"({choose.choice(CONSTANTS[column])})" for _ in range(2))
    return choose.choice(forms).format(c=table + column, x=x, y=y)


def test_random_conditions_give_the_answers_of_a_full_scan(tarn, lake):
    choose = random.Random(1)
    queries = []
    for shape in choose.choices(SHAPES, k=200):
        bare = ("JOIN" not in shape or "ANTI" in shape) and choose.random() < 0.5
        where = condition(choose, "" if bare else "a.", depth=2)
        queries.append(f"SELECT count(*) AS n, sum(a.id) AS ids {shape.format(where)}")

    def answers(opening):
        script = ";".join([opening, *queries])
        lines = tarn.run("query", "--format", "jsonl", stdin=script).out.splitlines()
        return dict(zip(queries, map(json.loads, lines), strict=True))

    assert answers("") == answers("CREATE TEMP TABLE t AS FROM t")


@pytest.mark.parametrize(
    "where",
    [
        "day = '2026-01-03'",
        "seen >= TIMESTAMP '2026-01-03'",
        "id BETWEEN 40 AND 99",
        "n > 34 OR id IN (42, 48, 54)",
        "t.id > $least",
        "day BETWEEN '2026-01-03' AND current_date + 36500",
        "seen > TIMESTAMPTZ '2026-01-03' - INTERVAL 1 SECOND",
    ],
)
def test_files_that_cannot_match_are_never_opened(tarn, lake, where):
    for file in (tarn.lake / ".tarn/data").glob("t/*/day=2026-01-0[12]/*"):
        file.unlink()
    values = ["--param", "least=39"] if "$" in where else []
    assert tarn.query(f"SELECT count(word) FROM t WHERE {where}", *values) == [(20,)]
    assert "tarn verify" in tarn.run("query", "SELECT count(word) FROM t", code=1).err


def test_only_the_tables_that_a_query_names_are_opened(tarn, db, lake):
    tarn.sync(db, "--table", "t", "--as", "word")
    for file in (tarn.lake / ".tarn/data/word").iterdir():
        file.unlink()
    assert tarn.query("SELECT count(word) FROM t") == [(60,)]


def test_the_greatest_key_of_one_file(tarn, db):
    synced_events(tarn, db)
    assert tarn.query("SELECT max(k), min(id) FROM events WHERE k = 'k1'") == [("k1", 1)]


def test_a_column_may_be_named_like_the_clock(tarn, lake):
    sql = """SELECT count(*) FROM t, (SELECT DATE '2026-01-01' AS "current_date")
             WHERE day = current_date"""
    assert tarn.query(sql) == [(20,)]


def test_a_formula_that_fails_does_so_only_where_it_is_needed(tarn, lake):
    assert tarn.query("SELECT count(*) FROM t WHERE true OR n > ('x' || 'y')::INT") == [(60,)]
    sql = "SELECT count(*) FROM t WHERE n > ('x' || 'y')::INT"
    assert "'xy'" in tarn.run("query", sql, code=1).err


def test_a_setting_that_changes_comparisons_is_obeyed(tarn, lake):
    sql = "SET TimeZone = 'Asia/Tokyo'; SELECT count(*) FROM t WHERE seen >= '2026-01-03'"
    assert tarn.query(sql) == [(25,)]
