"""Eight shards whose old rows are pruned but stay in the lake, and a query over all of them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from bench.equality import check_tree, digest, scan
from bench.process import CORES, Run
from bench.programs import Tree
from bench.queries import FRESH, Query, compare
from bench.report import duration, goal, print_table, size
from bench.setting import Setting
from bench.source import ChangingSource
from bench.tables import REGIONS, VIDEOS

# At most one row a second, so that a video and a time make a key.
SHARD = replace(
    VIDEOS,
    rows=5_000_000,
    columns=tuple(column for column in VIDEOS.columns if column.name != "region"),
)

WEEK_ON_WEEK = Query(
    """SELECT channel_id,
              coalesce(sum(view_count) FILTER (event_date >= DATE '2026-06-23'), 0) AS this_week,
              coalesce(sum(view_count) FILTER (event_date < DATE '2026-06-23'), 0) AS last_week,
              this_week - last_week AS growth
       FROM {videos} WHERE event_date >= DATE '2026-06-16'
       GROUP BY channel_id ORDER BY growth DESC, channel_id"""
)


def measure(setting: Setting) -> None:
    table, lake = SHARD.scaled(setting.scale), setting.lake

    def make_shard(region: str) -> ChangingSource:
        return setting.changing_source(table, f"sites/{region}/app.db", REGIONS.index(region) + 1)

    with ThreadPoolExecutor(CORES) as pool:
        shards = dict(zip(REGIONS, pool.map(make_shard, REGIONS), strict=True))

    rows = []
    tree = Tree({})

    def record(name: str, run: Run) -> None:
        nonlocal tree
        before, tree = tree, lake.tree(table.name)
        sizes = [run.memory, tree.without(before).bytes, tree.bytes]
        rows.append([name, duration(run.seconds), *map(size, sizes), f"{len(tree.files):,}"])

    sites = setting.scratch / "sites/{region}/app.db"
    keeping = ["--keep-deleted", "--key", "video_id,fetched_at"]
    record("first", lake.first_sync(sites, *table.sync_options(), *keeping))
    record("no change", lake.sync())

    for shard in shards.values():
        shard.append(table.rows // 2000)
    scans = [f"SELECT *, '{r}' AS region FROM ({scan(table, s.path)})" for r, s in shards.items()]
    all_rows_ever = digest(table, " UNION ALL ".join(scans))
    for shard in shards.values():
        shard.delete("fetched_at < '2026-04-02'")
    record("each shard gains an hour and prunes a day", lake.sync())
    check_tree(table, lake.folder / table.name, all_rows_ever)

    print_table(
        f"Eight shards with `--keep-deleted`: {8 * table.rows:,} rows",
        ["Sync", "Time", "Peak memory", "Written", "Table", "Files"],
        rows,
    )
    runs = compare("This week beside last, per channel, over all shards", WEEK_ON_WEEK, setting)
    print(f"\n{goal('Under a second', runs[FRESH].seconds < 1)}.")
