"""Queries, fresh and repeated, beside the DuckDB shell on the same files."""

from dataclasses import dataclass

from bench.equality import check_answers
from bench.process import Command, Run, race
from bench.programs import DUCKDB, DUCKDB_NEXT, Lake, quote
from bench.report import duration, goal, print_table, ratio, size
from bench.setting import Setting
from bench.source import generated
from bench.tables import VIDEOS

FRESH = "tarn, `--no-cache`"
REPEATED = "tarn, repeated"


@dataclass(frozen=True)
class Query:
    sql: str  # Over `{videos}`.
    regions: str = "*"  # The only region's folder that it needs, as a glob.

    def for_tarn(self, lake: Lake, *options: str) -> Command:
        return lake.command("query", "--format", "csv", *options, self.sql.format(videos="videos"))

    def for_duckdb(self, lake: Lake, regions: str) -> str:
        """Stating the depth and the keys' types spares DuckDB a search and a guess."""
        files = quote(lake.folder / "videos" / regions / "*" / "*.parquet")
        types = "{'region': 'VARCHAR', 'event_date': 'DATE'}"
        return self.sql.format(videos=f"read_parquet({files}, hive_types = {types})")


NARROW = Query(
    """SELECT coalesce(language, '?') AS spoken, count(*) AS n, sum(view_count) AS views,
              avg(watch_seconds / nullif(duration_seconds, 0)) AS watched
       FROM {videos} WHERE region = 'VN' AND event_date >= DATE '2026-06-23'
       GROUP BY ALL ORDER BY views DESC, spoken""",
    regions="region=VN",
)

# Each has a shape for which DuckDB has an optimizer that tarn leaves out, or uses only at times.
SHAPES = {
    "The greatest value": Query("SELECT max(view_count) FROM {videos}"),
    "The top ten rows": Query(
        """SELECT video_id, title, view_count FROM {videos}
           ORDER BY view_count DESC, video_id, title LIMIT 10"""
    ),
    "The top three of each group": Query(
        """SELECT sum(view_count), count(*) FROM (FROM {videos}
           QUALIFY row_number() OVER (PARTITION BY channel_id ORDER BY view_count DESC) <= 3)"""
    ),
    "A share of its group's sum": Query(
        """SELECT count(*) FROM (SELECT view_count / sum(view_count) OVER (PARTITION BY channel_id)
           AS share FROM {videos}) WHERE share > 0.01"""
    ),
    "A correlated subquery": Query(
        """SELECT count(*) FROM {videos} a WHERE view_count >
           (SELECT avg(view_count) FROM {videos} b WHERE b.channel_id = a.channel_id)"""
    ),
    "The last day, by a subquery": Query(
        """SELECT sum(view_count) FROM {videos}
           WHERE event_date = (SELECT max(event_date) FROM {videos})"""
    ),
}


def compare(title: str, query: Query, setting: Setting) -> dict[str, Run]:
    """Prints a table, and returns its runs by name."""
    lake = setting.lake
    commands = {FRESH: query.for_tarn(lake, "--no-cache"), REPEATED: query.for_tarn(lake)}
    for peer in (DUCKDB, DUCKDB_NEXT):
        commands[peer.name] = peer.command(query.for_duckdb(lake, "*"))
        if query.regions != "*":
            narrowed = query.for_duckdb(lake, query.regions)
            commands[f"{peer.name}, glob narrowed by hand"] = peer.command(narrowed)
    runs = race(commands, setting.query_runs)
    check_answers({name: run.output for name, run in runs.items()})

    def row(name: str, run: Run) -> list[str]:
        leads = [ratio(run.seconds / runs[ours].seconds) for ours in (FRESH, REPEATED)]
        shown = ["", ""] if name in (FRESH, REPEATED) else leads
        return [name, duration(run.seconds), *shown, size(run.memory)]

    print_table(
        title,
        ["Program", "Time", "tarn's lead", "When repeated", "Peak memory"],
        [row(name, run) for name, run in runs.items()],
    )
    return runs


def sync_videos(setting: Setting) -> int:
    """Returns the number of rows."""
    table = VIDEOS.scaled(setting.scale)
    setting.lake.first_sync(generated(table, setting.inputs), *table.sync_options())
    return table.rows


def shapes(setting: Setting) -> None:
    title = f"Shapes of query, on {sync_videos(setting):,} rows"
    peers = (DUCKDB, DUCKDB_NEXT)
    rows = []
    for shape, query in SHAPES.items():
        commands = {FRESH: query.for_tarn(setting.lake, "--no-cache")}
        commands |= {peer.name: peer.command(query.for_duckdb(setting.lake, "*")) for peer in peers}
        runs = race(commands, setting.runs)
        check_answers({name: run.output for name, run in runs.items()})
        ours = runs.pop(FRESH).seconds
        others = [f"{duration(run.seconds)} ({ratio(run.seconds / ours)})" for run in runs.values()]
        rows.append([shape, duration(ours), *others])
    print_table(title, ["Query", FRESH, *(peer.name for peer in peers)], rows)


def measure(setting: Setting) -> None:
    runs = compare(f"One region's last week, of {sync_videos(setting):,} rows", NARROW, setting)
    fresh, repeated = runs.pop(FRESH).seconds, runs.pop(REPEATED).seconds
    fastest = min(run.seconds for run in runs.values())
    goals = [
        goal("never slower", fresh <= fastest),
        goal("10x its speed when repeated", 10 * repeated <= fastest),
    ]
    print(f"\nBeside the fastest DuckDB, {'; '.join(goals)}.")
