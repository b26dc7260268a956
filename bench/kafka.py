"""Clicks from Kafka into raw_events and user_clicks: a backlog, the lag, and a long --follow."""

import contextlib
import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench.kafka_server import Kafka, running
from bench.process import (
    BenchError,
    Command,
    Run,
    processor_seconds,
    resident,
    run,
    run_writer,
    started,
    typical,
)
from bench.programs import DUCKDB, ROOT, Lake, Tree, quote
from bench.report import duration, goal, print_table, ratio, say, size
from bench.setting import Setting

PARTITIONS = 4
BACKLOG = 20_000_000
FAST_RATE, FAST_SECONDS = 100_000, 60
SLOW_RATE, SLOW_SECONDS = 10_000, 1800
CLICK_SHARE = 0.6
USER_CLICKS = """
    SELECT user_id, user_name, count(*) AS clicks, max("timestamp") AS last_click
    FROM raw_events WHERE event_type = 'CLICK' GROUP BY ALL
"""
DIGEST = """
    SELECT count(*), sum(hash(user_id, user_name, event_type, "timestamp")),
        (SELECT sum(hash(user_id, user_name, clicks, last_click)) FROM user_clicks) FROM raw_events
"""


def clicks(kafka: Kafka, topic: str, start: float, rate: int, count: int) -> Command:
    return kafka.client("produce", topic, str(start), str(rate), str(count), of="clicks")


def define(lake: Lake, kafka: Kafka, topic: str) -> None:
    """The first of the two commands, and the second."""
    run(lake.command("sync", kafka.url(topic), "--as", "raw_events"))
    run(lake.command("view", "create", "user_clicks", "--materialized", USER_CLICKS))


def digest_of(lake: Lake) -> str:
    views = (
        f"CREATE VIEW {name} AS FROM {quote(lake.folder / name / '*.parquet')};"
        for name in ("raw_events", "user_clicks")
    )
    return run(DUCKDB.command("".join(views) + DIGEST)).output


def backlog(setting: Setting) -> None:
    lake, count, database = (
        setting.lake,
        round(BACKLOG * setting.scale),
        setting.scratch / "peer.db",
    )
    topic, drain = f"clicks-{count}", ROOT / "build/tools/kafka_drain"
    run([ROOT / ".deps/build/bin/ninja", "-C", ROOT / "build", drain.name])

    def with_tarn() -> Run:
        shutil.rmtree(lake.folder, ignore_errors=True)
        return run_writer(lake.command("sync", "--config", "clicks.toml"))

    def with_duckdb(way: str) -> Run:
        database.unlink(missing_ok=True)
        return run_writer(kafka.client("store", topic, database, way, of="clicks"))

    programs: dict[str, Callable[[], Run]] = {
        "floor: librdkafka": lambda: run_writer([drain, kafka.host, topic, str(PARTITIONS)]),
        "floor: confluent-kafka": lambda: run_writer(kafka.client("discard", topic, of="clicks")),
        "peer: MERGE": lambda: with_duckdb("merge"),
        "peer: rewriting the counts": lambda: with_duckdb("rewrite"),
        "tarn": with_tarn,
    }
    runs: dict[str, list[Run]] = {name: [] for name in programs}
    with running(setting.inputs / "kafka-clicks") as kafka:
        if kafka.count(topic) != count:
            kafka.create(topic, PARTITIONS)
            run(clicks(kafka, topic, 1_780_000_000, FAST_RATE, count))
        Path("clicks.toml").write_text(
            f'[tables.raw_events]\nsource = "{kafka.url(topic)}"\n'
            f"[views.user_clicks]\nmaterialized = true\nsql = '''{USER_CLICKS}'''\n"
        )
        programs["floor: librdkafka"]()  # The broker warms up.
        for name in list(programs) * setting.runs:
            runs[name].append(programs[name]())
    expected = run(DUCKDB.command(f"ATTACH {quote(database)} AS peer; USE peer; {DIGEST}")).output
    if digest_of(lake) != expected or f"\n{count}," not in expected:
        raise BenchError("tarn and its peer have different rows")

    results = {name: typical(each) for name, each in runs.items()}
    floor, _, *peers, ours = (result.seconds for result in results.values())
    peer = min(peers)
    print_table(
        f"A backlog of {count:,} clicks into raw_events and user_clicks",
        ["Program", "Time", "Events a second", "Its own CPU time", "Peak memory"],
        [
            [
                name,
                duration(result.seconds),
                f"{count / result.seconds:,.0f}",
                duration(result.processor_seconds),
                size(result.memory),
            ]
            for name, result in reversed(results.items())
        ],
    )
    goals = [
        goal(f"{ratio(peer / ours)} the faster peer's speed, of 2x", peer >= 2 * ours),
        goal("1M events a second", count / ours >= 1e6),
        goal(f"{ratio(ours / floor)} the floor's time, of 1.3x", ours <= 1.3 * floor),
    ]
    print(f"\n{'; '.join(goals)}.")


