"""Queries through asyncpg, which asks for each parameter's type and takes every value in binary."""

import asyncio
import datetime
import subprocess
import sys

import asyncpg  # type: ignore[import-not-found]


async def main() -> None:
    async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
        sql = "SELECT id, id FROM orders WHERE id = ANY($1) AND placed < $2 AND note <> $3 LIMIT $4"
        when = datetime.datetime(2030, 1, 1, tzinfo=datetime.UTC)
        print([list(row.items()) for row in await pool.fetch(sql, [2, 3], when, "", 5)])
        print([await pool.fetchval("SELECT $1", text) for text in ("a", None)])
        print(await pool.fetchval("SELECT DATE '2026-01-02' - $1", 1))
        # The driver keeps the statement, whose column the command on the command line changes.
        print(await pool.fetchval("SELECT id FROM big_orders"))
        subprocess.run(sys.argv[1:], check=True, capture_output=True)
        print(await pool.fetchval("SELECT id FROM big_orders"))


asyncio.run(main())
