"""A MySQL server for the benchmarks, whose tables outlast a run, and the least of a client."""

import contextlib
import getpass
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.process import BenchError, run
from bench.programs import installed
from bench.servers import free_ports

DATABASE = "bench"
# The table stays in memory, no client pays for TLS, and loading is quick. The rest is as it comes.
SETTINGS = [
    "--bind-address=127.0.0.1",
    "--mysqlx=OFF",
    "--innodb-buffer-pool-size=4G",
    "--tls-version=",
    "--skip-log-bin",
    "--innodb-doublewrite=OFF",
    "--innodb-flush-method=nosync",
    "--innodb-redo-log-capacity=1G",
    "--secure-file-priv=",
]
QUIT, QUERY, PREPARE, EXECUTE = b"\x01", b"\x03", b"\x16", b"\x17"


def packet(payload: bytes, number: int = 0) -> bytes:
    return struct.pack("<I", len(payload) | number << 24) + payload


@dataclass(frozen=True)
class Mysql:
    port: int

    @property
    def url(self) -> str:
        return f"mysql://root@127.0.0.1:{self.port}/{DATABASE}"

    @contextlib.contextmanager
    def _session(self, *commands: bytes) -> Iterator[socket.socket]:
        """Logs in, and sends the commands and a farewell without waiting for any answer."""
        version_41, secure, names_method, utf8mb4 = 0x200, 0x8000, 0x80000, 255
        login = struct.pack("<IIB23x", version_41 | secure | names_method, 1 << 30, utf8mb4)
        with socket.create_connection(("127.0.0.1", self.port)) as link:
            link.recv(4096)
            link.sendall(packet(login + b"root\0\0caching_sha2_password\0", 1))
            link.recv(4096)
            link.sendall(b"".join(map(packet, [*commands, QUIT])))
            yield link

    def execute(self, sql: str) -> None:
        with self._session(QUERY + sql.encode()) as link:
            answer = link.makefile("rb").read()
        if answer[4:5] in (b"", b"\xff"):
            raise BenchError(f"{sql}\nfailed: {answer[13:].decode()}")

    def drain(self, select: str) -> int:
        """Has the rows sent in the binary protocol, drops them, and returns their bytes."""
        as_stored = QUERY + b"SET character_set_results = NULL"
        first_statement = EXECUTE + struct.pack("<IBI", 1, 0, 1)
        total, buffer = 0, bytearray(1 << 20)
        with self._session(as_stored, PREPARE + select.encode(), first_statement) as link:
            while count := link.recv_into(buffer, 0, socket.MSG_WAITALL):
                total += count
        return total


@contextlib.contextmanager
def running(inputs: Path) -> Iterator[Mysql]:
    folder = inputs / "mysql"
    inputs.mkdir(parents=True, exist_ok=True)
    log = inputs / "mysql.log"
    command: list[str | Path] = [installed("mysql") / "bin/mysqld", "--no-defaults"]
    command += [f"--user={getpass.getuser()}", f"--datadir={folder}", f"--log-error={log}"]
    if not folder.exists():
        run([*command, "--initialize-insecure"])
    server = Mysql(*free_ports(1))
    with subprocess.Popen([*command, *SETTINGS, f"--port={server.port}", "--socket=s"]) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError):
                    server.execute(f"CREATE DATABASE IF NOT EXISTS {DATABASE}")
                    break
                time.sleep(0.1)
            else:
                raise BenchError(f"MySQL did not start; see {log}")
            yield server
        finally:
            process.terminate()
