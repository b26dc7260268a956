"""Topics, where a test needs more than a case's steps. tests/cases/kafka has the rest."""

import contextlib
import json
import random
import re
import sqlite3

import pytest

from harness.kafka import PASSWORD, USER, Broker, Topic
from harness.program import wait_until
from harness.readers import READERS, attach_ducklake, read_with_duckdb
from harness.servers import HOST, free_port


def column(tarn, name, table="t"):
    return [value for (value,) in tarn.query(f"SELECT {name} FROM {table} ORDER BY ALL")]


def count(tarn, table="t"):
    answer = tarn.run("-csv", f"SELECT count(*) FROM {table}", code=None)
    return int(answer.out.split()[-1]) if answer.code == 0 else None


def numbered(first, end):
    return [f'{{"id":{number}}}' for number in range(first, end)]


def stop(tarn, process):
    process.terminate()
    return tarn.finish(process)


def test_transactions(tarn):
    topic = Topic()
    producer = topic.broker.producer(**{"transactional.id": topic.name})
    producer.init_transactions()

    def transact(value, end):
        producer.begin_transaction()
        topic.put({"v": value}, producer=producer)
        producer.flush()
        end()

    transact("a", producer.commit_transaction)
    transact("b", producer.abort_transaction)
    transact("c", lambda: None)
    tarn.sync(topic.address, "--as", "t")
    assert column(tarn, "v") == ["a"]

    producer.commit_transaction()
    transact("d", producer.abort_transaction)
    wait_until(lambda: topic.offsets() == [8], "the last marker is written")
    tarn.sync()
    assert column(tarn, "v") == ["a", "c"]
    assert tarn.run("status", "--json").json()["tables"][0]["lag_messages"] == 0


def test_gaps_from_compaction_are_no_error(tarn):
    topic = Topic(cleanup_policy="compact", segment_ms=100, min_cleanable_dirty_ratio=0)
    topic.send({"v": 0}, key="k")
    tarn.sync(topic.address, "--as", "t")
    topic.send(*({"v": v} for v in range(1, 10)), key="k")

    def is_compacted():
        topic.send({"v": -1}, key="roll")
        sql = "SELECT v FROM c WHERE _key = 'k'"
        return tarn.query(sql, "--from", f"c={topic.address}") == [(9,)]

    wait_until(is_compacted, "the topic is compacted")
    tarn.sync()
    tarn.sync("--full")
    assert tarn.query("SELECT v FROM t WHERE _key = 'k' ORDER BY v") == [(0,), (9,)]
    tarn.run("verify")


def cut_back(tarn, topic):
    """Empties the topic, which to the lake keeps its id, as after a broker is restored."""
    topic.recreate()
    with contextlib.closing(sqlite3.connect(tarn.lake / ".tarn/catalog.sqlite")) as db, db:
        for (text,) in db.execute("SELECT checkpoint FROM tarn_version").fetchall():
            without_id = re.sub(r'"\.\S{22} ', '". ', text)
            db.execute(
                "UPDATE tarn_version SET checkpoint = ? WHERE checkpoint = ?", [without_id, text]
            )


@pytest.mark.parametrize("end", [102, 103, 105], ids=["shorter", "as long", "longer"])
def test_a_log_that_was_cut_back_and_written_again(tarn, end):
    topic = Topic()
    topic.send(*numbered(0, 2), timestamp=1000)
    topic.send(*numbered(2, 5), timestamp=3000)
    for name in ("t", "gap"):
        tarn.sync(topic.address, "--as", name)
    cut_back(tarn, topic)
    topic.send(*numbered(0, 2), timestamp=1000)
    topic.send(*numbered(100, end), timestamp=2000)
    assert "was cut back after it was read up to offset 4" in tarn.sync("--table", "t", code=1).err
    assert "was cut back" in tarn.sync("--table", "gap", "--accept-gap").err
    tarn.sync("--table", "t", "--full")
    topic.send({"id": 200})
    tarn.sync()
    assert column(tarn, "id") == [*range(5), *range(100, end), 200]
    assert column(tarn, "id", "gap") == [*range(5), *range(103, end), 200]


def send_then_abort(topic, value, aborted, **options):
    """Commits one message, and aborts others. Each transaction ends in a marker."""
    producer = topic.broker.producer(**{"transactional.id": topic.name})
    producer.init_transactions()
    producer.begin_transaction()
    topic.put(value, producer=producer, **options)
    producer.commit_transaction()
    producer.begin_transaction()
    for other in numbered(0, aborted):
        topic.put(other, producer=producer)
    producer.flush()
    producer.abort_transaction()
    wait_until(lambda: topic.offsets() == [aborted + 3], "the markers are written")


