"""A command's work follows its job, and not what lies around it. Work is counted, never timed."""

import ctypes
import os
import struct
import time
from collections import Counter

from harness.samples import fill_table


def reads(tarn, *arguments):
    """The bytes that a command reads, and the calls that it takes for them."""
    count = ["sh", "-c", '"$@" >/dev/null && cat /proc/$$/io', "sh"]
    counts = dict(line.split(": ") for line in tarn.run(*arguments, under=count).out.splitlines())
    return int(counts["rchar"]), int(counts["syscr"])


def listings(tarn, folders, *arguments):
    """How often a command opens each folder."""
    opened, closed = 0x20, 0x10  # Without the closings, the kernel would merge equal events.
    libc = ctypes.CDLL(None)
    with os.fdopen(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        watches = [
            libc.inotify_add_watch(events.fileno(), bytes(folder), opened | closed)
            for folder in folders
        ]
        tarn.run(*arguments)
        data = events.read(1 << 20) or b""
    seen = Counter()
    while data:
        watch, mask, _, name_size = struct.unpack_from("iIII", data)
        seen[watch] += bool(mask & opened) and name_size == 0
        data = data[16 + name_size :]
    return [seen[watch] for watch in watches]


def test_a_sync_does_not_list_a_partition_that_nobody_changed(tarn, db):
    fill_table(db, "t", 30, keys=3)
    tarn.sync(db, "--partition-by", "k")
    folders = [tarn.lake / "t/k=2", tarn.lake / ".tarn/data/t/k=2"]
    assert listings(tarn, folders, "sync") == [1, 0]
    assert listings(tarn, folders, "sync") == [0, 0]
    db.execute("UPDATE t SET v = -1 WHERE k = 1")
    assert listings(tarn, folders, "sync") == [0, 0]
    assert tarn.query("SELECT DISTINCT k FROM t WHERE v = -1") == [(1,)]
    assert listings(tarn, folders, "compact") == [1, 1]


def test_a_sync_that_lists_little_still_sees_what_others_did_to_the_tree(tarn, db):
    db.execute("CREATE TABLE t (a, b, v); INSERT INTO t VALUES (1, 1, 0), (1, 2, 0), (2, 1, 0)")
    tarn.sync(db, "--partition-by", "a,b")
    tarn.sync()
    published = tarn.published().keys()
    next((tarn.lake / "t/a=1/b=2").iterdir()).unlink()
    tarn.sync()
    assert tarn.published().keys() == published

    tarn.sync()
    (tarn.lake / "t/a=2/b=1/theirs.txt").touch()
    assert "theirs.txt" in tarn.sync(code=1).err
    assert "theirs.txt" in tarn.sync(code=1).err


def test_small_tables_share_transactions_but_not_snapshots_or_failures(tarn, db):
    names = [f"t{n:02}" for n in range(40)]
    db.execute("".join(f"CREATE TABLE {name} AS SELECT 1 AS v;" for name in names))
    tables = tarn.sync(db, "--json", "--threads", 2).json()["tables"]
    assert [(each["table"], each["snapshot"]) for each in tables] == list(
        zip(names, range(1, 41), strict=True)
    )
    header = (tarn.lake / ".tarn/catalog.sqlite").read_bytes()
    assert int.from_bytes(header[24:28]) < len(names)  # SQLite's count of transactions.

    # This one can be committed, but not published.
    (tarn.lake / ".tarn/scratch").mkdir(exist_ok=True)
    (tarn.lake / ".tarn/scratch/t07").touch()
    db.execute("".join(f"UPDATE {name} SET v = 2;" for name in names))
    tables = tarn.sync("--json", "--threads", 2, code=1).json()["tables"]
    assert [each["table"] for each in tables] == names
    assert [each["table"] for each in tables if each["error"]] == ["t07"]
    assert tarn.query("SELECT sum(v) FROM 'lake/t*/*.parquet'") == [(2 * 39 + 1,)]


def test_changes_reads_only_the_row_groups_that_differ(tarn, db):
    db.execute("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, body TEXT);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4000)
        INSERT INTO t SELECT i, hex(randomblob(5000)) FROM n""")
    tarn.sync(db)
    db.execute("DELETE FROM t WHERE id IN (2, 3999)")
    tarn.sync()
    least, _ = reads(tarn, "changes", "t", "--since", 2)
    whole = sum(path.stat().st_size for path in (tarn.lake / "t").iterdir())
    # Of about ten row groups, two are read twice: to compare rows, and to print them.
    assert reads(tarn, "changes", "t", "--since", 1)[0] - least < whole * 0.6
    changes = tarn.run("changes", "t", "--since", 1, "--json").json()
    assert [(row["_change"], row["id"]) for row in changes] == [("delete", 2), ("delete", 3999)]


def test_erase_reads_only_what_may_match_and_still_finds_it_in_the_source(tarn, db):
    db.execute("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, k INTEGER, name TEXT);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
        INSERT INTO t SELECT i, i / 1000, 'n' || i FROM n""")
    tarn.sync(db, "--partition-by", "k", "--keep-deleted", "--key", "id")
    assert "still holds 1" in tarn.run("erase", "t", "--where", "id = 5", code=1).err
    db.execute("DELETE FROM t WHERE id = 5")
    tarn.sync()
    db.execute("UPDATE t SET name = 'n5' WHERE id = 2500")
    assert "still holds 1" in tarn.run("erase", "t", "--where", "name = 'n5'", code=1).err

    # To read this file would be an error.
    [bystander] = (tarn.lake / ".tarn/data/t/k=1").iterdir()
    bystander.chmod(0o644)
    bystander.write_text("no Parquet")
    assert tarn.run("erase", "t", "--where", "id = 5", "--json").json()["erased_rows"] == 1


def test_a_view_of_one_row_a_partition_keeps_its_state_in_one_file(tarn, db):
    fill_table(db, "t", 60, keys=20)
    tarn.sync(db, "--partition-by", "k")
    tarn.run("view", "create", "v", "--materialized", "SELECT k, avg(v) FROM t GROUP BY k")
    assert len(list((tarn.lake / ".tarn/data/v").rglob("*.data"))) == 20 + 1
    db.execute("UPDATE t SET v = v + 1 WHERE k = 1")
    assert tarn.sync("--json").json()["views"][0]["method"] == "delta"
    tarn.run("verify", "v")


def test_a_partition_that_empties_takes_its_empty_parents_along(tarn, db):
    db.execute("CREATE TABLE t (a, b, v); INSERT INTO t VALUES (1, 1, 0), (1, 2, 0), (2, 1, 0)")
    tarn.sync(db, "--partition-by", "a,b")
    db.execute("DELETE FROM t WHERE b = 1")
    tarn.sync()
    tarn.run("compact", "--keep", "0")
    for root in (tarn.lake / "t", tarn.lake / ".tarn/data/t"):
        assert {str(path.relative_to(root)) for path in root.rglob("*/")} == {"a=1", "a=1/b=2"}


def test_a_narrow_query_reads_little_of_a_large_catalog(tarn, db):
    fill_table(db, "t", 1500, keys=1500)
    fill_table(db, "small", 2, keys=2)
    tarn.sync(db, "--partition-by", "k")
    catalog = (tarn.lake / ".tarn/catalog.sqlite").stat().st_size
    least, _ = reads(tarn, "query", "FROM small WHERE k = 1")
    for condition in ("k = 700", "k IN (1, 700)", "k < 3 AND v >= 0"):
        assert reads(tarn, "query", f"FROM t WHERE {condition}")[0] - least < catalog / 10


def test_many_tables_cost_no_more_each_than_few(tarn, db):
    def bytes_read(tables):
        for n in range(tables):
            # Long names make a schema that outweighs the rows.
            db.execute(f"CREATE TABLE IF NOT EXISTS t{n} (id INTEGER PRIMARY KEY, {'c' * 2000})")
        time.sleep(0.2)  # A file that has just changed may change again unseen.
        tarn.sync(db)
        commands = (["sync"], ["verify"], ["status", "t0"], ["query", "--no-cache", "FROM t0"])
        return [reads(tarn, *command)[0] for command in commands]

    sync, verify, status, query = zip(bytes_read(20), bytes_read(80), strict=True)
    for few, many in (sync, verify):
        assert many < 4 * few
    for few, many in (status, query):
        assert many < few + 50_000


def test_a_changed_row_of_a_wide_table_decodes_only_its_row_group(tarn, db):
    columns = 1000
    fill_table(db, "t", 6000, more_columns=columns)
    tarn.sync(db, "--memory", "256MB", "--threads", 2)
    [(groups,)] = tarn.query(
        "SELECT count(DISTINCT (file_name, row_group_id)) FROM parquet_metadata('lake/t/*')"
    )
    assert groups >= 6
    db.execute("UPDATE t SET v = -1 WHERE id = 2")
    # Decoding takes a call for each column: once to compare, and once to rewrite.
    assert reads(tarn, "sync")[1] < 4 * columns
    assert tarn.query("SELECT id FROM t WHERE v = -1") == [(2,)]


def test_changes_in_every_row_group_are_written_afresh_sooner(tarn, db):
    """The first two updates each reach about a third of the pages."""
    fill_table(db, "t", 20_000, body="hex(randomblob(450))")
    db.execute("UPDATE t SET k = id / 1000")
    tarn.sync(db, "--partition-by", "k")

    def compared(rows):
        db.execute(f"UPDATE t SET v = v + 1 WHERE {rows}")
        return tarn.sync("--json").json()["tables"][0]["rows_added"]

    assert compared("id <= 6000") == 6000
    assert compared("id % 12 = 0") is None
    assert compared("id % 100 = 0") == 200
    tarn.run("verify")
