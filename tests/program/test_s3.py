"""`sync`, `query` and `load` read s3:// from a real server."""

import gzip
import io
import random
import re
import sqlite3
import threading

import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from harness import s3 as server
from harness.clock import fake_clock


def save_jsonl(table, out):
    out.write("".join(f'{{"id":{i},"v":"{v}"}}\n' for i, v in rows(table)).encode())


def save_gzip(table, out):
    with gzip.open(out, "wb") as packed:
        pyarrow.csv.write_csv(table, packed)


def save_stream(table, out):
    with pa.ipc.new_stream(out, table.schema) as writer:
        writer.write(table)


FORMATS = {
    "csv": pyarrow.csv.write_csv,
    "csv.gz": save_gzip,
    "jsonl": save_jsonl,
    "parquet": lambda table, out: pq.write_table(table, out, row_group_size=20_000),
    "arrow": pyarrow.feather.write_feather,
    "arrows": save_stream,
}


def rows(table):
    return list(zip(*table.to_pydict().values(), strict=True))


def sample(count, seed=0):
    draw = random.Random(seed)
    return pa.table(
        {"id": range(count), "v": [f"x{draw.randbytes(40).hex()}" for _ in range(count)]}
    )


def saved(table, ending):
    out = io.BytesIO()
    FORMATS[ending](table, out)
    return out.getvalue()


def rows_of(tarn, columns="*"):
    tarn.run("verify")
    return tarn.query(f"SELECT {columns} FROM t ORDER BY ALL")


@pytest.fixture
def relay(tarn, s3, relay_to):
    """Stands between tarn and the server. Its `reads` are the keys that tarn has asked for."""
    relay = relay_to(s3)
    relay.reads = []
    start = re.escape(f"GET /{s3.path}/".encode())
    relay.on_request = lambda chunk: relay.reads.extend(re.findall(start + rb"(\S+)", chunk))
    tarn.env |= s3.env(port=relay.port)
    return relay


@pytest.mark.parametrize("ending", FORMATS)
def test_each_format_in_several_requests(tarn, s3, ending):
    large, small = sample(70_000), sample(3, seed=1)
    s3.put_all({f"t/a.{ending}": saved(large, ending), f"t/b.{ending}": saved(small, ending)})
    tarn.sync(f"{s3.url}/t/*")
    assert rows_of(tarn) == sorted(rows(large) + rows(small))


def test_only_objects_with_a_new_etag_are_read(tarn, s3, relay):
    s3.put_all({f"t/{name}.csv": f"v\n{name}\n" for name in "abc"})
    tarn.sync(f"{s3.url}/t/*.csv")
    relay.reads.clear()
    s3.put("t/a.csv", "v\na\n")
    assert "unchanged" in tarn.sync().err
    assert relay.reads == []

    s3.put("t/b.csv", "v\nB\n")
    s3.remove("t/c.csv")
    assert tarn.run("verify", code=3)
    relay.reads.clear()
    tarn.sync()
    assert set(relay.reads) == {b"t/b.csv"}
    assert rows_of(tarn) == [("B",), ("a",)]


def test_the_data_of_an_iceberg_table_is_refused(tarn, s3):
    s3.put("t/data/k=1/a.csv", "v\na\n")
    tarn.sync(f"{s3.url}/t/data/**/*.csv", "--as", "t")
    s3.put("t/metadata/v1.metadata.json", "{}")
    assert "Iceberg table" in tarn.sync(code=1).err


def test_more_keys_than_a_page_in_hive_folders(tarn, s3):
    s3.put_all({f"t/day=2024-01-02/{i}.log": "" for i in range(1000)})
    s3.put_all({f"t/day=2024-01-0{i}/x.csv": f"n\n{i}\n" for i in (1, 3)})
    s3.put_all(dict.fromkeys(["t/_temporary/0.csv", "t/.x/0.csv", "t2/0.csv"], "n\n7\n"))
    tarn.sync(f"{s3.url}/t/**/*.csv")
    wanted = [(1, "2024-01-01", "DATE"), (3, "2024-01-03", "DATE")]
    assert rows_of(tarn, "*, typeof(day)") == wanted
    assert tarn.query(f"SELECT *, typeof(day) FROM '{s3.url}/t/day=*/*.csv' ORDER BY n") == wanted


