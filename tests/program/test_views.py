"""Which method a view gets, which files it reads, and what commands and the clock do to it."""

import contextlib
import fcntl
import json
import signal

import pyarrow.parquet
import pytest

from harness.clock import fake_clock
from harness.program import wait_until
from harness.readers import attach_ducklake
from harness.samples import synced_events


def materialize(tarn, name, sql, *options):
    tarn.run("view", "create", name, "--materialized", sql, *options)


def status(tarn, name):
    return tarn.run("status", "--json", name).json()["tables"][0]


def methods(result):
    return {view["view"]: view["method"] for view in result.json()["views"]}


def assert_current(tarn, name):
    sql = status(tarn, name)["view"]["sql"]
    columns = ", ".join(f"c{i}::VARCHAR" for i in range(len(tarn.query(f"DESCRIBE {name}"))))
    names = columns.replace("::VARCHAR", "")
    held, fresh = (
        tarn.query(f"SELECT {columns} FROM ({rows}) AS rows({names}) ORDER BY ALL")
        for rows in (f"FROM {name}", sql)
    )
    assert held == fresh


def sync_without_views(tarn):
    """Commits the tables alone, as a run does that is killed before its views."""
    with contextlib.ExitStack() as stack:
        for (name,) in tarn.catalog("SELECT DISTINCT name FROM tarn_version WHERE view <> ''"):
            lock = stack.enter_context((tarn.lake / ".tarn/locks" / name).open("r+"))
            fcntl.lockf(lock, fcntl.LOCK_EX)
        process = tarn.start("sync")
        assert process.stderr.readline().startswith(b"events: ")
        process.kill()
        tarn.finish(process, code=None)


@contextlib.contextmanager
def only_readable(tarn, wanted):
    """Empties each stored file of `events` whose path `wanted` turns down. DuckDB takes the
    columns from the first that it is given, so that one stays."""
    folder = tarn.lake / ".tarn/data/events"
    listed = "SELECT path FROM ducklake_data_file WHERE end_snapshot IS NULL ORDER BY data_file_id"
    first = next(folder / path for (path,) in tarn.catalog(listed) if (folder / path).exists())
    files = [file for file in folder.rglob("*.data") if file != first and not wanted(file)]
    assert files
    for file in files:
        file.rename(file.with_suffix(".away"))
        file.touch()
    yield
    for file in files:
        file.with_suffix(".away").rename(file)


FULL = {
    "SELECT count(DISTINCT body) FROM events": "count(DISTINCT)",
    "SELECT median(id) FROM events": "median()",
    "SELECT (SELECT max(events.id)) FROM events": "an aggregate in a subquery",
    "FROM events LIMIT 3": "LIMIT",
    "SELECT id, lag(id) OVER (ORDER BY id) FROM events": "lag() OVER",
    "SELECT k FROM events UNION SELECT body FROM events": "UNION",
    "SELECT k, count(*) FROM events GROUP BY ROLLUP (k)": "GROUPING SETS",
    "SELECT body COLLATE nocase AS b, count(*) FROM events GROUP BY 1": "COLLATE",
    "SELECT id, random() FROM events": "random()",
    "SELECT id, now() FROM events": "now()",
    "FROM events USING SAMPLE 5": "SAMPLE",
    "FROM events a LEFT JOIN events b USING (id)": "LEFT JOIN",
    "FROM events JOIN (SELECT id FROM events LIMIT 1) USING (id)": "LIMIT in a subquery",
    "SELECT id FROM events UNION ALL SELECT 0": "a branch of UNION ALL",
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT 2 FROM r) FROM r, events": "WITH RECURSIVE",
    "PIVOT events ON k USING sum(id) GROUP BY version": "PIVOT",
}
DELTA = [
    "SELECT id % 3 AS r, sum(id) AS s, s + 1 FROM events WHERE r > 0 GROUP BY r HAVING s > 1",
    "SELECT e.k, max(id) AS id FROM events e GROUP BY k HAVING id > 1",
    "SELECT id + 1 AS id, count(*) FROM events GROUP BY id HAVING id > 100",
    "FROM events UNION ALL FROM events UNION ALL BY NAME SELECT id FROM events",
    "WITH e AS MATERIALIZED (FROM events) SELECT date('2026-01-01') + id::INT, k FROM e",
    "SELECT max(k) FROM events WHERE k LIKE '%1'",
    "SELECT 1 AS one, count(*) FROM events WHERE id > 100 GROUP BY ALL",
    "SELECT k, sum(id) / 1e3, rank() OVER (ORDER BY sum(id)) FROM events GROUP BY k",
    "SELECT k AS user, count(*) FROM events GROUP BY user ORDER BY count(*) DESC, 1 LIMIT 1",
    "SELECT id::UBIGINT, -1, true, INTERVAL 2 DAY + DATE '2026-01-01', k LIKE 'k_' FROM events",
    "SELECT CASE k WHEN 'k1' THEN body[1:2] END, list_transform([id], x -> x + 1) FROM events",
]


