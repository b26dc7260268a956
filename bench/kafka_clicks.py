"""The clients of the click benchmarks. It runs in the kafka environment: HOST ACTION TOPIC ..."""

import importlib
import itertools
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from bench.kafka_client import kafka, new_producer, partitions_of, send

USERS = 100_000
TYPES = ("CLICK", "VIEW", "CLICK", "PURCHASE", "CLICK")
PEER_BATCH = 500_000
PEER_TABLES = """
    CREATE TABLE raw_events (user_id BIGINT, user_name TEXT, event_type TEXT, timestamp TIMESTAMP);
    CREATE TABLE user_clicks (user_id BIGINT, user_name TEXT, clicks BIGINT, last_click TIMESTAMP);
    CREATE TABLE offsets (partition INTEGER PRIMARY KEY, next BIGINT);
"""
PEER_BATCH_SQL = """
    CREATE OR REPLACE TEMP TABLE batch AS FROM read_ndjson('{path}', columns = {{
        user_id: 'BIGINT', user_name: 'TEXT', event_type: 'TEXT', timestamp: 'TIMESTAMP'}});
    BEGIN;
    INSERT INTO raw_events FROM batch;
    {count};
    INSERT OR REPLACE INTO offsets VALUES {offsets};
    COMMIT;
"""
PEER_COUNTS = {
    "merge": """
        MERGE INTO user_clicks USING (
            SELECT user_id, user_name, count(*) AS clicks, max(timestamp) AS last_click
            FROM batch WHERE event_type = 'CLICK' GROUP BY ALL) AS new USING (user_id, user_name)
        WHEN MATCHED THEN UPDATE SET clicks = user_clicks.clicks + new.clicks,
            last_click = greatest(user_clicks.last_click, new.last_click)
        WHEN NOT MATCHED THEN INSERT
    """,
    # Updating most rows in place costs DuckDB far more than writing all anew.
    "rewrite": """
        CREATE OR REPLACE TABLE user_clicks AS
        SELECT user_id, user_name, sum(clicks)::BIGINT AS clicks, max(last_click) AS last_click
        FROM (FROM user_clicks UNION ALL
            SELECT user_id, user_name, 1, timestamp FROM batch WHERE event_type = 'CLICK')
        GROUP BY ALL
    """,
}


def clicks(start: float, rate: int, count: int) -> Iterator[tuple[float, list[bytes]]]:
    """The events of each 10 ms, with the time by which all of them have happened."""
    rng, types = random.Random(1), itertools.cycle(TYPES)
    users = [b'{"user_id": %d, "user_name": "user_%x", ' % (i, i * 7919) for i in range(USERS)]
    middles = {name: b'"event_type": "%s", "timestamp": "' % name.encode() for name in TYPES}
    each = rate // 100
    for tick, first in enumerate(range(0, count, each)):
        moment = datetime.fromtimestamp(round(start + tick / 100, 2), UTC)
        clock = moment.isoformat(timespec="milliseconds")[:22].encode()
        events = [
            b'%s%s%s%04dZ"}' % (user, middles[next(types)], clock, i * 10_000 // each)
            for i, user in enumerate(rng.choices(users, k=min(each, count - first)))
        ]
        yield start + (tick + 1) / 100, events


def produce(host: str, topic: str, start: str, rate: str, count: str) -> None:
    """Sends each event when its time has come, which for a `start` in the past is at once."""
    producer = new_producer(host)
    for due, events in clicks(float(start), int(rate), int(count)):
        time.sleep(max(due - time.time(), 0))
        send(producer, topic, events)
    producer.flush()


def assigned(host: str, topic: str) -> tuple[Any, int]:
    """A consumer at the start of the topic, and how many messages that has."""
    settings = {"group.id": "peer", "enable.auto.commit": False, "fetch.queue.backoff.ms": 5}
    settings |= {"queued.min.messages": PEER_BATCH, "fetch.wait.max.ms": 20}
    consumer = kafka.Consumer({"bootstrap.servers": host, **settings})
    partitions = partitions_of(consumer, topic)
    count = sum(consumer.get_watermark_offsets(each)[1] for each in partitions)
    consumer.assign([kafka.TopicPartition(topic, each.partition, 0) for each in partitions])
    return consumer, count


def take(consumer: Any, count: int) -> Iterator[list[Any]]:
    while count > 0:
        messages = consumer.consume(min(count, 2000), 60)
        count -= len(messages)
        yield messages


def discard(host: str, topic: str) -> None:
    print(sum(map(len, take(*assigned(host, topic)))))


def store(host: str, topic: str, database: str, way: str) -> None:
    """What a careful user writes today: rows, counts and offsets in one transaction a batch."""
    consumer, count = assigned(host, topic)
    with importlib.import_module("duckdb").connect(database) as connection:
        connection.execute(PEER_TABLES)
        for first in range(0, count, PEER_BATCH):
            with tempfile.NamedTemporaryFile(buffering=0, dir="/dev/shm") as lines:
                for messages in take(consumer, min(count - first, PEER_BATCH)):
                    lines.write(b"\n".join([message.value() for message in messages]) + b"\n")
                places = consumer.position(consumer.assignment())
                offsets = ", ".join(f"({place.partition}, {place.offset})" for place in places)
                parts = {"path": lines.name, "count": PEER_COUNTS[way], "offsets": offsets}
                connection.execute(PEER_BATCH_SQL.format(**parts))


if __name__ == "__main__":
    address, action, *arguments = sys.argv[1:]
    globals()[action](address, *arguments)
