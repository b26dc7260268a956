"""Loads into MySQL and into SQLite, beside DuckDB's extensions."""

from bench import loads
from bench.loads import DIGEST, Input, check_digest, race_loads, tarn_load
from bench.mysql import TYPES, attached
from bench.mysql_server import DATABASE, running
from bench.programs import quote, with_scanner
from bench.setting import Setting
from bench.tables import VIDEOS


def into_sqlite(about: str, source: Input, setting: Setting) -> None:
    query, file = source.query(), setting.scratch / "site.db"
    attach = f"ATTACH {quote(file)} AS site (TYPE sqlite);"
    types = setting.scratch / "types.duckdb"
    typed = f"ATTACH {quote(types)} AS typed; CREATE OR REPLACE TABLE typed.t AS {query} LIMIT 0;"
    as_text = "SET sqlite_all_varchar = true;"
    digest = f"INSERT INTO typed.t FROM site.loaded; {DIGEST.format('FROM typed.t')}"
    found = with_scanner(f"{as_text} {attach} {typed} {digest}")
    race_loads(
        f"{source.rows:,} {about} into a new SQLite file",
        setting,
        {
            "tarn": tarn_load(query, file, "append"),
            "DuckDB": with_scanner(f"{attach} CREATE TABLE site.loaded AS {query}"),
        },
        reset=lambda: file.unlink(missing_ok=True),
        check=lambda: check_digest(found, query),
        aim=2,
    )


def sqlite(setting: Setting) -> None:
    into_sqlite("rows of videos", loads.videos(setting), setting)


def sqlite_ledger(setting: Setting) -> None:
    into_sqlite("rows of 24 decimals and 8 dates", loads.ledger(setting), setting)


def mysql(setting: Setting) -> None:
    source = loads.videos(setting)
    query, table = source.query(), f"{DATABASE}.loaded"
    columns = ", ".join(f"{c.name} {TYPES[c.type.partition(' ')[0]]}" for c in VIDEOS.columns)
    with running(setting.scratch) as server:

        def reset() -> None:
            server.execute(f"DROP TABLE IF EXISTS {table}")
            server.execute(f"CREATE TABLE {table} ({columns})")

        race_loads(
            f"{source.rows:,} rows of videos into a bare MySQL table",
            setting,
            {
                "tarn": tarn_load(query, server.url, "truncate"),
                "tarn, appending": tarn_load(query, server.url, "append"),
                "DuckDB": attached(server, f"INSERT INTO my0.loaded {query}"),
            },
            reset=reset,
            check=lambda: check_digest(attached(server, DIGEST.format("FROM my0.loaded")), query),
            aim=2,
        )
