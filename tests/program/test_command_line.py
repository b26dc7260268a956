"""Words on the command line, help, and how errors reach the user."""

import os
import re

import pytest

from harness.samples import fill_events, synced_events

COMMANDS = ["sync", "query", "view", "load", "push", "serve", "status", "verify"]
COMMANDS += ["log", "files", "changes", "restore", "compact", "drop", "erase", "stage", "init"]


def test_help_lists_every_command(tarn):
    listed = tarn.run("--help").out.split("Commands:\n")[1].split("\n\n")[0]
    assert re.findall(r"^  (\w+)", listed, re.M) == COMMANDS


def test_no_words_are_wrong_usage(tarn):
    result = tarn.run(code=2)
    assert (result.out, result.err) == ("", tarn.run("help").out)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_fits_a_terminal(tarn, command):
    text = tarn.run(command, "--help").out
    assert f"\nExamples:\n  tarn {command}" in text
    assert max(map(len, text.splitlines())) <= 100
    assert tarn.run("help", command).out == tarn.run("-h", command).out == text


def test_version(tarn):
    version = tarn.run("--version", "--json").json()["version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert tarn.run("--version").out == f"tarn {version}\n"


@pytest.mark.parametrize(
    ("words", "message", "hint"),
    [
        ("snyc", "no command 'snyc'", "did you mean 'sync'?"),
        ("help snyc", "no command 'snyc'", "did you mean 'sync'?"),
        ("--table t sync", "a command must come before --table", "tarn --help"),
        ("sync --partition k", "no option --partition", "did you mean --partition-by?"),
        ("sync --dry_run", "no option --dry_run", "did you mean --dry-run?"),
        ("sync --table", "--table needs a value", "tarn sync --help"),
        ("sync app.db --as --dry-run", "--as needs a value before --dry-run", "tarn sync --help"),
        ("sync app.db --as a --as b", "--as is given more than once", "tarn sync --help"),
        ("sync --full=no", "--full takes no value", "tarn sync --help"),
        ("sync --bad-rows kep", "--bad-rows: 'kep'", "did you mean 'keep'?"),
        ("sync --retain 90", "'90' is not a duration", "7d"),
        ("sync app.db --set region", "'region' is not NAME=VALUE", "region=US"),
        ("sync app.db --set a=1 --set a=2", "'a' is given two values", "one shard"),
        ("sync --as t", "--as needs a source", "name the database"),
        ("sync app.db --follow --dry-run", "exclude each other", "plan"),
        ("status --threads 0", "'0' is not a number of threads", "1 to 256"),
        ("status --memory 1MB", "too little memory", "128MB"),
        ("status --memory 512", "'512' is not a size", "512MB"),
        ("status a b", "unexpected argument 'b'", "tarn status [TABLE]"),
        ("drop", "drop needs a TABLE", "tarn drop --help"),
        ("erase t", "erase needs --where", "tarn erase --help"),
        ("restore t --at yesterday", "neither a snapshot nor a time", "tarn log"),
        ("restore t --at 2026-02-30", "neither a snapshot nor a time", "tarn log"),
        ("query --json --format csv 1", "json contradicts the format csv", "tarn query --help"),
    ],
)
def test_wrong_usage_names_the_cause_and_the_fix(tarn, words, message, hint):
    error, advice = tarn.run(*words.split(), code=2).err.splitlines()
    assert error.startswith("error: ") and message in error
    assert advice.startswith("hint: ") and hint in advice
    assert not tarn.lake.exists()


@pytest.mark.parametrize(
    "words",
    [
        ("sync", ""),
        ("sync", "app.db", "--lake", ""),
        ("sync", "app.db", "--table", ""),
        ("drop", "events", "--shard", ""),
        ("erase", "events", "--where", " "),
        ("compact", "--keep", ""),
    ],
)
def test_an_unset_shell_variable_does_not_become_a_default(tarn, db, words):
    synced_events(tarn, db)
    before = tarn.snapshot()
    tarn.run(*words, code=2)
    assert tarn.snapshot() == before


@pytest.mark.parametrize("value", ["[1,2]", "a=b", "-1", "{x}", "'q'", " ", "a,b", "東京"])
def test_a_value_arrives_as_typed(tarn, db, value):
    fill_events(db, rows=1, partitions=1)
    tarn.sync(db, f"--set=site={value}")
    assert tarn.query("SELECT site FROM events") == [(value,)]


def test_two_dashes_end_the_options(tarn, db):
    fill_events(db, rows=1, partitions=1)
    db.path.rename(tarn.folder / "-app.db")
    tarn.run("--lake", "other", "-q", "sync", "--", "-app.db")
    assert (tarn.folder / "other/events").is_dir()


@pytest.mark.parametrize(
    "words",
    ["status", "log", "verify", "compact", "drop t", "restore t --at 1", "erase t --where 1"],
)
def test_a_missing_lake_is_named_and_not_created(tarn, words):
    error = tarn.run(*words.split(), "--json", code=1).json()["error"]
    assert (error["kind"], error["message"]) == ("lake", f"there is no lake at '{tarn.lake}'")
    assert "--lake" in error["hint"]
    assert not tarn.lake.exists()


@pytest.mark.parametrize(
    "words",
    ["status", "log", "verify", "compact", "drop", "restore --at 1", "erase --where true"],
)
def test_a_misspelt_table_gets_a_suggestion(tarn, db, words):
    synced_events(tarn, db)
    assert "did you mean 'events'?" in tarn.run(*words.split(), "evnets", code=1).err
    assert not list(tarn.lake.rglob("*evnets*"))


def test_a_name_cannot_steer_the_terminal(tarn, db):
    db.execute('CREATE TABLE "a\x1b[2Jb\u009b" (v); INSERT INTO "a\x1b[2Jb\u009b" VALUES (1)')
    for words in ["sync app.db --dry-run", "sync app.db", "status", "log --json", "init app.db"]:
        result = tarn.run(*words.split())
        assert "[2Jb" in result.out + result.err
        assert not re.search("[\x1b\u009b]", result.out + result.err)
    assert "\x1b" not in tarn.run("status", "\x1b[2J", code=1).err


def test_a_full_standard_output_is_a_failure(tarn):
    with open("/dev/full", "wb") as full:
        assert "standard output" in tarn.run("--help", stdout=full, code=1).err


def test_a_reader_that_left_is_not_complained_about(tarn):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert tarn.run("--help", stdout=pipe, code=141).err == ""


def test_no_library_is_loaded_from_the_current_folder(tarn, db):
    for name in ["libc.so.6", "libm.so.6", "libsqlite3.so.0", "libz.so.1", "libcurl.so.4"]:
        (tarn.folder / name).write_text("not a library")
    synced_events(tarn, db, rows=7)
    tarn.run("push", "--to", "copy")
    assert tarn.query("SELECT count(*) FROM events") == [(7,)]
