"""Loads into PostgreSQL, beside DuckDB's extension and beside a COPY of ready-made rows."""

import contextlib
import shlex
from collections.abc import Iterator

from bench import loads
from bench.loads import DIGEST, Input, check_digest, race_loads, tarn_load
from bench.postgres import attached
from bench.postgres_server import Postgres, running
from bench.process import CORES, BenchError, Command, run, run_writer, side_by_side
from bench.programs import quote
from bench.report import duration, print_table, size
from bench.setting import Setting

# Every commit is durable and could be replicated, as with the server's own defaults.
DURABLE = "-c fsync=on -c wal_level=replica"
INDEXES = "CREATE INDEX ON loaded (video_id); CREATE INDEX ON loaded (channel_id, fetched_at)"


@contextlib.contextmanager
def empty_table(setting: Setting, query: str) -> Iterator[Postgres]:
    with running(setting.inputs / "loads", DURABLE) as server:
        drop = "DROP VIEW IF EXISTS bound; DROP TABLE IF EXISTS loaded"
        server.value(drop)
        run(tarn_load(f"{query} LIMIT 0", server.url, "append"))
        yield server
        server.value(drop)


def refill(server: Postgres, sql: str) -> None:
    server.value(sql)
    server.value("CHECKPOINT")


def check(server: Postgres, wanted: str) -> None:
    check_digest(attached(server, DIGEST.format("FROM pg.loaded")), wanted)


def duckdb_insert(server: Postgres, query: str, first: str = "") -> Command:
    before = f"CALL postgres_execute('pg', {quote(first)});" if first else ""
    return attached(server, f"BEGIN; {before} INSERT INTO pg.loaded {query}; COMMIT")


def floor(server: Postgres, setting: Setting, query: str) -> Command:
    """Sends files that are already in COPY's binary format, each on its own connection."""
    run(tarn_load(query, server.url, "truncate"))
    copies = []
    for n, condition in enumerate(server.page_ranges("loaded", CORES)):
        path = quote(setting.scratch / f"{n}.copy")
        server.value(f"\\copy (SELECT * FROM loaded WHERE {condition}) TO {path} (FORMAT binary)")
        copies.append(server.command(f"\\copy loaded FROM {path} (FORMAT binary)"))
    return side_by_side(copies)


def bare_table(about: str, source: Input, setting: Setting) -> None:
    query = source.query()
    first = f"{query} WHERE id = 1"
    with empty_table(setting, query) as server:

        def one_row() -> None:
            run(tarn_load(first, server.url, "truncate"))
            server.value("CHECKPOINT")

        race_loads(
            f"{source.rows:,} {about} into a bare PostgreSQL table: truncate",
            setting,
            {
                f"ready-made COPY on {CORES} connections": floor(server, setting, query),
                "tarn": tarn_load(query, server.url, "truncate"),
                "DuckDB": duckdb_insert(server, query, "TRUNCATE loaded"),
            },
            reset=lambda: refill(server, "TRUNCATE loaded"),
            check=lambda: check(server, query),
            aim=1.25,
        )
        race_loads(
            "The same, appended to a table that has a row",
            setting,
            {
                "tarn": tarn_load(query, server.url, "append"),
                "DuckDB": duckdb_insert(server, query),
            },
            reset=one_row,
            check=lambda: check(server, f"{query} UNION ALL {first}"),
            aim=1,
        )


def bare(setting: Setting) -> None:
    bare_table("rows of videos", loads.videos(setting), setting)


def ledger(setting: Setting) -> None:
    bare_table("rows of 24 decimals and 8 dates", loads.ledger(setting), setting)


def indexed(setting: Setting) -> None:
    source = loads.videos(setting)
    query = source.query()
    with empty_table(setting, query) as server:
        server.value(INDEXES)
        # A view is bound to the table itself, which rules a twin out.
        view = shlex.join(map(str, server.command("CREATE VIEW bound AS TABLE loaded")))
        load = tarn_load(query, server.url, "truncate")
        race_loads(
            f"{source.rows:,} rows of videos into a PostgreSQL table with two indexes: truncate",
            setting,
            {
                "tarn": load,
                "tarn, under a view": ["bash", "-ec", f'{view}; exec "$@"', "-", *load],
                "DuckDB": duckdb_insert(server, query, "TRUNCATE loaded"),
            },
            reset=lambda: refill(server, "DROP VIEW IF EXISTS bound; TRUNCATE loaded"),
            check=lambda: check(server, query),
            aim=2.5,
        )


def upsert(setting: Setting) -> None:
    """Every 20th row changes, and as many are new."""
    source = loads.videos(setting)
    everything = source.query("*")
    changed = f"{source.query('* REPLACE (view_count + 1 AS view_count)')} WHERE id % 20 = 0"
    added = f"{source.query(f'* REPLACE (id + {source.rows} AS id)')} WHERE id % 20 = 1"
    changes = loads.parquet(
        setting,
        "video-changes",
        source.rows // 10,
        lambda: f"FROM ({changed} UNION ALL {added}) ORDER BY hash(id)",
    )
    query = changes.query("*")
    with empty_table(setting, everything) as server:

        def reset() -> None:
            run(tarn_load(everything, server.url, "replace", "--key", "id"))
            refill(server, "VACUUM ANALYZE loaded")

        merge = (
            f"MERGE INTO pg.loaded USING ({query}) USING (id) "
            "WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"
        )
        race_loads(
            f"An upsert of {changes.rows:,} rows, half new, into {source.rows:,} in PostgreSQL",
            setting,
            {"tarn": tarn_load(query, server.url, "upsert"), "DuckDB": attached(server, merge)},
            reset=reset,
            check=lambda: check(server, f"{everything} WHERE id % 20 > 0 UNION ALL {query}"),
            aim=2,
        )


def growth(setting: Setting) -> None:
    """Three columns, so that the server's disk holds the longest."""
    lines = []
    for full in (1_000_000, 10_000_000, 100_000_000):
        rows = max(round(full * setting.scale), 1000)
        made = f"SELECT id, id % 5000 AS n, 'v' || id % 99989 AS v FROM range(1, {rows} + 1) t(id)"
        query = loads.parquet(setting, "narrow", rows, made.format).query("*")
        with empty_table(setting, query) as server:
            result = run_writer(tarn_load(query, server.url, "truncate"))
            if server.value("SELECT sum(id) FROM loaded") != str(rows * (rows + 1) // 2):
                raise BenchError("the loaded table lacks rows")
        lines.append([f"{rows:,}", duration(result.seconds), size(result.memory)])
    print_table("Memory of a load into PostgreSQL", ["Rows", "Time", "Peak memory"], lines)