@contextlib.contextmanager
def following(
    setting: Setting, rate: int, seconds: int
) -> Iterator[tuple[subprocess.Popen[str], float]]:
    """Gives the follower, and the time of the first event. It checks the lake at the end."""
    lake, topic = setting.lake, "live"
    with running(setting.scratch / "kafka") as kafka:
        kafka.create(topic, PARTITIONS)
        run(clicks(kafka, topic, time.time() - 10, rate, rate))
        define(lake, kafka, topic)
        start = time.time() + 2
        with (
            started(lake.command("sync", "--follow", "--json")) as follower,
            started(clicks(kafka, topic, start, rate, rate * seconds)) as producer,
        ):
            yield follower, start
            follower.terminate()
            follower.communicate()
            producer.wait()
        run(lake.command("sync"))
        run(lake.command("verify"))
        if f"\n{rate * (seconds + 1)}," not in digest_of(lake):
            raise BenchError("the lake lacks events")


def reports(follower: subprocess.Popen[str], end: float) -> Iterator[dict[str, Any]]:
    for line in follower.stdout or ():
        report = json.loads(line) if line.startswith("{") else {"error": line}
        if report["error"]:
            raise BenchError(str(report["error"]))
        yield report
        if time.time() > end:
            return
    raise BenchError("tarn stopped following")


def lag(setting: Setting) -> None:
    seconds = max(round(FAST_SECONDS * setting.scale), 5)
    rate = FAST_RATE if setting.scale >= 0.1 else SLOW_RATE
    question = setting.lake.command("query", "-csv", "SELECT sum(clicks) FROM user_clicks")
    lags: list[float] = []  # Of one event in each millisecond.
    with following(setting, rate, seconds) as (follower, start):
        for report in reports(follower, start + seconds - 1):
            if "user_clicks" in report.values():
                shown = int(run(question).output.split()[-1]) / CLICK_SHARE / rate - 1
                now = time.time()
                lags += (now - start - at / 1000 for at in range(len(lags), round(shown * 1000)))
        share = processor_seconds(follower.pid) / seconds
    cuts = statistics.quantiles(lags, n=100)
    print_table(
        f"From produce to the view, at {rate:,} events a second, with {share:.0%} of a core",
        ["Median", "p99", "Worst", "Goal"],
        [[*map(duration, (cuts[49], cuts[98], max(lags))), goal("p99 under 3 s", cuts[98] < 3)]],
    )


def long_follow(setting: Setting) -> None:
    lake, parts = setting.lake, 6
    seconds = max(round(SLOW_SECONDS * setting.scale), 3 * parts)
    rows = []
    with following(setting, SLOW_RATE, seconds) as (follower, start):
        for part in range(1, parts + 1):
            spent = processor_seconds(follower.pid)
            heard = list(reports(follower, start + seconds * part / parts - 1))
            commits = [report for report in heard if "raw_events" in report.values()]
            times = [report["seconds"] for report in commits]
            spent = processor_seconds(follower.pid) - spent
            memory = resident(follower.pid)
            shown, stored = Tree.at(lake.folder), Tree.at(lake.folder / ".tarn", "*.*")
            rows.append(
                [
                    duration(seconds * part / parts),
                    f"{commits[-1]['rows']:,}",
                    size(memory),
                    f"{len(shown.files)}",
                    f"{len(stored.files)}",
                    size(shown.bytes),
                    size(stored.bytes - shown.bytes),
                    duration(statistics.median(times)),
                    duration(max(times)),
                    duration(spent / len(commits)),
                ]
            )
            say(", ".join(rows[-1]))
    header = ["After", "Rows", "Memory", "Published files", "Stored files", "Published size"]
    print_table(
        f"Following {SLOW_RATE:,} events a second",
        [*header, "Disk overhead", "Median commit", "Slowest commit", "CPU a commit"],
        rows,
    )
