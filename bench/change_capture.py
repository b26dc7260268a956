"""How far `--cdc --follow` lags behind PostgreSQL under pgbench."""

import itertools
import re
import subprocess
import time
from pathlib import Path

from bench.postgres_server import Postgres, running
from bench.process import BenchError, Command, processor_seconds, run, started
from bench.programs import Lake
from bench.report import duration, goal, print_table
from bench.setting import Setting

SETTINGS = "-c wal_level=logical -c max_wal_senders=10 -c fsync=on -c autovacuum=on -c timezone=0"
RATE = 500
SECONDS = 60
# Beside the usual transactions, this stamps one account with the time, 50 times a second.
PROBE = "UPDATE pgbench_accounts SET filler = extract(epoch FROM clock_timestamp()) WHERE aid = 1"
# The time of the latest change that the lake shows.
LATEST = {
    "pgbench_accounts": "SELECT trim(filler) FROM pgbench_accounts WHERE aid = 1",
    "pgbench_history": "SELECT epoch(max(mtime)) FROM pgbench_history",
}

type Sighting = tuple[float, float]  # When a query returned, and its answer.


def pgbench(server: Postgres, *words: str | Path) -> Command:
    return [server.programs / "pgbench", *words, server.url]


def watch(lake: Lake, follower: subprocess.Popen[str], end: float) -> dict[str, list[Sighting]]:
    """Queries a table each time that the follower reports on it."""
    sightings: dict[str, list[Sighting]] = {table: [] for table in LATEST}
    for line in follower.stdout or ():
        if line.startswith("error"):
            raise BenchError(line)
        for table, sql in LATEST.items():
            if f" {table}: " in line:
                answer = run(lake.command("query", "-csv", sql)).output.split()[-1]
                if re.fullmatch(r"[\d.]+", answer):
                    sightings[table].append((time.time(), float(answer)))
        if time.time() > end:
            return sightings
    raise BenchError("tarn stopped following")


def summarize(table: str, sightings: list[Sighting]) -> list[str]:
    """A commit shows the changes since the last one, of which the earliest has waited longest."""
    steps = [(seen, old, new) for (_, old), (seen, new) in itertools.pairwise(sightings)]
    if not steps:
        raise BenchError(f"{table} was not committed twice")
    waited = sum((seen - (old + new) / 2) * (new - old) for seen, old, new in steps)
    mean = waited / (sightings[-1][1] - sightings[0][1])
    worst = max(seen - old for seen, old, _ in steps)
    return [table, f"{len(steps):,}", duration(mean), duration(worst), goal("under 3 s", worst < 3)]


def measure(setting: Setting) -> None:
    lake, scale = setting.lake, max(round(10 * setting.scale), 1)
    seconds = max(round(SECONDS * setting.scale), 15)
    probe = setting.scratch / "probe.sql"
    probe.write_text(PROBE)
    with running(setting.inputs / "pgbench", SETTINGS) as server:
        server.value("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
        run(pgbench(server, "-iq", f"-s{scale}"))
        lake.first_sync(server.url, "--cdc")
        lasting = ["-n", f"-T{seconds + 2}"]
        with (
            started(pgbench(server, *lasting, f"-R{RATE}", "-c4", "-Mprepared")) as load,
            started(pgbench(server, *lasting, "-R50", "-f", probe)),
            started(lake.command("sync", "--follow")) as follower,
        ):
            sightings = watch(lake, follower, time.time() + seconds - 3)
            share = processor_seconds(follower.pid) / (seconds - 3)
            rate = re.search(r"tps = (\d+)", load.communicate()[0])
        if not rate:
            raise BenchError("pgbench failed")
        lake.sync()
        run(lake.command("verify"))
        for table in ("accounts", "branches", "history", "tellers"):
            run(lake.command("drop", f"pgbench_{table}"))
    print_table(
        f"Following pgbench at scale {scale} and {rate[1]} transactions a second,"
        f" with {share:.0%} of a core",
        ["Table", "Commits", "Mean lag", "Worst lag", "Goal"],
        [summarize(table, seen) for table, seen in sightings.items()],
    )
