"""Tables with more pages or key ranges than the least memory has fingerprints for, which is 64,000.
A run with more memory has narrower ranges, and both must find just what changed."""

import itertools
import zlib

from harness.samples import fill_table

LEAST = ("--memory", "128MB")
PLENTY = ("--memory", "1GB")
COUNT = 66_000


def stored_bytes(tarn):
    return sum(path.stat().st_size for path in tarn.lake.glob(".tarn/positions/t/*"))


def check_changes(tarn, source, ids, options=()):
    """`ids` are of four rows of `t`."""
    tarn.sync(source, *options, *LEAST)
    for row, memory in zip(ids, [LEAST, PLENTY, LEAST, LEAST], strict=True):
        source.execute(f"UPDATE t SET v = -1 WHERE id = {row}")
        before = stored_bytes(tarn)
        (report,) = tarn.sync(*memory, "--json").json()["tables"]
        assert (report["rows_added"], report["rows_removed"]) == (1, 1)
        # Only a change of width stores all fingerprints again.
        assert (stored_bytes(tarn) - before > 200_000) == (row in ids[1:3])
    assert tarn.query("SELECT id FROM t WHERE v = -1 ORDER BY id") == [(row,) for row in ids]
    tarn.run("verify")


def test_sqlite(tarn, db):
    db.execute("PRAGMA page_size = 512; PRAGMA journal_mode = OFF")
    fill_table(db, "t", COUNT, body="printf('%0300d', i)")
    check_changes(tarn, db, [1, 777, 40_000, COUNT])


def test_postgresql(tarn, pg):
    pg.execute(f"""
        CREATE TABLE t (id int, v int, filler text) PARTITION BY RANGE (id);
        CREATE UNLOGGED TABLE a PARTITION OF t FOR VALUES FROM (1) TO (778) WITH (fillfactor = 10);
        CREATE UNLOGGED TABLE b PARTITION OF t DEFAULT WITH (fillfactor = 10);
        INSERT INTO t SELECT i, 0, repeat('x', 450) FROM generate_series(1, {COUNT}) i
    """)
    check_changes(tarn, pg, [1, 777, 40_000, COUNT], ["--table", "t"])


def keys_that_start_ranges():
    """Those whose CRC-32 ends in a zero byte. A CRC is linear, so each ending has one effect."""
    endings = {}
    for ending in range(0, 10_000, 16):
        effect = zlib.crc32(b"%04d" % ending) ^ zlib.crc32(b"0000")
        endings.setdefault(effect & 255, []).append(ending)
    for start in itertools.count(1):
        for ending in endings.get(zlib.crc32(b"%d0000" % start) & 255, []):
            yield start * 10_000 + ending


def test_mysql(tarn, my):
    keys = list(itertools.islice(keys_that_start_ranges(), COUNT))
    my.execute("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
    my.insert("t", ((key, 0) for key in keys))
    (tarn.folder / ".my.cnf").write_text("[tarn]\nchecksums = client\n")
    check_changes(tarn, my, [keys[0], keys[777], keys[40_000], keys[-1]])
