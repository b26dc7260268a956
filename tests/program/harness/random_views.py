"""Seeded queries over the tables `t` and `u`, each with the method that its view must get."""

from dataclasses import dataclass

SCHEMA = """
    CREATE TABLE t (id INTEGER PRIMARY KEY, region TEXT, day INTEGER, g INTEGER, v INTEGER,
                    f REAL, d DECIMAL(8,2), s TEXT);
    CREATE TABLE u (g INTEGER, name TEXT, w INTEGER);
"""
# Floats are quarters, whose sums are the same in any order.
VALUES = {
    "region": ["n", "s", "e", "w", None],
    "day": [1, 2, 3],
    "g": [*range(8), None],
    "v": [*range(-5, 40), 2**62, None, None],
    "f": [*(n / 4 for n in range(-9, 30)), -0.0, float("inf"), None, None],
    "d": [0.1, 0.25, -7.77, 1000, None],
    "s": ["", "a", "A", "b'c", "東京", None],
    "name": ["x", "y", "z", None],
    "w": [1, 2, 3, None],
}
COLUMNS = {"t": ["region", "day", "g", "v", "f", "d", "s"], "u": ["g", "name", "w"]}

FILTERS = ["true", "v > 10", "s IS NULL OR f < 3", "region <> 'n'", "g IN (1, 2, 3)", "f * 1e1 > 5"]
# Each has the columns of t, and is linear in it.
RELATIONS = [
    "t",
    "t",
    "plain",
    "copied",
    "(FROM t WHERE day < 3 UNION ALL FROM t WHERE v > 20)",
    "(SELECT t.* FROM t JOIN u USING (g))",
    "(SELECT t.* REPLACE (v % 100 * w AS v) FROM t, u WHERE t.g = u.g AND name <> 'x')",
    "(SELECT t.* REPLACE (name AS s) FROM t LEFT JOIN u ON t.g = u.g)",
    "(SELECT a.* REPLACE (b.f AS f) FROM t a JOIN t b ON a.id = b.id + 1)",
    "(FROM t WHERE g IN (SELECT g FROM u WHERE w > 1))",
    "(WITH x AS (FROM t WHERE day > 1) FROM x UNION ALL SELECT x.* FROM x JOIN u USING (g))",
    "(SELECT t.* FROM t, unnest([1, 2]) twice)",
]
KEYS = ["region", "day", "g", "s", "g % 2", "f > 1", "d", "f"]
EXPRESSIONS = [*KEYS, "id", "v", "upper(s)", "[g, day]", "{'f': -f}", "v / 2", "1"]
TOTALS = [
    *("count(*)", "count(v)", "count_if(v > 5)", "bool_and(f > 0)", "bool_or(s = 'a')"),
    *(f"{name}({column})" for name in ("sum", "avg", "min", "max") for column in "vfd"),
    *("min(s)", "max(s)", "max(id)"),
]
OTHER_AGGREGATES = ["count(DISTINCT v)", "median(f)", "list(v ORDER BY id)", "quantile_disc(d, .9)"]
FULL = [
    "SELECT count(DISTINCT v) AS n FROM t GROUP BY g",
    "SELECT id, rank() OVER (ORDER BY v) AS place FROM t",
    "FROM t ORDER BY v, id LIMIT 7",
    "SELECT t.id, name FROM t FULL JOIN u USING (g)",
    "SELECT g FROM t EXCEPT SELECT g FROM u WHERE w = 1",
    "SELECT region, day, count(*) AS n FROM t GROUP BY ROLLUP (region, day)",
    "SELECT (SELECT max(t.v)) AS outer_max FROM t",
    "SELECT id FROM t WHERE f > (SELECT min(f) + 3 FROM t)",
    "SELECT lower(s) AS s, count(*) AS n FROM t WHERE s COLLATE nocase = 'a' GROUP BY ALL",
    "PIVOT (FROM t WHERE region IS NOT NULL) ON region USING count(*) GROUP BY day",
]


