"""64 clients that check each answer, half on each port. It runs in the drivers environment:
HTTP_URL POSTGRESQL_URL TOKEN CATALOG SECONDS

The table `events` holds the numbers from 1 up, and grows. An answer is stale if it has fewer rows
than the catalog, or any other answer, had before it was asked for.
"""

import contextlib
import http.client
import json
import random
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

import psycopg  # type: ignore[import-not-found]

type Ask = Callable[[int], Sequence[int]]

CLIENTS = 64
SQL = "SELECT count(*) AS a, sum(n)::BIGINT AS b, max(n) AS c FROM events WHERE n > {}"

http_url, postgresql_url, token, catalog, seconds = sys.argv[1:]
end = time.monotonic() + float(seconds)
lock = threading.Lock()
seen: set[int] = set()  # The sizes that the table has had.
answers: list[float] = []  # The seconds that each took.
faults: list[str] = []


def over_http() -> Ask:
    connection = http.client.HTTPConnection(urlsplit(http_url).netloc)

    def ask(above: int) -> Sequence[int]:
        body = json.dumps({"sql": SQL.format("?"), "params": [above]})
        connection.request("POST", "/query", body, {"Authorization": f"Bearer {token}"})
        reply = connection.getresponse()
        text = reply.read()
        assert reply.status == 200, text
        return list(json.loads(text)[0].values())

    return ask


def over_postgresql() -> Ask:
    connection = psycopg.connect(postgresql_url, autocommit=True)
    return lambda above: list(connection.execute(SQL.format("%s"), [above]).fetchone())


def client(number: int) -> None:
    choose = random.Random(number)
    try:
        ask = over_http() if number % 2 else over_postgresql()
        while time.monotonic() < end:
            time.sleep(choose.uniform(0, 2))
            with lock:
                least = max(seen, default=1)
            # Most ask the same, and the rest what no cache holds.
            above = 0 if choose.random() < 0.8 else choose.randrange(least)
            began = time.monotonic()
            count, total, last = ask(above)
            answers.append(time.monotonic() - began)
            right = [last - above, (last - above) * (last + above + 1) // 2]
            if [count, total] != right or last < least:
                faults.append(f"{count, total, last} above {above}, after {least} rows")
            with lock:
                seen.add(last)
    except Exception as error:
        faults.append(f"at {time.strftime('%T')}, {error!r}")


threads = [threading.Thread(target=client, args=[number]) for number in range(CLIENTS)]
for thread in threads:
    thread.start()
with contextlib.closing(sqlite3.connect(f"file:{catalog}?mode=ro", uri=True, timeout=60)) as db:
    while any(thread.is_alive() for thread in threads):
        latest = "SELECT row_count FROM tarn_version WHERE name = 'events' AND end_snapshot IS NULL"
        [(rows,)] = db.execute(latest).fetchall()
        with lock:
            seen.add(rows)
        time.sleep(0.02)
tally = {"commits": len(seen) - 1, "answers": len(answers), "slowest": max(answers, default=0)}
print(json.dumps(tally | {"faults": faults}))
