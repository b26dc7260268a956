"""A table that changes at random, for the model test, in the SQL of each system."""

import datetime
import itertools
from typing import ClassVar

PARTITION_VALUES = ["north", "south", "North", "a/b", "東京", "", "NULL", None]
FIRST_DAY = datetime.datetime(2026, 1, 1)


class RandomSource:
    """Owns the table `t` of a database. Each public change is one transaction.

    A subclass has SHAPES, and the methods whose SQL differs among systems.
    """

    def __init__(self, database, shape, random):
        self.database = database
        self.random = random
        self.ids = itertools.count(1)
        self.column_names = (f"added{n}" for n in itertools.count())
        self.added_columns = []
        self._create(self.SHAPES[shape])
        self._write_rows(itertools.islice(self.ids, random.choice([1, 50, 1000, 5000])))

    def change_rows(self):
        """Makes one change, and returns its name."""
        changes = {
            self._append: 6,
            self._update: 6,
            self._delete: 4,
            self._replace: 3,
            self._repartition: 3,
            self._rekey: 2,
            self._duplicate: 2,
            self._prune: 1,
            self._vacuum: 1,
            self._checkpoint: 1,
            self._widen: 0.2,
            self._empty: 0.3,
        }
        (change,) = self.random.choices(list(changes), list(changes.values()))
        change()
        return change.__name__.lstrip("_")

    def add_column(self):
        self.added_columns.append(next(self.column_names))
        default = self.random.choice(["NULL", "7"])
        self._run(f"ALTER TABLE t ADD {self.added_columns[-1]} INTEGER DEFAULT {default}")

    def drop_or_rename_column(self):
        if not self.added_columns:
            return
        old = self.added_columns.pop(0)
        if self.random.random() < 0.5:
            self._run(f"ALTER TABLE t DROP COLUMN {old}")
        else:
            self.added_columns.append(next(self.column_names))
            self._run(f"ALTER TABLE t RENAME COLUMN {old} TO {self.added_columns[-1]}")

    def _value(self, column):
        random = self.random
        if random.random() < 0.1:
            return None
        match column:
            case "k":
                return random.choice(PARTITION_VALUES)
            case "seen":
                return str(FIRST_DAY + datetime.timedelta(seconds=random.randrange(3 * 86400)))
            case "big":
                return random.randrange(-(2**63), 2**63) >> random.randrange(64)
            case "x":
                return random.choice([random.random(), 2.0, -1e300])
            case "body":
                length = random.choices([0, 5, 40, 3000, 40000], [50, 500, 400, 10, 1])[0]
                return random.randbytes(length).hex() + random.choice(["", "é😀"])
            case "raw":
                return random.randbytes(random.randrange(4))
            case _:
                return random.randrange(-5, 100)

    def _write_rows(self, ids):
        columns = self.database.select("SELECT * FROM t LIMIT 0")[0][1:]
        if rows := [(key, *map(self._value, columns)) for key in ids]:
            self._replace_rows(rows)

    def _replace_rows(self, rows):
        self.database.insert("t", rows, verb="REPLACE")

    def _known_id(self):
        return self.random.randrange(next(self.ids))

    def _some_rows(self):
        """A condition for one row, a run of rows, or rows all over the table."""
        first = self._known_id()
        return self.random.choice(
            [
                f"id = (SELECT m FROM (SELECT min(id) AS m FROM t WHERE id >= {first}) AS x)",
                f"id BETWEEN {first} AND {first + self.random.choice([3, 40, 400])}",
                f"id % {self.random.choice([7, 20, 300])} = {first % 7}",
            ]
        )

    def _append(self):
        self._write_rows(itertools.islice(self.ids, self.random.choice([1, 5, 100, 600])))

    def _replace(self):
        self._write_rows([self._known_id() for _ in range(self.random.choice([1, 20]))])

    def _update(self):
        column = self.random.choice(["n", "big", "x", "raw", "body", *self.added_columns])
        self._run(f"UPDATE t SET {column} = ? WHERE {self._some_rows()}", self._value(column))

    def _repartition(self):
        column = self.random.choice(["k", "seen"])
        self._run(f"UPDATE t SET {column} = ? WHERE {self._some_rows()}", self._value(column))

    def _duplicate(self):
        """Makes twins where there is no key, and otherwise moves rows or does nothing."""
        self._run(f"REPLACE INTO t SELECT * FROM t WHERE {self._some_rows()}")

    def _delete(self):
        self._run(f"DELETE FROM t WHERE {self._some_rows()}")

    def _prune(self):
        some = self._value("k"), self._known_id() // 4
        self._run("DELETE FROM t WHERE coalesce(k, '-') = coalesce(?, '-') OR id < ?", *some)

    def _empty(self):
        self._run("DELETE FROM t")


