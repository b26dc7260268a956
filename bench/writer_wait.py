"""How long a site's writer waits for tarn, in each journal mode."""

import contextlib
import sqlite3
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from bench.equality import check_mirrors
from bench.process import Run
from bench.report import duration, print_table
from bench.setting import Setting
from bench.source import ChangingSource, execute
from bench.tables import VIDEOS

PAUSE_SECONDS = 0.02
RETRY_SECONDS = 0.001


@dataclass(frozen=True)
class Commit:
    seconds: float
    locked_out: float  # The part of it between the first refusal of a lock and its grant.


def insist(connection: sqlite3.Connection, sql: str) -> float:
    """Runs a statement and returns its wait. SQLite's own retries sleep for up to 100 ms."""
    refused_at = None
    while True:
        tried_at = time.perf_counter()
        try:
            connection.execute(sql)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            refused_at = refused_at or tried_at
            time.sleep(RETRY_SECONDS)
        else:
            return tried_at - (refused_at or tried_at)


def commit(connection: sqlite3.Connection, source: ChangingSource) -> Commit:
    began = time.perf_counter()
    statements = ["BEGIN IMMEDIATE", source.update_sql(source.any_row()), "COMMIT"]
    locked_out = sum(insist(connection, sql) for sql in statements)
    return Commit(time.perf_counter() - began, locked_out)


def write_during(
    sync: Future[Run], connection: sqlite3.Connection, source: ChangingSource
) -> list[Commit]:
    commits = [commit(connection, source)]
    while not sync.done():
        time.sleep(PAUSE_SECONDS)
        commits.append(commit(connection, source))
    return commits


def measure_mode(mode: str, setting: Setting) -> list[list[str]]:
    table = VIDEOS.scaled(setting.scale)
    source, lake = setting.changing_source(table, f"{mode}.db"), setting.lake
    execute(source.path, f"PRAGMA journal_mode = {mode}")
    rows = []
    with (
        contextlib.closing(sqlite3.connect(source.path, autocommit=True, timeout=0)) as connection,
        ThreadPoolExecutor() as pool,
    ):
        connection.execute("PRAGMA synchronous = OFF")
        for name, command in [("first", lake.first_sync), ("later", lake.sync)]:
            seconds, commits = [], []
            for _ in range(setting.runs):
                sync = pool.submit(command, source.path, *table.sync_options())
                commits += write_during(sync, connection, source)
                seconds.append(sync.result().seconds)
            waits = [each.locked_out for each in commits if each.locked_out]
            counted = f"{len(waits):,} of {len(commits):,}"
            longest = [max(waits, default=0), max(each.seconds for each in commits)]
            rows.append([mode, name, duration(max(seconds)), counted, *map(duration, longest)])

    lake.sync()
    check_mirrors(table, lake.folder / table.name, source.path)
    source.write_elsewhere()
    return [*rows, [mode, "one pass of hashing", duration(lake.sync().seconds), "", "", ""]]


def measure(setting: Setting) -> None:
    print_table(
        f"A writer's wait, at 50 updates a second in {VIDEOS.scaled(setting.scale).rows:,} rows",
        ["Journal", "Sync", "Its time", "Commits locked out", "Longest wait", "Slowest commit"],
        measure_mode("WAL", setting) + measure_mode("DELETE", setting),
    )
