"""Queries that one of DuckDB 1.5.1's optimizers would answer wrongly."""

import pytest

from harness.samples import fill_table

RUNNING_SUM = "sum(x) OVER (PARTITION BY k ROWS UNBOUNDED PRECEDING)"
LIMITED = "SELECT id, k FROM large WHERE v <> 3 LIMIT 1000"
ANSWERS = {
    "SELECT min(body) AS a, max(body) AS b FROM large": [("long text 000001", "long text 130000")],
    f"SELECT {RUNNING_SUM} AS s FROM small WHERE k = 1 ORDER BY s": [(1,), (2,), (3,)],
    """SELECT count(*) OVER (PARTITION BY k, id) AS a, count(*) OVER (PARTITION BY k, k) AS b
       FROM small WHERE k = 2""": [(1, 2), (1, 2)],
    """SELECT k, sum(x) / max(sum(x)) OVER (PARTITION BY k) AS a,
         max(sum(x)) OVER (PARTITION BY k) AS b FROM small GROUP BY k ORDER BY k""": [
        (1, 1, 3),
        (2, 1, 5),
    ],
    """FROM (SELECT *, upper(body) AS loud FROM large)
       QUALIFY row_number() OVER (PARTITION BY k ORDER BY id) = 1 ORDER BY id LIMIT 1""": [
        (1, 1, 1, "long text 000001", "LONG TEXT 000001")
    ],
    """SELECT count(*) AS n FROM (
         SELECT id FROM small QUALIFY row_number() OVER (ORDER BY nullif(id, 2)) <= 5)""": [(5,)],
    """SELECT count(*) AS n FROM small a
       WHERE EXISTS (FROM small b WHERE a.id > b.id AND a.k <> b.x)""": [(2,)],
    """SELECT count(*) AS n FROM small a
       ASOF LEFT JOIN (FROM small WHERE false) b ON a.id >= b.id""": [(5,)],
    """SELECT count(*) AS n FROM small a
       ANTI JOIN (FROM small WHERE k % 7 = 3) b ON a.id <= b.id + 10""": [(5,)],
    f"SELECT count(*) AS n FROM ({LIMITED}) a SEMI JOIN small b ON a.k = b.x": [(201,)],
    "SELECT count(*) AS n FROM limited a SEMI JOIN small b ON a.k = b.x": [(201,)],
}


@pytest.fixture
def lake(tarn, db):
    fill_table(db, "large", 130_000, body="printf('long text %06d', i)")
    db.execute("""
        CREATE TABLE small (id INTEGER PRIMARY KEY, k INTEGER, x INTEGER);
        INSERT INTO small VALUES (1, 1, 1), (2, 1, 1), (3, 1, 1), (4, 2, NULL), (5, 2, 5)
    """)
    tarn.sync(db)
    tarn.run("view", "create", "limited", LIMITED)


def test_queries(tarn, lake):
    for options in ([], ["--safe"]):
        assert {sql: tarn.query(sql, *options) for sql in ANSWERS} == ANSWERS


def test_views(tarn, lake):
    found = {}
    for number, sql in enumerate(sql for sql in ANSWERS if "limited" not in sql.lower()):
        tarn.run("view", "create", f"v{number}", "--materialized", sql)
        found[sql] = tarn.query(f"FROM v{number} ORDER BY ALL")
    assert found == {sql: ANSWERS[sql] for sql in found}


def test_a_single_select_keeps_its_join_filters_to_itself(tarn, lake):
    join = "SELECT count(*) FROM large JOIN small ON large.k = small.x"
    assert "Dynamic Filters" in tarn.run("query", f"EXPLAIN ANALYZE {join}").out
    script = f"{join}; {list(ANSWERS)[-1]}"
    assert tarn.run("query", "--format", "csv", script).out.split()[-1] == "201"


def test_a_duckdb_file(tarn):
    def run(sql):
        return tarn.run("-csv", "a.duckdb", sql).out.split()[1:]

    run("CREATE TABLE t AS SELECT range AS id, range // 122880 AS part FROM range(300000)")
    assert run("SELECT count(*) FROM (FROM t ORDER BY id OFFSET 200000)") == ["100000"]
    assert run("SELECT DISTINCT part FROM t ORDER BY part LIMIT 2") == ["0", "1"]
