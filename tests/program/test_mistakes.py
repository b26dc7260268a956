"""The mistakes that people make get their cause and a fix that works."""

import shlex

import pytest

from harness.samples import fill_events

BLOCK = '[tables.events]\nsource = "app.db"\n'


@pytest.fixture(autouse=True)
def events(db):
    fill_events(db, rows=3, partitions=1)


def follow_hint(tarn, result, **blanks):
    """Runs the first command that the hint gives, with its blanks filled in."""
    words = shlex.split(result.err.partition("hint: ")[2].split("`")[1])
    tarn.run(*(blanks.get(word, word) for word in words[1:]))


def columns(tarn):
    return [row[0] for row in tarn.query("DESCRIBE events")]


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("sync events", "--table events"),
        ("sync app.db events", "--table events"),
        ("sync app.db --table events,others", "once for each"),
        ("sync lake --lake other", "is a lake, not a source"),
        ("sync --table events --retain 6m", "m stands for minutes"),
        ("push --to me@host:/backup", "sftp://user@host/folder"),
        ("query report.sql", "-f report.sql"),
    ],
)
def test_wrong_usage_leaves_no_trace(tarn, words, phrase):
    tarn.sync("app.db")
    before = set(tarn.folder.iterdir()) | {tarn.cache}
    assert phrase in tarn.run(*words.split(), code=2).err
    assert set(tarn.folder.iterdir()) <= before
    tarn.run("status", "--check")


def test_a_sync_from_inside_the_lake_makes_no_second_one(tarn):
    tarn.sync("app.db")
    assert "inside the lake" in tarn.sync("../app.db", cwd=tarn.lake, code=2).err
    assert not (tarn.lake / "lake").exists()


def test_a_tilde_that_no_shell_has_expanded(tarn):
    tarn.sync("app.db", "--lake=~/one")
    tarn.run("push", "--to=~/copy", env={"TARN_LAKE": "~/one"})
    assert (tarn.folder / "copy/events").is_dir()
    assert not (tarn.folder / "~").exists()


def test_a_source_that_has_moved(tarn, db):
    tarn.sync("app.db", "--table", "events", "--as", "my events", "--exclude", "body")
    tarn.sync("app.db")
    db.close()
    (tarn.folder / "app.db").rename(tarn.folder / "new.db")
    failure = tarn.sync(code=1)
    assert "no rows" not in failure.err
    follow_hint(tarn, tarn.sync("--table", "my events", code=1), NEW_PATH="new.db")
    tarn.run("verify", "my events")


def test_a_table_that_was_renamed(tarn, db):
    tarn.sync("app.db")
    db.execute("ALTER TABLE events RENAME TO happenings")
    failure = tarn.sync(code=1)
    assert "tarn drop events" in failure.err
    follow_hint(tarn, failure, SOURCE="app.db", NEW_NAME="happenings")
    tarn.run("verify", "events")


def test_a_block_holds_when_its_source_is_named(tarn, db):
    db.execute("CREATE TABLE others (id INTEGER)")
    (tarn.folder / "tarn.toml").write_text(BLOCK + 'exclude = ["body"]')
    tarn.sync("./app.db")
    assert "body" not in columns(tarn)
    assert tarn.query("FROM others") == []


@pytest.mark.parametrize(
    ("block", "words"),
    [
        ('source = "app.db"\ntable = "events"', "app.db --table events"),
        (
            'source = "app.db"\nquery = "SELECT * FROM events"',
            "app.db --query 'SELECT 1 id, 2 body'",
        ),
        ('source = "*.csv"', "*.csv"),
        ('source = "-"\nformat = "csv"', "-"),
    ],
)
def test_a_block_holds_when_its_source_and_its_name_are_given(tarn, block, words):
    rows = "id,body\n1,secret\n"
    (tarn.folder / "a.csv").write_text(rows)
    (tarn.folder / "tarn.toml").write_text(f'[tables.mine]\n{block}\nexclude = ["body"]')
    tarn.sync(*shlex.split(words), "--as", "mine", stdin=rows)
    assert tarn.query("SELECT count(*) > 0 FROM mine") == [(True,)]
    assert "body" not in [row[0] for row in tarn.query("DESCRIBE mine")]


def test_a_key_that_left_its_block_is_pointed_out(tarn):
    config = tarn.folder / "tarn.toml"
    config.write_text(BLOCK + 'exclude = ["body"]')
    assert "remembers" not in tarn.sync().err
    config.write_text(BLOCK)
    assert "remembers exclude = body, which tarn.toml:1 leaves out" in tarn.sync().err
    config.write_text(BLOCK + 'exclude = ""')
    assert "remembers" not in tarn.sync().err
    assert "body" in columns(tarn)


def test_a_refused_sync_is_no_failure_of_the_view_of_that_name(tarn):
    tarn.sync("app.db")
    tarn.run("view", "create", "ids", "--materialized", "SELECT id FROM events")
    tarn.sync("app.db", "--table", "events", "--as", "ids", code=1)
    tarn.run("status", "--check")


def test_sql_that_expects_another_database(tarn):
    assert "tarn view create" in tarn.run("query", "CREATE VIEW v AS SELECT 1").err
    assert tarn.run("query", "CREATE VIEW v AS SELECT 1; FROM v").err == ""
    assert "\\t" not in tarn.run("query", "SELECT sum('a')", code=1).err
    assert "--from" in tarn.run("query", "FROM 'app.db'", code=1).err
    assert "built-in extensions" in tarn.run("query", "FROM read_xlsx('a.xlsx')", code=1).err


def test_a_lake_that_lost_its_catalog_keeps_its_files(tarn):
    tarn.sync("app.db")
    files = tarn.published()
    catalog = tarn.lake / ".tarn/catalog.sqlite"
    backup = catalog.rename(tarn.folder / "backup")
    assert "has data files but no catalog" in tarn.sync("app.db", code=1).err
    catalog.write_text("no database")
    assert "from a backup" in tarn.run("status", code=1).err
    backup.replace(catalog)
    tarn.run("verify")
    assert tarn.published() == files


def test_an_emptied_database_is_not_taken_for_a_dropped_table(tarn, db):
    tarn.sync("app.db")
    db.execute("DROP TABLE events")
    assert "the right file" in tarn.sync(code=1).err


def test_a_server_says_which_tables_it_leaves_stale(tarn, serve):
    tarn.sync("app.db")
    idle = serve()
    assert "1 table will not be synced, such as 'events'" in idle.log()
    idle.stop()
    assert "will not be synced" not in serve("--every", "1h").log()


def test_a_file_named_from_another_folder_makes_no_second_lake(tarn):
    config, home = tarn.folder / "tarn.toml", tarn.folder / "home"
    config.write_text(BLOCK)
    home.mkdir()
    tarn.sync()
    assert 'put lake = "lake"' in tarn.sync("--config", config, cwd=home, code=2).err
    config.write_text('lake = "lake"\n' + BLOCK)
    assert "unchanged" in tarn.sync("--config", config, cwd=home).err
    assert not any(home.iterdir())


def test_a_first_dry_run_does_not_fail_on_its_loads(tarn):
    load = '[loads.out]\nfrom = "events"\nto = "out.db"\nmode = "truncate"'
    (tarn.folder / "tarn.toml").write_text(BLOCK + load)
    assert "Loads and pushes are left out" in tarn.sync("--dry-run").err
    tarn.sync("--table", "events")
    assert "would create events" in tarn.sync("--dry-run").out
