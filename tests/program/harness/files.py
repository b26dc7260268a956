"""Files as a source of the behaviour cases."""

import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq

FILES = 3


class TableFiles:
    """A case's database of one table, whose rows are dealt out to a few Parquet files."""

    def __init__(self, folder, name):
        self.folder = folder / name
        self.folder.mkdir(parents=True)
        self.address = str(self.folder)
        self.connection = sqlite3.connect(":memory:", autocommit=True)
        self.written = {}

    def select(self, sql):
        cursor = self.connection.execute(sql)
        return [column[0] for column in cursor.description], cursor.fetchall()

    def execute(self, script):
        self.connection.executescript(script)
        ((self.table,),) = self.select("SELECT name FROM sqlite_schema WHERE type = 'table'")[1]
        for file in range(FILES):
            names, rows = self.select(
                f'SELECT * FROM "{self.table}" WHERE rowid % {FILES} = {file}'
            )
            if (names, rows) != self.written.get(file):
                columns = [[row[i] for row in rows] for i in range(len(names))]
                pq.write_table(pa.table(columns, names), self.folder / f"{file}.parquet")
                self.written[file] = names, rows

    def options_for(self, words):
        return [] if "--as" in words else ["--as", self.table]

    def close(self):
        self.connection.close()
