"""The real SQL Server that TARN_TEST_MSSQL names, as mssql://user:password@127.0.0.1:port/?..."""

import os
import uuid
from urllib.parse import unquote, urlsplit

from harness import servers

VARIABLE = "TARN_TEST_MSSQL"


class MssqlDatabase:
    """A new database, and one connection that commits each statement."""

    def __init__(self):
        url = urlsplit(os.environ[VARIABLE])
        assert (url.hostname, bool(url.port)) == (servers.HOST, True), __doc__
        self.name = f"tarn_{uuid.uuid4().hex[:12]}"
        self.address = url._replace(path=f"/{self.name}").geturl()
        self.connection = servers.driver("pymssql", "mssql").connect(
            server=url.hostname,
            port=str(url.port),
            user=unquote(url.username),
            password=unquote(url.password),
            autocommit=True,
        )
        self.execute(f"CREATE DATABASE {self.name}")
        self.execute(f"USE {self.name}")

    def execute(self, script):
        self.connection.cursor().execute(script)

    def select(self, sql):
        cursor = self.connection.cursor()
        cursor.execute(sql)
        return [column[0] for column in cursor.description], cursor.fetchall()

    def destroy(self):
        self.execute(f"ALTER DATABASE {self.name} SET SINGLE_USER WITH ROLLBACK IMMEDIATE")
        self.execute(f"USE master; DROP DATABASE {self.name}")
        self.connection.close()
