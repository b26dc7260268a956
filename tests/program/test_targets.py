"""What every target of `tarn load` must do."""

import re
import signal

import pytest

from harness.servers import free_port
from harness.targets import TARGETS

MODES = ["append", "truncate", "replace", "upsert"]
OLD = [(1, "old"), (2, "old")]
ENDLESS = "SELECT i::INT AS id, md5(i::TEXT) AS v FROM range(2_000_000_000) t(i)"


def every(condition=lambda kind: True):
    """Runs a test on the targets that have what it needs."""
    names = [name for name, kind in TARGETS.items() if condition(kind)]
    return pytest.mark.parametrize("target", names, indirect=True)


@pytest.fixture
def target(request, tmp_path):
    database = TARGETS[request.param](tmp_path)
    yield database
    database.destroy()


@pytest.fixture
def load(tarn, target):
    def run(sql, *options, table="t", code=0):
        return tarn.run("load", sql, "--to", target.address, "--table", table, *options, code=code)

    return run


@pytest.fixture
def filled(target):
    """The table t, with the rows OLD. Calling it gives the rows that it has now."""
    target.execute("""
        CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(40) NOT NULL)
        INSERT INTO t VALUES (1, 'old'), (2, 'old')
    """)
    return lambda: target.rows("SELECT id, v FROM t ORDER BY id")


@every()
@pytest.mark.parametrize("mode", MODES)
def test_a_missing_table_is_created(load, target, mode):
    result = load("SELECT 1 AS id, 'a' AS v, 1.5::DOUBLE AS x", "--mode", mode, "--key", "id")
    assert "created" in result.err
    load("SELECT 1 AS id, 'b' AS v, NULL AS x", "--mode", "upsert")
    assert target.rows("SELECT * FROM t") == [(1, "b", None)]
    assert target.tables() == ["t"]


@every()
def test_each_mode(load, target, filled):
    load("SELECT 3 AS id, 'new' AS v")
    assert filled() == [*OLD, (3, "new")]
    load("FROM (VALUES (2, 'set'), (4, 'added')) t(id, v)", "--mode", "upsert")
    assert filled() == [(1, "old"), (2, "set"), (3, "new"), (4, "added")]
    load("SELECT 5 AS id, 'only' AS v", "--mode", "truncate")
    assert filled() == [(5, "only")]
    load("SELECT 6 AS id, 'x' AS v WHERE false", "--mode", "truncate")
    assert filled() == []
    load("SELECT 'x' AS other, 7 AS n", "--mode", "replace")
    assert target.database.select("SELECT * FROM t") == (["other", "n"], [("x", 7)])
    assert target.tables() == ["t"]


@every()
def test_a_replace_with_the_same_columns_keeps_the_indexes(load, target):
    load("SELECT 1 AS id, 1 AS v")
    target.execute("CREATE INDEX by_v ON t (v)")
    load("SELECT 2 AS id, 2 AS v", "--mode", "replace")
    assert target.rows("SELECT * FROM t") == [(2, 2)]
    assert target.has_index("by_v")


@every(lambda kind: kind.carries_definitions)
def test_a_replace_with_other_columns_keeps_what_still_applies(load, target):
    target.execute("CREATE TABLE parent (id BIGINT PRIMARY KEY)\nINSERT INTO parent VALUES (1)")
    columns = "id INT PRIMARY KEY, gone INT, v VARCHAR(9) NOT NULL, n BIGINT DEFAULT 7, up BIGINT"
    rules = "UNIQUE (v), UNIQUE (n, gone), CHECK (n > 0), FOREIGN KEY (up) REFERENCES parent (id)"
    target.execute(f"""
        CREATE TABLE t ({columns}, {rules})
        CREATE INDEX by_n ON t (n, v)
        CREATE INDEX by_gone ON t (n, gone)
    """)

    def row(key=2, v="'b'", n=1, up=1):
        return f"SELECT 0.5 AS new, {v} AS v, {key}::BIGINT AS id, {n}::BIGINT n, {up}::BIGINT up"

    load(row(up=9), "--mode", "replace", code=1)
    assert "by_gone" in load(row(1, "'a'"), "--mode", "replace").err
    assert target.columns("t") == ["new", "v", "id", "n", "up"]
    assert (target.has_index("by_n"), target.has_index("by_gone")) == (True, False)
    for broken in (row(key=1), row(v="'a'"), row(v="NULL"), row(n=0), row(up=9)):
        load(broken, code=1)
    load(row())
    load("SELECT 3 AS id, 'c' AS v")
    assert target.rows("SELECT id, n FROM t ORDER BY id") == [(1, 1), (2, 1), (3, 7)]

    load("SELECT 1 AS id, 'a' AS v", "--mode", "replace", "--key", "v")
    load("SELECT 1 AS id, 'b' AS v", "--mode", "upsert")
    assert target.rows("SELECT * FROM t ORDER BY v") == [(1, "a"), (1, "b")]