def test_each_kind_of_query_gets_its_method(tarn, db):
    synced_events(tarn, db)
    queries = [*FULL, *DELTA]
    blocks = (
        f"[views.v{i}]\nmaterialized = true\nsql = {json.dumps(sql)}\n"
        for i, sql in enumerate(queries)
    )
    (tarn.folder / "tarn.toml").write_text("".join(blocks))
    tarn.run("view", "refresh")
    views = [each["view"] for each in tarn.run("status", "--json").json()["tables"]]
    got = {view["sql"]: (view["method"], view["full_because"]) for view in views if view}
    expected = {sql: ("full", clause) for sql, clause in FULL.items()}
    assert got == expected | dict.fromkeys(DELTA, ("delta", None))

    db.execute("INSERT INTO events VALUES (101, 'k1', 1, 'x'); DELETE FROM events WHERE id = 100")
    tarn.sync()
    tarn.run("verify")


def test_a_refresh_reads_only_what_changed(tarn, db):
    synced_events(tarn, db)
    materialize(tarn, "totals", "SELECT version, sum(id), max(id) FROM events GROUP BY ALL")
    materialize(tarn, "odd", "SELECT id, body FROM events WHERE id % 2 = 1")
    materialize(tarn, "middle", "SELECT k, median(id) FROM events GROUP BY k")
    materialize(tarn, "latest", "SELECT k, max(id) FROM events GROUP BY k")
    old_files = set((tarn.lake / ".tarn/data/events").rglob("*.data"))
    expected = {"totals": "delta", "odd": "delta", "middle": "partition", "latest": "delta"}

    # The new row is merged into its partition's file, and still counts as the only change.
    db.execute("INSERT INTO events VALUES (101, 'k1', 0, 'new')")
    sync_without_views(tarn)
    with only_readable(tarn, lambda file: file not in old_files):
        refreshed = tarn.run("view", "refresh", "--json")
    assert methods(refreshed) == expected
    assert tarn.run("log", "odd", "--json").json()["snapshots"][0]["rows_added"] == 1

    # k2 loses its maximum, which only k2's rows can replace.
    db.execute("DELETE FROM events WHERE id = 98")
    sync_without_views(tarn)
    with only_readable(tarn, lambda file: file.parent.name == "k=k2"):
        assert methods(tarn.run("view", "refresh", "--json")) == expected
    tarn.run("verify")


@pytest.mark.parametrize("changed", [5, 70])
def test_changed_groups_are_found_by_keys_of_any_type(tarn, changed):
    keys = {
        "text": "['it''s', '\\', 'é ', '', 'NULL'][i % 5 + 1] || repeat('a', i // 5)",
        "with_nul": "chr(0) || i",
        "day": "if(i = 0, 'infinity', DATE '0001-01-01' - i::INT)",
        "instant": "TIMESTAMPTZ '2024-01-01 00:00:00+02' + to_microseconds(i)",
        "amount": "(i / -8)::DECIMAL(20,3)",
        "id": "md5(i::TEXT)::UUID",
        "huge": "18446744073709551615::UBIGINT - i::UBIGINT",
    }
    columns = ", ".join(f"{sql} AS {name}" for name, sql in keys.items())
    (tarn.folder / "t").mkdir()
    for v, count in [(1, 300), (2, changed)]:
        rows = f"SELECT {columns}, {v} AS v FROM range({count}) r(i)"
        tarn.run("query", rows, "-o", f"t/{v}.parquet")
    tarn.sync("t")
    expected = {}
    for key in keys:
        for name, items, method in [
            (f"max_{key}", f"{key}, max(v) AS v FROM t GROUP BY ALL", "delta"),
            (f"median_{key}", f"{key}, median(v) AS v FROM t GROUP BY ALL", "group"),
            (f"rows_{key}", f"{key}, v FROM t", "delta"),
        ]:
            materialize(tarn, name, f"SELECT {items}")
            expected[name] = method
    (tarn.folder / "t/2.parquet").unlink()
    assert methods(tarn.sync("--json")) == expected
    every_view = " UNION ALL ".join(f"SELECT count(*), max(v) FROM {name}" for name in expected)
    assert set(tarn.query(every_view)) == {(300, 1)}
    tarn.run("verify")


