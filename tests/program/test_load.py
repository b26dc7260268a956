"""What `tarn load` reads, and the [loads] of tarn.toml."""

import pytest

from harness.program import wait_until
from harness.relay import Relay
from harness.serving import Served


@pytest.fixture
def videos(tarn, db):
    db.execute("CREATE TABLE videos (id INTEGER, region TEXT); INSERT INTO videos VALUES (1, 'VN')")
    tarn.sync("app.db", "--partition-by", "region")
    return db


def rows(pg, table):
    return pg.select(f"SELECT * FROM {table} ORDER BY 1")[1]


def write_parquet(tarn, path, sql):
    (tarn.folder / path).parent.mkdir(parents=True, exist_ok=True)
    tarn.run("query", sql, "-o", path)


def configure(tarn, pg, source, mode="truncate", more="", path="tarn.toml"):
    block = f'[loads.site]\nfrom = "{source}"\nto = "{pg}"\nmode = "{mode}"\n{more}'
    (tarn.folder / path).write_text(block)


def ran(tarn, *options):
    (entry,) = tarn.sync("--json", *options).json()["loads"]
    assert not (entry["unchanged"] and entry["created"])
    return not entry["unchanged"]


def test_a_table_or_a_view_by_name(tarn, pg, videos):
    tarn.run("view", "create", "regions", "SELECT DISTINCT region FROM videos")
    assert (
        "loaded 1 row into the newly created table videos"
        in tarn.run("load", "videos", "--to", pg).err
    )
    tarn.run("load", "regions", "--to", pg)
    assert (rows(pg, "videos"), rows(pg, "regions")) == ([(1, "VN")], [("VN",)])
    assert "did you mean 'videos'" in tarn.run("load", "vidoes", "--to", pg, code=1).err


def test_files_without_a_lake(tarn, pg):
    write_parquet(tarn, "in/year=2025/a.parquet", "SELECT 1 AS id, {name: 'old'} AS who")
    write_parquet(
        tarn, "in/year=2026/a.parquet", "SELECT 2 AS id, {name: 'ann'} AS who, ['x', 'y'] AS tags"
    )
    sql = """SELECT unnest(tags) AS tag, id::TEXT AS id, who.name, year
             FROM read_parquet('in/**/*.parquet', union_by_name = true) WHERE year > 2025"""
    tarn.run("load", sql, "--to", pg, "--table", "t")
    assert rows(pg, "t") == [("x", "2", "ann", 2026), ("y", "2", "ann", 2026)]
    tarn.run("load", "in/year=2025/", "--to", pg, "--table", "u")
    assert rows(pg, "u") == [(1, {"name": "old"}, 2025)]
    assert not tarn.lake.exists()


def test_the_query_runs_once_after_the_other_statements(tarn, pg):
    script = "CREATE SEQUENCE s; -- once\nSELECT nextval('s') AS n FROM range(9000); -- done\n"
    tarn.run("load", "-f", "-", "--to", pg, "--table", "t", "--streams", 3, stdin=script)
    assert pg.select("SELECT count(DISTINCT n), max(n) FROM t")[1] == [(9000, 9000)]


def test_a_pivot_and_a_duckdb_file(tarn, pg):
    tarn.run("-csv", "own.duckdb", "CREATE TABLE sales AS FROM (VALUES ('a', 1), ('b', 2)) t(k, n)")
    tarn.run(
        "load",
        "PIVOT sales ON k USING sum(n)",
        "--database",
        "own.duckdb",
        "--to",
        pg,
        "--table",
        "t",
    )
    assert pg.select("SELECT * FROM t") == (["a", "b"], [(1, 2)])