class RandomSqlite(RandomSource):
    COLUMNS = "k TEXT, seen DATETIME, n INTEGER, big INTEGER, x REAL, body TEXT, raw BLOB"
    SHAPES: ClassVar = {
        "no key": f"(id INTEGER, {COLUMNS})",
        "rowid key": f"(id INTEGER PRIMARY KEY, {COLUMNS})",
        "indexed key": f"(id INT PRIMARY KEY, {COLUMNS})",
        "without rowid": f"(id INTEGER PRIMARY KEY, {COLUMNS}) WITHOUT ROWID",
    }

    def _create(self, shape):
        random = self.random
        self.database.execute(f"""
            PRAGMA page_size = {random.choice([512, 1024, 4096, 65536])};
            PRAGMA auto_vacuum = {random.choice(["NONE", "NONE", "FULL"])};
            PRAGMA journal_mode = {random.choice(["WAL", "DELETE"])};
            PRAGMA wal_autocheckpoint = {random.choice([0, 10, 1000])};
            CREATE TABLE t {shape};
        """)

    def _run(self, sql, *parameters):
        self.database.connection.execute(sql, parameters).fetchall()

    def _rekey(self):
        self._run(f"UPDATE OR REPLACE t SET id = -id WHERE {self._some_rows()}")

    def _widen(self):
        self._run(f"UPDATE t SET n = 0.5 WHERE {self._some_rows()}")

    def _vacuum(self):
        self._run("VACUUM")

    def _checkpoint(self):
        self._run("PRAGMA wal_checkpoint(PASSIVE)")


class RandomMysql(RandomSource):
    COLUMNS = "k TEXT, seen DATETIME, n INT, big BIGINT, x DOUBLE, body MEDIUMTEXT, raw BLOB"
    SHAPES: ClassVar = {
        "no key": f"(id INT, {COLUMNS})",
        "integer key": f"(id INT PRIMARY KEY, {COLUMNS})",
        "text key": f"(id VARCHAR(12) PRIMARY KEY, {COLUMNS})",
        "partitioned": f"(id INT, {COLUMNS}, PRIMARY KEY (id DESC))"
        " PARTITION BY KEY () PARTITIONS 3",
    }

    def _create(self, shape):
        self.database.execute(f"CREATE TABLE t {shape}")

    def _run(self, sql, *parameters):
        sql = sql.replace("%", "%%").replace("?", "%s")
        self.database.connection.cursor().execute(sql, parameters)

    def _rekey(self):
        self._run(f"UPDATE IGNORE t SET id = -id WHERE {self._some_rows()}")

    def _widen(self):
        self._run("ALTER TABLE t MODIFY n BIGINT")

    def _vacuum(self):
        self._run("OPTIMIZE TABLE t")

    def _checkpoint(self):
        self._run("FLUSH TABLES t")


class RandomPostgres(RandomSource):
    COLUMNS = "k text, seen timestamp, n int, big bigint, x float8, body text, raw bytea"
    SHAPES: ClassVar = {
        "no key": f"(id int, {COLUMNS}); ALTER TABLE t REPLICA IDENTITY FULL",
        "integer key": f"(id int PRIMARY KEY, {COLUMNS})",
        "whole identity": f"(id int PRIMARY KEY, {COLUMNS}); ALTER TABLE t REPLICA IDENTITY FULL",
        "partitioned": f"""(id int PRIMARY KEY, {COLUMNS}) PARTITION BY RANGE (id);
            CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO (40);
            CREATE TABLE high PARTITION OF t FOR VALUES FROM (40) TO (MAXVALUE)""",
    }

    def _create(self, shape):
        self.has_key = "PRIMARY KEY" in shape
        self.database.execute(f"CREATE TABLE t {shape}")

    def _run(self, sql, *parameters):
        self.database.connection.execute(sql.replace("%", "%%").replace("?", "%s"), parameters)

    def _replace_rows(self, rows):
        if self.has_key:
            rows = list({row[0]: row for row in rows}.values())
        with self.database.connection.transaction():
            if self.has_key:
                self._run("DELETE FROM t WHERE id = ANY (?)", [row[0] for row in rows])
            self.database.insert("t", rows)

    def _duplicate(self):
        """Makes twins where there is no key, and otherwise moves rows."""
        twins, moved = "INSERT INTO t SELECT * FROM t", "UPDATE t SET id = id"
        self._run(f"{moved if self.has_key else twins} WHERE {self._some_rows()}")

    def _rekey(self):
        self._run(
            f"UPDATE t SET id = -id WHERE {self._some_rows()} AND -id NOT IN (SELECT id FROM t)"
        )

    def _widen(self):
        self._run("ALTER TABLE t ALTER n TYPE bigint")

    def _empty(self):
        self._run(self.random.choice(["DELETE FROM t", "TRUNCATE t"]))

    def _vacuum(self):
        self._run("VACUUM FULL t")

    def _checkpoint(self):
        self._run("VACUUM FREEZE t")


RANDOM_SOURCES = {
    "postgresql": RandomPostgres,
    "postgresql-cdc": RandomPostgres,
    "sqlite": RandomSqlite,
    "mysql": RandomMysql,
    "mariadb": RandomMysql,
}
