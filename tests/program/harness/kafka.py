"""A Kafka broker, and topics on it."""

import contextlib
import functools
import json
import re
import shlex
import subprocess
import uuid
from pathlib import Path

from harness import servers
from harness.one_table import OneTable
from harness.program import PATIENCE_SECONDS, ROOT, wait_until
from harness.servers import HOST

USER, PASSWORD = "ann", "p@ss,w0rd"
ENVELOPE = ("_key", "_partition", "_offset", "_time")


def client_library(module="confluent_kafka"):
    return servers.driver(module, "kafka")


class Broker:
    """It takes anyone on `port`, and USER with PASSWORD under TLS on `secure_port`."""

    def __init__(self, folder, port, secure_port, controller_port):
        self.folder = Path(folder)
        self.port, self.secure_port, self.controller_port = port, secure_port, controller_port
        self.certificate = self.folder / "certificate.pem"
        self.settings = {"bootstrap.servers": f"{HOST}:{port}", "log_level": 0}
        self.settings["enable.metrics.push"] = False

    @classmethod
    def prepare(cls, folder):
        openssl = servers.install("kafka") / "bin/openssl"
        broker = cls(folder, *(servers.free_port() for _ in range(3)))
        subject = ["-subj", "/CN=tarn", "-addext", f"subjectAltName=IP:{HOST}"]
        key = folder / "key.pem"
        make = [openssl, "req", "-x509", "-newkey", "rsa:2048", "-noenc", *subject]
        make += ["-keyout", key, "-out", broker.certificate]
        subprocess.run(make, check=True, capture_output=True)
        key.write_text(key.read_text() + broker.certificate.read_text())
        return broker

    def command(self):
        ports = {"PLAINTEXT": self.port, "SASL_SSL": self.secure_port}
        ports["CONTROLLER"] = self.controller_port
        login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
        return [
            ROOT / "tools/kafka-broker",
            str(self.port),
            str(self.controller_port),
            "listeners=" + ",".join(f"{name}://{HOST}:{port}" for name, port in ports.items()),
            "listener.security.protocol.map=CONTROLLER:PLAINTEXT,"
            + ",".join(f"{name}:{name}" for name in ("PLAINTEXT", "SASL_SSL")),
            "ssl.keystore.type=PEM",
            "ssl.keystore.location=key.pem",
            "sasl.enabled.mechanisms=PLAIN",
            f'listener.name.sasl_ssl.plain.sasl.jaas.config={login} user_{USER}="{PASSWORD}";',
            "log.retention.ms=-1",
            "log.cleaner.backoff.ms=200",
            f"message.max.bytes={40 << 20}",
        ]

    def is_ready(self):
        return servers.listens(self.port) and bool(self.admin.list_topics(timeout=60).brokers)

    def new_admin(self):
        return client_library("confluent_kafka.admin").AdminClient(self.settings)

    @functools.cached_property
    def admin(self):
        return self.new_admin()

    def producer(self, **settings):
        settings |= {"linger.ms": 2, "message.max.bytes": 40 << 20, "enable.idempotence": True}
        return client_library().Producer(self.settings | {"retry.backoff.ms": 10} | settings)

    @contextlib.contextmanager
    def running(self):
        """For a broker of one test's own."""
        with (
            (self.folder / "server.log").open("a") as log,
            subprocess.Popen(self.command(), cwd=self.folder, stdout=log, stderr=log) as process,
        ):
            try:
                wait_until(self.is_ready, "Kafka is ready")
                yield
            finally:
                process.terminate()


@functools.cache
def shared_broker():
    def start():
        broker = Broker.prepare(servers.new_folder("kafka", user={}))
        servers.start(broker.command(), broker.folder, broker.is_ready, "KILL", user={})
        return json.dumps(
            [str(broker.folder), broker.port, broker.secure_port, broker.controller_port]
        )

    return Broker(*json.loads(servers.once("kafka", start)))


def results(futures):
    return [future.result(PATIENCE_SECONDS) for future in futures.values()]