def test_a_repeated_key_is_found_beyond_memory(tarn, pg):
    pg.execute("CREATE TABLE t (k text PRIMARY KEY)")
    sql = "SELECT repeat('k', 500) || i % 49_999 AS k FROM range(50_000) t(i)"
    refusal = tarn.run("load", sql, "--to", pg, "--table", "t", "--mode", "upsert", code=1).err
    assert "rows 1 and 50,000 have the same key" in refusal


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["videos"], "--to is missing"),
        (["--to", "a.db"], "needs either a table"),
        (["SELECT 1", "--to", "a.db"], "--table"),
        (["DROP TABLE t", "--to", "a.db", "--table", "t"], "nor a query"),
        (["SELECT 1", "--to", "a.db", "--table", "a.b.c"], "SCHEMA.NAME"),
        (["SELECT 1", "--to", "oracle://me:secret@db/x", "--table", "t"], "unknown kind of target"),
        (["SELECT 1", "--to", "host=db password=secret", "--table", "t"], "neither a URL nor"),
    ],
)
def test_wrong_usage(tarn, pg, words, message):
    refusal = tarn.run("load", *(pg if word == "a.db" else word for word in words), code=2).err
    assert message in refusal
    assert "secret" not in refusal


def test_a_sync_loads_what_changed(tarn, pg, videos):
    tarn.run("view", "create", "total", "--materialized", "SELECT count(*) AS n FROM videos")
    configure(tarn, pg, "total")
    assert tarn.run("status", "--check", code=3).out.count("never been loaded") == 1
    assert "would create total" in tarn.sync("--dry-run").out
    assert [ran(tarn), ran(tarn)] == [True, False]
    videos.execute("INSERT INTO videos VALUES (2, 'JP')")
    assert tarn.sync("--table", "videos", "--json").json()["loads"] == []
    assert [ran(tarn), ran(tarn)] == [True, False]
    assert rows(pg, "total") == [(2,)]

    configure(tarn, pg, "total", more='table = "other"')
    assert ran(tarn)
    pg.execute("DROP TABLE other")
    tarn.run("load", "site")
    assert rows(pg, "other") == [(2,)]
    (status,) = tarn.run("status", "site", "--check", "--json").json()["loads"]
    assert (status["state"], status["rows"], status["inputs"]) == ("ok", 1, ["total"])


def test_a_block_over_files_runs_when_they_change(tarn, pg):
    write_parquet(tarn, "jobs/in/a.parquet", "SELECT 1 AS n")
    configure(
        tarn, pg, "FROM read_parquet(['in/*.parquet'], filename = false)", path="jobs/tarn.toml"
    )
    config = ["--config", "jobs/tarn.toml"]
    assert [ran(tarn, *config), ran(tarn, *config)] == [True, False]
    for path in ("a", "b"):
        write_parquet(tarn, f"jobs/in/{path}.parquet", "SELECT 2 AS n")
        assert [ran(tarn, *config), ran(tarn, *config)] == [True, False]
    assert rows(pg, "site") == [(2,), (2,)]


@pytest.mark.parametrize("source", ["a.parquet", "FROM read_parquet('a.parquet')"])
def test_a_block_s_paths_start_at_its_file(tarn, pg, source):
    write_parquet(tarn, "a.parquet", "SELECT 'working folder' AS place")
    write_parquet(tarn, "jobs/a.parquet", "SELECT 'jobs' AS place")
    configure(tarn, pg, source, path="jobs/tarn.toml")
    tarn.run("load", "--config", "jobs/tarn.toml")
    assert rows(pg, "site") == [("jobs",)]


def test_an_error_quotes_the_query_as_it_was_written(tarn, pg):
    assert (
        "LINE 1: SELECT x" in tarn.run("load", "SELECT x", "--to", pg, "--table", "t", code=1).err
    )


@pytest.mark.parametrize(
    "sql", ["SELECT now() AS t FROM videos", "FROM read_parquet('a' || '.parquet')"]
)
def test_a_block_with_unknown_input_always_runs(tarn, pg, videos, sql):
    write_parquet(tarn, "a.parquet", "SELECT 1 AS n")
    configure(tarn, pg, sql)
    assert [ran(tarn), ran(tarn)] == [True, True]