@every()
@pytest.mark.parametrize("streams", [1, 3])
def test_every_row_arrives_once(load, target, streams):
    sql = "SELECT i AS id, CASE WHEN i % 7 > 0 THEN 'v' || i END AS v FROM range(50_000) t(i)"
    for mode in ("append", "truncate"):
        report = load(sql, "--mode", mode, "--streams", streams, "--json").json()
        assert report["rows"] == 50_000
        assert report["streams"] <= streams
    rows = target.rows("SELECT id, v FROM t ORDER BY id")
    assert rows == [(i, f"v{i}" if i % 7 else None) for i in range(50_000)]


@every()
def test_text_stays_as_it_is(load, target):
    texts = ["", " pad ", "\\N", "NULL", "a\tb\nc\r\\", "'; DROP TABLE t; --", '"', "今週😀", "\\."]
    literals = ", ".join(f"from_hex('{text.encode().hex()}')" for text in texts)
    load(f"SELECT i, decode([{literals}][i]) AS v FROM range(1, {len(texts) + 2}) t(i)")
    assert target.rows("SELECT v FROM t ORDER BY i") == [(text,) for text in [*texts, None]]


@every()
def test_an_upsert_sets_only_the_loaded_columns(load, target):
    target.execute("""
        CREATE TABLE t (a INT NOT NULL, b INT NOT NULL, v INT, kept INT DEFAULT 9, UNIQUE (a, b))
        INSERT INTO t VALUES (1, 1, 0, 5), (1, 2, 0, 6)
    """)
    load("FROM (VALUES (1, 1, NULL), (1, 2, 7)) t(b, a, v)", "--mode", "upsert", "--key", "b,a")
    rows = target.rows("SELECT * FROM t ORDER BY a, b")
    assert rows == [(1, 1, None, 5), (1, 2, 0, 6), (2, 1, 7, 9)]
    refusal = load("SELECT 1 AS a", "--mode", "upsert", "--key", "a", code=1).err
    assert "no unique key on (a)" in refusal


@every()
def test_an_upsert_refuses_a_repeated_or_missing_key(load, filled):
    sql = "SELECT CASE i WHEN 8999 THEN {} ELSE i END AS id, 'v' AS v FROM range(100_000) t(i)"
    refusal = load(sql.format(41), "--mode", "upsert", code=1).err
    assert "rows 42 and 9,000 have the same key: (id) is (41)" in refusal
    assert "row 9,000" in load(sql.format("NULL"), "--mode", "upsert", code=1).err
    assert filled() == OLD


@every()
def test_columns_match_by_name_or_position(load, target):
    target.execute('CREATE TABLE t (a INT, "Bee" INT, c INT DEFAULT 9)')
    load("SELECT 2 AS bee, 1 AS A")
    load("SELECT 3 AS c, 4 AS x", "--map", "position")
    load("SELECT 0 AS x, 5 AS a, NULL AS c", "--map", "common")
    assert target.rows("SELECT * FROM t ORDER BY a") == [(1, 2, 9), (3, 4, 9), (5, None, None)]
    assert "did you mean 'Bee'" in load("SELECT 1 AS bees", code=1).err
    assert "both match" in load("SELECT 1 AS a, 2 AS a", code=1).err
    assert "4 columns" in load("SELECT 1, 2, 3, 4", "--map", "position", code=1).err


@every()
def test_names_are_quoted_and_kept(load, target):
    load('SELECT 1 AS "OrderId", 2 AS "select", 3 AS "a""b"', table='"my.""table"')
    load('SELECT 6 AS "a""b", 4 AS orderid, 5 AS "select"', table='"my.""table"')
    assert target.tables() == ['my."table']
    assert target.columns('"my.""table"') == ["OrderId", "select", 'a"b']
    assert target.rows('SELECT * FROM "my.""table" ORDER BY 1') == [(1, 2, 3), (4, 5, 6)]


@every(lambda kind: kind.name_length)
def test_names_that_would_be_cut_are_refused(load, target):
    first, second = (f"{'n' * target.name_length}{end}" for end in "ab")
    refusal = load(f"SELECT 1 AS {first}, 2 AS {second}", code=1).err
    assert first in refusal
    assert second in refusal
    assert first in load("SELECT 1 AS a", table=first, code=1).err
    assert target.tables() == []


