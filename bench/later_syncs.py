"""Syncs after a change, beside tarn's own first sync."""

from collections.abc import Callable
from dataclasses import dataclass

from bench.equality import check_mirrors, partition_digests
from bench.process import Run, typical
from bench.programs import Tree
from bench.report import duration, goal, print_table, ratio, size
from bench.setting import Setting
from bench.source import ChangingSource
from bench.tables import Table


@dataclass(frozen=True)
class Change:
    name: str
    apply: Callable[[ChangingSource], None]
    goal: str
    speed: float  # The least that meets the goal, as a multiple of the first sync's.
    may_rewrite_all: bool = False


CHANGES = (
    Change("none", lambda _: None, "10x faster", 10),
    Change("none, but another table was written", ChangingSource.write_elsewhere, "10x faster", 10),
    Change(
        "5,000 new rows, one update, one delete",
        lambda source: source.change_a_little(5000),
        "5x faster",
        5,
    ),
    Change(
        "one row in 20 updated, everywhere",
        lambda source: source.update("rowid % 20 = 7"),
        "at most 1.5x slower",
        1 / 1.5,
        may_rewrite_all=True,
    ),
)


def measure(table: Table, setting: Setting) -> None:
    table = table.scaled(setting.scale)
    source, lake = setting.changing_source(table), setting.lake
    folder = lake.folder / table.name
    first = typical(
        [lake.first_sync(source.path, *table.sync_options()) for _ in range(setting.runs)]
    )

    def cells(run: Run, written: Tree) -> list[str]:
        speed = first.seconds / run.seconds
        return [duration(run.seconds), ratio(speed), size(run.memory), size(written.bytes)]

    def change_and_sync(change: Change) -> Run:
        change.apply(source)
        return lake.sync()

    def row(change: Change) -> list[str]:
        runs = [change_and_sync(change) for _ in range(setting.runs - 1)]
        # The last run's effects are looked at.
        old_files, old_rows = Tree.at(folder), partition_digests(table, folder)
        run = typical([*runs, change_and_sync(change)])
        new_files, new_rows = Tree.at(folder), partition_digests(table, folder)
        check_mirrors(table, folder, source.path)

        written = new_files.without(old_files)
        touched = written.partitions | old_files.without(new_files).partitions
        changed = {key for key in old_rows | new_rows if old_rows.get(key) != new_rows.get(key)}
        met = first.seconds / run.seconds >= change.speed and (
            change.may_rewrite_all or touched <= changed
        )
        counts = f"{len(touched):,} / {len(changed):,} / {len(new_rows):,}"
        return [change.name, *cells(run, written), counts, goal(change.goal, met)]

    partitions = "Partitions rewritten / changed / all"
    print_table(
        f"Later syncs of `{table.name}`: {table.rows:,} rows",
        ["Change", "Time", "Speed", "Peak memory", "Written", partitions, "Goal"],
        [["first sync", *cells(first, Tree.at(folder)), "", ""], *map(row, CHANGES)],
    )
