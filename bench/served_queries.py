"""Queries that `tarn serve` has not cached: a narrow one, and a million rows to psycopg."""

import json
import statistics
from typing import Any

from bench import postgres
from bench.equality import check_answers
from bench.postgres_server import running
from bench.process import BenchError, race, run
from bench.programs import DUCKDB, DUCKDB_NEXT, ROOT, installed
from bench.queries import NARROW
from bench.report import duration, goal, print_table, ratio
from bench.served import serving, through_http
from bench.setting import Setting
from bench.source import generated
from bench.tables import VIDEOS


def through_psycopg(url: str, form: str, queries: list[str]) -> list[dict[str, Any]]:
    python = ["env", "PYTHONHASHSEED=0", str(installed("drivers") / "bin/python")]
    output = run([*python, ROOT / "bench/psycopg_client.py", url, form, *queries]).output
    return [json.loads(line) for line in output.splitlines()]


def narrow(setting: Setting) -> None:
    table, lake = VIDEOS.scaled(setting.scale), setting.lake
    lake.first_sync(generated(table, setting.inputs), *table.sync_options())
    shells = {
        f"{peer.name}{note}": peer.command(NARROW.for_duckdb(lake, regions))
        for peer in (DUCKDB, DUCKDB_NEXT)
        for note, regions in (("", "*"), (", glob narrowed by hand", NARROW.regions))
    }
    peers = race(shells, setting.query_runs)
    # No two are the same, so the cache answers none.
    sql = NARROW.sql.format(videos="videos")
    queries = [f"{sql} LIMIT {100 + n}" for n in range(3 * setting.query_runs)]
    with serving(lake) as ports:
        over_http, answer = through_http(ports.http, queries)
        reports = through_psycopg(ports.postgresql, "text", queries)
    over_postgresql = statistics.median(report["fetched"] for report in reports)
    lines = [answer.splitlines()[0], *(",".join(map(str, row)) for row in reports[-1]["first"])]
    answers = {"HTTP": answer, "psycopg": "\n".join(lines)}
    check_answers(answers | {name: result.output for name, result in peers.items()})

    ours = (over_http, over_postgresql)
    print_table(
        f"One region's last week, of {table.rows:,} rows, uncached",
        ["Program", "Time", "HTTP's lead", "The PostgreSQL port's"],
        [
            ["tarn, over HTTP", duration(over_http), "", ""],
            ["tarn, to psycopg", duration(over_postgresql), "", ""],
            *(
                [name, duration(peer.seconds), *(ratio(peer.seconds / each) for each in ours)]
                for name, peer in peers.items()
            ),
        ],
    )
    fastest = min(peer.seconds for peer in peers.values())
    print(f"\nBeside the fastest DuckDB, {goal('2x its speed', 2 * max(ours) <= fastest)}.")


def many_rows(setting: Setting) -> None:
    table = VIDEOS.scaled(setting.scale / 10)
    with running(setting.inputs) as server:
        name = postgres.load(server, table, setting).name
        setting.lake.first_sync(server.url, "--table", name)
        rows, met = [], True
        with serving(setting.lake) as ports:
            for form in ("text", "binary"):
                # The first warms each server. No two are the same, so the cache answers none.
                queries = [f"SELECT * FROM {name} WHERE {n} >= 0" for n in range(setting.runs + 1)]
                ours = through_psycopg(ports.postgresql, form, queries)[1:]
                theirs = through_psycopg(server.url, form, queries)[1:]
                if len({(report["count"], report["digest"]) for report in ours + theirs}) > 1:
                    raise BenchError(f"tarn and PostgreSQL sent different rows as {form}")
                for step, label in (("received", "`execute`"), ("fetched", "with `fetchall`")):
                    a, b = (
                        statistics.median(each[step] for each in side) for side in (ours, theirs)
                    )
                    rows.append([f"{form}, {label}", duration(a), duration(b), ratio(b / a)])
                    met = met and a <= b
    header = ["Values", "tarn", "PostgreSQL", "tarn's lead"]
    print_table(f"{table.rows:,} rows to psycopg", header, rows)
    print(f"\nBeside PostgreSQL, {goal('no slower', met)}.")
