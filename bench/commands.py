"""Every command through every interface, at three sizes of one shape."""

import contextlib
import json
import re
import shlex
import shutil
import sqlite3
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bench.equality import check_answers
from bench.process import BenchError, Command, Run, resident, run, run_writer
from bench.programs import DUCKDB, ROOT, TARN, Lake, installed, quote, with_scanner
from bench.report import duration, goal, print_table, ratio, size
from bench.served import serving, through_http
from bench.served_queries import through_psycopg
from bench.setting import Setting
from bench.shapes import Shape

MEMORY = 512_000_000
LIMITS = ("prlimit", "--nofile=256")
NARROW = "SELECT count(*) AS n, sum(v) AS v FROM {t} WHERE k = 1"
WHOLE = "SELECT count(*) AS n, sum(id) AS id, sum(v) AS v, max(length(body)) AS body FROM {t}"
ROLLUP = "SELECT k, count(*) AS n, CAST(sum(v) AS BIGINT) AS v FROM t GROUP BY k"
FIRST_DELETED = 3


class Trial:
    """A source of one size and its lake, in the working folder."""

    def __init__(self, shape: Shape, count: int) -> None:
        self.partition_by = ["--partition-by", "k"] if shape.partitioned else []
        self.source = sqlite3.connect("app.db", autocommit=True)
        self.source.executescript(f"PRAGMA synchronous = OFF; BEGIN; {shape.script(count)} COMMIT")
        self.tables = [name for (name,) in self.source.execute("SELECT name FROM sqlite_schema")]
        self.rounds = shape.rounds
        self._deleted = FIRST_DELETED
        self._answers: dict[str, str] = {}

    def tarn(self, words: str) -> Run:
        parts = shlex.split(words.replace("{before}", self.before() if "{before}" in words else ""))
        partition_by = self.partition_by if parts[:2] == ["sync", "app.db"] else []
        limits = ["--lake", "lake", "--memory", f"{MEMORY}B"]
        return run_writer([*LIMITS, TARN, *parts, *partition_by, *limits])

    def before(self) -> str:
        """The snapshot before the last of `t`."""
        return str(json.loads(self.tarn("log t --json").output)["snapshots"][1]["snapshot"])

    def change(self) -> None:
        self.source.executescript(f"""
            UPDATE t SET v = v + 1 WHERE id = 2; DELETE FROM t WHERE id = {self._deleted};
            INSERT INTO t (k, v, body) VALUES (1, 1, 'new')""")
        self._deleted += 1
        self._answers.clear()

    def make_history(self) -> None:
        updates = "".join(f"UPDATE {name} SET v = v + 1 WHERE id = 1;" for name in self.tables)
        for _ in range(self.rounds):
            self.source.executescript(f"BEGIN; {updates} COMMIT")
            self.tarn("sync")

    def write_config(self) -> None:
        blocks = "".join(f'[tables.{name}]\nsource = "app.db"\n' for name in self.tables)
        Path("all.toml").write_text(f"""{blocks}
            [views.rollup]
            materialized = true
            sql = "{ROLLUP}"
            [loads.rollup]
            from = "rollup"
            to = "rollup.sqlite"
            mode = "truncate"
            """)

    def check(self, sql: str, answer: str) -> None:
        """`answer` must be what SQLite itself gives."""
        if sql not in self._answers:
            cursor = self.source.execute(sql.format(t="t"))
            rows = [[column[0] for column in cursor.description], *cursor]
            self._answers[sql] = "\n".join(",".join(map(str, row)) for row in rows)
        check_answers({"SQLite": self._answers[sql], "the answer": answer})


def files(path: str) -> str:
    return f"read_parquet({quote(path)})"


TREE = files("lake/t/**/*.parquet")
type Check = Callable[[Trial, str], None]


def holds(rows: str, sql: str = WHOLE) -> Check:
    """DuckDB must find the source's answer in `rows`."""
    return lambda trial, _: trial.check(sql, run(with_scanner(sql.format(t=rows))).output)