def test_keys_stand_as_they_are_written(tarn, s3):
    names = ["a b", "a+b", "a%20b", "東京", "a&b<c>", "a#b", "q?x=1", "[1]", "tab\t", "k=a%2Fb/c"]
    s3.put_all({f"odd +%41/{name}.csv": f"n\n{i}\n" for i, name in enumerate(names)})
    tarn.sync(f"{s3.url}/odd +%41/**/*.csv", "--as", "t")
    assert rows_of(tarn) == [(i, "a/b" if "/" in name else None) for i, name in enumerate(names)]
    tarn.sync(f"{s3.url}/odd +%41/[1].csv", "--as", "one")
    assert tarn.query("FROM one") == [(names.index("[1]"),)]


@pytest.mark.parametrize("on_s3", [True, False])
def test_shards(tarn, s3, on_s3):
    files = {"us/t/1.csv": "n\n1\n", "us/t/2.csv": "n\n2\n", "jp/t/1.csv": "n\n3\n", "notes/a": "x"}
    s3.put_all(files)
    for name, text in files.items():
        (tarn.folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tarn.folder / "in" / name).write_text(text)
    tarn.sync(f"{s3.url if on_s3 else 'in'}/{{region}}/t/*.csv")
    assert rows_of(tarn) == [(1, "us"), (2, "us"), (3, "jp")]
    s3.remove("jp/t/1.csv")
    (tarn.folder / "in/jp/t/1.csv").unlink()
    assert "the shard region=jp of table 't' is missing" in tarn.sync(code=1).err


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_an_object_that_changes_while_it_is_read(tarn, s3, relay, ending):
    new = sample(70_000, seed=2)
    s3.put(f"t.{ending}", saved(sample(70_000), ending))
    relay.after(2_000_000, lambda: s3.put(f"t.{ending}", saved(new, ending)))
    tarn.sync(f"{s3.url}/t.{ending}", "--threads", 1)
    assert tarn.query("FROM t ORDER BY id") == rows(new)


def test_a_broken_connection_is_made_again(tarn, s3, relay):
    s3.put("t.csv", saved(sample(20_000), "csv"))
    relay.after(500_000, relay.cut)
    tarn.sync(f"{s3.url}/t.csv")
    assert rows_of(tarn) == rows(sample(20_000))


def test_memory_does_not_follow_the_size_of_an_object(tarn, s3):
    def peak(name, copies):
        s3.put(name, b"id,v\n" + (b"1," + b"x" * 998 + b"\n") * copies)
        report = tarn.folder / "peak"
        under = ["time", "--format=%M", f"--output={report}"]
        tarn.sync(f"{s3.url}/{name}", "--memory", "128MB", "--threads", 2, under=under)
        return int(report.read_text()) * 1024

    assert peak("large.csv", 200_000) - peak("small.csv", 1) < 128e6
    assert tarn.query("SELECT count(*) FROM large") == [(200_000,)]


@pytest.mark.parametrize(
    ("address", "env", "message"),
    [
        ("s3://absent/t/*.csv", {}, "has no bucket 'absent'"),
        ("s3://absent/t.csv", {}, "has no bucket 'absent'"),
        ("{}/absent.csv", {}, "there is no 's3://"),
        ("{}/absent/*.csv", {}, "no file matches"),
        ("{}", {}, "plain files are read with"),
        ("{}/t.csv", {"AWS_SECRET_ACCESS_KEY": "wr0ng"}, "check the secret of the key 'writer'"),
        ("{}/*.csv", {"AWS_ACCESS_KEY_ID": ""}, "no credentials were found"),
        ("{}/*.csv", {"AWS_PROFILE": "absent"}, "no AWS profile 'absent'"),
        (
            "{}/*.csv",
            {"AWS_ENDPOINT_URL": "http://127.0.0.1:1"},
            "no answer from http://127.0.0.1:1",
        ),
        ("{}/*.csv", {"AWS_ENDPOINT_URL": "http://a:wr0ng@127.0.0.1:1"}, "not a plain URL"),
        ("s3://key:wr0ng@private/t.csv", {}, "bucket's name"),
    ],
)
def test_refusals(tarn, s3, address, env, message):
    s3.put("t.csv", "v\nx\n")
    result = tarn.sync(address.format(s3.url), env=env | {"AWS_MAX_ATTEMPTS": "2"}, code=None)
    assert (result.code in (1, 2), tarn.published()) == (True, {})
    assert message in result.err
    assert "wr0ng" not in result.err


