"""Syncs from MySQL, beside its peers and beside the server's own sending of the rows to nowhere."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import contest
from bench.equality import digest
from bench.first_sync import TUNINGS, Tuning
from bench.mysql_server import DATABASE, Mysql, running
from bench.process import CORES, BenchError, Command, Run, run, run_writer, typical
from bench.programs import load_scanner, quote, with_scanner
from bench.report import duration, print_table, say, size
from bench.setting import Setting
from bench.source import generated
from bench.tables import VIDEOS, Column, Table

TYPES = {"TEXT": "VARCHAR(60)", "INTEGER": "BIGINT", "DATETIME": "DATETIME"}


def attached(server: Mysql, sql: str) -> Command:
    """Attaches the database once for each core, as the scanner has one connection for each."""
    attach = "".join(f"ATTACH {quote(server.url)} AS my{n} (TYPE mysql);" for n in range(CORES))
    return with_scanner(f"{load_scanner('mysql')} {attach} {sql}")


def numbered(setting: Setting) -> str:
    """DuckDB's SQL for the rows of `videos`, with an id."""
    table = VIDEOS.scaled(setting.scale)
    scan = f"sqlite_scan({quote(generated(table, setting.inputs))}, {quote(table.name)})"
    return f"(SELECT row_number() OVER () AS id, * FROM {scan})"


def load(server: Mysql, setting: Setting) -> Table:
    """`videos` with a primary key, under a name that covers its number of rows."""
    table = VIDEOS.scaled(setting.scale)
    name = f"{DATABASE}.{table.name}_{table.rows}"
    try:
        server.execute(f"SELECT 1 FROM {name} LIMIT 0")
    except BenchError:
        say(f"loading {name}")
        file, loading = setting.scratch / "rows.tsv", f"{DATABASE}.loading"
        layout = r"DELIMITER '\t', HEADER false, QUOTE '', NULLSTR '\N'"
        run(with_scanner(f"COPY {numbered(setting)} TO {quote(file)} ({layout})"))
        kinds = (column.type.partition(" ") for column in table.columns)
        columns = [
            f"{c.name} {TYPES[kind]} {rest}"
            for c, (kind, _, rest) in zip(table.columns, kinds, strict=True)
        ]
        server.execute(f"DROP TABLE IF EXISTS {loading}")
        server.execute(f"CREATE TABLE {loading} (id BIGINT PRIMARY KEY, {', '.join(columns)})")
        server.execute(f"LOAD DATA INFILE {quote(file)} INTO TABLE {loading}")
        server.execute(f"ANALYZE TABLE {loading}")
        server.execute(f"RENAME TABLE {loading} TO {name}")
        file.unlink()
    columns_and_key = (Column("id", "BIGINT", ""), *table.columns)
    table = replace(table, name=name.partition(".")[2], columns=columns_and_key)
    send_to_nowhere(server, table)  # This brings it into memory.
    return table


def shares(table: Table) -> list[str]:
    """A query for each core."""
    bounds = [table.rows * n // CORES for n in range(CORES + 1)]
    return [
        f"{table.name} WHERE id > {low} AND id <= {high}"
        for low, high in itertools.pairwise(bounds)
    ]


def send_to_nowhere(server: Mysql, table: Table) -> Run:
    began = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        sent = sum(pool.map(server.drain, [f"SELECT * FROM {DATABASE}.{s}" for s in shares(table)]))
    if sent < 100 * table.rows:
        raise BenchError(f"the server sent only {sent} bytes")
    return Run(time.perf_counter() - began, 0, "")


def duckdb_export(tuning: Tuning, server: Mysql, table: Table, folder: Path) -> Command:
    """When it is tuned, it also reads a range of the key on each core."""
    parts = [f"FROM my{n}.{share}" for n, share in enumerate(shares(table))]
    rows = f"({' UNION ALL '.join(parts)})" if tuning.settings else f"my0.{table.name}"
    pushdown = "SET mysql_experimental_filter_pushdown = true;"
    return attached(server, pushdown + tuning.copy(table, table.with_date(rows), folder))


def connectorx_export(server: Mysql, table: Table, folder: Path) -> Command:
    selects = (f"SELECT *, date({table.dated_by}) AS event_date FROM {s}" for s in shares(table))
    return contest.connectorx(server.url, table, folder, selects)


def first_sync(setting: Setting) -> None:
    with running(setting.inputs) as server:
        table = load(server, setting)
        peers = {
            f"DuckDB, {tuning.name}": partial(duckdb_export, tuning, server, table)
            for tuning in TUNINGS
        }
        contest.first_sync(
            f"First sync of `{table.name}` from MySQL",
            table,
            setting,
            url=server.url,
            expected=digest(table, table.with_date(numbered(setting))),
            peers=peers | {"ConnectorX with pyarrow": partial(connectorx_export, server, table)},
            floor=("Sending to nowhere", partial(send_to_nowhere, server, table)),
        )


def later_syncs(setting: Setting) -> None:
    """It undoes its changes, as a copy of the table would take longer than all the rest."""
    with running(setting.inputs) as server:
        table = load(server, setting)
        name, others = f"{DATABASE}.{table.name}", ", ".join(c.name for c in table.columns[1:])
        command = setting.lake.command("sync", server.url, *table.sync_options())
        middle = f"WHERE id = {table.rows // 2}"

        def sync(checksums: str) -> Run:
            (setting.scratch / ".my.cnf").write_text(f"[tarn]\nchecksums = {checksums}\n")
            before = contest.loopback_bytes()
            result = run_writer(["env", f"HOME={setting.scratch}", *command])
            return replace(result, output=size(contest.loopback_bytes() - before))

        def change_and_sync(turn: int) -> Run:
            new = f"SELECT id + {table.rows + 5000 * turn}, {others} FROM {name}"
            server.execute(f"INSERT INTO {name} {new} WHERE id <= {min(5000, table.rows)}")
            server.execute(f"UPDATE {name} SET view_count = view_count + 1 {middle}")
            turns.append(turn)
            return sync("auto")

        turns: list[int] = []
        results = {"First sync": sync("auto")}
        for way in ("server", "client", "auto"):
            results[f"None, `checksums = {way}`"] = typical(
                [sync(way) for _ in range(setting.runs)]
            )
        try:
            changed = [change_and_sync(turn) for turn in range(setting.runs)]
            results["5,000 new rows and one update, `auto`"] = typical(changed)
            run(setting.lake.command("verify"))
        finally:
            server.execute(f"DELETE FROM {name} WHERE id > {table.rows}")
            server.execute(f"UPDATE {name} SET view_count = view_count - {len(turns)} {middle}")
    print_table(
        f"Later syncs of `{table.name}` from MySQL",
        ["Change", "Time", "On the wire"],
        [[change, duration(result.seconds), result.output] for change, result in results.items()],
    )
