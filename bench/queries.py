"""A narrow query, fresh and repeated, beside the DuckDB shell on the same files."""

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


def measure(setting: Setting) -> None:
    table = VIDEOS.scaled(setting.scale)
    setting.lake.first_sync(generated(table, setting.inputs), *table.sync_options())
    runs = compare(f"One region's last week, of {table.rows:,} rows", NARROW, setting)
    fresh, repeated = runs.pop(FRESH).seconds, runs.pop(REPEATED).seconds
    fastest = min(run.seconds for run in runs.values())
    goals = [
        goal("never slower", fresh <= fastest),
        goal("10x its speed when repeated", 10 * repeated <= fastest),
    ]
    print(f"\nBeside the fastest DuckDB, {'; '.join(goals)}.")