def test_a_silent_server_is_given_up(tarn, s3, relay):
    s3.put("t.csv", "v\nx\n")
    over = threading.Event()
    relay.on_reply = lambda _: over.wait()
    env = fake_clock(FAKETIME="+0 x20") | {"AWS_MAX_ATTEMPTS": "1"}
    try:
        result = tarn.sync(f"{s3.url}/t.csv", env=env, code=1)
    finally:
        over.set()
    assert "no answer from" in result.err


@pytest.mark.parametrize("by_process", [False, True])
def test_a_profile_serves_sync_query_and_load(tarn, s3, by_process):
    secret = server.secret_of(server.READER)
    aws = tarn.folder / ".aws"
    aws.mkdir()
    config = f"[profile work]\nregion = eu-west-3\nendpoint_url = {s3.endpoint}\n"
    if by_process:
        keys = f'{{"Version": 1, "AccessKeyId": "reader", "SecretAccessKey": "{secret}"}}'
        (aws / "keys.json").write_text(keys)
        config += f"credential_process = cat {aws}/keys.json\n"
    else:
        keys = f"[work]\naws_access_key_id = reader\naws_secret_access_key = {secret}\n"
        (aws / "credentials").write_text(keys)
    (aws / "config").write_text(config)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION", "AWS_ENDPOINT_URL"):
        del tarn.env[name]
    tarn.env["AWS_PROFILE"] = "work"

    s3.put("t/k=1/a.parquet", saved(sample(2), "parquet"))
    wanted, glob = [(*row, 1) for row in rows(sample(2))], f"{s3.url}/t/*/*.parquet"
    tarn.sync(glob)
    assert rows_of(tarn) == wanted
    assert tarn.query(f"FROM '{glob}'") == wanted
    assert tarn.query("FROM there", "--from", f"there={glob}") == wanted
    tarn.run("load", glob, "--to", "out.sqlite", "--table", "t")
    assert (
        sqlite3.connect(tarn.folder / "out.sqlite").execute("SELECT * FROM t").fetchall() == wanted
    )
    written = [path for folder in (tarn.lake, tarn.cache) for path in folder.rglob("*")]
    assert not any(secret.encode() in path.read_bytes() for path in written if path.is_file())


def test_a_query_is_never_cached(tarn, s3):
    s3.put("t.csv", "v\nold\n")
    tarn.sync(f"{s3.url}/t.csv")
    sql, path = "SELECT v FROM t UNION ALL FROM read_csv($path)", f"path={s3.url}/t.csv"
    assert tarn.query(sql, "--param", path) == [("old",), ("old",)]
    s3.put("t.csv", "v\nnew\n")
    assert tarn.query(sql, "--param", path) == [("old",), ("new",)]


def test_a_query_cannot_print_the_secret(tarn, s3):
    s3.put("t.csv", "v\nx\n")
    read = f"FROM '{s3.url}/t.csv';"
    shown = tarn.run(
        "query", "--format", "csv", f"{read} FROM duckdb_secrets(); FROM duckdb_settings()"
    )
    assert "s3_secret_access_key" in shown.out
    assert "s3cr3t" not in shown.out
    assert (
        "s3cr3t" not in tarn.run("query", f"{read} FROM duckdb_secrets(redact=false)", code=1).err
    )
    env = {"AWS_SECRET_ACCESS_KEY": "wr0ng'", "AWS_SESSION_TOKEN": "wr0ng"}
    refused = tarn.run("query", read, env=env, code=1).err
    assert "wr0ng" not in refused
    assert "AWS_PROFILE" in refused


def test_only_a_query_that_may_and_must_reaches_s3(tarn, s3, relay, serve):
    s3.put("t.csv", "v\ns3://a/b\n")
    tarn.sync(f"{s3.url}/t.csv")
    relay.reads.clear()
    loaded = """
        SELECT count(*) FROM t, duckdb_extensions()
        WHERE v LIKE 's3://%' AND loaded AND extension_name = 'httpfs'
    """
    assert tarn.query(loaded) == [(0,)]
    served = serve()
    for sql in (f"FROM '{s3.url}/t.csv'", f"FROM read_csv('{s3.url}/t.csv')"):
        assert "--safe" in tarn.run("query", "--safe", sql, code=1).err
        assert served.post(sql).status in (400, 403)
    assert relay.reads == []
