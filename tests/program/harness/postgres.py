"""PostgreSQL servers, and databases in them."""

import functools
import subprocess
from pathlib import Path

from harness import servers
from harness.program import wait_until
from harness.server_database import ServerDatabase
from harness.servers import HOST

OLDEST, NEWEST = 14, 18
SETTINGS = f"""
listen_addresses = '{HOST}'
fsync = off
full_page_writes = off
autovacuum = off
shared_buffers = 32MB
wal_level = logical
max_replication_slots = 40
max_wal_senders = 40
# No answer may depend on these.
timezone = '<+0545>-05:45'
datestyle = 'German, DMY'
intervalstyle = sql_standard
extra_float_digits = -3
bytea_output = escape
"""
USUAL_SETTINGS = (
    "-c timezone=UTC0 -c datestyle=ISO -c intervalstyle=postgres -c extra_float_digits=1"
)
# The superuser is `postgres`. Members of the role `guarded` need their passwords.
ACCESS = f"""
local all all trust
host replication all {HOST}/32 trust
host all +guarded {HOST}/32 scram-sha-256
host all all {HOST}/32 trust
"""


class PostgresServer:
    """A server with its files in `folder`. A test that stops or changes one makes its own."""

    def __init__(self, version, folder, port):
        self.version, self.folder, self.port = version, Path(folder), int(port)
        self.data = self.folder / "data"

    @classmethod
    def create(cls, version=NEWEST, settings=""):
        server = cls(version, servers.new_folder("postgresql"), servers.free_port())
        server.run("initdb", "-D", server.data, "-U", "postgres", "-EUTF8", "--locale=C", "-N")
        with (server.data / "postgresql.conf").open("a") as file:
            file.write(SETTINGS + settings)
        (server.data / "pg_hba.conf").write_text(ACCESS)
        server.start()
        server.execute("CREATE ROLE guarded")
        return server

    def copy(self, *options):
        """Another server, from a base backup of this one. It has not been started."""
        other = PostgresServer(self.version, servers.new_folder("postgresql"), servers.free_port())
        backup = ["-d", self.url("postgres"), "-D", other.data, "--checkpoint=fast", "--no-sync"]
        self.run("pg_basebackup", *backup, *options)
        return other

    def program(self, name):
        return servers.programs(f"postgresql-{self.version}") / "bin" / name

    def run(self, name, *args):
        return servers.run([self.program(name), *args], self.folder)

    def start(self):
        probe = [self.program("pg_isready"), "-qh", HOST, "-p", str(self.port), "-U", "postgres"]
        command = [
            self.program("postgres"),
            "-D",
            self.data,
            "-p",
            str(self.port),
            "-k",
            self.folder,
        ]
        servers.start(command, self.folder, lambda: subprocess.run(probe).returncode == 0, "QUIT")

    def stop(self):
        self.run("pg_ctl", "stop", "-D", self.data, "-m", "fast")

    def url(self, database, user="postgres"):
        return f"postgresql://{user}@{HOST}:{self.port}/{database}"

    def connect(self, database="postgres", plain=False):
        """A pooler takes only a `plain` connection, which has the server's odd settings."""
        return servers.driver("psycopg").connect(
            self.url(database),
            autocommit=True,
            prepare_threshold=None,
            client_encoding="UTF8",
            options="" if plain else USUAL_SETTINGS,
        )

    def execute(self, sql):
        with self.connect() as connection:
            connection.execute(sql)


@functools.cache
def shared_server(version=NEWEST):
    def create():
        server = PostgresServer.create(version)
        return f"{server.port} {server.folder}"

    port, folder = servers.once(f"postgresql-{version}", create).split(" ", 1)
    return PostgresServer(version, folder, port)


class PostgresDatabase(ServerDatabase):
    def __init__(self, folder, name, server=None, options=""):
        super().__init__(server or shared_server(), name, options)

    def insert(self, table, rows):
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def sessions(self, condition="true"):
        """The process ids of tarn's sessions."""
        sql = f"""SELECT pid FROM pg_stat_activity
                  WHERE datname = '{self.name}' AND application_name = 'tarn' AND {condition}"""
        with self.server.connect() as connection:
            return [pid for (pid,) in connection.execute(sql)]

    def reopen(self):
        self.close()
        self.connection = self.connect()

    def destroy(self):
        self.close()
        self.server.execute(f"DROP DATABASE {self.name} WITH (FORCE)")


class CdcDatabase(PostgresDatabase):
    """The same, synced with --cdc. Slots are few, so it drops those that a test has left."""

    sync_options = ("--cdc",)

    def close(self):
        def dropped():
            slots = "FROM pg_replication_slots WHERE database = current_database()"
            self.execute(f"SELECT pg_drop_replication_slot(slot_name) {slots} AND NOT active")
            return self.value(f"SELECT count(*) {slots}") == 0

        wait_until(dropped, "its slots are dropped")
        super().close()

    def reopen(self):
        self.connection.close()
        self.connection = self.connect()


def start_pgbouncer(server, pool_size):
    """Starts a pool in transaction mode before `server`, and returns its port."""
    folder, port = servers.new_folder("pgbouncer"), servers.free_port()
    (folder / "pgbouncer.ini").write_text(f"""
[databases]
* = host={HOST} port={server.port} user=postgres
[pgbouncer]
listen_addr = {HOST}
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = {pool_size}
""")
    command = [*servers.debian_command("pgbouncer", "usr/sbin/pgbouncer"), "pgbouncer.ini"]
    servers.start(command, folder, lambda: servers.listens(port), "KILL")
    return port


def fill(database, rows, table="t"):
    """A table with a page for about every 7 rows, so that 8,000 are more than one slice."""
    database.execute(f"""
        CREATE TABLE {table} (id int PRIMARY KEY, v int, pad text) WITH (fillfactor = 10);
        INSERT INTO {table} SELECT i, 0, repeat(md5(i::text), 2) FROM generate_series(1, {rows}) i
    """)
