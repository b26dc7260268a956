"""The Python package on Spark. test_spread.py has the faults that need no Spark."""

import datetime as dt
import json
import re
import shutil
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.postgres import PostgresDatabase, fill
from harness.program import ROOT, wait_until
from harness.s3 import S3Folder
from harness.spark import Spark
from tarn import Error

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    application = Spark(tmp_path_factory.mktemp("spark"), S3Folder().env())
    yield application
    application.stop()


def test_a_sync_is_a_job(spark, tarn, s3):
    pg = PostgresDatabase(None, "")
    fill(pg, 20_000)
    pg.execute(f"""
        UPDATE t SET v = id % 3;
        CREATE USER u{pg.name} PASSWORD 'pa55-w0rd' IN ROLE guarded, pg_read_all_data""")
    source = pg.server.url(pg.name, f"u{pg.name}:pa55-w0rd")
    tarn.move_to(spark.driver_only / "lake")
    where = {"lake": tarn.lake, "staging": s3.url}
    [report] = spark.sync(source, partition_by="v", **where)
    assert (report["rows"], report["files"], report["notes"]) == (20_000, 3, ["read in 2 parts"])
    assert (spark.folder / "commands").read_text().count("--part=1") == 2
    assert s3.listing() == {}

    pg.execute("UPDATE t SET v = 5 WHERE id = 7")
    [later] = tarn.sync("--json", env={"PGPASSWORD": "pa55-w0rd"}).json()["tables"]
    assert (later["rows_added"], later["rows_removed"]) == (1, 1)
    tarn.run("verify", env={"PGPASSWORD": "pa55-w0rd"})

    before = tarn.published()
    with pytest.raises(Error, match=r"table 't', part \d: .*column 'pad'") as caught:
        spark.sync(source, type={"pad": "INTEGER"}, **where)
    assert caught.value.hint
    assert (tarn.published(), s3.listing()) == (before, {})
    written = [path for path in spark.folder.rglob("*") if path.is_file()]
    assert {"stderr", "driver.log"} < {path.name for path in written}
    assert not [path for path in written if b"pa55-w0rd" in path.read_bytes()]
    pg.destroy()


class Feed:
    """A folder of files that a streaming query takes into the table t."""

    def __init__(self, spark, tarn, **options):
        self.spark, self.tarn, self.options = spark, tarn, options
        self.folder, self.checkpoint = tarn.folder / "feed", tarn.folder / "checkpoint"
        self.folder.mkdir()

    def run(self, *rows, **how):
        if rows:
            lines = (json.dumps({"k": k, "v": v}) for k, v in rows)
            (self.folder / uuid.uuid4().hex).write_text("\n".join(lines))
        options = {"table": "t", "lake": self.tarn.lake} | self.options | how
        return self.spark.stream(self.folder, self.checkpoint, **options)

    def rows(self):
        return self.tarn.query("FROM t ORDER BY ALL")


def test_appends_come_once_through_restarts(spark, tarn):
    feed = Feed(spark, tarn)
    assert feed.run(("a", 1)) is None
    assert "the power failed" in feed.run(("a", 2), ("b", None), fails_after=1)
    assert feed.run(("c", 3)) is None
    rows = [("a", 1), ("a", 2), ("b", None), ("c", 3)]
    assert feed.rows() == rows

    # This keeps the query's id, and numbers its batches from 0 again.
    for name in ("commits", "offsets", "sources"):
        shutil.rmtree(feed.checkpoint / name)
    assert "comes after batch 2" in feed.run()
    shutil.rmtree(feed.checkpoint)
    assert feed.run() is None
    assert feed.rows() == [row for row in rows for _ in range(2)]

    tarn.run("restore", "t", "--at", tarn.snapshot() - 1)
    assert "while it is paused" in feed.run(("more than a pipe holds" * 10_000, 4))
    assert feed.rows() == rows


def test_a_complete_result_replaces_the_table(spark, tarn):
    feed = Feed(spark, tarn, mode="replace", counts=True)
    assert "the power failed" in feed.run(("a", 1), ("b", 1), fails_after=0)
    assert feed.run(("a", 1)) is None
    assert feed.rows() == [("a", 2), ("b", 1)]
    spark.large_batch(0, table="t", mode="replace", lake=tarn.lake)
    assert feed.rows() == []