@dataclass(frozen=True)
class View:
    sql: str
    method: str | None  # None for a plain view.
    options: str = ""  # More lines of its block.


def random_row(random, table):
    return [random.choice(VALUES[column]) for column in COLUMNS[table]]


def named(expressions, prefix):
    return [e if e.isidentifier() else f"{e} AS {prefix}{i}" for i, e in enumerate(expressions)]


def rows_of(random):
    return f"{random.choice(RELATIONS)} WHERE {random.choice(FILTERS)}"


def projection(random):
    items = named(random.sample(EXPRESSIONS, random.randint(1, 4)), "c")
    distinct = random.choice(["", "", "DISTINCT"])
    return View(f"SELECT {distinct} {', '.join(items)} FROM {rows_of(random)}", "delta")


def grouping(random):
    keys = random.sample(KEYS, random.choice([0, 1, 1, 2, 3]))
    totals = [
        total + random.choice(["", "", "", f" FILTER ({random.choice(FILTERS)})"])
        for total in random.sample(TOTALS, random.randint(1, 4))
    ]
    if random.random() < 0.3:
        totals = ["count(*)", random.choice(["max(v)", "min(s)", "sum(f)"])]
    by = random.choice(["ALL", ", ".join(keys), ", ".join(str(i + 1) for i in range(len(keys)))])
    sql = f"SELECT {', '.join(named(keys, 'k') + named(totals, 'a'))} FROM {rows_of(random)}"
    sql += f" GROUP BY {by}" if keys else ""
    return View(
        random.choice(
            [
                *[sql] * 4,
                f"{sql} HAVING count(*) > 3 AND max(v) > 9",
                f"{sql} HAVING a0 IS NOT NULL",
                f"SELECT a0, a0 IS NULL AS none FROM ({sql})",
                f"SELECT count(*) AS groups, count(a0) AS valued FROM ({sql})",
            ]
        ),
        "delta",
    )


def partitioned(random):
    keys = ", ".join(random.choice([["region"], ["day"], ["region", "day"], ["day", "region"]]))
    table = random.choice(["t", "plain", "(SELECT t.*, w FROM t JOIN u USING (g))"])
    rows = f"{table} WHERE {random.choice(FILTERS)}"
    sql = random.choice(
        [
            f"SELECT {keys}, g, {random.choice(OTHER_AGGREGATES)} AS x FROM {rows} GROUP BY ALL",
            f"SELECT {keys}, id FROM {rows} QUALIFY rank() OVER (PARTITION BY {keys} ORDER BY v)<3",
        ]
    )
    options = random.choice(["", "", "partition_by = []"])
    return View(sql, "partition", options)


def regrouped(random):
    key = random.choice(["g", "s", "d", "id // 5"])
    rows = rows_of(random)
    sql = random.choice(
        [
            f"SELECT {key} AS k, v % 2 AS odd, median(f) AS x FROM {rows} GROUP BY ALL",
            f"SELECT {key} AS k, v, rank() OVER (PARTITION BY k ORDER BY f) AS r FROM {rows}",
            f"FROM (SELECT *, rank() OVER (PARTITION BY v ORDER BY f) r FROM {rows}) WHERE r = 1",
        ]
    )
    return View(sql, "group")


def random_views(random):
    """By name, each after those that it reads."""
    views = {
        "plain": View("FROM t WHERE id % 7 > 0", None),
        "copied": View("FROM plain WHERE s IS DISTINCT FROM 'A'", "delta"),
        "top": View("SELECT g, sum(v) AS n FROM t GROUP BY g ORDER BY n DESC, g LIMIT 3", "delta"),
    }
    for make in [projection] * 4 + [grouping] * 8 + [partitioned] * 3 + [regrouped] * 3:
        views[f"v{len(views)}"] = make(random)
    views["whole"] = View(random.choice(FULL), "full")
    views["tip"] = View(f"SELECT count(*) AS n FROM v{random.randrange(3, 18)}", "delta")
    return views
