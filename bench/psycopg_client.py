"""Times queries through psycopg, in its own environment: URL, `text` or `binary`, and the queries.

It prints a line of JSON for each, with the seconds until libpq has the rows and until Python has.
"""

import json
import sys
import time

import psycopg  # type: ignore[import-not-found]

url, form, *queries = sys.argv[1:]
with psycopg.connect(url, autocommit=True, options="-c timezone=UTC") as connection:
    for sql in queries:
        began = time.perf_counter()
        cursor = connection.execute(sql, binary=form == "binary")
        received = time.perf_counter() - began
        rows = cursor.fetchall()
        fetched = time.perf_counter() - began
        digest = sum(hash(row) for row in rows)
        report = {"received": received, "fetched": fetched, "count": len(rows), "digest": digest}
        sys.stdout.write(json.dumps(report | {"first": rows[:100]}, default=str) + "\n")
        del rows, cursor
