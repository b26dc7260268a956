"""Materialized views, beside DuckDB rebuilding each and beside a hand-written MERGE."""

import datetime
import fcntl
import json
import shutil
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.process import Command, Run, run, run_writer, typical
from bench.programs import DUCKDB, Lake, quote
from bench.report import duration, goal, print_table, ratio, size
from bench.setting import Setting
from bench.shards import SHARD
from bench.source import ChangingSource, execute
from bench.tables import FIRST_SECOND, REGIONS, VIDEOS

NEW_ROWS = 5000
# The window of 90 days, stretched back to where the generated rows begin.
DAYS_BACK = (datetime.datetime.now(datetime.UTC).timestamp() - FIRST_SECOND) // 86_400


@dataclass(frozen=True)
class View:
    name: str
    sql: str
    partition_by: str = ""
    merge_keys: tuple[str, ...] = ()  # Empty if no MERGE can keep it.


VIEWS = (
    View(
        "rollup",
        f"""SELECT channel_id, region, event_date, sum(view_count) AS views,
                   sum(like_count) AS likes, count(DISTINCT video_id) AS videos
            FROM videos WHERE event_date >= current_date - {DAYS_BACK:.0f} GROUP BY ALL""",
        partition_by="region, event_date",
    ),
    View(
        "per_channel",
        "SELECT channel_id, sum(view_count) AS views FROM videos GROUP BY ALL",
        merge_keys=("channel_id",),
    ),
    View(
        "joined",
        """SELECT category, language, sum(view_count) AS views
           FROM videos JOIN channels USING (channel_id) GROUP BY ALL""",
        merge_keys=("category", "language"),
    ),
)


def sync_channels(setting: Setting) -> None:
    path = setting.scratch / "channels.db"
    execute(
        path,
        """CREATE TABLE channels AS
           WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 4999)
           SELECT printf('UC%06d', i) AS channel_id, 'c' || (i % 40) AS category FROM n""",
    )
    setting.lake.sync(path)


def over_lake(lake: Lake, sql: str) -> str:
    types = "hive_types = {region: VARCHAR, event_date: DATE}"
    return f"""
        WITH videos AS (FROM read_parquet({quote(lake.folder / "videos/*/*/*.parquet")}, {types})),
             channels AS (FROM read_parquet({quote(lake.folder / "channels/*.parquet")})) {sql}"""


def rebuild(setting: Setting, view: View) -> Run:
    folder = setting.scratch / "rebuilt"
    shutil.rmtree(folder, ignore_errors=True)
    layout = f"PARTITION_BY ({view.partition_by})" if view.partition_by else "PER_THREAD_OUTPUT"
    return run_writer(
        DUCKDB.command(f"""SET preserve_insertion_order = false;
            COPY ({over_lake(setting.lake, view.sql)}) TO {quote(folder)}
            (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, {layout})""")
    )


def build(lake: Lake, view: View) -> Run:
    return run_writer(lake.command("view", "create", view.name, "--materialized", view.sql))


def drop(lake: Lake, view: View) -> None:
    run(lake.command("drop", view.name))
    run(lake.command("compact", view.name, "--keep", "0"))


def merge_command(setting: Setting, view: View) -> Command:
    """The MERGE is given the new rows as a file, and its totals in a DuckDB file."""
    database, new = (
        quote(setting.scratch / name) for name in (f"{view.name}.duckdb", "new.parquet")
    )
    newest = f"FROM videos WHERE event_date = DATE '2026-06-29' LIMIT {NEW_ROWS}"
    run(
        DUCKDB.command(f"""COPY ({over_lake(setting.lake, newest)}) TO {new};
            ATTACH {database} AS kept; USE kept;
            CREATE TABLE channels AS {over_lake(setting.lake, "FROM channels")};
            CREATE TABLE totals AS {over_lake(setting.lake, view.sql)}""")
    )
    same = " AND ".join(f"totals.{key} IS NOT DISTINCT FROM new.{key}" for key in view.merge_keys)
    return DUCKDB.command(f"""ATTACH {database} AS kept; USE kept;
        MERGE INTO totals USING (WITH videos AS (FROM {new}) {view.sql}) AS new ON {same}
        WHEN MATCHED THEN UPDATE SET views = totals.views + new.views
        WHEN NOT MATCHED THEN INSERT""")


