"""Whether a lake grows slower or untidier under a thousand small syncs."""

from bench.equality import check_answers, check_mirrors
from bench.process import Run, race, run, typical
from bench.programs import DUCKDB, Tree
from bench.queries import NARROW
from bench.report import duration, print_table, size
from bench.setting import Setting
from bench.tables import VIDEOS

SYNCS = 1000
NEW_ROWS = 5  # So that all of them fit in the last day, and the partitions stay the same.
REPORTED_TWENTIETHS = (1, 5, 10, 15, 20)


def measure(setting: Setting) -> None:
    table = VIDEOS.scaled(setting.scale / 10)
    source, lake = setting.changing_source(table), setting.lake
    lake.first_sync(source.path, *table.sync_options())

    def row(count: int, syncs: list[Run]) -> list[str]:
        query = race({"": NARROW.for_tarn(lake, "--no-cache")}, setting.query_runs)[""]
        theirs = run(DUCKDB.command(NARROW.for_duckdb(lake, "*")))
        check_answers({DUCKDB.name: theirs.output, "tarn": query.output})
        published, stored = lake.tree(table.name), Tree.at(lake.folder / ".tarn", "*.data")
        catalog = (lake.folder / ".tarn/catalog.sqlite").stat().st_size
        counts = [count, len(published.partitions), len(published.files), len(stored.files)]
        return [
            *(f"{each:,}" for each in counts),
            *map(size, [stored.bytes, catalog]),
            duration(typical(syncs).seconds) if syncs else "",
            duration(query.seconds),
        ]

    rows = [row(0, [])]
    stretch = max(round(SYNCS * setting.scale / 20), 1)
    for twentieth in range(1, 21):
        syncs = []
        for _ in range(stretch):
            source.change_a_little(NEW_ROWS)
            syncs.append(run(lake.command("sync")))
        if twentieth in REPORTED_TWENTIETHS:
            rows.append(row(twentieth * stretch, syncs))
    check_mirrors(table, lake.folder / table.name, source.path)
    print_table(
        f"Drift under small syncs of {table.rows:,} rows",
        ["Syncs", "Partitions", "Files", "With history", "Their size", "Catalog", "Sync", "Query"],
        rows,
    )