def test_a_failed_load_shows_in_status_and_is_tried_again(tarn, pg, videos):
    pg.execute("CREATE TABLE videos (id int, region char(1))")
    configure(tarn, pg, "videos")
    assert "load 'site': loading table 'videos': column 'region'" in tarn.sync(code=1).err
    assert "site: its last load failed" in tarn.run("status", "--check", code=3).out
    pg.execute("ALTER TABLE videos ALTER region TYPE text")
    assert ran(tarn)
    tarn.run("status", "--check")


def test_an_append_is_not_repeated_after_a_failure(tarn, pg, videos):
    configure(tarn, pg, "videos", "append")
    assert ran(tarn)
    configure(tarn, pg, "videos", "append", 'password_env = "UNSET"')
    tarn.run("load", "site", code=None)
    tarn.run("status", "--check", code=3)
    configure(tarn, pg, "videos", "append")
    assert not ran(tarn)
    tarn.run("status", "--check")
    assert rows(pg, "videos") == [(1, "VN")]


@pytest.mark.parametrize("cut_by", ["kill", "lost connection"])
def test_an_append_whose_commit_is_in_doubt_is_not_repeated(tarn, pg, videos, cut_by):
    pg.execute("CREATE TABLE videos (id int, region text); INSERT INTO videos VALUES (0, '')")
    relay = Relay(pg.server.port)
    configure(tarn, relay.reroute(pg.address), "videos", "append")

    def cut_once_committed(_):
        if len(rows(pg, "videos")) == 2:
            relay.on_reply = lambda _: None
            process.kill() if cut_by == "kill" else relay.cut()

    relay.on_reply = cut_once_committed
    process = tarn.start("sync")
    assert tarn.finish(process, None).code != 0
    assert "may or may not" in tarn.sync(code=1).err
    assert rows(pg, "videos") == [(0, ""), (1, "VN")]

    videos.execute("UPDATE videos SET id = 2")
    assert "was cut off" in tarn.sync().err
    assert not ran(tarn)
    assert rows(pg, "videos") == [(0, ""), (1, "VN"), (2, "VN")]
    relay.close()


def test_an_append_that_its_commit_refuses_is_tried_again(tarn, pg, videos):
    pg.execute("CREATE TABLE videos (id int UNIQUE DEFERRABLE INITIALLY DEFERRED, region text)")
    pg.execute("INSERT INTO videos VALUES (1, '')")
    configure(tarn, pg, "videos", "append")
    assert "duplicate key" in tarn.sync(code=1).err
    pg.execute("DELETE FROM videos")
    assert ran(tarn)


def test_a_block_must_state_its_mode(tarn, pg):
    (tarn.folder / "tarn.toml").write_text(f'[loads.site]\nfrom = "SELECT 1"\nto = "{pg}"\n')
    assert "tarn.toml:1: load 'site' needs a `mode`" in tarn.sync(code=2).err


def test_the_target_is_not_sent_the_sources_password(tarn, pg, videos):
    user = f"user_{pg.name}"
    pg.execute(f"CREATE ROLE {user} LOGIN SUPERUSER PASSWORD 'p' IN ROLE guarded")
    configure(tarn, pg.server.url(pg.name, user), "videos")
    assert "no password" in tarn.sync("--password-env", "P", env={"P": "p"}, code=1).err
    tarn.run("load", "--password-env", "P", env={"P": "p"})


def test_serve_runs_a_block_on_its_schedule(tarn, pg, videos):
    configure(tarn, pg, "videos", more='every = "200ms"')
    Served(tarn)
    wait_until(lambda: pg.value("SELECT to_regclass('videos')"), "it is loaded")
    videos.execute("INSERT INTO videos VALUES (2, 'JP')")
    tarn.sync("app.db")
    wait_until(lambda: len(rows(pg, "videos")) == 2, "it is loaded again")