class Topic:
    def __init__(self, partitions=1, broker=None, **config):
        self.broker = broker or shared_broker()
        self.name = f"t{uuid.uuid4().hex}"
        self.address = f"kafka://{HOST}:{self.broker.port}/{self.name}"
        self.config = {name.replace("_", "."): str(value) for name, value in config.items()}
        self._create(partitions)

    def _create(self, partitions):
        wanted = client_library("confluent_kafka.admin").NewTopic
        results(
            self.broker.admin.create_topics([wanted(self.name, partitions, config=self.config)])
        )
        self._await(partitions)

    def _await(self, partitions):
        def is_served():
            with contextlib.suppress(client_library().KafkaException):
                return len(self.offsets(partitions)) == partitions
            return False

        wait_until(is_served, "the topic has its partitions")
        self.producer = self.broker.producer()

    def offsets(self, partitions=1):
        """Where each partition ends."""
        latest = client_library("confluent_kafka.admin").OffsetSpec.latest()
        places = {client_library().TopicPartition(self.name, i): latest for i in range(partitions)}
        admin = self.broker.new_admin()  # An old one keeps to the partitions that it knows.
        return [each.offset for each in results(admin.list_offsets(places))]

    def put(self, value, key=None, producer=None, partition=0, **more):
        """Starts to send bytes, text, None for a tombstone, or anything else as JSON."""
        if not isinstance(value, bytes | str | None):
            value = json.dumps(value)
        producer = self.producer if producer is None else producer
        if len(producer) > 50_000:
            producer.flush()
        producer.produce(self.name, value, key, partition=partition, **more)

    def flush(self):
        assert self.producer.flush(PATIENCE_SECONDS) == 0

    def send(self, *values, **options):
        for value in values:
            self.put(value, **options)
        self.flush()

    def grow(self, partitions):
        wanted = client_library("confluent_kafka.admin").NewPartitions(self.name, int(partitions))
        results(self.broker.admin.create_partitions([wanted]))
        self._await(int(partitions))

    def forget(self, before, partition=0):
        """As retention does."""
        place = client_library().TopicPartition(self.name, int(partition), int(before))
        admin = self.broker.new_admin()
        results(admin.delete_records([place]))

    def destroy(self):
        results(self.broker.admin.delete_topics([self.name]))
        wait_until(lambda: self.name not in self.broker.admin.list_topics().topics, "it is gone")

    def recreate(self, partitions=1):
        self.destroy()
        self._create(int(partitions))


class KafkaTopic(Topic):
    """A case's source whose steps are messages. tests/cases/README.md describes them."""

    def __init__(self, folder, name):
        super().__init__()

    def execute(self, script):
        for line in script.splitlines():
            if line.startswith("!"):
                self.flush()
                action, *words = shlex.split(line[1:])
                getattr(self, action)(*words)
                continue
            form = r"(?:(\d+) times )?(?:@(\d+) )?(?:(\S+) => ?)?(.*)"
            count, partition, key, value = re.fullmatch(form, line).groups()
            for number in range(int(count or 1)):
                parts = (self._bytes(part, number) for part in (value, key))
                self.put(*parts, partition=int(partition or 0))
        self.flush()

    @staticmethod
    def _bytes(text, number):
        if text in (None, "NULL"):
            return None
        if re.fullmatch(r"x'\w*'", text):
            return bytes.fromhex(text[2:-1])
        return text.replace("$i", str(number)).encode()

    def close(self):
        self.flush()


class KafkaChanges(OneTable):
    """A case's database of one table, whose changes reach a topic: rows by key, and tombstones."""

    hidden_columns = ENVELOPE

    def __init__(self, folder, name):
        self.topic = Topic(partitions=2)
        self.address = self.topic.address
        super().__init__()
        self.sent = {}

    def publish(self):
        (_, *names), rows = self.select(f'SELECT rowid, * FROM "{self.table}"')
        now = {rowid: dict(zip(names, row, strict=True)) for rowid, *row in rows}
        for rowid in sorted(now | self.sent):
            if now.get(rowid) != self.sent.get(rowid):
                self.topic.put(now.get(rowid), str(rowid), partition=rowid % 2)
        self.topic.flush()
        self.sent = now

    def options_for(self, words):
        return ["--key", "_key", *super().options_for(words)]
