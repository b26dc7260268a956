"""Syncs from PostgreSQL, beside its peers and beside the server's own COPY to nowhere."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import contest
from bench.equality import check_tree, count_and_hash, scan
from bench.first_sync import TUNINGS, Tuning
from bench.postgres_server import Postgres, running
from bench.process import CORES, Command, Run, run, side_by_side, typical
from bench.programs import load_scanner, quote, with_scanner
from bench.report import duration, goal, print_table, say, size
from bench.setting import Setting
from bench.source import generated
from bench.tables import VIDEOS, Column, Table

# The expressions are PostgreSQL's, over three random numbers.
COVERAGE = Table(
    name="coverage",
    about="12 columns, by 56 states and 9 technologies that are unrelated to the rows' order",
    rows=10_000_000,
    columns=(
        Column("location_id", "int8", "1000000000 + a % 400000000"),
        Column("frn", "int4", "1000000 + b % 50 * (c % 47) * 7919"),
        Column("provider_id", "int4", "130000 + b % 50 * (c % 47)"),
        Column("brand_name", "text", "'Provider ' || b % 50 * (c % 47)"),
        Column("technology", "int4", "10 * (1 + c / 47 % 9)"),
        Column("download", "int4", "25 << a / 9 % 8"),
        Column("upload", "int4", "3 << a / 72 % 8"),
        Column("low_latency", "bool", "c % 5 > 0"),
        Column("customers", "text", "substr('BRX', 1 + a % 3, 1)"),
        Column("state_abbr", "text", "chr(65 + b / 50 % 56 / 8) || chr(75 + b / 50 % 8)"),
        Column("block_geoid", "text", "(1e14::int8 + a * 4657::int8)::text"),
        Column("h3_cell", "text", "'88' || to_hex(b) || 'fffff'"),
    ),
    counter="download",
    keys=("state_abbr", "technology"),
)


def attached(server: Postgres, sql: str) -> Command:
    attach = f"ATTACH {quote(server.url)} AS pg (TYPE postgres);"
    return with_scanner(f"{load_scanner('postgres')} {attach} {sql}")


def load(server: Postgres, table: Table, setting: Setting) -> Table:
    """Returns the table under its name in the server, which covers its number of rows."""
    name = f"{table.name}_{table.rows}"
    if not server.has(name):
        say(f"loading {name}")
        server.value("DROP TABLE IF EXISTS loading")
        if table.name == VIDEOS.name:
            rows = f"({scan(table, generated(table, setting.inputs))})"
            run(
                attached(
                    server, f"CREATE TABLE pg.loading AS SELECT * EXCLUDE event_date FROM {rows}"
                )
            )
        else:
            values = ", ".join(f"({c.expression})::{c.type} AS {c.name}" for c in table.columns)
            draws = ", ".join(
                f"hashint4(i # {n << 28}) & 2147483647 AS {x}" for n, x in enumerate("abc")
            )
            numbers = f"SELECT generate_series(1, {table.rows}) AS i"
            rows = f"(SELECT {draws} FROM ({numbers}) AS numbers OFFSET 0) AS draws"
            server.value(f"CREATE TABLE loading AS SELECT {values} FROM {rows}")
        server.value("VACUUM ANALYZE loading")
        server.value(f"ALTER TABLE loading RENAME TO {name}")
    return replace(table, name=name)


def source_digest(server: Postgres, table: Table) -> str:
    sql = f"SELECT {count_and_hash(table)} FROM ({table.with_date(f'pg.{table.name}')})"
    return run(attached(server, sql)).output.split()[-1]


def copy_to_nowhere(server: Postgres, table: Table) -> Run:
    selects = [
        f"SELECT * FROM {table.name} WHERE {c}" for c in server.page_ranges(table.name, CORES)
    ]
    copies = [server.command(f"COPY ({sql}) TO STDOUT (FORMAT binary)") for sql in selects]
    return run(side_by_side(copies))


def duckdb_export(tuning: Tuning, server: Postgres, table: Table, folder: Path) -> Command:
    return attached(server, tuning.copy(table, table.with_date(f"pg.{table.name}"), folder))


def connectorx_export(server: Postgres, table: Table, folder: Path) -> Command:
    select, conditions = table.with_date(table.name), server.page_ranges(table.name, CORES)
    return contest.connectorx(
        server.url, table, folder, (f"{select} WHERE {c}" for c in conditions)
    )


PEERS: dict[str, Callable[[Postgres, Table, Path], Command]] = {
    **{f"DuckDB, {tuning.name}": partial(duckdb_export, tuning) for tuning in TUNINGS},
    "ConnectorX with pyarrow": connectorx_export,
}


def first_sync(table: Table, setting: Setting) -> None:
    with running(setting.inputs) as server:
        table = load(server, table.scaled(setting.scale), setting)
        stored = server.bytes_of(table.name)
        contest.first_sync(
            f"First sync of `{table.name}` from PostgreSQL: {size(stored)}",
            table,
            setting,
            url=server.url,
            expected=source_digest(server, table),  # This also brings the table into memory.
            peers={name: partial(export, server, table) for name, export in PEERS.items()},
            floor=("`COPY` to nowhere", partial(copy_to_nowhere, server, table)),
        )


def later_syncs(setting: Setting) -> None:
    with running(setting.inputs) as server:
        original = load(server, VIDEOS.scaled(setting.scale), setting)
        table = replace(original, name="changing")
        server.value(
            f"DROP TABLE IF EXISTS changing; CREATE TABLE changing AS TABLE {original.name}"
        )
        server.value("VACUUM ANALYZE changing")
        some_row = (
            "ctid = (SELECT ctid FROM changing TABLESAMPLE SYSTEM (1) ORDER BY random() LIMIT 1)"
        )
        changes = {
            "First sync": "",
            "None, on an idle server": "SELECT 1",
            "None, but another table was written": "CREATE TEMPORARY TABLE notes ()",
            "5,000 new rows, one update, one delete": f"""
                INSERT INTO changing TABLE {original.name} LIMIT 5000;
                UPDATE changing SET view_count = view_count + 1 WHERE {some_row};
                DELETE FROM changing WHERE {some_row}""",
        }
        results = {}
        for change, sql in changes.items():
            runs = []
            for _ in range(setting.runs):
                server.value(sql or "SELECT 1")
                sync = setting.lake.sync if sql else setting.lake.first_sync
                before = contest.loopback_bytes()
                runs.append(sync(server.url, *table.sync_options()))
                sent = contest.loopback_bytes() - before
            results[change] = typical(runs).seconds, sent
        check_tree(table, setting.lake.folder / table.name, source_digest(server, table))
        server.value("DROP TABLE changing")

    (first_seconds, first_sent), _, (seconds, sent), _ = results.values()
    print_table(
        f"Later syncs of `{original.name}` from PostgreSQL",
        ["Change", "Time", "Of the first", "On the wire", "Of the first"],
        [
            [change, duration(t), f"{t / first_seconds:.1%}", size(b), f"{b / first_sent:.2%}"]
            for change, (t, b) in results.items()
        ],
    )
    goals = [
        goal("a third of the time", 3 * seconds <= first_seconds),
        goal("under 1% of the bytes", 100 * sent < first_sent),
    ]
    print(f"\nFor an unchanged table on a busy server, {'; '.join(goals)}.")


def growth(setting: Setting) -> None:
    rows = []
    with running(setting.inputs) as server:
        small = load(server, COVERAGE.scaled(setting.scale), setting)
        large = replace(small, name="tenfold", rows=10 * small.rows)
        others = ", ".join(column.name for column in small.columns[1:])
        copies = " UNION ALL ".join(
            f"SELECT location_id + {n} * 4e8::int8 AS location_id, {others} FROM {small.name}"
            for n in range(10)
        )
        server.value("DROP TABLE IF EXISTS tenfold; CREATE TABLE tenfold AS " + copies)
        server.value("VACUUM tenfold")
        for table in (small, large):
            words = [server.url, *table.sync_options(), "--memory", "1GB"]
            first = setting.lake.first_sync(*words)
            server.value("CREATE TEMPORARY TABLE notes ()")
            again = setting.lake.sync(*words)
            one_row = f"ctid = (SELECT ctid FROM {table.name} OFFSET 900 LIMIT 1)"
            server.value(f"UPDATE {table.name} SET download = download + 1 WHERE {one_row}")
            changed = setting.lake.sync(*words)
            check_tree(table, setting.lake.folder / table.name, source_digest(server, table))
            tree = setting.lake.tree(table.name)
            stored = server.bytes_of(table.name)
            cells = [duration(first.seconds), size(first.memory), size(tree.bytes)]
            cells += [f"{len(tree.files):,}", duration(again.seconds), duration(changed.seconds)]
            rows.append([f"{table.rows:,}", size(stored), *cells])
        server.value("DROP TABLE tenfold")
    print_table(
        "`coverage` from PostgreSQL under `--memory 1GB`",
        [
            "Rows",
            "Source",
            "First sync",
            "Peak memory",
            "Output",
            "Files",
            "Unchanged",
            "One update",
        ],
        rows,
    )
