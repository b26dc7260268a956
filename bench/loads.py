"""What the benchmarks of `tarn load` share: Parquet files to load, and the race."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.process import BenchError, Command, Run, run, run_writer, typical
from bench.programs import DUCKDB, TARN, quote, with_scanner
from bench.report import duration, goal, print_table, ratio, say, size
from bench.setting import Setting
from bench.source import generated
from bench.tables import VIDEOS

# Stands for a set of rows, whatever their order.
DIGEST = "SELECT count(*), sum(hash(*COLUMNS(*))) FROM ({})"


@dataclass(frozen=True)
class Input:
    path: Path
    rows: int

    def query(self, columns: str = "* EXCLUDE id") -> str:
        """`id` numbers the rows from 1."""
        return f"SELECT {columns} FROM read_parquet({quote(self.path)})"


def parquet(setting: Setting, name: str, rows: int, query: Callable[[], str]) -> Input:
    path = setting.inputs / f"{name}-{rows}.parquet"
    if not path.exists():
        say(f"writing {path.name}")
        setting.inputs.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        run(with_scanner(f"COPY ({query()}) TO {quote(draft)} (FORMAT parquet, COMPRESSION zstd)"))
        draft.rename(path)
    return Input(path, rows)


def videos(setting: Setting) -> Input:
    table = VIDEOS.scaled(setting.scale)

    def query() -> str:
        database = quote(generated(table, setting.inputs))
        return f"SELECT row_number() OVER () AS id, * FROM sqlite_scan({database}, 'videos')"

    return parquet(setting, "videos", table.rows, query)


def ledger(setting: Setting) -> Input:
    """24 decimals and 8 dates."""
    rows = max(round(3_000_000 * setting.scale), 1000)
    amounts = [
        f"((hash(id, {n}) % {10 ** (3 + n % 7)})::DECIMAL(12,0) * {unit})::{type_} AS amount_{n}"
        for n, (unit, type_) in enumerate(
            [("0.01", "DECIMAL(12,2)"), ("0.0001", "DECIMAL(18,4)")] * 12
        )
    ]
    days = [f"DATE '2020-01-01' + (hash(id, -{n}) % 2000)::INT AS day_{n}" for n in range(1, 9)]
    query = f"SELECT id, {', '.join(amounts + days)} FROM range(1, {rows} + 1) AS numbers(id)"
    return parquet(setting, "ledger", rows, lambda: query)


def tarn_load(query: str, address: str | Path, mode: str, *words: str) -> Command:
    return [TARN, "load", query, "--to", address, "--table", "loaded", "--mode", mode, *words]


def check_digest(found: Command, wanted: str) -> None:
    """`found` prints the DIGEST of a loaded table, and `wanted` is DuckDB's query for its rows."""
    digests = [
        run(each).output.split()[-1] for each in (found, DUCKDB.command(DIGEST.format(wanted)))
    ]
    if digests[0] != digests[1]:
        raise BenchError(f"the loaded table has count and hash {digests[0]}, not {digests[1]}")


def race_loads(
    title: str,
    setting: Setting,
    commands: dict[str, Command],
    *,
    reset: Callable[[], object],
    check: Callable[[], object],
    aim: float,
) -> None:
    """Times the commands in turn, each after `reset`. `check` follows the last run of "tarn". The
    goal is `aim` times the speed of the fastest whose name starts with "DuckDB"."""
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for turn in range(setting.runs):
        for name, command in commands.items():
            reset()
            runs[name].append(run_writer(command))
            if name == "tarn" and turn == setting.runs - 1:
                check()
    results = {name: typical(each) for name, each in runs.items()}
    ours = results["tarn"].seconds
    print_table(
        title,
        ["Program", "Time", "tarn's lead", "Its processor time", "Peak memory"],
        [
            [
                name.replace("DuckDB", DUCKDB.name),
                duration(result.seconds),
                "" if name == "tarn" else ratio(result.seconds / ours),
                duration(result.processor_seconds),
                size(result.memory),
            ]
            for name, result in results.items()
        ],
    )
    peers = [result.seconds for name, result in results.items() if name.startswith("DuckDB")]
    print(f"\nBeside the fastest peer, {goal(f'{aim}x its speed', min(peers) >= aim * ours)}.")