def test_a_large_upsert_keeps_its_order_and_spares_the_driver(spark, tarn):
    memory = spark.large_batch(150_000, table="t", mode="upsert", key="k", lake=tarn.lake)
    assert memory < 75e6
    assert tarn.query("SELECT count(*), min(id) FROM t") == [(50_000, 100_000)]


ID = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
LONG_AGO = dt.datetime(1000, 2, 28, 1, 2, 3, 4)
DIGITS = Decimal("-1234567890123456789012345678.0123456789")
# The type in the lake, a value, the type in Spark, and the value there if it differs.
TYPES = [
    (pa.bool_(), True, "boolean"),
    (pa.int8(), -128, "tinyint"),
    (pa.int16(), -(2**15), "smallint"),
    (pa.int32(), -(2**31), "int"),
    (pa.int64(), -(2**63), "bigint"),
    (pa.uint8(), 255, "smallint"),
    (pa.uint16(), 2**16 - 1, "int"),
    (pa.uint32(), 2**32 - 1, "bigint"),
    (pa.uint64(), 2**64 - 1, "decimal(20,0)"),
    (pa.float32(), 0.5, "float"),
    (pa.float64(), float("-inf"), "double"),
    (pa.decimal128(5, 2), Decimal("-1.05"), "decimal(5,2)"),
    (pa.decimal128(18, 2), Decimal("1.05"), "decimal(18,2)"),
    (pa.decimal128(38, 10), DIGITS, "decimal(38,10)"),
    (pa.date32(), LONG_AGO.date(), "date"),
    (pa.time64("us"), dt.time(23, 0, 0, 1), "interval hour to second", dt.timedelta(0, 82800, 1)),
    (pa.timestamp("us"), LONG_AGO, "timestamp_ntz"),
    (pa.timestamp("us", "UTC"), LONG_AGO.replace(tzinfo=dt.UTC), "timestamp"),
    (pa.string(), "東京\0", "string"),
    (pa.binary(), b"\0\xff", "binary"),
    (pa.json_(), '{"a": 1}', "string"),
    (pa.uuid(), ID.bytes, "string", str(ID)),
    (pa.list_(pa.uint64()), [2**64 - 1, None], "array<decimal(20,0)>"),
    (pa.map_(pa.string(), pa.list_(pa.int8())), [("a", [1])], "map<string,array<tinyint>>"),
    (pa.struct([("at", pa.timestamp("us"))]), {"at": LONG_AGO}, "struct<at:timestamp_ntz>"),
]


def test_each_type_is_read_and_written_exactly(spark, tarn):
    columns = {f"c.`{i}": pa.array([each[1], None], each[0]) for i, each in enumerate(TYPES)}
    ids = pa.array([ID.bytes, None], pa.uuid())
    inner = pa.StructArray.from_arrays([ids], ["i.d"], mask=pa.array([False, True]))
    columns["ids"] = pa.ListArray.from_arrays([0, 2, 2], inner, mask=pa.array([False, True]))
    pq.write_table(pa.table(columns), tarn.folder / "t.parquet")
    tarn.sync("t.parquet")

    types = [name for _, name in spark.read("t", lake=tarn.lake)]
    assert types == [*(each[2] for each in TYPES), "array<struct<i.d:string>>"]
    spark.save(tarn.folder / "t.arrow")
    full, empty = pa.ipc.open_file(tarn.folder / "t.arrow").read_all().to_pylist()
    values = [each[3] if len(each) > 3 else each[1] for each in TYPES]
    assert list(full.values()) == [*values, [{"i.d": str(ID)}, None]]
    assert set(empty.values()) == {None}

    # Another run holds the table at first.
    holder = tarn.start("sync", "-", "--as", "copy", "--format", "csv", stdin=subprocess.PIPE)
    holder.stdin.write(b"\n" * 200_000)  # More than a pipe holds.
    with ThreadPoolExecutor() as pool:
        sent = pool.submit(spark.send, table="copy", lake=tarn.lake)
        log = spark.folder / "driver.log"
        wait_until(lambda: sent.done() or "trying again" in log.read_text(), "the sink waits")
        holder.kill()
        sent.result()
    copy, _ = tarn.arrow("FROM copy").to_pylist()
    durations = {name: 82_800_000_001 for name in full if isinstance(full[name], dt.timedelta)}
    assert copy == full | durations


