"""Files into a partitioned table, beside DuckDB's COPY."""

from functools import partial
from pathlib import Path

from bench import contest
from bench.equality import digest, scan
from bench.first_sync import TUNINGS, Tuning
from bench.process import Command, run
from bench.programs import DUCKDB, quote, with_scanner
from bench.setting import Setting
from bench.source import generated
from bench.tables import Table

FILES = 8


def measure(table: Table, ending: str, setting: Setting) -> None:
    table = table.scaled(setting.scale)
    database = generated(table, setting.inputs)
    folder = setting.scratch / table.name
    rows = f"FROM sqlite_scan({quote(database)}, {quote(table.name)})"
    split = f"ROW_GROUPS_PER_FILE {table.rows // 122_880 // FILES + 1}, COMPRESSION zstd"
    if ending != "parquet":
        folder.mkdir()
    target = folder if ending == "parquet" else folder / f"all.{ending}"
    options = f"FORMAT parquet, {split}" if ending == "parquet" else "FORMAT csv"
    run(with_scanner(f"SET threads = 1; COPY ({rows}) TO {quote(target)} ({options})"))
    pattern = folder / f"*.{ending}"

    def copy(tuning: Tuning, output: Path) -> Command:
        return DUCKDB.command(tuning.copy(table, table.with_date(quote(pattern)), output))

    contest.first_sync(
        f"{ending} files of `{table.name}`: {table.rows:,} rows",
        table,
        setting,
        url=str(pattern),
        expected=digest(table, scan(table, database)),
        peers={f"DuckDB, {tuning.name}": partial(copy, tuning) for tuning in TUNINGS},
        floor=("Reading the bytes", lambda: run(["cksum", *folder.iterdir()])),
    )
