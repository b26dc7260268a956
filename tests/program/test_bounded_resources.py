"""Memory and open files stay bounded, however rows are shaped and scattered."""

import json
import re
from pathlib import Path

import pytest

from harness.samples import fill_events, fill_table

LEAST_MEMORY = 128_000_000


def run_within(tarn, memory, *arguments):
    report = tarn.folder / "peak"
    limits = ["prlimit", "--nofile=256", "time", "--format=%M", f"--output={report}"]
    result = tarn.run(*arguments, "--memory", f"{memory}B", "--threads", 4, under=limits)
    assert int(report.read_text()) * 1024 <= 1.15 * memory, arguments
    return result


def test_a_table_four_times_the_limit_over_20000_partitions(tarn, db, serve):
    db.execute("PRAGMA journal_mode = OFF")
    fill_table(db, "t", 4 * LEAST_MEMORY // 2000, keys=20_000, body="printf('%02000d', i)")
    run_within(tarn, LEAST_MEMORY, "sync", db, "--partition-by", "k")
    assert len(tarn.published("t")) == 20_000

    sql = "SELECT count(*), sum(id), sum(k), sum(length(body)) FROM t"
    answer = run_within(tarn, 2 * LEAST_MEMORY, "query", "--json", sql).json()
    assert [tuple(answer[0].values())] == db.select(sql)[1]
    refusal = tarn.run("query", "--no-cache", sql, "--memory", "128MB", code=1).err
    assert "reading 20,000 files at once takes 150 MB" in refusal
    assert "raise --memory" in refusal

    # Each query takes about 150 MB, on a thread that must not keep them.
    server = serve("--memory", "512MB")
    for limit in range(1, 6):
        body = json.dumps({"sql": f"SELECT sum(k) AS k FROM t WHERE id > 0 LIMIT {limit}"})
        assert server.request("POST", "/query", body).json() == [{"k": answer[0]["sum(k)"]}]
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 420_000


def test_more_partitions_of_a_wide_table_than_memory_can_describe(tarn, db):
    fill_table(db, "t", 400, keys=400, more_columns=1000)
    refusal = tarn.sync(db, "--partition-by", "k", "--memory", "128MB", code=1).err
    assert "files so far need 202 kB of memory each" in refusal
    assert "raise --memory" in refusal
    assert not tarn.published()


@pytest.mark.parametrize(
    "shape",
    [{"rows": 9000, "more_columns": 996}, {"rows": 400, "body": "hex(randomblob(500000))"}],
    ids=["columns", "values"],
)
def test_every_command_on_large_rows(tarn, db, shape):
    db.execute("PRAGMA journal_mode = OFF")
    fill_table(db, "t", **shape)
    memory = 4 * LEAST_MEMORY
    run_within(tarn, memory, "sync", db)
    run_within(tarn, memory, "view", "create", "copy", "--materialized", "FROM t WHERE v > 5")
    db.execute("UPDATE t SET v = -1 WHERE id = 7; DELETE FROM t WHERE id = 8")
    run_within(tarn, memory, "sync")
    changes = run_within(tarn, memory, "changes", "t", "--since", 1, "--json").json()
    assert [(row["_change"], row["id"]) for row in changes] == [("update", 7), ("delete", 8)]
    for command in (
        ["query", "FROM t", "-o", "all.arrow", "--format", "arrow"],
        ["query", "FROM t", "-o", "all.parquet"],
        ["load", "t", "--to", "all.sqlite"],
        ["erase", "t", "--where", "id = 8"],
        ["verify", "t"],
    ):
        run_within(tarn, memory, *command)
    assert tarn.query("SELECT count(*) FROM 'all.parquet'") == [(shape["rows"] - 1,)]


def test_a_cursor_window_with_more_rows_than_memory_can_compare(tarn, db):
    fill_events(db, rows=400_000, partitions=3)
    tarn.sync(db, "--cursor", "version", "--memory", "128MB")
    db.execute(
        "UPDATE events SET body = '' WHERE id % 1000 = 0; DELETE FROM events WHERE id % 7 = 0"
    )
    (report,) = tarn.sync("--memory", "128MB", "--json").json()["tables"]
    assert report["rows_removed"] > 100_000, "the whole window was compared"
    tarn.run("verify")


def test_kept_rows_between_all_the_others(tarn, db):
    fill_table(db, "t", 2_400_000, body="NULL")
    tarn.sync(db, "--keep-deleted", "--key", "id")
    db.execute("DELETE FROM t WHERE id % 2 = 0")
    run_within(tarn, LEAST_MEMORY, "sync")
    assert tarn.query("SELECT count(*), count(DISTINCT id) FROM t") == [(2_400_000, 2_400_000)]


def test_more_changed_rows_than_their_share_of_pages_suggests(tarn, db):
    fill_table(db, "t", 260_000, body="iif(i <= 10_000, printf('%03000d', i), NULL)")
    tarn.sync(db)
    db.execute("UPDATE t SET v = -1 WHERE id % 100 = 0 AND body IS NULL")
    (report,) = run_within(tarn, LEAST_MEMORY, "sync", "--json").json()["tables"]
    assert 2500 < report["rows_removed"] == report["rows_added"] < 250_000, "some were compared"
    tarn.run("verify")


def test_what_cannot_fit_ends_with_the_reason(tarn, db):
    fill_table(db, "t", 10)
    tarn.sync(db)
    # DuckDB does not count such values.
    sql = "SELECT max(length(repeat(id::TEXT, 200_000_000))) AS n FROM t"
    for command in (["query", sql], ["view", "create", "v", "--materialized", sql]):
        refusal = tarn.run(*command, "--memory", "128MB", code=1).err
        assert "out of memory: this takes more than 128 MB\nhint: raise --memory" in refusal
    tarn.run("view", "create", "v", "--materialized", "SELECT max(id) AS id FROM t")
    assert tarn.query("FROM v") == [(10,)]
    assert "at least --memory 256MB" in tarn.run("serve", "--memory", "200MB", code=2).err


def test_a_duckdb_file_that_runs_out_of_memory_says_so(tarn, db):
    fill_table(db, "t", 60, body="hex(randomblob(500000))")
    tarn.sync(db)
    refusal = tarn.run("load", "t", "--to", "t.duckdb", "--memory", "256MB", code=1).err
    assert "out of memory: " in refusal
    assert "hint: raise --memory" in refusal
    assert not (tarn.folder / "t.duckdb").exists()
