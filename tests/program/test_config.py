"""tarn.toml, and `tarn init`, which writes one."""

import tomllib

import pytest

from harness.databases import SqliteDatabase
from harness.readers import assert_mirrors
from harness.samples import fill_events, synced_events

BLOCK = '[tables.events]\nsource = "app.db"\n'


def configure(tarn, text):
    (tarn.folder / "tarn.toml").write_text(text)


def outcomes(tarn, *words, code=0):
    tables = tarn.sync("--json", *words, code=code).json()["tables"]
    return [(table["table"], table["outcome"]) for table in tables]


def partition_keys(tarn):
    return tarn.run("status", "events", "--json").json()["tables"][0]["partition_keys"]


def test_a_block_says_what_the_command_line_says(tarn, db):
    fill_events(db, rows=20, partitions=2)
    options = "--partition-by k --exclude body --type version=INTEGER --key id --keep-deleted"
    tarn.sync(db, *options.split(), "--max-delete", "20%")
    configure(
        tarn,
        BLOCK + 'partition_by = ["k"]\nexclude = "body"\ntype = { version = "INTEGER" }\n'
        'key = ["id"]\nkeep_deleted = true\nmax_delete = "20%"',
    )
    typed, configured = [tarn.sync("--json", "--lake", lake).json() for lake in ("lake", "other")]
    assert typed["tables"][0]["outcome"] == "unchanged"
    for key in ("columns", "partition_keys", "sources"):
        assert typed["tables"][0][key] == configured["tables"][0][key]


def test_paths_start_at_the_file(tarn, db):
    fill_events(db, rows=3, partitions=1)
    (tarn.folder / "jobs").mkdir()
    config = tarn.folder / "jobs/hourly.toml"
    config.write_text('lake = "../lake"\n[tables.events]\nsource = "../app.db"')
    tarn.sync("--config", config, cwd="/")
    assert_mirrors(tarn, db, "events")


def test_the_option_wins_over_the_variable_and_that_over_the_file(tarn):
    def lake(*words, **env):
        return tarn.run("status", "--json", *words, env=env).json()["lake"]

    configure(tarn, 'lake = "~/${NAME}$${x}"\n' + BLOCK)
    assert lake(NAME="n") == f"{tarn.folder}/n${{x}}"
    assert lake(NAME="n", TARN_LAKE="variable") == f"{tarn.folder}/variable"
    assert lake("--lake", "option", NAME="n", TARN_LAKE="variable") == f"{tarn.folder}/option"


def test_a_bare_sync_takes_the_blocks_in_order_and_then_the_lake(tarn, db):
    synced_events(tarn, db)
    configure(
        tarn,
        '[tables.z]\nsource = "app.db"\ntable = "events"\n'
        '[tables."a.b"]\nsource = "app.db"\nquery = "SELECT 1 AS one"',
    )
    assert outcomes(tarn) == [("z", "created"), ("a.b", "created"), ("events", "unchanged")]
    assert outcomes(tarn, "--table", "Z") == [("z", "unchanged")]
    assert outcomes(tarn, "--table", "e*") == [("events", "unchanged")]
    assert "did you mean 'events'" in tarn.sync("--table", "evnets", code=2).err


def test_the_command_line_wins_and_an_empty_list_clears(tarn, db):
    fill_events(db, rows=4, partitions=2)
    configure(tarn, BLOCK + 'partition_by = "k"')
    tarn.sync("--partition-by", "version")
    assert partition_keys(tarn) == ["version"]
    for line, keys in [('partition_by = "k"', ["k"]), ("", ["k"]), ("partition_by = []", [])]:
        configure(tarn, BLOCK + line)
        tarn.sync()
        assert partition_keys(tarn) == keys


def test_a_list_of_shards(tarn, db):
    other = SqliteDatabase(tarn.folder, "other")
    fill_events(db, rows=1, partitions=1)
    fill_events(other, rows=2, partitions=1)
    other.close()
    shards = ['{ url = "app.db", set.site = "a" }', '{ url = "other.db", set.site = "b" }']
    sql = "SELECT site, count(*) FROM events GROUP BY ALL ORDER BY ALL"
    # A shard that is struck from the list keeps its rows.
    for listed in (shards, shards[:1]):
        configure(tarn, f"[tables.events]\nsource = [{', '.join(listed)}]")
        tarn.sync()
        assert tarn.query(sql) == [("a", 1), ("b", 2)]