@pytest.mark.parametrize(("aborted", "later"), [(1, 0), (400, 0), (400, 3)])
def test_offsets_without_a_committed_message_hide_no_cut(tarn, aborted, later):
    topic = Topic()
    topic.send(*numbered(0, aborted + 3), timestamp=1000)
    tarn.sync(topic.address, "--as", "t")
    cut_back(tarn, topic)
    send_then_abort(topic, {"id": 1000}, aborted)
    topic.send(*numbered(0, later))
    assert "was cut back" in tarn.sync(code=1).err


def test_a_look_further_back_reads_nothing_twice(tarn):
    """The log is as if compaction had left only its first message."""
    topic = Topic()
    topic.send(*numbered(0, 403), timestamp=1000)
    tarn.sync(topic.address, "--as", "t")
    cut_back(tarn, topic)
    send_then_abort(topic, {"id": 0}, 400, timestamp=1000)
    for first in (403, 1403):
        topic.send(*numbered(first, first + 1000))
        tarn.sync()
    assert column(tarn, "id") == list(range(2403))


def test_a_kill_at_any_step_leaves_each_message_once(tarn):
    topic = Topic(partitions=2)
    topic.send({"id": -1}, "bad")
    tarn.sync(topic.address, "--as", "t")
    moments = [(".tarn/data/t", "*.data"), (".tarn", "*-journal"), ("t", "*.parquet")] * 3
    for turn, (folder, pattern) in enumerate(moments):
        topic.send(*numbered(turn * 1000, turn * 1000 + 1000), "bad", partition=turn % 2)
        before = set((tarn.lake / folder).glob(pattern))
        process = tarn.start("sync")
        while process.poll() is None and set((tarn.lake / folder).glob(pattern)) <= before:
            pass
        process.kill()
        tarn.finish(process, code=None)
        whole = [(1 + 1000 * done, 1 + done) for done in (turn, turn + 1)]
        assert (count(tarn), count(tarn, "t_rejects")) in whole
        tarn.sync("--threads", 1)
    ids = read_with_duckdb(tarn.lake / "t")["id"].to_pylist()
    assert sorted(ids) == list(range(-1, 1000 * len(moments)))
    assert count(tarn, "t_rejects") == 1 + len(moments)
    assert not topic.broker.admin.list_consumer_groups().result().valid


def test_follow_takes_new_partitions_and_fields_and_commits_on_sigterm(tarn):
    topic = Topic(partitions=2)
    follower = tarn.start("sync", topic.address, "--as", "t", "--follow")
    topic.send(*numbered(0, 10))
    wait_until(lambda: count(tarn) == 10, "the first messages are in")
    topic.grow(3)
    topic.send({"id": 10, "late": True}, partition=2)
    wait_until(lambda: count(tarn) == 11, "the new partition is in")
    topic.send(*numbered(11, 20), partition=1)
    assert "error" not in stop(tarn, follower).err
    assert column(tarn, "id") == list(range(20))
    assert len(tarn.published("t")) == 1
    assert not any((tarn.lake / ".tarn/positions").rglob("*/*"))