def test_other_aggregates_cost_the_groups_that_changed(tarn, db):
    synced_events(tarn, db)
    materialize(tarn, "v", "SELECT id // 10 AS ten, count(DISTINCT body) FROM events GROUP BY ALL")
    shown = status(tarn, "v")["view"]
    assert shown["full_because"] == "count(DISTINCT) when most groups change"
    db.execute("DELETE FROM events WHERE id = 15")
    (report,) = tarn.sync("--json").json()["views"]
    assert (report["method"], report["rows_added"], report["rows_removed"]) == ("group", 1, 1)
    db.execute("DELETE FROM events WHERE id % 10 = 3")
    assert methods(tarn.sync("--json")) == {"v": "full"}
    assert_current(tarn, "v")


def test_damaged_state_is_rebuilt(tarn, db):
    synced_events(tarn, db)
    materialize(tarn, "v", "SELECT version, avg(id) FROM events GROUP BY ALL")
    ((path,),) = tarn.catalog("SELECT path FROM tarn_working_file")
    state = tarn.lake / ".tarn/data/v" / path
    state.unlink()
    state.write_text("damaged")
    db.execute("DELETE FROM events WHERE id = 100")
    assert methods(tarn.sync("--json")) == {"v": "full"}
    assert tarn.query("FROM v") == [(0, 50)]


def test_status_lists_a_declared_view_before_there_is_a_lake(tarn):
    (tarn.folder / "tarn.toml").write_text('[views.one]\nsql = "SELECT 1"\n')
    assert [table["table"] for table in tarn.run("status", "--json").json()["tables"]] == ["one"]


def test_status_shows_the_lag(tarn, db):
    synced_events(tarn, db)
    materialize(tarn, "a", "SELECT k, count(*) AS n FROM events GROUP BY k")
    materialize(tarn, "b", "SELECT sum(n) FROM a")
    db.execute("DELETE FROM events WHERE id = 1")
    sync_without_views(tarn)
    for name, cause in [("a", "events"), ("b", "a")]:
        shown = status(tarn, name)
        assert (shown["state"], shown["view"]["behind"]) == ("behind", [cause])
        assert shown["view"]["lag_seconds"] > 0
    assert "behind events" in tarn.run("status", "--check", code=3).out
    assert "It is behind events" in tarn.run("verify", "a", code=3).out
    tarn.run("view", "refresh", "b")
    tarn.run("status", "--check")
    assert tarn.query("FROM b") == [(99,)]


@pytest.mark.parametrize(
    ("change", "method"),
    [
        ("INSERT INTO events VALUES (0, 'k1', 0, '')", "delta"),
        ("DELETE FROM events WHERE id = 1", "full"),
    ],
)
def test_the_snapshot_that_it_read_may_expire(tarn, db, change, method):
    synced_events(tarn, db)
    materialize(tarn, "v", "SELECT k, count(*), min(id) FROM events GROUP BY k")
    db.execute(change)
    sync_without_views(tarn)
    tarn.run("compact", "events", "--keep", "0")
    assert methods(tarn.run("view", "refresh", "--json")) == {"v": method}
    assert_current(tarn, "v")


