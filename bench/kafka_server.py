"""A Kafka broker for the benchmarks, whose topics outlast a run."""

import contextlib
import socket
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.process import BenchError, Command, run
from bench.programs import ROOT, installed


@dataclass(frozen=True)
class Kafka:
    port: int
    pid: int

    @property
    def host(self) -> str:
        return f"127.0.0.1:{self.port}"

    def url(self, topic: str) -> str:
        return f"kafka://{self.host}/{topic}"

    def client(self, action: str, topic: str, *words: str | Path, of: str = "client") -> Command:
        """A command of kafka_client.py, or of another kafka_*.py."""
        python: Command = ["env", f"PYTHONPATH={ROOT}", installed("kafka") / "bin/python"]
        return [*python, "-m", f"bench.kafka_{of}", self.host, action, topic, *words]

    def create(self, topic: str, partitions: int) -> None:
        """Replaces any topic of that name."""
        run(self.client("create", topic, str(partitions)))

    def count(self, topic: str) -> int:
        """Its messages, or 0 if there is no such topic."""
        return int(run(self.client("count", topic)).output)

    def produce(self, topic: str, lines: Path) -> None:
        """Sends each line of a file as a message."""
        run(self.client("produce", topic, lines))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


@contextlib.contextmanager
def running(folder: Path) -> Iterator[Kafka]:
    installed("kafka")
    folder.mkdir(parents=True, exist_ok=True)
    port, log = free_port(), folder / "server.log"
    command: Command = [ROOT / "tools/kafka-broker", str(port), str(free_port())]
    with (
        log.open("w") as output,
        subprocess.Popen(
            [*command, "log.retention.ms=-1"], cwd=folder, stdout=output, stderr=output
        ) as process,
    ):
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            else:
                raise BenchError(f"Kafka did not start; see {log}")
            yield Kafka(port, process.pid)
        finally:
            process.terminate()