def sync_table_alone(lake: Lake, view: View) -> None:
    """Holds the view's lock, so that the sync waits after its table, and ends it there."""
    with (lake.folder / ".tarn/locks" / view.name).open("r+") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        command = lake.command("sync", "--table", "videos")
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            assert process.stderr is not None
            process.stderr.readline()
            process.kill()


@dataclass(frozen=True)
class Refreshes:
    method: str
    with_sync: float
    within_sync: float  # The view's part of that.
    own_process: float


def refresh(setting: Setting, view: View, append: Callable[[], None]) -> Refreshes:
    lake, syncs, alone = setting.lake, [], []
    for _ in range(2 * setting.runs + 1):
        append()
        syncs.append(lake.sync("--table", "videos", "--json"))
        append()
        sync_table_alone(lake, view)
        alone.append(run_writer(lake.command("view", "refresh", view.name)))
    run(lake.command("verify", view.name))
    reports = [json.loads(each.output)["views"][0] for each in syncs]
    return Refreshes(
        ", ".join(sorted({report["method"] for report in reports})),
        typical(syncs).seconds,
        statistics.median(report["seconds"] for report in reports),
        typical(alone).seconds,
    )


def measure(setting: Setting) -> None:
    table, lake = VIDEOS.scaled(setting.scale), setting.lake
    source = setting.changing_source(table)
    lake.first_sync(source.path, *table.sync_options())
    sync_channels(setting)
    builds, refreshes = [], []
    for view in VIEWS:
        ours, theirs = [], []
        for turn in range(setting.runs):
            if turn > 0:
                drop(lake, view)
            ours.append(build(lake, view))
            theirs.append(rebuild(setting, view))
        built, rebuilt = typical(ours), typical(theirs)
        cells = [f"{duration(each.seconds)}, {size(each.memory)}" for each in (built, rebuilt)]
        lead = rebuilt.seconds / built.seconds
        builds.append([view.name, *cells, ratio(lead), goal("no slower", lead >= 1)])

        took = refresh(
            setting, view, partial(source.append, max(NEW_ROWS * table.rows // VIDEOS.rows, 1))
        )
        if view.merge_keys:
            command = merge_command(setting, view)
            merged = typical([run_writer(command) for _ in range(2 * setting.runs + 1)]).seconds
            peer = [duration(merged), goal("no slower than the MERGE", took.within_sync <= merged)]
        else:
            lead = rebuilt.seconds / took.with_sync
            peer = ["", goal(f"5x the rebuild, at {ratio(lead)}", lead >= 5)]
        times = (took.with_sync, took.within_sync, took.own_process, rebuilt.seconds)
        refreshes.append([view.name, took.method, *map(duration, times), *peer])
        drop(lake, view)
    print_table(
        f"First build of a view: {table.rows:,} rows",
        ["View", "tarn", DUCKDB.name, "Lead", "Goal"],
        builds,
    )
    ours_header = ["Sync and refresh", "Refresh in it", "`view refresh`"]
    print_table(
        "Refresh after new rows",
        ["View", "Method", *ours_header, "Rebuild", "`MERGE`", "Goal"],
        refreshes,
    )


def growth(setting: Setting) -> None:
    table, lake = SHARD.scaled(setting.scale), setting.lake
    shards: list[ChangingSource] = [
        setting.changing_source(table, f"sites/{region}/app.db", seed)
        for seed, region in enumerate(REGIONS, start=1)
    ]
    lake.first_sync(Path("sites/{region}/app.db").absolute(), *table.sync_options())
    sync_channels(setting)

    def append() -> None:
        for shard in shards:
            shard.append(NEW_ROWS // len(shards))

    rows = []
    for view in VIEWS:
        built = build(lake, view)
        took = refresh(setting, view, append)
        times = (built.seconds, took.within_sync, took.own_process)
        rows.append([view.name, took.method, *map(duration, times)])
        drop(lake, view)
    print_table(
        f"Refresh after {NEW_ROWS:,} new rows: {len(shards) * table.rows:,} rows in eight shards",
        ["View", "Method", "First build", "Refresh in the sync", "`view refresh`"],
        rows,
    )