@every()
def test_a_nul_is_kept_or_refused(load, target):
    sql = "SELECT 'a' || chr(0) || 'b' AS v"
    if target.holds_nul:
        load(sql)
        assert target.rows("SELECT v FROM t") == [("a\0b",)]
    else:
        assert "row 1: 'a\\0b' has a NUL" in load(sql, code=1).err
        assert target.tables() == []


@every(lambda kind: kind.bounds_types)
@pytest.mark.parametrize(
    ("declared", "fits", "misfit"),
    [
        ("VARCHAR(3)", "'äöü'", "'abcd'"),
        ("VARCHAR(3)", "'abc'", "'abc '"),
        ("DECIMAL(5,2)", "1.500", "1.005"),
        ("DECIMAL(5,2)", "0.1::DOUBLE", "1.005::DOUBLE"),
        ("DECIMAL(5,2)", "999", "1000"),
        ("SMALLINT", "32767", "32768"),
        ("INT", "2.0", "2.5"),
        ("INT", "'12'", "''"),
        ("DATE", "TIMESTAMP '2026-01-01 00:00:00'", "TIMESTAMP '2026-01-01 00:00:01'"),
        ("{seconds}", "TIMESTAMP '2026-01-01 10:00:01'", "TIMESTAMP '2026-01-01 10:00:01.000001'"),
    ],
)
def test_nothing_is_cut_or_rounded(load, target, declared, fits, misfit):
    target.execute(f"CREATE TABLE t (v {declared})")
    load(f"SELECT {fits} AS v")
    sql = f"SELECT CASE i WHEN 4999 THEN {misfit} ELSE {fits} END AS v FROM range(6000) t(i)"
    assert re.search(r"table 't': column 'v' \(.*\), row 5,000: '", load(sql, code=1).err)
    assert target.rows("SELECT count(*) FROM t") == [(1,)]


@every()
def test_nan_is_kept_or_refused(load, target):
    result = load("SELECT 'nan'::DOUBLE AS v", code=0 if target.holds_nan else 1)
    if target.holds_nan:
        assert str(target.rows("SELECT v FROM t")) == "[(nan,)]"
    else:
        assert "NaN" in result.err


@every(lambda kind: kind.words["serial"])
@pytest.mark.parametrize("mode", ["append", "truncate", "upsert"])
def test_numbering_goes_on_after_the_loaded_ids(load, target, mode):
    target.execute("CREATE TABLE t (id {serial}, v INT)")
    load("SELECT i AS id, 0 AS v FROM range(1, 4) t(i)", "--mode", mode)
    target.execute("INSERT INTO t (v) VALUES (1)")
    load("SELECT 2 AS v")
    assert target.rows("SELECT id FROM t WHERE v > 0 ORDER BY v") == [(4,), (5,)]


@every()
def test_dependents_survive_and_nothing_cascades(load, target, filled):
    key = f"CONSTRAINT child_of_t FOREIGN KEY (id) REFERENCES t (id) {target.cascade}"
    target.execute(f"""
        CREATE INDEX by_v ON t (v)
        CREATE VIEW seen AS SELECT id, v FROM t
        CREATE TABLE child (id INT, {key})
        INSERT INTO child VALUES (2)
    """)
    load("FROM (VALUES (2, 'new'), (3, 'new')) t(id, v)", "--mode", "truncate")
    refusal = load("SELECT 3 AS id, 'orphans' AS v", "--mode", "truncate", code=1).err
    assert ("child_of_t" if target.names_constraints else "child") in refusal
    assert "seen" in load("SELECT 2 AS id", "--mode", "replace", code=1).err

    assert target.rows("SELECT * FROM seen ORDER BY id") == [(2, "new"), (3, "new")]
    assert target.rows("SELECT * FROM child") == [(2,)]
    assert target.has_index("by_v")
    assert "child" in load("SELECT 9 AS id", table="child", code=1).err
    assert target.tables() == ["child", "t"]


@every()
@pytest.mark.parametrize("mode", ["append", "truncate", "upsert"])
def test_a_late_null_leaves_the_old_rows(load, target, filled, mode):
    rows = 1_000_000 if mode == "truncate" else 50_000
    bad = rows * 9 // 10
    sql = f"SELECT i + 2 AS id, nullif(i, {bad}) % 9 AS v FROM range(1, {rows + 1}) t(i)"
    assert f"row {bad:,}" in load(sql, "--mode", mode, "--streams", 3, code=1).err
    assert filled() == OLD
    assert target.tables() == ["t"]


