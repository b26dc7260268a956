"""The cache serves an answer only while it is right, and without loading DuckDB."""

import pytest

from harness.samples import synced_events

SQL = "SELECT sum(version) AS n FROM events WHERE k = 'k1'"


def loaded(tarn, *words):
    """What the dynamic loader says about a run, and the run's output."""
    result = tarn.run("query", *words, env={"LD_DEBUG": "files"})
    assert "libarrow" not in result.err
    return "libduckdb" in result.err, result.out


def entries(tarn):
    return list(tarn.cache.glob("tarn/answers/*/*"))


@pytest.fixture(autouse=True)
def events(tarn, db):
    synced_events(tarn, db)


def test_an_answer_is_reused_until_its_table_changes(tarn, db):
    first = tarn.snapshot()
    assert loaded(tarn, "-csv", SQL) == (True, "n\n0\n")
    assert loaded(tarn, "-csv", SQL) == (False, "n\n0\n")
    assert "libsqlite" not in tarn.run("query", "-csv", SQL, env={"LD_DEBUG": "files"}).err
    assert loaded(tarn, "-csv", SQL, "--no-cache") == (True, "n\n0\n")
    assert loaded(tarn, "-json", SQL) == (True, '[{"n":0}]\n')

    db.execute("CREATE TABLE other (a); INSERT INTO other VALUES (1)")
    tarn.sync(db)
    assert loaded(tarn, "-csv", SQL) == (False, "n\n0\n")

    db.execute("UPDATE events SET version = 2")
    tarn.sync()
    assert loaded(tarn, "-csv", SQL) == (True, "n\n50\n")
    assert loaded(tarn, "-csv", SQL, "--at", first)[1] == "n\n0\n"
    tarn.run("drop", "events")
    tarn.run("query", "-csv", SQL, code=1)


def test_another_lake_in_the_same_place_has_its_own_answers(tarn, db):
    assert tarn.query(SQL) == [(0,)]
    tarn.lake.rename(tarn.folder / "old")
    db.execute("UPDATE events SET version = 1")
    tarn.sync(db, "--partition-by", "k")
    assert tarn.query(SQL) == [(25,)]


def test_parameters_are_part_of_the_key(tarn):
    for key, least in [("k1", 1), ("k2", 2), ("k1", 1)]:
        assert tarn.query("SELECT min(id) FROM events WHERE k = ?", "--arg", key) == [(least,)]
    assert len(entries(tarn)) == 2


def test_a_pivot_is_cached(tarn):
    sql = "PIVOT events ON k USING sum(id) GROUP BY version"
    assert loaded(tarn, sql)[0]
    assert not loaded(tarn, sql)[0]


def test_an_answer_that_could_differ_is_not_stored(tarn):
    (tarn.folder / "a.csv").write_text("n\n1\n")
    for sql in [
        "SELECT random() FROM events",
        "SELECT (SELECT now()) FROM events",
        "FROM events WHERE current_date > '2020-01-01'",
        "SELECT age(TIMESTAMP '2020-01-01') FROM events",
        "FROM events ORDER BY uuid()",
        "FROM events USING SAMPLE 5",
        "FROM events, 'a.csv'",
        "FROM events, read_csv('a.csv')",
        'FROM (WITH "a.csv" AS (SELECT 1) FROM "a.csv"), \'a.csv\'',
        "SHOW TABLES",
        "COPY events TO 'out.csv'",
        "SET integer_division = true; SELECT id / 2 FROM events",
    ]:
        tarn.run("query", sql)
        assert entries(tarn) == [], sql


def test_the_cache_is_private_and_survives_damage(tarn):
    tarn.query(SQL)
    (entry,) = entries(tarn)
    assert (tarn.cache / "tarn").stat().st_mode & 0o777 == 0o700
    for damaged in (entry.read_bytes().replace(b":0}", b":7}"), b"", b"short"):
        entry.write_bytes(damaged)
        assert tarn.query(SQL) == [(0,)]


def test_the_cache_drops_old_answers_to_stay_bounded(tarn):
    tarn.query(SQL)
    (entry,) = entries(tarn)
    entry.unlink()
    for number in range(300):
        (entry.parent / f"old{number}").touch()
    with open(entry.parent / "large", "wb") as large:
        large.truncate(20 << 20)
    tarn.query(SQL)
    assert entry.exists()
    assert len(entries(tarn)) <= 128
    assert sum(file.stat().st_size for file in entries(tarn)) <= 16 << 20


def test_another_users_cache_is_purged_at_their_next_query(tarn, db):
    tarn.sync(db, "--keep-deleted", "--key", "id")
    db.execute("DELETE FROM events WHERE id = 1")
    tarn.sync()
    tarn.query("FROM events")
    tarn.run("erase", "events", "--where", "id = 1", env={"XDG_CACHE_HOME": tarn.folder / "own"})
    assert entries(tarn)
    tarn.query("SELECT 1", "--no-cache")
    assert entries(tarn) == []
