"""A source of the behaviour cases that is no database."""

import sqlite3


class OneTable:
    """Runs a case's SQL in memory. A subclass's `publish` passes the one table on to the source."""

    def __init__(self):
        self.connection = sqlite3.connect(":memory:", autocommit=True)

    def select(self, sql):
        cursor = self.connection.execute(sql)
        return [column[0] for column in cursor.description], cursor.fetchall()

    def execute(self, script):
        self.connection.executescript(script)
        ((self.table,),) = self.select("SELECT name FROM sqlite_schema WHERE type = 'table'")[1]
        self.publish()

    def options_for(self, words):
        return [] if "--as" in words else ["--as", self.table]

    def close(self):
        self.connection.close()
