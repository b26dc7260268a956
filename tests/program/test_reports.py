"""What commands say: status, log, closing reports, --json, --quiet and the progress bar."""

import json
import os
import pty
import re
import signal
import termios

import pytest

from harness.samples import fill_events, synced_events


def status(tarn, *words, code=0):
    (table,) = tarn.run("status", "--json", *words, code=code).json()["tables"]
    return table


def on_terminal(tarn, *words, columns=100, env=None):
    """What a command writes to a terminal on its standard error."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    process = tarn.start(*words, stderr=terminal, env=env)
    os.close(terminal)
    written = b""
    with open(screen, "rb", buffering=0) as reader, pytest.raises(OSError, match="Input/output"):
        while True:
            written += reader.read(4096)
    tarn.finish(process)
    return written.decode()


def test_status_counts_what_is_published(tarn, db):
    synced_events(tarn, db, rows=1200, partitions=4)
    table = status(tarn, "--check")
    size = sum(size for _, size, _ in tarn.published().values())
    assert (table["rows"], table["files"], table["bytes"]) == (1200, 4, size)
    assert (table["state"], table["partition_keys"]) == ("ok", ["k"])
    line = tarn.run("status").out.splitlines()[1]
    assert re.fullmatch(r"events +1,200 +[\d.]+ kB +4 +k +\d+ s ago +ok", line)


def test_a_failed_sync_shows_until_one_succeeds(tarn, db):
    synced_events(tarn, db)
    db.execute("UPDATE events SET version = 'spoilt' WHERE id = 1")
    tarn.sync(code=1)
    table = status(tarn)
    assert table["state"] == "failed" and "spoilt" in table["error"]
    assert "spoilt" in tarn.run("status", "--check", "--quiet", code=3).out
    db.execute("UPDATE events SET version = 0 WHERE id = 1")
    tarn.sync()
    assert status(tarn, "--check")["error"] is None


def test_an_erase_takes_the_row_out_of_the_last_error(tarn, db):
    synced_events(tarn, db)
    db.execute("UPDATE events SET version = 'secret' WHERE id = 1")
    tarn.sync(code=1)
    db.execute("DELETE FROM events WHERE id = 1")
    report = tarn.run("erase", "events", "--where", "id = 1", "--json").json()
    assert (report["erased_rows"], report["after"]["rows"]) == (1, 99)
    assert status(tarn)["state"] == "failed"
    assert b"secret" not in (tarn.lake / ".tarn/catalog.sqlite").read_bytes()


def test_age_counts_from_the_last_sync_even_if_it_changed_nothing(tarn, db):
    synced_events(tarn, db)
    first = status(tarn, "--max-age", "1h")
    tarn.sync()
    second = status(tarn, "--max-age", "0", code=3)
    assert second["state"] == "stale"
    assert second["changed_at"] == first["changed_at"]
    assert second["synced_at"] > first["synced_at"]


def test_the_file_says_which_tables_are_due_and_how_often(tarn, db):
    fill_events(db, rows=1, partitions=1)
    (tarn.folder / "tarn.toml").write_text('[tables.events]\nsource = "app.db"\nevery = "0"')
    assert status(tarn, "--check", code=3)["state"] == "missing"
    tarn.sync()
    assert status(tarn, "--check", code=3)["state"] == "stale"
    assert status(tarn, "--max-age", "1h")["state"] == "ok"


def test_a_restored_table_is_paused_until_it_is_resumed(tarn, db):
    synced_events(tarn, db)
    tarn.run("restore", "events", "--at", tarn.snapshot())
    assert status(tarn, "--check", code=3)["state"] == "paused"
    tarn.sync("--resume")
    assert status(tarn, "--check")["state"] == "ok"


def test_log_lists_snapshots_whose_times_lead_back_to_them(tarn, db):
    synced_events(tarn, db)
    db.execute("DELETE FROM events WHERE id <= 3; UPDATE events SET version = 1 WHERE id = 4")
    tarn.sync()
    tarn.run("drop", "events")
    drop, second, first = tarn.run("log", "--json").json()["snapshots"]
    assert [entry["operation"] for entry in (drop, second, first)] == ["drop", "sync", "sync"]
    assert (second["rows_added"], second["rows_removed"], second["rows"]) == (1, 4, 97)
    for entry in (first, second):
        for at in (entry["time"], entry["snapshot"]):
            assert tarn.query("SELECT count(*) FROM events", "--at", at) == [(entry["rows"],)]
    lines = tarn.run("log", "EVENTS").out.splitlines()
    assert re.match(r" +2  [\d-]{10} [\d:]{8}  events  sync +1 +4 +97 ", lines[2])


def test_the_closing_report_goes_to_standard_error(tarn, db):
    fill_events(db, rows=1200, partitions=1)
    db.execute("CREATE TABLE mixed (n INTEGER); INSERT INTO mixed VALUES (1.5)")
    result = tarn.sync(db)
    assert result.out == ""
    assert re.search(r"events: created in .* s, 1,200 rows \([\d.]+ kB in 1 file\)", result.err)
    assert re.search(r"mixed: created.*\n  - .*DOUBLE", result.err)
    assert re.search(r"\n2 tables in .*: 2 created; 1,201 rows .* under lake\n$", result.err)


def test_tables_that_are_passed_over_share_a_line(tarn, db):
    db.execute("CREATE TABLE t (v); CREATE VIEW a AS SELECT 1; CREATE VIEW b AS SELECT 2")
    assert "\na, b: skipped, as each is a view; " in tarn.sync(db).err


def test_json_has_the_failed_table_beside_the_others(tarn, db):
    db.execute("""
        CREATE TABLE bad (s TEXT); INSERT INTO bad VALUES (CAST(x'ff' AS TEXT));
        CREATE TABLE good (id INTEGER); INSERT INTO good VALUES (1);
    """)
    report = tarn.sync(db, "--json", code=1).json()
    bad, good = report["tables"]
    assert (report["ok"], bad["outcome"], bad["error"]["kind"]) == (False, "failed", "data")
    assert (good["outcome"], good["rows"], good["error"]) == ("created", 1, None)
    assert good["columns"] == [{"name": "id", "type": "BIGINT"}]


WORK = [
    "sync",
    "sync --full",
    "verify",
    "status --check",
    "erase events --where id<0",
    "compact",
    "drop events",
    "restore events --at 1",
    "init app.db",
]


def test_json_is_one_line_and_all_that_is_written(tarn, db):
    synced_events(tarn, db)
    for words in [*WORK, "log", "sync --dry-run"]:
        result = tarn.run(*words.split(), "--json")
        assert (result.out.count("\n"), result.err) == (1, ""), words
        assert '"table":"events"' in result.out and isinstance(result.json(), dict), words
    assert tarn.run("sync", "--nonsense", "--json", code=2).json()["error"]["kind"] == "usage"


def test_quiet_work_prints_nothing(tarn, db):
    synced_events(tarn, db)
    for words in WORK:
        result = tarn.run(*words.split(), "--quiet")
        assert result.out + result.err == "", words


def test_follow_writes_a_line_of_json_for_each_change(tarn, db):
    synced_events(tarn, db)
    follower = tarn.start("sync", "--follow", "--json")
    assert json.loads(follower.stdout.readline())["outcome"] == "unchanged"
    db.execute("DELETE FROM events WHERE id = 1")
    assert json.loads(follower.stdout.readline())["rows"] == 99
    follower.send_signal(signal.SIGINT)
    tarn.finish(follower)


@pytest.mark.parametrize("columns", [20, 100])
def test_the_bar_fits_the_terminal_and_makes_way_for_the_report(tarn, db, columns):
    fill_events(db, rows=1000, partitions=1)
    *frames, report = on_terminal(tarn, "sync", db, columns=columns).split("\x1b[K")
    assert any("%" in frame for frame in frames)
    assert all(frame.startswith("\r") and len(frame) <= columns for frame in frames)
    assert frames[-1] == "\r" and report.startswith("events: created")
    if columns == 100:
        assert any(
            re.search(r"events.*\[=+ *\].* rows/s .*(left|finishing)", frame) for frame in frames
        )


def test_no_bar_where_it_is_not_wanted(tarn, db):
    fill_events(db, rows=1000, partitions=1)
    assert "\r" not in tarn.sync(db).err
    assert on_terminal(tarn, "sync", "--full", "--quiet") == ""
    assert "\x1b" not in on_terminal(tarn, "sync", "--full", env={"TERM": "dumb"})