def test_an_unset_variable_stops_only_the_sync_that_needs_it(tarn, db):
    fill_events(db, rows=1, partitions=1)
    configure(tarn, '[tables.events]\nsource = "${SITE}/app.db"')
    tarn.sync(env={"SITE": str(tarn.folder)})
    assert "tarn.toml:2: the variable SITE is not set" in tarn.sync(code=2).err
    assert tarn.query("SELECT count(*) FROM events") == [(1,)]
    tarn.run("status", "--check")


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        ("lak = 'x'", "1: unknown key 'lak'", "did you mean 'lake'?"),
        ("[table.t]\nsource = 'a'", "1: unknown key 'table'", "did you mean 'tables'?"),
        ("source = 'app.db'", "1: unknown key 'source'", "[tables.NAME]"),
        ("threads = 0", "1: threads: '0'", "1 to 256"),
        ("lake = ''", "1: lake is empty", "give a path"),
        ("lake = '${HOME'", "1: a ${ is not closed", "${NAME}"),
        ("lake = “x”", "1: ", "straight quotes"),
        ("[tables.t]\nkey = 'id'", "1: table 't' has no source", 'source = "app.db"'),
        ("[tables.t]\nsource = []", "1: table 't' has no source", 'source = "app.db"'),
        ("[tables.t]\nsource = [{ set.a = 'b' }]", "2: the shard has no url", "url ="),
        ("[[tables]]\nsource = 'a'", "1: 'tables' must hold blocks", "[tables.NAME]"),
        ("[tables.a.b]\nsource = 'a'", "1: unknown key 'b'", '[tables."a.b"]'),
        (BLOCK + "partition-by = 'k'", "3: unknown key", "did you mean 'partition_by'?"),
        (BLOCK + "threads = 2", "3: unknown key 'threads'", "above the first block"),
        (BLOCK + "resume = true", "3: unknown key 'resume'", "--resume"),
        (BLOCK + "keep_deleted = 'yes'", "3: keep_deleted must be true or false", "quotes"),
        (BLOCK + "max_delete = 0.2", "3: max_delete cannot take", "quotes"),
        (BLOCK + "every = 60", "3: every: '60' is not a duration", "10m"),
        (BLOCK + "[tables.EVENTS]\nsource = 'b'", "3: 'events' and 'EVENTS'", "ignore case"),
    ],
)
def test_a_fault_names_its_line_and_the_fix(tarn, text, message, hint):
    configure(tarn, text)
    error, advice = tarn.sync(code=2).err.split("\nhint: ")
    assert f"tarn.toml:{message}" in error
    assert hint in advice


def test_a_named_file_must_exist(tarn):
    assert "there is no file 'jobs.toml'" in tarn.run("status", "--config", "jobs.toml", code=2).err


def test_a_file_saved_on_windows(tarn, db):
    fill_events(db, rows=3, partitions=1)
    configure(tarn, "\ufeff" + BLOCK.replace("\n", "\r\n"))
    tarn.sync()
    assert_mirrors(tarn, db, "events")


def test_init_writes_a_file_that_syncs_every_table(tarn, db):
    names = ["plain", "with.dot", "a b", "größe", "${HOME}", "line\nbreak", "it's", "p*"]
    for name in names:
        db.execute(f'CREATE TABLE "{name}" (v INTEGER); INSERT INTO "{name}" VALUES (1)')
    db.execute("CREATE VIEW seen AS SELECT 1")
    tarn.run("init", "app.db")
    assert "Left out: seen" in (tarn.folder / "tarn.toml").read_text()
    assert not tarn.lake.exists()
    assert sorted(outcomes(tarn)) == [(name, "created") for name in sorted(names)]


def test_init_suggests_partitions_for_a_large_table(tarn, db):
    db.execute("""
        CREATE TABLE small AS SELECT 'a' AS region;
        CREATE TABLE large (zip TEXT, region TEXT, seen_at DATETIME);
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 449999)
        INSERT INTO large
        SELECT '0' || (i % 2), 'r' || (i % 2), datetime(1767225600 + i * 10, 'unixepoch') FROM n;
    """)
    tables = {t["table"]: t for t in tarn.run("init", db, "--json").json()["tables"]}
    assert tables["small"]["partition_by"] == []
    assert tables["large"]["partition_by"] == [
        "region",
        "seen_year=year(seen_at)",
        "seen_month=month(seen_at)",
    ]
    assert tables["large"]["estimated_rows"] == pytest.approx(450_000, rel=0.05)
    tarn.sync()
    assert len(tarn.published("large")) == 4


def test_init_of_shards_in_another_folder(tarn):
    for site in ("jp", "us"):
        shard = SqliteDatabase(tarn.folder, f"sites/{site}/app")
        fill_events(shard, rows=2, partitions=1)
        shard.close()
    tarn.run("init", "sites/{region}/app.db", "--config", "jobs/tarn.toml", "--lake", "lake")
    assert tomllib.loads((tarn.folder / "jobs/tarn.toml").read_text()) == {
        "lake": "../lake",
        "tables": {"events": {"source": "../sites/{region}/app.db", "partition_by": ["region"]}},
    }
    tarn.sync("--config", "jobs/tarn.toml")
    assert tarn.query("SELECT count(*), count(DISTINCT region) FROM events") == [(4, 2)]


def test_init_never_overwrites_and_leaves_nothing_when_it_fails(tarn, db):
    assert "has no tables" in tarn.run("init", db, code=1).err
    assert "missing.db" in tarn.run("init", "missing.db", code=1).err
    assert not (tarn.folder / "tarn.toml").exists()
    fill_events(db, rows=1, partitions=1)
    configure(tarn, "mine")
    assert "exists already" in tarn.run("init", db, code=1).err
    assert (tarn.folder / "tarn.toml").read_text() == "mine"