def test_a_sync_stops_at_the_offsets_that_it_saw_first(tarn):
    topic = Topic(partitions=2)
    topic.send(*numbered(0, 50_000))
    process = tarn.start("sync", topic.address, "--as", "t")
    sent = 50_000
    while process.poll() is None:
        topic.send(*numbered(sent, sent + 100), partition=sent // 100 % 2)
        sent += 100
    tarn.finish(process)
    topic.send(*numbered(sent, sent + 5))
    (status,) = tarn.run("status", "--json").json()["tables"]
    assert status["lag_messages"] == sent + 5 - status["rows"] >= 5
    assert "messages behind" in tarn.run("status").out
    tarn.sync()
    assert column(tarn, "id") == list(range(sent + 5))


def test_follow_goes_on_after_a_restart_of_the_broker(tarn):
    (tarn.folder / "broker").mkdir()
    broker = Broker.prepare(tarn.folder / "broker")
    with broker.running():
        topic = Topic(broker=broker)
        topic.send(*numbered(0, 5))
        follower = tarn.start("sync", topic.address, "--as", "t", "--follow")
        wait_until(lambda: count(tarn) == 5, "the first messages are in")
    wait_until(lambda: tarn.run("status", "--check", code=None).code == 3, "status tells of it")
    with broker.running():
        topic.send(*numbered(5, 10))
        wait_until(lambda: count(tarn) == 10, "the later messages are in")
        assert "cannot reach Kafka" in stop(tarn, follower).err
        tarn.run("status", "--check")
    assert column(tarn, "id") == list(range(10))


def test_start(tarn):
    topic = Topic(partitions=2)
    for day in (1, 2, 3):
        topic.send({"day": day}, timestamp=day * 86_400_000)
    topic.send({"day": 0}, timestamp=1, partition=1)
    tarn.sync(topic.address, "--as", "t", "--start", "1970-01-03")
    assert tarn.query("SELECT day, epoch(_time) / 86400 FROM t ORDER BY ALL") == [(2, 2), (3, 3)]
    tarn.sync("--full")
    tarn.run("verify")
    assert column(tarn, "day") == [2, 3]
    tarn.sync("--start", "earliest")
    assert column(tarn, "day") == [0, 1, 2, 3]


def test_tls_and_sasl_with_no_secret_stored(tarn):
    topic = Topic()
    topic.send({"id": 1})
    host = f"{HOST}:{topic.broker.secure_port}"
    address = f"kafka://{host}/{topic.name}"
    (tarn.folder / "ca.pem").write_bytes(topic.broker.certificate.read_bytes())
    settings = ["security.protocol=SASL_SSL", "sasl.mechanism=PLAIN", f"sasl.username={USER}"]
    login = [word for setting in settings for word in ("--option", setting)]
    trust, secret = (
        ["--option", "ssl.ca.location=ca.pem"],
        ["--option", f"sasl.password={PASSWORD}"],
    )

    said = [tarn.sync(address, *login, *secret, code=1)]
    assert "certificate verify failed" in said[-1].err
    said += [tarn.sync(address, *login, *trust, "--option", f"sasl.password={PASSWORD}!", code=1)]
    assert "Authentication failed" in said[-1].err
    said += [tarn.sync(address, "--as", "t", *login, *trust, *secret)]
    assert "--password-env" in tarn.sync(code=1).err
    topic.send({"id": 2})
    said += [tarn.sync("--lake", tarn.lake, *secret, cwd="/")]
    said += [tarn.sync("--password-env", "SECRET", env={"SECRET": PASSWORD})]
    said += [tarn.run("verify", env={"SECRET": PASSWORD}), tarn.run("status", "--json")]
    in_url = f"kafka://{USER}:{PASSWORD.replace('@', '%40')}@{host}/{topic.name}"
    said += [tarn.sync(in_url, "--as", "u", *trust)]
    assert column(tarn, "id") == column(tarn, "id", "u") == [1, 2]
    assert not any("w0rd" in each.out + each.err for each in said)
    assert not any(b"w0rd" in path.read_bytes() for path in tarn.lake.rglob("*") if path.is_file())


def test_a_broker_that_is_not_there(tarn):
    result = tarn.sync(f"kafka://ann:s3cret@{HOST}:{free_port()}/clicks", code=1)
    assert "Connection refused" in result.err
    assert "s3cret" not in result.err
    assert not tarn.published()


def test_query_from_a_topic(tarn):
    topic = Topic(partitions=2)
    topic.send({"user": {"id": 1}}, {"user": {"id": 2}}, "{", partition=1)
    source = ["--from", f"clicks={topic.address}"]
    result = tarn.run("query", "-csv", *source, "SELECT sum(user.id) AS n FROM clicks")
    assert result.out == "n\n3\n"
    assert "leaves out 1 bad row" in result.err
    assert not tarn.lake.exists()


def test_a_block_of_tarn_toml(tarn):
    topic = Topic()
    topic.send({"id": 1, "v": 1}, {"id": 1, "v": 2})
    (tarn.folder / "tarn.toml").write_text(
        f'[tables.t]\nsource = "{topic.address}"\nkey = ["id"]\nstart = "earliest"\n'
        'option = { "client.id" = "site" }\n'
    )
    tarn.sync()
    assert column(tarn, "v") == [2]


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_messages(tarn, codec):
    topic = Topic(compression_type=codec)
    topic.send(*numbered(0, 100))
    tarn.sync(topic.address)
    assert column(tarn, "id", topic.name) == list(range(100))


def test_messages_past_a_limit_are_bad_rows(tarn):
    def nested(depth):
        return '{"deep":' + "[" * (depth - 1) + "1" + "]" * (depth - 1) + "}"

    sparse = [{f"f{i}": 1 for i in range(100)}] + [{}] * 200_000
    past = {
        "nested more than 32 deep": nested(33),
        "nested more than": nested(200_000),
        "larger than 32 MiB": {"text": "x" * (32 << 20)},
        "more than 1,000,000 values": {"list": [0] * 1_000_001},
        "past 2,000 fields": {f"f{i}": 1 for i in range(100_000)},
        "counting missing fields": {"sparse": sparse},
    }
    topic = Topic()
    topic.send(*past.values(), nested(32), {"text": "x" * (2 << 20)})
    tarn.sync(topic.address, "--as", "t")
    reasons = tarn.query("SELECT reason FROM t_rejects ORDER BY _offset")
    for phrase, (reason,) in zip(past, reasons, strict=True):
        assert phrase in reason
    assert column(tarn, "_offset") == [6, 7]
    assert column(tarn, "deep" + "[1]" * 11)[0] == json.loads("[" * 20 + "1" + "]" * 20)
    assert "f0" not in read_with_duckdb(tarn.lake / "t").column_names


def random_value(rng, shape):
    """A value that fits `shape`: a dict of shapes, a list of one, or a function."""
    if rng.random() < 0.15:
        return None
    if isinstance(shape, dict):
        names = rng.sample(sorted(shape), rng.randint(0, len(shape)))
        return {name: random_value(rng, shape[name]) for name in names}
    if isinstance(shape, list):
        return [random_value(rng, shape[0]) for _ in range(rng.randint(0, 3))]
    return shape(rng)


def without_nulls(value):
    if isinstance(value, dict):
        return {name: without_nulls(each) for name, each in value.items() if each is not None}
    return [without_nulls(each) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_by_key_end_as_a_model_does(tarn, seed):
    rng = random.Random(seed)
    leaves = {
        "n": lambda rng: rng.choice([rng.randint(-9, 9)] * 9 + [rng.uniform(-1, 1) * 1e-9]),
        "big": lambda rng: rng.randint(-(10 ** rng.randint(1, 22)), 9),
        "s": lambda rng: "".join(rng.choices('a"\\\n\0é😀', k=rng.randint(0, 5))),
        "b": lambda rng: rng.random() < 0.5,
    }
    shape = leaves | {"o": leaves | {"l": [leaves]}, "ll": [[leaves["n"]]]}
    topic, model = Topic(partitions=3), {}
    for size in (1, 2, 3, 10, 300, 5):
        for key in rng.choices(range(40), k=size):
            model[str(key)] = value = random_value(rng, shape)
            text = value if value is None else json.dumps(value, indent=rng.choice([None, 1]))
            topic.put(text, str(key), partition=key % 3)
        topic.flush()
        tarn.sync(topic.address, "--as", "t", "--key", "_key", *rng.choice([[], [], ["--full"]]))
    expected = {key: without_nulls(value) for key, value in model.items() if value is not None}
    tables = [read(tarn.lake / "t") for read in READERS.values()]
    tables += [tarn.arrow("FROM t"), attach_ducklake(tarn.lake).sql("FROM t").to_arrow_table()]
    for table in tables:
        rows = table.drop_columns(["_partition", "_offset", "_time"]).to_pylist()
        assert {row.pop("_key"): without_nulls(row) for row in rows} == expected
        assert len(rows) == len(expected)
    tarn.run("verify")


def test_a_keyed_backlog_with_more_files_than_memory_can_describe(tarn):
    topic = Topic()
    wide = {"id": 0, "k": 0} | {f"c{n}": 0 for n in range(400)}
    rows = ({"id": n % 700, "k": n % 30, "pad": "x" * 20_000} for n in range(1, 3000))
    topic.send(*map(json.dumps, [wide, *rows]))
    tarn.sync(topic.address, "--as", "t", "--key", "id", "--partition-by", "k", "--memory", "128MB")
    last = [(n % 700, n % 30) for n in range(2300, 3000)]
    assert tarn.query("SELECT id, k FROM t ORDER BY _offset") == last
    assert len(tarn.published("t")) == 30


def test_more_keys_than_memory_holds(tarn):
    topic = Topic()
    topic.send(*(f'{{"id":{number % 400_000}}}' for number in range(500_000)))
    tarn.sync(topic.address, "--as", "t", "--key", "id", "--memory", "128MB")
    assert tarn.query("SELECT count(*), min(_offset) FROM t") == [(400_000, 100_000)]
