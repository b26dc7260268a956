"""`tarn verify` finds each way in which a lake can differ from its source."""

import pytest

from harness.samples import synced_events


def verify(tarn, code):
    (report,) = tarn.run("verify", "--json", code=code).json()["tables"]
    return report


def test_differences_are_counted_and_sampled_in_pairs(tarn, db):
    synced_events(tarn, db, rows=3000)
    assert verify(tarn, 0)["source_rows"] == 3000
    db.execute("UPDATE events SET version = 1 WHERE id % 10 = 0")
    report = verify(tarn, 3)
    assert (report["only_in_source"], report["only_in_lake"]) == (300, 300)
    source, lake = (
        [sample["row"] for sample in report["samples"] if sample["only_in"] == side]
        for side in ("source", "lake")
    )
    assert len(source) == 5
    assert [row.replace("version=1", "version=0") for row in source] == lake


@pytest.mark.parametrize(
    ("change", "counts"),
    [
        ("UPDATE t SET a = NULL WHERE a = ''", (1, 1)),
        ("UPDATE t SET a = 'xy', b = '' WHERE rowid = 1", (1, 1)),
        ("UPDATE t SET x = 0.1 + 0.2 WHERE rowid = 1", (1, 1)),
        ("INSERT INTO t SELECT * FROM t WHERE rowid = 1", (1, 0)),
        ("DELETE FROM t WHERE a = 'x'", (0, 2)),
    ],
)
def test_values_and_repeats_count(tarn, db, change, counts):
    db.execute("""
        CREATE TABLE t (a TEXT, b TEXT, x REAL);
        INSERT INTO t VALUES ('x', 'y', 0.3), ('x', 'y', 0.3), ('', 'z', 1);
    """)
    tarn.sync(db)
    db.execute(change)
    report = verify(tarn, 3)
    assert (report["only_in_source"], report["only_in_lake"]) == counts


def test_kept_rows_are_no_difference_before_or_after_a_sync(tarn, db):
    synced_events(tarn, db)
    tarn.sync(db, "--keep-deleted", "--key", "id")
    db.execute("DELETE FROM events WHERE id <= 30")
    assert verify(tarn, 0)["kept_rows"] == 30
    tarn.sync()
    assert verify(tarn, 0)["kept_rows"] == 30
    db.execute("UPDATE events SET version = 1 WHERE id = 50")
    assert verify(tarn, 3)["only_in_lake"] == 1


def test_files_are_held_against_their_hashes(tarn, db):
    synced_events(tarn, db)
    damaged, missing, *_ = sorted(tarn.lake.glob("events/*/*"))
    content = bytearray(damaged.read_bytes())
    content[len(content) // 2] ^= 1
    damaged.unlink()
    damaged.write_bytes(content)
    foreign = missing.rename(missing.with_name("zz.parquet"))
    problems = [(file["kind"], file["path"]) for file in verify(tarn, 3)["file_problems"]]
    assert problems == [
        ("damaged", str(damaged)),
        ("missing", str(missing)),
        ("foreign", str(foreign)),
    ]


def test_a_new_column_is_a_difference(tarn, db):
    synced_events(tarn, db)
    db.execute("ALTER TABLE events ADD extra TEXT")
    assert "'extra'" in verify(tarn, 3)["problems"][0]
