"""Times whole processes."""

import contextlib
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

type Command = Sequence[str | Path]

CORES = os.process_cpu_count() or 1
# A child's own peak memory starts from its parent's, so a small parent has to read it.
GNU_TIME = Path(sys.executable).with_name("time")


class BenchError(Exception):
    """A command failed or a result was wrong, so there is no figure to give."""


@dataclass(frozen=True)
class Run:
    seconds: float
    memory: int  # The peak resident size in bytes, or 0 if it was not watched.
    output: str
    processor_seconds: float = 0  # Likewise.


def run(command: Command) -> Run:
    began = time.perf_counter()
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if result.returncode != 0:
        words = " ".join(map(str, command))
        raise BenchError(f"{words}\nexited with {result.returncode}:\n{result.stderr}")
    return Run(seconds, 0, result.stdout)


def run_watched(command: Command) -> Run:
    """Also reads peak memory, which adds about a millisecond."""
    with tempfile.NamedTemporaryFile("r") as figures:
        result = run([GNU_TIME, "--format=%M %U %S", f"--output={figures.name}", *command])
        kilobytes, user, system = map(float, figures.read().split())
        return replace(result, memory=int(kilobytes) * 1024, processor_seconds=user + system)


def run_writer(command: Command) -> Run:
    """First flushes what others wrote, so that the command waits only for its own writes."""
    os.sync()
    return run_watched(command)


def typical(runs: Sequence[Run]) -> Run:
    """The median time, the highest memory and the last output."""
    seconds = statistics.median(each.seconds for each in runs)
    busy = statistics.median(each.processor_seconds for each in runs)
    return Run(seconds, max(each.memory for each in runs), runs[-1].output, busy)


def race[Name](commands: dict[Name, Command], rounds: int) -> dict[Name, Run]:
    """Times short commands in turn, after a round to fill caches and a round to read memory."""
    for command in commands.values():
        run(command)
    memory = {name: run_watched(command).memory for name, command in commands.items()}
    runs: dict[Name, list[Run]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            runs[name].append(run(command))
    return {name: replace(typical(runs[name]), memory=memory[name]) for name in commands}


def side_by_side(commands: Iterable[Command]) -> Command:
    """Runs them all at once, drops their output, and fails if any does."""
    jobs = "".join(f"{shlex.join(map(str, each))} >/dev/null & jobs+=($!); " for each in commands)
    return ["bash", "-ec", jobs + 'for job in "${jobs[@]}"; do wait $job; done']


@contextlib.contextmanager
def started(command: Command) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident(pid: int, *, peak: bool = False) -> int:
    """The bytes of memory that a running process has."""
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[0])
