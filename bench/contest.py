"""A first sync, beside other programs and the source's own least time."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from bench.equality import check_tree
from bench.process import Command, Run, run_writer, typical
from bench.programs import DUCKDB, ROOT, Tree, installed
from bench.report import duration, goal, print_table, ratio, size
from bench.setting import Setting
from bench.tables import Table


def connectorx(url: str, table: Table, folder: Path, selects: Iterable[str]) -> Command:
    script, keys = ROOT / "bench/connectorx_export.py", ",".join(table.partition_names())
    return [installed("peers") / "bin/python", script, url, folder, keys, *selects]


def loopback_bytes() -> int:
    (line,) = (each for each in Path("/proc/net/dev").read_text().splitlines() if " lo:" in each)
    return int(line.split(":")[1].split()[0])


def first_sync(
    title: str,
    table: Table,
    setting: Setting,
    *,
    url: str,
    expected: str,
    peers: dict[str, Callable[[Path], Command]],
    floor: tuple[str, Callable[[], Run]] | None = None,
    aim: int = 2,
) -> None:
    """Each peer gives the command that exports the table to a folder. `expected` is its digest.
    The goal is `aim` times the speed of the fastest."""

    def export(peer: str) -> Run:
        shutil.rmtree(setting.scratch / peer, ignore_errors=True)
        return run_writer(peers[peer](setting.scratch / peer))

    # Only the fastest peer is run again, in turn with tarn.
    runs: dict[str, list[Run]] = {"tarn": []} | {peer: [export(peer)] for peer in peers}
    best = min(peers, key=lambda peer: runs[peer][0].seconds)
    floors = []
    for turn in range(setting.runs):
        runs["tarn"].append(setting.lake.first_sync(url, *table.sync_options()))
        floors += [floor[1]()] if floor else []
        runs[best] += [export(best)] if turn > 0 else []

    results = {name: typical(each) for name, each in runs.items()}
    ours, theirs, rows, trees = results["tarn"], results[best], [], {}
    for name, result in results.items():
        folder = setting.lake.folder / table.name if name == "tarn" else setting.scratch / name
        check_tree(table, folder, expected)
        tree = trees[name] = Tree.at(folder)
        lead = "" if result is ours else ratio(result.seconds / ours.seconds)
        cells = [size(result.memory), size(tree.bytes), f"{len(tree.files):,}"]
        rows.append([name.replace("DuckDB", DUCKDB.name), duration(result.seconds), lead, *cells])
    if floor:
        rows.append([floor[0], duration(typical(floors).seconds), "", "", "", ""])
    print_table(title, ["Program", "Time", "tarn's lead", "Peak memory", "Output", "Files"], rows)
    goals = [
        goal(f"{aim}x its speed", theirs.seconds >= aim * ours.seconds),
        goal("no more memory", ours.memory <= theirs.memory),
        goal("at most 5% more bytes", trees["tarn"].bytes <= 1.05 * trees[best].bytes),
    ]
    print(f"\nBeside the fastest peer, {'; '.join(goals)}.")
