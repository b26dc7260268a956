"""Syncs from S3: of a pushed tree, and of the same files as a pattern."""

import json

from bench import s3_server
from bench.process import BenchError, Run, run, run_writer, typical
from bench.programs import Lake
from bench.report import duration, print_table, size
from bench.setting import Setting
from bench.tables import VIDEOS


def from_s3(setting: Setting) -> None:
    table, origin = VIDEOS.scaled(setting.scale), setting.lake
    source = setting.changing_source(table)
    origin.first_sync(source.path, *table.sync_options())
    keys = ",".join(table.partition_names())
    with s3_server.running(setting.scratch / "server") as s3:
        push = s3.command(origin.command("push", "--to", s3.url))
        run(push)
        ways = {
            "pushed tree": [s3.url],
            "pattern": [f"{s3.url}/{table.name}/**/*.parquet", "--partition-by", keys],
        }
        results: dict[tuple[str, str], list[Run]] = {}
        for turn in range(setting.runs):
            lakes = {way: Lake(setting.scratch / f"{way} {turn}") for way in ways}
            for step in ("first", "no change", "one partition changed"):
                if step == "one partition changed":
                    source.update(source.any_row())
                    origin.sync()
                    run(push)
                for way, lake in lakes.items():
                    result = run_writer(s3.command(lake.command("sync", *ways[way])))
                    results.setdefault((way, step), []).append(result)
            for way, lake in lakes.items():
                if digest(lake, table.name) != digest(origin, table.name):
                    raise BenchError(f"the sync from a {way} gave other rows")
        folder = f":s3:{s3_server.BUCKET}/{table.name}"
        fetch = s3_server.rclone("copy", folder, setting.scratch / "copy", "--transfers", "8")
        results["rclone copy", "first"] = [run_writer(s3.command(fetch))]

    tree, medians = origin.tree(table.name), {name: typical(runs) for name, runs in results.items()}
    print_table(
        f"Syncs from S3: {size(tree.bytes)} in {len(tree.files):,} files",
        ["From", "Sync", "Time", "CPU", "Memory"],
        [
            [*name, duration(each.seconds), duration(each.processor_seconds), size(each.memory)]
            for name, each in sorted(medians.items(), key=lambda item: item[0][0])
        ],
    )


def digest(lake: Lake, table: str) -> object:
    sql = f"SELECT sum(hash(COLUMNS(*))) FROM {table}"
    return json.loads(run(lake.command("query", "--json", sql)).output)
