"""Nexmark: three Kafka topics, and a materialized view for each query."""

import json
import shutil
import statistics
from pathlib import Path
from typing import Any

from bench import kafka_server
from bench.nexmark.events import TOPICS, write_events
from bench.process import run
from bench.report import duration, print_table
from bench.setting import Setting

BACKLOG = 2_000_000
BATCH = 100_000


def measure(setting: Setting) -> None:
    lake = setting.lake
    backlog, batch = (max(round(n * setting.scale), 1000) for n in (BACKLOG, BATCH))
    with kafka_server.running(setting.scratch / "kafka") as kafka:

        def produce(first: int, count: int) -> None:
            for topic, lines in write_events(setting.scratch, first, count).items():
                kafka.produce(topic, lines)

        def sync() -> dict[str, Any]:
            report = json.loads(lake.sync("--json").output)
            views: dict[str, Any] = {view["view"]: view for view in report["views"]}
            return views | {"tables": sum(table["seconds"] for table in report["tables"])}

        for topic in TOPICS:
            kafka.create(topic, 1)
        produce(0, backlog)
        config = Path(shutil.copy(Path(__file__).with_name("tarn.toml"), setting.scratch))
        tables = "".join(f'[tables.{t}]\nsource = "{kafka.url(t)}"\n' for t in TOPICS)
        config.write_text(tables + config.read_text())
        built, rounds = sync(), []
        for turn in range(setting.runs):
            produce(backlog + turn * batch, batch)
            rounds.append(sync())

    rows = []
    for name in sorted((name for name in rounds[0] if name[0] == "q"), key=lambda q: int(q[1:])):
        run(lake.command("verify", name))
        seconds = statistics.median(each[name]["seconds"] for each in rounds)
        last, first = rounds[-1][name], built[name]["seconds"]
        cells = [duration(first), duration(seconds), f"{round(batch / seconds, -3):,.0f}"]
        rows.append([name, last["method"], f"{last['rows']:,}", *cells])
    ingest = statistics.median(each["tables"] for each in rounds)
    print_table(
        f"Nexmark: {backlog:,} events, then batches of {batch:,}",
        ["Query", "Refresh", "Rows", "First build", "A batch", "Events a second"],
        rows,
    )
    print(f"\nThe tables took {duration(built['tables'])}, then {duration(ingest)} a batch.")
