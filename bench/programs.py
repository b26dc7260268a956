"""tarn and its peers."""

import os
import shutil
import sysconfig
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from bench.process import Command, Run, run, run_writer

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = Path(sysconfig.get_path("purelib"))
TARN = Path(os.environ.get("TARN_PROGRAM", ROOT / "build/bin/tarn")).absolute()


def quote(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


@cache
def installed(environment: str) -> Path:
    """The prefix of a file in tools/environments that only some benchmarks need."""
    run([ROOT / "dev", "install", environment])
    return (ROOT / ".deps" / environment).resolve()


@dataclass(frozen=True)
class DuckDb:
    """The shell itself, without the Python launcher that its package puts on the PATH."""

    environment: str

    def command(self, sql: str) -> Command:
        (shell,) = (ROOT / ".deps" / self.environment).glob("lib/python3.1?/*/duckdb_cli/duckdb")
        return [shell, "-no-init", "-bail", "-csv", "-c", sql]

    @cached_property
    def name(self) -> str:
        return "DuckDB " + run(self.command("SELECT version()[2:]")).output.split()[-1]


DUCKDB = DuckDb("bench")  # The newest whose SQLite scanner can be installed as a package.
DUCKDB_NEXT = DuckDb("duckdb-next")


def with_scanner(sql: str) -> Command:
    (scanner,) = PACKAGES.glob("duckdb_extension_sqlite_scanner/extensions/*/*.duckdb_extension")
    return DUCKDB.command(f"LOAD {quote(scanner)}; {sql}")


def load_scanner(system: str) -> str:
    """DuckDB's SQL that loads its extension for a database server."""
    extensions = f"lib/python3.13/*/duckdb_extension_{system}_scanner/extensions/*/*_extension"
    (scanner,) = installed("peers").glob(extensions)
    return f"LOAD {quote(scanner)};"


@dataclass(frozen=True)
class Tree:
    """The files under a folder, each with what a rewrite would change."""

    files: dict[Path, tuple[int, int, int]]

    @classmethod
    def at(cls, folder: Path, pattern: str = "*.parquet") -> "Tree":
        stats = {path: path.stat() for path in folder.rglob(pattern)}
        return cls({path: (s.st_size, s.st_ino, s.st_mtime_ns) for path, s in stats.items()})

    @property
    def bytes(self) -> int:
        return sum(size for size, _, _ in self.files.values())

    @property
    def partitions(self) -> set[Path]:
        return {path.parent for path in self.files}

    def without(self, other: "Tree") -> "Tree":
        return Tree(dict(self.files.items() - other.files.items()))


@dataclass(frozen=True)
class Lake:
    folder: Path

    def command(self, *words: str | Path) -> Command:
        return [TARN, *words, "--lake", self.folder]

    def sync(self, *words: str | Path) -> Run:
        return run_writer(self.command("sync", *words))

    def first_sync(self, *words: str | Path) -> Run:
        shutil.rmtree(self.folder, ignore_errors=True)
        return self.sync(*words)

    def tree(self, table: str) -> Tree:
        return Tree.at(self.folder / table)