def test_current_date_moves_without_a_rebuild(tarn, db):
    def set_clock(time):
        tarn.env |= fake_clock(FAKETIME=f"@{time}", FAKETIME_DONT_FAKE_MONOTONIC="1", TZ="UTC")

    set_clock("2026-06-09 23:00:00")
    db.execute("CREATE TABLE events (day DATE, v INTEGER)")
    db.insert("events", [(f"2026-06-{day:02}", v) for day in range(1, 13) for v in (1, 1, day)])
    tarn.sync(db, "--partition-by", "day")
    week = "FROM events WHERE day BETWEEN current_date - 7 AND today()"
    materialize(tarn, "rollup", f"SELECT day, count(DISTINCT v) {week} GROUP BY ALL")
    materialize(tarn, "total", f"SELECT sum(v), count(*) {week}")
    materialize(tarn, "ages", "SELECT current_date - day AS age FROM events")
    before = tarn.published("rollup")

    set_clock("2026-06-10 00:01:00")
    assert status(tarn, "rollup")["view"]["behind"] == ["current_date"]
    with only_readable(tarn, lambda file: file.parent.name[-2:] in ("02", "10")):
        assert methods(tarn.run("view", "refresh", "rollup", "--json")) == {"rollup": "partition"}
    changed = {path[:14] for path, _ in before.items() ^ tarn.published("rollup").items()}
    assert changed == {"day=2026-06-02", "day=2026-06-10"}
    db.execute("INSERT INTO events VALUES ('2026-06-02', 50), ('2026-06-10', 70)")
    assert methods(tarn.sync("--json")) == {"rollup": "partition", "total": "delta", "ages": "full"}
    for name in ("rollup", "total", "ages"):
        assert_current(tarn, name)


def stored_values(tarn):
    files = (tarn.lake / ".tarn/data").rglob("*.data")
    return "".join(str(pyarrow.parquet.ParquetFile(file).read().to_pylist()) for file in files)


def test_erase_reaches_views_and_their_past(tarn, db):
    synced_events(tarn, db)
    db.execute("UPDATE events SET body = 'secret' WHERE id = 7")
    tarn.sync()
    tarn.run("view", "create", "plain", "FROM events")
    materialize(tarn, "hidden", "SELECT body, avg(id) FROM plain GROUP BY 1 HAVING count(*) > 1")
    materialize(tarn, "copied", "SELECT body FROM events")
    materialize(tarn, "upper", "SELECT body || '!' AS loud FROM copied")
    materialize(tarn, "broken", "SELECT body, version FROM events")
    materialize(tarn, "gone", "FROM copied")
    materialize(tarn, "changed", "FROM copied")
    tarn.run("drop", "gone")
    materialize(tarn, "changed", "SELECT 1")
    db.execute("DELETE FROM events WHERE id = 7; ALTER TABLE events DROP version")
    tarn.sync(code=1)
    # The table no longer has the row in any snapshot, but its views do.
    tarn.run("compact", "events", "--keep", "0")
    assert "secret" in stored_values(tarn)

    assert "broken fails, so it was emptied" in tarn.run("erase", "events", "--where", "id = 7").err
    assert "secret" not in stored_values(tarn)
    assert b"secret" not in (tarn.lake / ".tarn/catalog.sqlite").read_bytes()
    for name in ("hidden", "copied", "upper"):
        assert_current(tarn, name)


def test_erase_takes_kept_rows_out_of_a_view(tarn, db):
    synced_events(tarn, db)
    tarn.sync("--keep-deleted", "--key", "id")
    materialize(tarn, "v", "SELECT count(*), max(id) FROM events")
    db.execute("DELETE FROM events WHERE id = 100")
    tarn.sync()
    tarn.run("erase", "events", "--where", "id = 100")
    assert tarn.query("FROM v") == [(99, 99)]
    assert len(tarn.run("log", "v", "--json").json()["snapshots"]) == 1


def test_erase_spares_the_snapshots_of_a_view_that_never_held_the_rows(tarn, db):
    synced_events(tarn, db)
    db.execute("UPDATE events SET body = 'secret' WHERE id = 7")
    tarn.sync()
    materialize(tarn, "v", "SELECT k, max(body), avg(id) FROM events GROUP BY k")
    db.execute("DELETE FROM events WHERE id = 7")
    tarn.sync()
    spared, published = tarn.snapshot(), tarn.published()
    assert "secret" in stored_values(tarn)

    erased = tarn.run("erase", "events", "--where", "id = 7")
    assert "View v lost 1 earlier snapshot." in erased.err
    assert "secret" not in stored_values(tarn)
    assert tarn.published() == published
    assert tarn.query("FROM v ORDER BY k", "--at", spared) == tarn.query("FROM v ORDER BY k")
    assert_current(tarn, "v")


