"""Source databases. A system joins the behaviour cases by adding its class to SYSTEMS."""

import sqlite3

from harness.files import TableFiles
from harness.kafka import KafkaChanges, KafkaTopic
from harness.mysql import MariadbDatabase, MysqlDatabase
from harness.postgres import CdcDatabase, PostgresDatabase


class SqliteDatabase:
    """A database file, and one connection that commits each statement."""

    def __init__(self, folder, name):
        self.path = folder / f"{name}.db"
        self.address = str(self.path)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._connect()

    def _connect(self):
        self.connection = sqlite3.connect(self.path, autocommit=True, timeout=60)
        self.connection.execute("PRAGMA synchronous = OFF")

    def __str__(self):
        return self.address

    def execute(self, script):
        self.connection.executescript(script)

    def insert(self, table, rows, verb="INSERT"):
        rows = list(rows)
        marks = ", ".join("?" * len(rows[0]))
        self.connection.execute("SAVEPOINT batch")
        self.connection.executemany(f"{verb} INTO {table} VALUES ({marks})", rows)
        self.connection.execute("RELEASE batch")

    def select(self, sql):
        """The names of the columns, and the rows."""
        cursor = self.connection.execute(sql)
        return [column[0] for column in cursor.description], cursor.fetchall()

    def close(self):
        self.connection.close()

    def reopen(self):
        """Folds the WAL into the file, and picks up a file that was replaced."""
        self.close()
        self._connect()

    def destroy(self):
        self.close()
        self.path.unlink()


SYSTEMS = {
    "sqlite": SqliteDatabase,
    "postgresql": PostgresDatabase,
    "postgresql-cdc": CdcDatabase,
    "mysql": MysqlDatabase,
    "mariadb": MariadbDatabase,
}
# These play only the cases that name them.
NAMED_SYSTEMS = {"files": TableFiles, "kafka": KafkaTopic, "kafka-changes": KafkaChanges}
