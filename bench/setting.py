"""What every benchmark is given."""

from dataclasses import dataclass
from pathlib import Path

from bench.programs import Lake
from bench.source import ChangingSource, generated
from bench.tables import Table


@dataclass(frozen=True)
class Setting:
    scale: float
    runs: int
    inputs: Path  # Outlasts the run.
    scratch: Path  # Empty at first.

    @property
    def lake(self) -> Lake:
        return Lake(self.scratch / "lake")

    @property
    def query_runs(self) -> int:
        return 7 * self.runs

    def changing_source(self, table: Table, path: str = "app.db", seed: int = 0) -> ChangingSource:
        return ChangingSource(table, generated(table, self.inputs, seed), self.scratch / path)
