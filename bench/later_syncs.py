"""Syncs after a change, beside tarn's own first sync."""

from collections.abc import Callable
from dataclasses import dataclass

from bench.equality import check_mirrors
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
    ),
)


def measure(table: Table, setting: Setting) -> None:
    table = table.scaled(setting.scale)
    source, lake = setting.changing_source(table), setting.lake
    first = typical(
        [lake.first_sync(source.path, *table.sync_options()) for _ in range(setting.runs)]
    )

    def row(name: str, run: Run, before: Tree, verdict: str) -> list[str]:
        after = lake.tree(table.name)
        written, removed = after.without(before), before.without(after)
        touched = f"{len(written.partitions | removed.partitions):,} of {len(after.partitions):,}"
        times = [duration(run.seconds), ratio(first.seconds / run.seconds)]
        return [name, *times, size(run.memory), size(written.bytes), touched, verdict]

    rows = [row("first sync", first, Tree({}), "")]
    for change in CHANGES:
        runs = []
        for _ in range(setting.runs):
            change.apply(source)
            before = lake.tree(table.name)
            runs.append(lake.sync())
        check_mirrors(table, lake.folder / table.name, source.path)
        run = typical(runs)
        met = first.seconds / run.seconds >= change.speed
        rows.append(row(change.name, run, before, goal(change.goal, met)))
    print_table(
        f"Later syncs of `{table.name}`: {table.rows:,} rows",
        ["Change", "Time", "Speed", "Peak memory", "Written", "Partitions touched", "Goal"],
        rows,
    )
