"""The shell, typed into through a terminal."""

import os

import pytest

from harness.samples import synced_events
from harness.shell import Shell


@pytest.fixture
def shell(tarn, db):
    synced_events(tarn, db)
    shell = Shell(tarn)
    yield shell
    shell.leave()


def test_statements_span_lines_and_share_a_session(shell):
    shell.type("CREATE TABLE mine AS\n", until="... ")
    shell.type("SELECT '東;京' AS a;\n")
    assert "did you mean 'events'" in shell.type("FROM evnts;\n")
    assert "│ 東;京 │" in shell.type("FROM mine;\n")
    assert "│ events │" in shell.type(".tables\n")
    shell.type(".mode csv\n")
    assert "version,BIGINT" in shell.type(".schema events\n")


def test_each_statement_sees_the_latest_sync(shell, tarn, db):
    assert " 25 │" in shell.type("SELECT count(*) FROM events WHERE k = 'k1';\n")
    shell.type("CREATE VIEW total AS SELECT count(*) FROM events;\n")
    assert " 100 │" in shell.type("FROM total;\n")
    db.execute("DELETE FROM events WHERE id > 70")
    tarn.sync()
    tarn.run("compact", "--keep", "0s")
    assert " 70 │" in shell.type("FROM total;\n")


def test_a_failed_query_leaves_no_transaction_open(shell, tarn, db):
    tarn.sync(db, "--partition-by", "id")
    assert "oops" in shell.type("SELECT error('oops') FROM events WHERE id > 2 * 45;\n")
    assert "rror" not in shell.type("BEGIN;\n")
    assert " 100 │" in shell.type("SELECT count(*) FROM events;\n")


def test_tab_completes_and_history_is_kept(shell, tarn):
    assert " 0 │" in shell.type("sel\t max(ver\t) FROM eve\t;\n")
    second = Shell(tarn)
    assert "SELECT max(version) FROM events;" in second.type("\x10\n")
    second.leave()


def test_ctrl_c_ends_only_the_line_or_the_statement(shell):
    shell.type("SELECT 'unfinished\n", until="... ")
    shell.type("\x03")
    shell.type("SELECT 6 * 7; SELECT sum(hash(range)) FROM range(1000000000000000);\n", until="42")
    assert "interrupted" in shell.type("\x03")
    assert " 56 │" in shell.type("SELECT 7 * 8;\n")


def test_a_large_result_is_cut_to_the_terminal(shell):
    screen = shell.type("SELECT id, repeat(body, 40) FROM events ORDER BY id;\n")
    assert "100 rows, 40 shown" in screen
    assert "│ 100 │" in screen
    assert max(len(line) for line in screen.splitlines() if "│" in line) == 60


@pytest.mark.parametrize("option", [["--param", "a=1"], ["--arg", "1"], ["--params", "p.json"]])
def test_parameters_need_a_statement(tarn, db, option):
    synced_events(tarn, db)
    (tarn.folder / "p.json").write_text("[1]")
    terminal, inner = os.openpty()
    result = tarn.finish(tarn.start("query", *option, stdin=inner), code=2)
    os.close(inner)
    os.close(terminal)
    assert "there is no SQL to run with these options" in result.err
