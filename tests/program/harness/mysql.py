"""MySQL and MariaDB servers, and databases in them."""

import contextlib
import functools
import uuid
from pathlib import Path

from harness import servers
from harness.server_database import ServerDatabase
from harness.servers import HOST

SETTINGS = [
    f"--bind-address={HOST}",
    "--skip-name-resolve",
    "--skip-log-bin",
    "--performance-schema=OFF",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-flush-method=nosync",
    "--innodb-doublewrite=OFF",
    "--innodb-use-native-aio=OFF",
    "--innodb-buffer-pool-size=64M",
    "--max-allowed-packet=32M",
    "--local-infile=ON",
    # No answer may depend on these.
    "--default-time-zone=+05:45",
    "--character-set-server=latin1",
    "--transaction-isolation=READ-COMMITTED",
    "--sql-mode=ANSI_QUOTES,NO_ZERO_DATE,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES",
]
SESSION = """
SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES', time_zone = '+00:00'
"""


class MysqlServer:
    """A server with its files in `folder`. `root` needs no password."""

    name = "mysql"

    def __init__(self, folder, port):
        self.folder, self.port = Path(folder), int(port)
        self.data = self.folder / "data"
        self.socket = self.folder / "socket"
        self.certificate, self.key = self.folder / "certificate.pem", self.folder / "key.pem"

    @classmethod
    @functools.cache
    def shared(cls):
        def create():
            server = cls(servers.new_folder(cls.name), servers.free_port())
            server.initialize()
            places = [f"--port={server.port}", f"--socket={server.socket}"]
            servers.start([*server.command(), *places], server.folder, server.is_ready, "KILL")
            server.execute("CREATE USER IF NOT EXISTS root@'%'")
            server.execute("GRANT ALL ON *.* TO root@'%' WITH GRANT OPTION")
            return f"{server.port} {server.folder}"

        port, folder = servers.once(cls.name, create).split(" ", 1)
        return cls(folder, port)

    def command(self):
        program = servers.programs("mysql") / "bin/mysqld"
        tls = [
            f"--ssl-ca={self.certificate}",
            f"--ssl-cert={self.certificate}",
            f"--ssl-key={self.key}",
        ]
        return [program, "--no-defaults", f"--datadir={self.data}", "--mysqlx=OFF", *SETTINGS, *tls]

    def initialize(self):
        """Also makes a certificate for HOST, which is its own authority."""
        openssl = servers.programs("mysql") / "bin/openssl"
        subject = ["-subj", "/CN=tarn", "-addext", f"subjectAltName=IP:{HOST}"]
        files = ["-keyout", self.key, "-out", self.certificate]
        servers.run(
            [openssl, "req", "-x509", "-newkey", "rsa:2048", "-noenc", *subject, *files],
            self.folder,
        )
        servers.run([*self.command(), "--initialize-insecure"], self.folder)

    def is_ready(self):
        with contextlib.suppress(servers.driver("pymysql").OperationalError), self.connect():
            return True
        return False

    def url(self, database, user="root"):
        return f"mysql://{user}@{HOST}:{self.port}/{database}"

    def connect(self, database=None):
        pymysql = servers.driver("pymysql")
        return pymysql.connect(
            unix_socket=str(self.socket),
            user="root",
            database=database,
            autocommit=True,
            ssl_disabled=True,
            init_command=SESSION,
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
            max_allowed_packet=1 << 26,
        )

    def execute(self, sql):
        with self.connect() as connection:
            connection.cursor().execute(sql)


class MariadbServer(MysqlServer):
    """It has no TLS."""

    name = "mariadb"

    def options(self):
        base = servers.programs(self.name, servers.unpack) / "usr"
        # A server that starts deletes the temporary tables of any other in its folder for those.
        places = [f"--basedir={base}", f"--datadir={self.data}", f"--tmpdir={self.folder}"]
        return ["--no-defaults", *places, *SETTINGS]

    def command(self):
        return [*servers.debian_command(self.name, "usr/sbin/mariadbd"), *self.options()]

    def initialize(self):
        program = servers.debian_command(self.name, "usr/bin/mariadb-install-db")
        choices = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        servers.run([*program, *self.options()[:5], "--skip-name-resolve", *choices], self.folder)


class MysqlDatabase(ServerDatabase):
    """Its connection takes standard SQL."""

    server_class = MysqlServer

    def __init__(self, folder, name):
        super().__init__(self.server_class.shared(), name, "COLLATE utf8mb4_bin")

    def insert(self, table, rows, verb="INSERT"):
        rows = list(rows)
        marks = ", ".join(["%s"] * len(rows[0]))
        self.connection.begin()
        self.connection.cursor().executemany(f"{verb} INTO {table} VALUES ({marks})", rows)
        self.connection.commit()

    def fill(self, table, values, count):
        """Adds a row of the SQL `values` for each `i` below `count`, which is at most 100,000."""
        digits = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))
        tables = ", ".join(f"({digits}) AS d{place}" for place in range(5))
        number = " + ".join(f"d{place}.d * {10**place}" for place in range(5))
        numbers = f"(SELECT {number} AS i FROM {tables}) AS numbers WHERE i < {count} ORDER BY i"
        self.execute(f"INSERT INTO {table} SELECT {values} FROM {numbers}; ANALYZE TABLE {table}")

    def new_user(self, privileges="SELECT", password="", options=""):
        """Returns the name of a user who has just these privileges on the database."""
        user = f"user_{uuid.uuid4().hex[:12]}"
        self.execute(f"CREATE USER {user} IDENTIFIED BY '{password}' {options}")
        if privileges:
            self.execute(f"GRANT {privileges} ON {self.name}.* TO {user}")
        return user

    def destroy(self):
        self.execute(f"DROP DATABASE {self.name}")
        self.close()


class MariadbDatabase(MysqlDatabase):
    server_class = MariadbServer
