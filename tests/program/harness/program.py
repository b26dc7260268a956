"""Runs the real program in a folder of its own."""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("TARN_PROGRAM", ROOT / "build/bin/tarn"))
# Only a hang should ever reach it.
PATIENCE_SECONDS = 180
# No test may reach AWS or a cloud's metadata service. Nothing listens on this port.
NO_AWS = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": "http://127.0.0.1:1"}


@dataclass
class Result:
    code: int
    data: bytes  # Standard output, undecoded.
    err: str

    @property
    def out(self):
        return self.data.decode()

    def json(self):
        return json.loads(self.data)


class Tarn:
    """tarn with `folder` as its working folder, and so with `folder/lake` as its lake."""

    def __init__(self, folder):
        self.program = PROGRAM
        self.folder = folder
        self.lake = folder / "lake"
        self.cache = folder / "cache"
        self.env = NO_AWS | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(folder),
            "XDG_CACHE_HOME": str(self.cache),
            "LANG": "C.UTF-8",
            "TZ": "Asia/Kathmandu",  # No answer may depend on the zone.
        }
        if "TSAN_OPTIONS" in os.environ:
            self.env["TSAN_OPTIONS"] = os.environ["TSAN_OPTIONS"]
        self.under = []  # A wrapper of every command.
        self._started = []

    def move_to(self, lake):
        """Sends later commands to another lake."""
        self.lake = lake
        self.env["TARN_LAKE"] = str(lake)

    def start(self, *args, env=None, under=(), **popen):
        """Starts a command, which `stop_all` ends. `under` is a wrapper, such as prlimit."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        words = [arg if isinstance(arg, bytes) else str(arg) for arg in args]
        process = subprocess.Popen(
            [*self.under, *under, self.program, *words],
            env=self.env | (env or {}),
            **({"cwd": self.folder} | pipes | popen),
        )
        self._started.append(process)
        return process

    def finish(self, process, code=0, stdin=None):
        """Waits for a started command. Its exit code must be `code`, unless that is None."""
        out, err = process.communicate(stdin, timeout=PATIENCE_SECONDS)
        self._started.remove(process)
        result = Result(process.returncode, out or b"", (err or b"").decode(errors="replace"))
        if code is not None and result.code != code:
            command = " ".join(map(str, process.args))
            raise AssertionError(
                f"{command}\nexited with {result.code}, not {code}:\n"
                f"{result.data[:2000].decode(errors='replace')}{result.err}"
            )
        return result

    def run(self, *args, code=0, stdin=None, **options):
        if stdin is None:
            return self.finish(self.start(*args, **options), code)
        process = self.start(*args, stdin=subprocess.PIPE, **options)
        return self.finish(process, code, stdin.encode() if isinstance(stdin, str) else stdin)

    def sync(self, *args, **options):
        return self.run("sync", *args, **options)

    def query(self, sql, *args):
        """The answer as a list of tuples, by way of JSON."""
        answer = self.run("query", "--format", "json", *args, sql).out
        return json.loads(answer, object_pairs_hook=lambda row: tuple(value for _, value in row))

    def arrow(self, sql, *args):
        """The answer as a pyarrow table, with its types."""
        return pa.ipc.open_stream(
            self.run("query", "--format", "arrow", *args, sql).data
        ).read_all()

    def catalog(self, sql):
        address = (self.lake / ".tarn/catalog.sqlite").as_uri() + "?mode=ro"
        with contextlib.closing(sqlite3.connect(address, uri=True, timeout=60)) as catalog:
            return catalog.execute(sql).fetchall()

    def snapshot(self):
        """The latest snapshot's number."""
        return self.catalog("SELECT max(snapshot_id) FROM ducklake_snapshot")[0][0]

    def published(self, table=""):
        """Each file outside .tarn, by its path below `table`, with what a rewrite would change."""
        folder = self.lake / table
        paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        stats = {str(path): (folder / path).stat() for path in paths if path.parts[0] != ".tarn"}
        return {path: (s.st_ino, s.st_size, s.st_mtime_ns) for path, s in stats.items()}

    def stop_all(self):
        for process in self._started:
            with process:
                process.kill()
        self._started.clear()


def wait_until(condition, what):
    """A condition that is costly, such as a query, leaves most of the time to what it waits for."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        asked = time.monotonic()
        if condition():
            return
        now = time.monotonic()
        assert now < deadline, f"gave up waiting until {what}"
        time.sleep(min(max(2 * (now - asked), 0.02), 0.2))
