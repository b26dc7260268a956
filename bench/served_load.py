"""`tarn serve` under load: a repeated query as fast as it goes, and 64 clients for ten minutes."""

import itertools
import json
import statistics
import subprocess
import time

from bench import kafka_server
from bench.process import BenchError, resident, run
from bench.programs import ROOT, installed
from bench.queries import NARROW
from bench.report import duration, goal, print_table, size
from bench.served import TOKEN, serving, through_http
from bench.setting import Setting
from bench.source import generated
from bench.tables import VIDEOS

MESSAGES_A_SECOND = 200
# The last line of wrk's output counts the replies that differ from the wanted one.
WRK_SCRIPT = """
wrk.method, wrk.body, wrk.headers.Authorization = "POST", [==[{body}]==], "Bearer {token}"
wrong = 0
function response(status, _, body)
  if status ~= 200 or body ~= [==[{answer}]==] then wrong = wrong + 1 end
end
function setup(thread) only = thread end
function done(all, latency)
  local errors = all.errors.connect + all.errors.read + all.errors.write + all.errors.timeout
  print(1e6 * all.requests / all.duration, latency:percentile(99) / 1e6, only:get("wrong") + errors)
end
"""


def repeated(setting: Setting) -> None:
    table, lake = VIDEOS.scaled(setting.scale), setting.lake
    lake.first_sync(generated(table, setting.inputs), *table.sync_options())
    sql, script = NARROW.sql.format(videos="videos"), setting.scratch / "request.lua"
    seconds = 5 if setting.scale >= 0.1 else 1
    rates, rows = [], []
    with serving(lake) as ports:
        body = json.dumps({"sql": sql, "format": "csv"})
        answer = through_http(ports.http, [sql])[1]
        script.write_text(WRK_SCRIPT.format(body=body, token=TOKEN, answer=answer))
        wrk = [str(installed("wrk") / "bin/wrk"), "-t1", f"-d{seconds}", "-s", str(script)]
        for clients, headers in ((1, []), (16, []), (64, []), (16, ["-H", "Connection: close"])):
            command = [*wrk, f"-c{clients}", *headers, f"{ports.http}query"]
            results = [run(command).output.split()[-3:] for _ in range(setting.runs)]
            if any(wrong != "0" for _, _, wrong in results):
                raise BenchError(f"wrk got errors or wrong answers: {results}")
            rate, slow = (statistics.median(float(each[i]) for each in results) for i in (0, 1))
            rates.append(rate)
            label = f"{clients}{', reconnecting each time' if headers else ''}"
            rows.append([label, f"{rate:,.0f}", duration(slow)])
    header = ["Clients", "Answers a second", "99th percentile"]
    print_table("One region's last week, repeated over HTTP", header, rows)
    print(f"\nAt worst, {goal('5,000 a second', min(rates) >= 5000)}.")


def hold(setting: Setting) -> None:
    seconds = max(round(600 * setting.scale), 5)
    with kafka_server.running(setting.scratch / "kafka") as kafka:
        kafka.create("hold", 1)
        first = setting.scratch / "first.jsonl"
        first.write_text('{"n": 1}\n')
        kafka.produce("hold", first)
        setting.lake.sync(kafka.url("hold"), "--as", "events")
        catalog = setting.lake.folder / ".tarn/catalog.sqlite"
        python, script = installed("drivers") / "bin/python", ROOT / "bench/hold_clients.py"
        with (
            serving(setting.lake) as ports,
            subprocess.Popen(
                kafka.client("produce", "hold", "/dev/stdin"), stdin=subprocess.PIPE, text=True
            ) as producer,
            subprocess.Popen(
                [python, script, ports.http, ports.postgresql, TOKEN, catalog, str(seconds)],
                stdout=subprocess.PIPE,
            ) as clients,
        ):
            assert producer.stdin and clients.stdout
            numbers, memory = itertools.count(2), []
            while clients.poll() is None:
                for n in itertools.islice(numbers, MESSAGES_A_SECOND // 10):
                    producer.stdin.write(f'{{"n": {n}}}\n')
                producer.stdin.flush()
                memory.append(resident(ports.pid))
                time.sleep(0.1)
            tally = json.loads(clients.stdout.read() or "null")
    if not tally:
        raise BenchError("the clients did not start")
    fifths = itertools.batched(memory, -(-len(memory) // 5), strict=False)
    counts = [f"{count:,}" for count in (tally["commits"], tally["answers"], len(tally["faults"]))]
    print_table(
        f"64 clients for {seconds} s, while a stream commits",
        ["Commits", "Answers", "Wrong, stale or failed", "Slowest", "Peak memory in each fifth"],
        [[*counts, duration(tally["slowest"]), ", ".join(size(max(part)) for part in fifths)]],
    )
    if tally["faults"] or tally["commits"] < 2:
        raise BenchError("\n".join(tally["faults"]) or "the stream did not commit")