def test_partition_values_are_read_exactly(spark, tarn):
    texts = [
        None,
        "",
        "NULL",
        "__HIVE_DEFAULT_PARTITION__",
        "007",
        "a/b+%41",
        "x=y",
        "東京 ",
        "de",
        "DE",
    ]
    days = [None, 0, -735_000, 6_000_000, 2**31 - 1, 1 - 2**31]
    rows = [[text, days[i % 6], 2**64 - 1 - i % 2, i % 3 == 0, i] for i, text in enumerate(texts)]
    rows += [["", -735_000, None, None, 10], ["é+%41", 0, 0, True, 11], ["é+%41", 0, 0, True, 12]]
    types = [pa.string(), pa.date32(), pa.uint64(), pa.bool_(), pa.int32()]
    arrays = list(map(pa.array, zip(*rows, strict=True), types))
    other = pa.array([""] * 12 + [None]).take([12] * 11 + [0, 12])
    table = pa.table([*arrays, other], ["text", "day", "big", "flag", "_metadata", "other"])
    pq.write_table(table, tarn.folder / "t.parquet")
    tarn.move_to(tarn.folder / "day=9/[a] {b} 100%+é")
    tarn.sync("t.parquet", "--partition-by", "text,day,big,flag,other")

    types = [name for _, name in spark.read("t", lake=tarn.lake)]
    assert types == ["string", "date", "decimal(20,0)", "boolean", "int", "string"]
    found = spark.select("SELECT text, unix_date(day), string(big), flag, _metadata FROM {t}")
    found = [[text, day, big and int(big), *rest] for text, day, big, *rest in found]
    assert sorted(found, key=lambda row: row[-1]) == rows
    assert spark.files_read("text = '東京 ' AND day = '1970-01-01'") == 1


def test_a_snapshot_outlasts_syncs_and_expiry(spark, tarn, db):
    db.execute("CREATE TABLE t (n INT); INSERT INTO t VALUES (1); CREATE TABLE u (k TEXT, n INT)")
    tarn.sync("app.db", "--table", "t")
    tarn.sync("app.db", "--table", "u", "--partition-by", "k")
    number = spark.open_snapshot("t", lake=tarn.lake)
    db.execute("UPDATE t SET n = 2; INSERT INTO u VALUES ('a', 2)")
    tarn.sync()
    tarn.run("compact", "--keep", "0")
    assert spark.select("SELECT n FROM {t}") == [[1]]
    spark.read_from_snapshot("u")
    assert spark.select("SELECT k, n FROM {t}") == []
    with pytest.raises(Error, match="no table 'v'"):
        spark.read_from_snapshot("v")

    spark.close_snapshot()
    tarn.run("compact", "--keep", "0")
    with pytest.raises(Error, match="expired"):
        spark.read("t", lake=tarn.lake, at=number)


def test_the_page_on_spark(spark, tarn, db, s3):
    pg = PostgresDatabase(None, "")
    pg.execute("CREATE SCHEMA staging")
    pg.execute("CREATE TABLE staging.dec23 AS SELECT 1 id, 'VT' state_abbr, 50 technology")
    db.execute("CREATE TABLE videos (channel_id INT); CREATE TABLE channels (channel_id INT)")
    tarn.sync("app.db")
    (tarn.folder / "in").mkdir()
    (tarn.folder / "in/a.json").write_text('{"timestamp": "2026-06-24T23:00:00Z"}')
    page = (ROOT / "docs/spark.md").read_text()
    places = {"postgresql://me@db/fcc": pg, "s3://scratch": s3.url, "/data": tarn.folder}
    for old, new in places.items():
        page = page.replace(old, str(new))
    spark.play(re.findall(r"```python\n(.*?)```", page, re.S), tarn.folder / "in")
    assert tarn.query("SELECT state_abbr, day FROM staging.dec23, clicks") == [("VT", "2026-06-24")]
    pg.destroy()