def test_erase_removes_a_views_error_that_quotes_the_rows(tarn, db):
    db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO t VALUES (1, '1')")
    tarn.sync(db, "--keep-deleted", "--key", "id")
    materialize(tarn, "copied", "FROM t")
    materialize(tarn, "v", "SELECT body::INTEGER AS n FROM copied")
    db.execute("INSERT INTO t VALUES (2, 'secret')")
    assert "secret" in tarn.sync(code=1).err
    db.execute("DELETE FROM t WHERE id = 2")
    assert "View v was rebuilt" in tarn.run("erase", "t", "--where", "id = 2").err
    assert b"secret" not in (tarn.lake / ".tarn/catalog.sqlite").read_bytes()
    assert_current(tarn, "v")


def test_views_of_outside_files(tarn, db):
    synced_events(tarn, db)
    (tarn.folder / "names.csv").write_text("k,name\nk1,one\n")
    tarn.run("view", "create", "names", "FROM 'names.csv'")
    materialize(
        tarn, "named", "SELECT DISTINCT name FROM events JOIN read_csv(['names.csv']) USING (k)"
    )
    assert "read_csv()" in status(tarn, "named")["view"]["full_because"]
    assert tarn.query("SELECT name FROM names") == [("one",)]
    assert "--safe" in tarn.run("query", "--safe", "FROM names", code=1).err

    (tarn.folder / "names.csv").write_text("k,name\nk1,uno\n")
    tarn.move_to(tarn.lake)
    tarn.sync(cwd="/")
    assert tarn.run("-csv", "SELECT name FROM names", cwd="/").out == "name\nuno\n"
    assert tarn.query("FROM named", "--safe") == [("uno",)]
    snapshot = tarn.snapshot()
    tarn.sync()
    assert tarn.snapshot() == snapshot


def test_a_lake_may_hold_only_views(tarn):
    (tarn.folder / "n.csv").write_text("n\n1\n")
    (tarn.folder / "tarn.toml").write_text("[views.v]\nmaterialized = true\nsql = \"FROM 'n.csv'\"")
    tarn.sync()
    (tarn.folder / "n.csv").write_text("n\n2\n")
    tarn.sync()
    tarn.run("view", "create", "plain", "FROM v")
    with attach_ducklake(tarn.lake) as reader:
        assert reader.sql("FROM v").fetchall() == [(2,)]


def test_a_filter_prunes_through_a_plain_view(tarn, db):
    synced_events(tarn, db)
    tarn.run("view", "create", "bare", "SELECT id, k, body AS text FROM events")
    tarn.run("view", "create", "swapped", "SELECT 101 - id AS id FROM events")
    tarn.run("view", "create", "ranked", "SELECT id, rank() OVER (ORDER BY id) AS r FROM events")
    with only_readable(tarn, lambda file: file.parent.name == "k=k1"):
        assert tarn.query("SELECT count(*) FROM bare WHERE id = 1") == [(1,)]
    assert tarn.query("FROM swapped WHERE id = 1") == [(1,)]
    assert tarn.query("FROM ranked WHERE id = 100") == [(100, 100)]


def test_follow_refreshes_and_watch_reprints(tarn, db):
    synced_events(tarn, db)
    (tarn.folder / "tarn.toml").write_text(
        '[views.n]\nmaterialized = true\nsql = "SELECT count(*) AS n FROM events"'
    )
    follower = tarn.start("sync", "--follow")
    wait_until((tarn.lake / "n").exists, "the view is built")
    watcher = tarn.start("query", "--watch", "--format", "jsonl", "FROM n")
    for count in (100, 99, 98):
        assert json.loads(watcher.stdout.readline()) == {"n": count}
        db.execute(f"DELETE FROM events WHERE id = {count}")
    for process in (follower, watcher):
        process.send_signal(signal.SIGTERM)
    assert "n: refreshed by delta" in tarn.finish(follower).err
    tarn.finish(watcher)
    tarn.run("status", "--check")
