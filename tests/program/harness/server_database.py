"""What the databases of PostgreSQL and of MySQL have in common."""

import re
import uuid


class ServerDatabase:
    """A new database on `server`, and one connection that commits each statement."""

    def __init__(self, server, name, options):
        self.server = server
        self.name = f"test_{re.sub('[^a-z]', '', name)}_{uuid.uuid4().hex[:12]}"
        self.server.execute(f"CREATE DATABASE {self.name} {options}")
        self.address = self.server.url(self.name)
        self.connection = self.connect()

    def __str__(self):
        return self.address

    def connect(self):
        return self.server.connect(self.name)

    def execute(self, script):
        if script.strip():
            with self.connection.cursor() as cursor:
                cursor.execute(script)

    def select(self, sql):
        """The names of the columns, and the rows."""
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            return [column[0] for column in cursor.description], list(cursor.fetchall())

    def value(self, sql):
        return self.select(sql)[1][0][0]

    def close(self):
        self.connection.close()
