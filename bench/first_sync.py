"""A first sync, beside DuckDB's export of the same table."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from bench.equality import check_tree, digest, scan
from bench.process import Run, run_writer, typical
from bench.programs import DUCKDB, Tree, quote, with_scanner
from bench.report import duration, goal, print_table, ratio, size
from bench.setting import Setting
from bench.source import generated
from bench.tables import VIDEOS, Table


@dataclass(frozen=True)
class Tuning:
    name: str
    settings: str
    options: tuple[str, ...]

    def copy(self, table: Table, rows: str, folder: Path) -> str:
        """DuckDB's SQL to write the query `rows` as the table's tree."""
        keys = ", ".join(table.partition_names())
        layout = f"PARTITION_BY ({keys})" if keys else "PER_THREAD_OUTPUT"
        options = ", ".join(["FORMAT parquet", "COMPRESSION zstd", layout, *self.options])
        return f"{self.settings}COPY ({rows}) TO {quote(folder)} ({options})"


TUNINGS = (
    Tuning("as it comes", "", ()),
    Tuning(
        "tuned",
        "SET preserve_insertion_order = false;",
        ("COMPRESSION_LEVEL 1", "PARQUET_VERSION v2", "DICTIONARY_SIZE_LIMIT 64"),
    ),
)


def export(table: Table, database: Path, folder: Path, tuning: Tuning) -> Run:
    shutil.rmtree(folder, ignore_errors=True)
    return run_writer(with_scanner(tuning.copy(table, scan(table, database), folder)))


def measure(table: Table, setting: Setting) -> None:
    wanted = 4 if table is VIDEOS else 3
    table = table.scaled(setting.scale)
    database = generated(table, setting.inputs)
    expected = digest(table, scan(table, database))  # This also brings the file into memory.

    def export_with(tuning: Tuning) -> Run:
        return export(table, database, setting.scratch / tuning.name, tuning)

    # Only the fastest tuning is run again, in turn with tarn.
    exports = {tuning: [export_with(tuning)] for tuning in TUNINGS}
    best = min(TUNINGS, key=lambda tuning: exports[tuning][0].seconds)
    syncs = [setting.lake.first_sync(database, *table.sync_options())]
    for _ in range(setting.runs - 1):
        exports[best].append(export_with(best))
        syncs.append(setting.lake.first_sync(database, *table.sync_options()))

    def result(runs: list[Run], folder: Path) -> tuple[Run, Tree]:
        check_tree(table, folder, expected)
        return typical(runs), Tree.at(folder)

    ours, our_tree = result(syncs, setting.lake.folder / table.name)
    peers = {tuning: result(exports[tuning], setting.scratch / tuning.name) for tuning in TUNINGS}

    def row(name: str, run: Run, tree: Tree) -> list[str]:
        lead = "" if run is ours else ratio(run.seconds / ours.seconds)
        cells = [size(run.memory), size(tree.bytes), f"{len(tree.files):,}"]
        return [name, duration(run.seconds), lead, *cells]

    print_table(
        f"First sync of `{table.name}`: {table.rows:,} rows, {size(database.stat().st_size)}",
        ["Program", "Time", "tarn's lead", "Peak memory", "Output", "Files"],
        [row("tarn", ours, our_tree)]
        + [row(f"{DUCKDB.name}, {tuning.name}", *peers[tuning]) for tuning in TUNINGS],
    )
    theirs, their_tree = peers[best]
    goals = [
        goal(f"{wanted}x its speed", theirs.seconds >= wanted * ours.seconds),
        goal("no more memory", ours.memory <= theirs.memory),
        goal("at most 5% more bytes", our_tree.bytes <= 1.05 * their_tree.bytes),
    ]
    print(f"\nBeside the fastest DuckDB, {'; '.join(goals)}.")
