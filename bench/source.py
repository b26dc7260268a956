"""SQLite files of the generated tables: made once, then copied by benchmarks that change them."""

import contextlib
import hashlib
import random
import shutil
import sqlite3
from pathlib import Path

from bench.report import say
from bench.tables import Table


def execute(path: Path, sql: str, **parameters: int) -> None:
    with contextlib.closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute(sql, parameters)


def generated(table: Table, folder: Path, seed: int = 0) -> Path:
    """The table's file, which nobody may change. Its name covers all that it depends on."""
    recipe = hashlib.sha256((table.create_sql() + table.insert_sql()).encode()).hexdigest()[:8]
    path = folder / f"{table.name}-{table.rows}-{seed}-{recipe}.db"
    if not path.exists():
        say(f"generating {path.name}")
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.unlink(missing_ok=True)
        execute(partial, table.create_sql())
        execute(partial, table.insert_sql(), first=0, count=table.rows, rows=table.rows, seed=seed)
        partial.rename(path)
    return path


class ChangingSource:
    """A private copy of a generated file, with a second table that is not for syncing."""

    def __init__(self, table: Table, original: Path, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, path)
        execute(path, "CREATE TABLE notes (n INTEGER)")
        self.table = table
        self.path = path
        self._next_row = table.rows
        self._random = random.Random(0)

    def append(self, count: int) -> None:
        first, rows = self._next_row, self.table.rows
        execute(self.path, self.table.insert_sql(), first=first, count=count, rows=rows, seed=first)
        self._next_row += count

    def update(self, condition: str) -> None:
        execute(self.path, self.update_sql(condition))

    def update_sql(self, condition: str) -> str:
        name, counter = self.table.name, self.table.counter
        return f"UPDATE {name} SET {counter} = {counter} + 1 WHERE {condition}"

    def delete(self, condition: str) -> None:
        execute(self.path, f"DELETE FROM {self.table.name} WHERE {condition}")

    def write_elsewhere(self) -> None:
        """Changes the file but not the table, so that only the table's pages can tell."""
        execute(self.path, "INSERT INTO notes VALUES (1)")

    def any_row(self) -> str:
        """A condition for one of the original rows, or the next if it was deleted."""
        rowid = self._random.randrange(self.table.rows)
        return f"rowid = (SELECT min(rowid) FROM {self.table.name} WHERE rowid >= {rowid})"

    def change_a_little(self, new_rows: int) -> None:
        """Appends rows, updates one and deletes one."""
        self.append(new_rows)
        self.update(self.any_row())
        self.delete(self.any_row())