def prints(pattern: str) -> Check:
    def check(_: Trial, output: str) -> None:
        if not re.search(pattern, output):
            raise BenchError(f"the output lacks {pattern}: {output[:500]}")

    return check


def answers(sql: str) -> Check:
    return lambda trial, output: trial.check(sql, output)


def export(trial: Trial) -> str:
    layout = "PARTITION_BY (k)" if trial.partition_by else "PER_THREAD_OUTPUT"
    Path("peer").mkdir()
    return "ATTACH 'app.db' (READ_ONLY); SET preserve_insertion_order = false;" + "".join(
        f"COPY app.{name} TO 'peer/{name}' (FORMAT parquet, COMPRESSION zstd, {layout});"
        for name in trial.tables
    )


@dataclass(frozen=True)
class Step:
    name: str
    words: str
    check: Check
    prepare: Callable[[Trial], None] | None = None
    peer: str | Callable[[Trial], str] | None = None  # DuckDB's SQL for the same job.


def query(name: str, sql: str) -> Step:
    words = f"query --no-cache --format csv '{sql.format(t='t')}'"
    return Step(f"query, {name}", words, answers(sql), peer=sql.format(t=TREE))


ROLLED_UP = holds(files("lake/rollup/**/*.parquet"), "SELECT sum(v) AS v FROM {t}")
BEFORE_SERVING = (
    Step("init", "init app.db --config init.toml --json", prints('"table":"t"')),
    Step("sync, first", "sync app.db", holds(TREE), peer=export),
    Step("sync, unchanged", "sync --json", prints('"unchanged"'), Trial.make_history),
    Step("sync, 3 rows changed", "sync", holds(TREE), Trial.change),
    Step("the same, of one table", "sync --table t", holds(TREE), Trial.change),
    query("narrow", NARROW),
    query("whole", WHOLE),
    Step(
        "query, to Parquet",
        "query 'FROM t' -o all.parquet",
        holds(files("all.parquet")),
        peer=f"COPY (FROM {TREE}) TO 'peer.parquet' (COMPRESSION zstd)",
    ),
    Step("status", "status --check", prints(r"\nt .* ok")),
    Step("status, of one table", "status t --check", prints(r"\nt .* ok")),
    Step("log", "log", prints(" t +sync ")),
    Step("log, of one table", "log t", prints(" t +sync ")),
    Step("verify", "verify", prints("t: equal")),
    Step(
        "changes",
        "changes t --since {before} --format csv",
        prints(r"^_change.*\nupdate,2,.*\ndelete,4,.*\ninsert,.*\n$"),
    ),
    Step(
        "load",
        "load t --to ours.sqlite --table t",
        holds("sqlite_scan('ours.sqlite', 't')"),
        peer=f"ATTACH 'peer.sqlite' AS out (TYPE sqlite); CREATE TABLE out.t AS FROM {TREE}",
    ),
    Step("push, first", "push t --to pushed", holds(files("pushed/t/**/*.parquet"))),
    Step("view create", f"view create rollup --materialized '{ROLLUP}'", ROLLED_UP),
    Step("sync, with the view", "sync --table t", ROLLED_UP, Trial.change),
    Step("push, 3 rows changed", "push t --to pushed", holds(files("pushed/t/**/*.parquet"))),
    Step("view refresh, unchanged", "view refresh", ROLLED_UP),
    Step("tarn.toml: status", "status --config all.toml", prints(" ok"), Trial.write_config),
    Step(
        "tarn.toml: sync, view and load",
        "sync --config all.toml",
        holds("sqlite_scan('rollup.sqlite', 'rollup')", "SELECT sum(v) AS v FROM {t}"),
        Trial.change,
    ),
)
AFTER_SERVING = (
    Step("erase", f"erase t --where 'id = {FIRST_DELETED}' --json", prints('snapshots":[1-9]')),
    Step("compact", "compact", holds(TREE)),
    Step("restore", "restore t --at {before} --json", prints('"operation":"restore"')),
    Step("drop, the view", "drop rollup --json", prints('"operation":"drop"')),
    Step("drop", "drop t --json", prints('"operation":"drop"')),
)

