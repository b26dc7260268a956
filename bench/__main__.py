import argparse
import os
import platform
import re
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import (
    catalog,
    change_capture,
    commands,
    dlt,
    drift,
    files,
    first_sync,
    kafka,
    later_syncs,
    mysql,
    nexmark,
    other_loads,
    postgres,
    postgres_loads,
    pull,
    push,
    queries,
    served_load,
    served_queries,
    shards,
    spark,
    views,
    writer_wait,
)
from bench.process import CORES, BenchError, run
from bench.programs import ROOT, TARN
from bench.report import duration, say
from bench.setting import Setting
from bench.shapes import SHAPES
from bench.tables import FLOATS, SCATTERED, TABLES, VIDEOS


@dataclass(frozen=True)
class Benchmark:
    name: str
    about: str
    measure: Callable[[Setting], None]
    by_default: bool = True

    def is_named(self, word: str) -> bool:
        return word in ("all", self.name, self.name.partition("-")[0])


BENCHMARKS = [
    *(
        Benchmark(f"sync-{table.name}", table.about, partial(first_sync.measure, table))
        for table in TABLES
    ),
    *(
        Benchmark(
            f"changes-{table.name}",
            f"later syncs of {table.name}, beside the first",
            partial(later_syncs.measure, table),
            by_default=table in (VIDEOS, FLOATS, SCATTERED),
        )
        for table in TABLES
    ),
    Benchmark("dlt", "a first sync from SQLite, beside dlt", dlt.measure),
    Benchmark("query", "a narrow query, fresh and repeated", queries.measure),
    Benchmark("query-shapes", "windows, subqueries and top rows", queries.shapes),
    *(
        Benchmark(
            f"commands-{shape.name}",
            f"every command and interface, up to {shape.sizes[-1]:,} {shape.unit}",
            partial(commands.measure, shape),
            by_default=shape.rounds == 0,
        )
        for shape in SHAPES
    ),
    Benchmark("catalog", "a table of a million files", catalog.measure, by_default=False),
    Benchmark("serve-repeated", "a repeated query over HTTP", served_load.repeated),
    Benchmark("serve-hold", "64 clients for ten minutes", served_load.hold, by_default=False),
    Benchmark("writer", "a site's wait for tarn, in both journal modes", writer_wait.measure),
    Benchmark("shards", "40M rows in eight shards, and a week-on-week query", shards.measure),
    Benchmark("view-refresh", "views, beside a rebuild and a MERGE", views.measure),
    Benchmark("view-growth", "the same refreshes at 40M rows", views.growth, by_default=False),
    Benchmark("nexmark", "its 23 queries as views over Kafka", nexmark.measure),
    Benchmark("drift", "files, catalog and times over 1,000 small syncs", drift.measure),
    *(
        Benchmark(
            f"postgresql-{table.name}",
            f"a first sync from PostgreSQL: {table.about}",
            partial(postgres.first_sync, table),
        )
        for table in (VIDEOS, postgres.COVERAGE)
    ),
    Benchmark("postgresql-changes", "later syncs from PostgreSQL", postgres.later_syncs),
    Benchmark("postgresql-cdc", "the lag of --cdc --follow under pgbench", change_capture.measure),
    Benchmark("postgresql-growth", "10M and 100M rows in 1GB", postgres.growth, by_default=False),
    *(
        Benchmark(
            f"spark-{table.name}",
            f"{table.name} from PostgreSQL on Spark, beside JDBC",
            partial(spark.measure, table),
        )
        for table in (VIDEOS, postgres.COVERAGE)
    ),
    Benchmark("load-postgresql", "the reference table into PostgreSQL", postgres_loads.bare),
    Benchmark("load-ledger", "decimals and dates into PostgreSQL", postgres_loads.ledger),
    Benchmark("load-indexes", "into a PostgreSQL table with two indexes", postgres_loads.indexed),
    Benchmark("load-upsert", "1M rows into 10M in PostgreSQL", postgres_loads.upsert),
    Benchmark("load-mysql", "the reference table into MySQL", other_loads.mysql),
    Benchmark("load-sqlite", "the reference table into SQLite", other_loads.sqlite),
    Benchmark("load-sqlite-ledger", "decimals and dates into SQLite", other_loads.sqlite_ledger),
    Benchmark("load-growth", "memory at 1M to 100M rows", postgres_loads.growth, by_default=False),
    Benchmark("kafka-backlog", "20M clicks from Kafka into a table and a view", kafka.backlog),
    Benchmark("kafka-lag", "from produce to the view, at 100,000 events a second", kafka.lag),
    Benchmark("kafka-follow", "30 minutes of --follow", kafka.long_follow, by_default=False),
    *(
        Benchmark(
            f"files-{ending}",
            f"{ending} files into a partitioned table",
            partial(files.measure, VIDEOS, ending),
        )
        for ending in ("csv", "parquet")
    ),
    Benchmark("serve-narrow", "the narrow query, uncached, over both ports", served_queries.narrow),
    Benchmark("serve-rows", "1M rows to psycopg, beside PostgreSQL", served_queries.many_rows),
    Benchmark("push-s3", "a first push to S3 and later ones, beside rclone", push.to_s3),
    Benchmark("push-ftp", "the same by FTP", push.to_ftp),
    Benchmark("pull-s3", "syncs from a pushed tree and from a pattern on S3", pull.from_s3),
    Benchmark("mysql-videos", "a first sync from MySQL", mysql.first_sync),
    Benchmark(
        "mysql-changes", "later syncs from MySQL, by each way to checksum", mysql.later_syncs
    ),
]


def parse_arguments() -> argparse.Namespace:
    listing = (f"  {b.name:20} {b.about}{'' if b.by_default else ' (*)'}" for b in BENCHMARKS)
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Measures tarn beside DuckDB, checks the results, and prints Markdown.",
        epilog="\n".join(["benchmarks; (*) runs only when named:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="a benchmark, a group such as sync, or all")
    add("--scale", type=float, default=1, help="a fraction of the full size, such as 0.1")
    add("--runs", type=int, default=3, help="the runs of which the median counts; default 3")
    add("--folder", type=Path, default=ROOT / "build/bench", help="for inputs and lakes")
    arguments = parser.parse_args()
    for word in arguments.names:
        if not any(benchmark.is_named(word) for benchmark in BENCHMARKS):
            parser.error(f"there is no benchmark '{word}'; --help lists them")
    if not 0 < arguments.scale <= 1:
        parser.error("--scale must be above 0 and at most 1")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    cores = f"{CORES} cores of {model[1] if model else platform.machine()}"
    return f"{cores}, with {memory / 2**30:.0f} GiB of memory"


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    print(f"{run([TARN, '--version']).output.strip()} on {describe_machine()}.", flush=True)

    failed = False
    for benchmark in BENCHMARKS:
        named = any(map(benchmark.is_named, arguments.names))
        if not (named if arguments.names else benchmark.by_default):
            continue
        began = time.monotonic()
        # No tarn.toml and no cached answer of the user's may play a part.
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=folder) as scratch:
            os.chdir(scratch)
            os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
            try:
                benchmark.measure(
                    Setting(arguments.scale, arguments.runs, folder / "inputs", Path(scratch))
                )
            except BenchError as error:
                print(f"{benchmark.name} FAILED: {error}", file=sys.stderr)
                failed = True
        say(f"{benchmark.name} took {duration(time.monotonic() - began)}")
    return int(failed)


sys.exit(main())
