"""A first sync, beside DuckDB's export of the same table."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import contest
from bench.equality import digest, scan
from bench.process import Command
from bench.programs import quote, with_scanner
from bench.report import size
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


def measure(table: Table, setting: Setting) -> None:
    aim = 4 if table is VIDEOS else 3
    table = table.scaled(setting.scale)
    database = generated(table, setting.inputs)

    def copy(tuning: Tuning, folder: Path) -> Command:
        return with_scanner(tuning.copy(table, scan(table, database), folder))

    contest.first_sync(
        f"First sync of `{table.name}`: {table.rows:,} rows, {size(database.stat().st_size)}",
        table,
        setting,
        url=str(database),
        expected=digest(table, scan(table, database)),  # This also brings the file into memory.
        peers={f"DuckDB, {tuning.name}": partial(copy, tuning) for tuning in TUNINGS},
        aim=aim,
    )