@every()
@pytest.mark.parametrize("mode", MODES)
def test_a_failing_query_leaves_the_old_rows(load, target, filled, mode):
    sql = "SELECT i + 2 AS id, if(i < 150_000, 'v', error('no')) AS v FROM range(1, 160_000) t(i)"
    load(sql, "--mode", mode, "--streams", 3, code=1)
    assert filled() == OLD
    assert target.tables() == ["t"]


@every()
@pytest.mark.parametrize("mode", ["append", "truncate"])
def test_a_key_that_the_target_refuses_leaves_the_old_rows(load, target, filled, mode):
    sql = "SELECT 3 + i % 19_999 AS id, 'v' AS v FROM range(20_000) t(i)"
    load(sql, "--mode", mode, "--streams", 3, code=1)
    assert filled() == OLD
    assert target.tables() == ["t"]


def start_endless(tarn, mode):
    options = ["--table", "t", "--mode", mode, "--streams", 3]
    return lambda address: tarn.start("load", ENDLESS + " WHERE i > 2", "--to", address, *options)


@every()
@pytest.mark.parametrize("mode", MODES)
def test_a_kill_leaves_the_old_rows(tarn, load, target, filled, mode):
    with target.midway(start_endless(tarn, mode)) as (process, _):
        process.kill()
        tarn.finish(process, -signal.SIGKILL)
    assert filled() == OLD
    load("SELECT 3 AS id, 'new' AS v")
    assert filled() == [*OLD, (3, "new")]
    assert target.tables() == ["t"]


@every()
def test_an_interrupt_leaves_nothing_behind(tarn, target, filled):
    with target.midway(start_endless(tarn, "truncate")) as (process, _):
        process.terminate()
        target.release()
        tarn.finish(process, 130)
    assert filled() == OLD
    assert target.tables() == ["t"]


@every(lambda kind: kind.is_server)
@pytest.mark.parametrize("mode", ["append", "truncate"])
def test_a_dropped_connection_leaves_the_old_rows(tarn, load, target, filled, mode):
    with target.midway(start_endless(tarn, mode)) as (process, cut):
        cut()
        tarn.finish(process, 1)
    assert filled() == OLD
    load("SELECT 3 AS id, 'new' AS v", "--mode", mode)
    assert target.tables() == ["t"]


@every(lambda kind: kind.last_request)
def test_a_commit_without_an_answer_is_not_called_a_failure(tarn, target, filled, relay_to):
    relay, requests = relay_to(target.database.server), []
    relay.on_request = requests.append
    relay.on_reply = lambda _: requests[-1:] == [target.last_request] and relay.cut()
    address = relay.reroute(target.address) + target.in_clear
    sql = "SELECT 3 AS id, 'new' AS v"
    assert "look before" in tarn.run("load", sql, "--to", address, "--table", "t", code=1).err
    assert filled() == [*OLD, (3, "new")]


@every()
@pytest.mark.parametrize("mode", MODES)
def test_a_dry_run_shows_the_plan_and_changes_nothing(load, target, filled, mode):
    sql = "SELECT 3 AS ID, error('it ran')::TEXT AS v"
    plan = load(sql, "--mode", mode, "--dry-run").out
    assert re.search(r"^ID +INTEGER +(id|ID) ", plan, re.M)
    assert plan.rstrip().endswith(";")
    assert "CREATE TABLE" in load(sql, "--dry-run", table="new").out
    assert "no such table" in load(sql, "--no-create", table="new", code=1).err
    assert filled() == OLD
    assert target.tables() == ["t"]


@every(lambda kind: kind.is_server)
def test_a_password_is_never_shown(tarn, target):
    address = re.sub(r"//.*@(.*):\d+", rf"//me:p%40ss@\1:{free_port()}", target.address)
    (tarn.folder / "tarn.toml").write_text(
        f'[loads.l]\nfrom = "SELECT 1 AS a"\nto = "{address}"\nmode = "append"\n'
    )
    results = [
        tarn.run("load", "SELECT 1 AS a", "--to", address, "--table", "t", "--json", code=1),
        tarn.run("load", "l", code=1),
        tarn.run("status", "--json"),
    ]
    stored = [path.read_text() for path in tarn.lake.rglob("*") if path.is_file()]
    assert stored
    for text in [*stored, *(result.out + result.err for result in results)]:
        assert "p@ss" not in text
        assert "p%40ss" not in text
