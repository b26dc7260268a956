"""PostgreSQL to Parquet on Spark: tarn's job beside Spark's own JDBC read and write."""

import json
import os
import statistics

from bench import postgres, postgres_server, s3_server
from bench.equality import check_tree
from bench.process import CORES, Command, run, typical
from bench.programs import ROOT, TARN, Tree, installed
from bench.report import duration, goal, print_table, ratio, size
from bench.setting import Setting
from bench.tables import Table


def measure(table: Table, setting: Setting) -> None:
    python = installed("spark") / "bin/python"
    with (
        postgres_server.running(setting.inputs) as server,
        s3_server.running(setting.scratch / "s3") as s3,
    ):
        table = postgres.load(server, table.scaled(setting.scale), setting)
        stored = server.bytes_of(table.name)
        expected = postgres.source_digest(server, table)  # This also brings it into memory.
        task = {
            "url": server.url,
            "jdbc_url": f"jdbc:postgresql://127.0.0.1:{server.port}/postgres?user=postgres",
            "staging": f"{s3.url}/staging",
            "table": table.name,
            "partition_by": table.partition_by(),
            "keys": table.partition_names(),
            "dated_by": table.dated_by,
            "conditions": server.page_ranges(table.name, CORES),
            "sample": server.page_ranges(table.name, 20 * CORES)[::20],
            "runs": setting.runs,
        }
        variables = [f"HOME={setting.scratch}"]
        variables += [f"{name}={os.environ[name]}" for name in ("PATH", "XDG_CACHE_HOME")]
        variables += [f"TARN_PROGRAM={TARN}", f"PYTHONPATH={ROOT}/python:{ROOT}/tools"]
        driver: Command = [
            *variables,
            python,
            "-P",
            ROOT / "bench/spark_driver.py",
            json.dumps(task),
        ]
        times = json.loads(run(s3.command(driver)).output.splitlines()[-1])
        sync = [server.url, *table.sync_options()]
        alone = typical([setting.lake.first_sync(*sync) for _ in range(setting.runs)])

    warm = {way: statistics.median(runs) for way, runs in times["later"].items()}
    rows = []
    for way, first in times["first"].items():
        folder = setting.scratch / way / table.name
        check_tree(table, folder, expected)
        tree = Tree.at(folder)
        lead = ratio(warm[way] / warm["tarn"]) if way in warm and way != "tarn" else ""
        cells = [duration(first), duration(warm[way]) if way in warm else "", lead]
        rows.append([way, *cells, size(tree.bytes), f"{len(tree.files):,}"])
    print_table(
        f"`{table.name}` from PostgreSQL on {CORES} executors: {size(stored)}",
        ["Way", "First run", "Later runs", "tarn's lead", "Output", "Files"],
        [*rows, ["`tarn sync`, without Spark", "", duration(alone.seconds), "", "", ""]],
    )
    met = goal("3x its speed", max(warm.values()) >= 3 * warm["tarn"])
    print(
        f"\nBeside the fastest way by JDBC, {met}. Spark took {duration(times['start'])} to start."
    )
