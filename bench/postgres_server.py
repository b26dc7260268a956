"""A PostgreSQL server for the benchmarks, whose tables outlast a run. As a program, for the
examples, it starts an empty server, prints the port, and stops at SIGTERM."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.process import BenchError, Command, run
from bench.programs import installed
from bench.servers import free_ports

# Loading should be quick. Reading is as the defaults have it.
SETTINGS = "-c fsync=off -c autovacuum=off -c wal_level=minimal -c max_wal_senders=0"
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@dataclass(frozen=True)
class Postgres:
    programs: Path
    port: int

    @property
    def url(self) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def command(self, sql: str) -> Command:
        return [self.programs / "psql", "-XAtq", self.url, "-c", sql]

    def value(self, sql: str) -> str:
        return run(self.command(sql)).output.strip()

    def has(self, table: str) -> bool:
        return bool(self.value(f"SELECT to_regclass('{table}')"))

    def bytes_of(self, table: str) -> int:
        return int(self.value(f"SELECT pg_relation_size('{table}')"))

    def page_ranges(self, table: str, count: int) -> list[str]:
        """Conditions that split a table evenly."""
        pages = self.bytes_of(table) // 8192 // count + 1
        bounds = [f"'({n * pages},0)'" for n in range(count + 1)]
        return [f"ctid >= {bounds[n]} AND ctid < {bounds[n + 1]}" for n in range(count)]


@contextlib.contextmanager
def running(inputs: Path, settings: str = "") -> Iterator[Postgres]:
    prefix, folder, as_owner = installed("postgresql-18"), inputs / "postgresql", []
    inputs.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        # The server refuses to run as root, and another user may not reach root's folders.
        if os.geteuid() == 0:
            as_owner = AS_NOBODY
            if subprocess.run([*as_owner, "test", "-r", prefix, "-a", "-r", inputs]).returncode:
                public = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                public.chmod(0o755)
                prefix = shutil.copytree(prefix, public / "programs", symlinks=True)
                folder = public / "data"
            folder.mkdir(mode=0o700, exist_ok=True)
            os.chown(folder, 65534, 65534)

        def tool(name: str, *words: str | Path) -> None:
            run([*as_owner, "env", "-C", "/", prefix / "bin" / name, "-D", folder, *words])

        if not (folder / "PG_VERSION").exists():
            tool("initdb", "-U", "postgres", "-EUTF8", "--locale=C", "--no-sync")
        (port,) = free_ports(1)
        options = f"-h 127.0.0.1 -p {port} -k '' {SETTINGS} {settings}"
        try:
            tool("pg_ctl", "start", "-l", folder / "log", "-o", options)
        except BenchError as error:
            raise BenchError(f"{error}\nsee {folder / 'log'}") from None
        stack.callback(tool, "pg_ctl", "stop", "-m", "fast", "-t", "600")
        yield Postgres(prefix / "bin", port)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        with running(Path(scratch)) as server:
            print(server.port, flush=True)
            signal.pause()
