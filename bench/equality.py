"""Checks that the programs which were timed gave the right result."""

import csv
import math
from pathlib import Path

from bench.process import BenchError, run
from bench.programs import DUCKDB, quote, with_scanner
from bench.tables import Table


def scan(table: Table, database: Path) -> str:
    """DuckDB's SQL for the rows that a lake of this database should hold."""
    return table.with_date(f"sqlite_scan({quote(database)}, {quote(table.name)})")


def count_and_hash(table: Table) -> str:
    """Aggregates that stand for a set of rows, whatever their order."""
    names = sorted({column.name for column in table.columns} | set(table.partition_names()))
    return f"count(*), sum(hash({', '.join(names)}))"


def glob(folder: Path) -> str:
    return f"FROM read_parquet({quote(folder / '**/*.parquet')})"


def digest(table: Table, rows: str) -> str:
    return run(with_scanner(f"SELECT {count_and_hash(table)} FROM ({rows})")).output.split()[-1]


def partition_digests(table: Table, folder: Path) -> dict[Path, list[str]]:
    sql = f"SELECT parse_dirpath(filename), {count_and_hash(table)} {glob(folder)} GROUP BY ALL"
    _, *rows = csv.reader(run(DUCKDB.command(sql)).output.splitlines())
    return {Path(partition): rest for partition, *rest in rows}


def check_tree(table: Table, folder: Path, expected: str) -> None:
    """A plain glob of `folder` must have the `expected` digest."""
    found = digest(table, glob(folder))
    if found != expected:
        raise BenchError(
            f"{folder} differs from its source: count and hash {found}, not {expected}"
        )


def check_mirrors(table: Table, folder: Path, database: Path) -> None:
    check_tree(table, folder, digest(table, scan(table, database)))


def same_cell(left: str, right: str) -> bool:
    """The order in which threads add floats moves their last digits."""
    if "." in left and "." in right:
        return left == right or math.isclose(float(left), float(right), rel_tol=1e-9)
    return left == right


def check_answers(answers: dict[str, str]) -> None:
    """The CSV answers, by who gave them, must be equal and hold a row."""
    (first, wanted), *others = (
        (name, list(csv.reader(text.splitlines()))) for name, text in answers.items()
    )
    if len(wanted) < 2:
        raise BenchError(f"{first} gave an empty answer")
    for name, rows in others:
        if len(rows) != len(wanted):
            raise BenchError(f"{name} gave {len(rows)} lines, and {first} {len(wanted)}")
        for row, other in zip(rows, wanted, strict=True):
            if len(row) != len(other) or not all(map(same_cell, row, other)):
                raise BenchError(f"{name} gave {row}, and {first} {other}")
