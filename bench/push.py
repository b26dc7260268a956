"""A first push and later ones, beside `rclone sync` with the best of some settings."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bench import s3_server
from bench.process import BenchError, Command, Run, run, run_writer, typical
from bench.programs import ROOT
from bench.report import duration, goal, print_table, ratio, say, size
from bench.s3_server import rclone
from bench.servers import HOST, free_ports, listening
from bench.setting import Setting
from bench.tables import VIDEOS


@dataclass(frozen=True)
class Server:
    name: str
    url: str  # As tarn names it.
    remote: str  # As rclone does.
    command: Callable[[Command], Command]  # Adds the environment.
    tunings: list[str]  # Of rclone. A changed file has a new name, so sizes tell it enough.


def to_s3(setting: Setting) -> None:
    lean = "--size-only --fast-list --s3-no-check-bucket --s3-no-head --s3-disable-checksum"
    tunings = [f"{lean} --transfers {n} --checkers {n}" for n in (4, 16, 32)]
    with s3_server.running(setting.scratch / "server") as s3:
        measure(setting, Server("S3", s3.url, f":s3:{s3_server.BUCKET}", s3.command, tunings))


def to_ftp(setting: Setting) -> None:
    run([ROOT / "tools/unpack-debs", "proftpd"])
    (port,) = free_ports(1)
    secret = run(rclone("obscure", "secret")).output.strip()
    start: Command = [ROOT / "tools/ftp-server", ROOT / ".deps/proftpd", str(port), "me"]
    server = Server(
        "FTP",
        f"ftp://me:secret@{HOST}:{port}/tree",
        f":ftp,host={HOST},port={port},user=me,pass={secret}:tree",
        lambda command: command,
        [f"--size-only --transfers {n} --checkers {n}" for n in (4, 8)],
    )
    with listening(["env", "FTP_PASSWORD=secret", *start], setting.scratch / "server", port):
        measure(setting, server)


def measure(setting: Setting, server: Server) -> None:
    table, lake = VIDEOS.scaled(setting.scale), setting.lake
    source, folder = setting.changing_source(table), lake.folder / table.name
    lake.first_sync(source.path, *table.sync_options())

    def push(place: str, files: int) -> Run:
        words = ["push", table.name, "--json", "--to", f"{server.url}/{place}"]
        result = run_writer(server.command(lake.command(*words)))
        if (sent := json.loads(result.output)["tables"][0]["files_sent"]) != files:
            raise BenchError(f"the push sent {sent} files, not {files}")
        return result

    def sync(place: str, tuning: str) -> Run:
        words: Command = [folder, f"{server.remote}/{place}", *tuning.split()]
        return run_writer(server.command(rclone("sync", *words)))

    def fastest(attempt: Callable[[str], Run]) -> str:
        best = min(server.tunings, key=lambda tuning: attempt(tuning).seconds)
        say(f"rclone is fastest with {best}")
        return best

    def contents(place: str) -> list[str]:
        """Each file's hash and folder. A pushed one keeps the name of the one that it replaced."""
        lines = run(server.command(rclone("md5sum", "--download", place))).output.splitlines()
        return sorted(line.rpartition("/")[0] for line in lines)

    def change() -> None:
        source.update(source.any_row())
        lake.sync()

    tree = lake.tree(table.name)
    tuning = fastest(lambda each: sync(f"trial{server.tunings.index(each)}", each))
    turns = range(setting.runs)
    first = [(push(f"tarn{n}", len(tree.files)), sync(f"rclone{n}", tuning)) for n in turns]
    tuning = fastest(partial(sync, "rclone0"))
    one, none = [], []
    for _ in range(3 * setting.runs):
        change()
        one.append((push("tarn0", 1), sync("rclone0", tuning)))
        none.append((push("tarn0", 0), sync("rclone0", tuning)))
    for place in (f"tarn0/{table.name}", "rclone0"):
        if contents(f"{server.remote}/{place}") != contents(str(folder)):
            raise BenchError(f"{place} differs from the lake")

    rows, leads = [], []
    for name, pairs in {"first": first, "one partition changed": one, "no change": none}.items():
        ours, theirs = (typical(each) for each in zip(*pairs, strict=True))
        leads.append(theirs.seconds / ours.seconds)
        times = [duration(ours.seconds), duration(theirs.seconds), ratio(leads[-1])]
        busy = [duration(ours.processor_seconds), duration(theirs.processor_seconds)]
        rows.append([name, *times, *busy, size(ours.memory), size(theirs.memory)])
    print_table(
        f"A push to {server.name}: {size(tree.bytes)} in {len(tree.files):,} files",
        ["Push", "tarn", "rclone", "Lead", "tarn's CPU", "rclone's", "tarn's memory", "rclone's"],
        rows,
    )
    goals = [goal("First no slower", leads[0] >= 1), goal("one partition 2x", leads[1] >= 2)]
    print(f"\n{'; '.join(goals)}.")
