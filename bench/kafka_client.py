"""Fills and counts topics. It runs in the kafka environment: HOST ACTION TOPIC [ARGUMENT...]"""

import importlib
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# These are in the kafka environment alone.
kafka, admins = map(importlib.import_module, ["confluent_kafka", "confluent_kafka.admin"])


def partitions_of(client: Any, topic: str) -> list[Any]:
    found = client.list_topics(timeout=60).topics.get(topic)
    return [kafka.TopicPartition(topic, number) for number in (found.partitions if found else ())]


def send(producer: Any, topic: str, messages: Iterable[bytes]) -> None:
    for message in messages:
        while True:
            try:
                producer.produce(topic, message)
                break
            except BufferError:
                producer.poll(0.01)


def new_producer(host: str) -> Any:
    settings = {"linger.ms": 20, "delivery.report.only.error": True, "enable.idempotence": True}
    return kafka.Producer({"bootstrap.servers": host, **settings})


def create(host: str, topic: str, partitions: str) -> None:
    admin = admins.AdminClient({"bootstrap.servers": host})
    if topic in admin.list_topics(timeout=60).topics:
        admin.delete_topics([topic])[topic].result()
    admin.create_topics([admins.NewTopic(topic, int(partitions))])[topic].result()
    while topic not in admin.list_topics(timeout=60).topics:
        time.sleep(0.05)


def count(host: str, topic: str) -> None:
    client = kafka.Consumer({"bootstrap.servers": host, "group.id": "bench"})
    print(sum(client.get_watermark_offsets(each, 60)[1] for each in partitions_of(client, topic)))


def produce(host: str, topic: str, path: str) -> None:
    producer = new_producer(host)
    with Path(path).open("rb") as lines:
        send(producer, topic, (line.rstrip(b"\n") for line in lines))
    producer.flush()


if __name__ == "__main__":
    address, action, *arguments = sys.argv[1:]
    globals()[action](address, *arguments)