type Results = dict[str, tuple[Run, Run | None]]


def take(steps: tuple[Step, ...], trial: Trial, with_peer: bool) -> Results:
    results: Results = {}
    for step in steps:
        if step.prepare:
            step.prepare(trial)
        ours, theirs = trial.tarn(step.words), None
        step.check(trial, ours.output)
        if step.peer and with_peer:
            Path("peer.sql").write_text(step.peer(trial) if callable(step.peer) else step.peer)
            theirs = run_writer([*with_scanner(""), "-f", "peer.sql"])
        results[step.name] = (ours, theirs)
    return results


def ask(trial: Trial, name: str, sql: str) -> Results:
    """No two queries are the same, so the cache answers none."""
    queries = [f"{sql.format(t='t')} LIMIT {n + 1}" for n in range(9)]
    with serving(Lake(Path("lake")), "--memory", f"{MEMORY}B", under=LIMITS) as ports:
        over_http, answer = through_http(ports.http, queries[:3])
        trial.check(sql, answer)
        reports = through_psycopg(ports.postgresql, "text", queries[3:6])
        trial.check(sql, answer.splitlines()[0] + "\n" + ",".join(map(str, *reports[0]["first"])))
        served = Run(over_http, resident(ports.pid, peak=True), "")
    client: Command = [
        installed("test") / "bin/python",
        ROOT / "bench/python_client.py",
        *queries[6:],
    ]
    settings = [f"PYTHONPATH={ROOT / 'python'}", f"TARN_PROGRAM={TARN}"]
    in_python, answer = run(["env", *settings, *client]).output.split("\n", 1)
    trial.check(sql, answer)
    over_postgresql = statistics.median(report["fetched"] for report in reports)
    return {
        f"HTTP: {name}": (served, None),
        f"PostgreSQL port: {name}": (replace(served, seconds=over_postgresql), None),
        f"Python: {name}": (Run(float(in_python), 0, ""), None),
    }


def try_size(shape: Shape, count: int, folder: Path, with_peer: bool) -> Results:
    folder.mkdir()
    with contextlib.chdir(folder):
        trial = Trial(shape, count)
        with contextlib.closing(trial.source):
            results = take(BEFORE_SERVING, trial, with_peer)
            results |= ask(trial, "narrow", NARROW) | ask(trial, "whole", WHOLE)
            results |= take(AFTER_SERVING, trial, with_peer)
    shutil.rmtree(folder)
    return results


def measure(shape: Shape, setting: Setting) -> None:
    tiny, *others = shape.sizes
    counts = sorted({tiny, *(max(tiny, round(count * setting.scale)) for count in others)})
    trials = [try_size(shape, n, setting.scratch / str(n), n == counts[-1]) for n in counts]

    rows, growths = [], []
    for name, (ours, theirs) in trials[-1].items():
        growths.append(ours.seconds / trials[-2:][0][name][0].seconds)
        peer = f"{duration(theirs.seconds)}, {size(theirs.memory)}" if theirs else ""
        times = [duration(trial[name][0].seconds) for trial in trials]
        rows.append(
            [name, *times, ratio(growths[-1]), size(ours.memory) if ours.memory else "", peer]
        )
    sizes = [f"{count:,}" for count in counts]
    print_table(
        f"Every command, by the number of {shape.unit}",
        ["Command", *sizes, "Last growth", "Peak memory", DUCKDB.name],
        rows,
    )
    most = max(ours.memory for trial in trials for ours, _ in trial.values())
    goals = [
        goal(
            "none grows 1.5 times as fast as the input",
            max(growths) * counts[-2:][0] <= 1.5 * counts[-1],
        ),
        goal(f"at most 15% over --memory {size(MEMORY)}", most <= 1.15 * MEMORY),
    ]
    print(f"\nWith 256 open files, {'; '.join(goals)}.")
