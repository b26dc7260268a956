"""The guide's examples run as written, and the reference keeps up with --help."""

import contextlib
import re

import pytest

from harness.case_file import read_steps
from harness.case_player import CasePlayer
from harness.databases import SqliteDatabase
from harness.pages import block_of, play
from harness.program import ROOT, wait_until
from harness.readers import attach_ducklake
from harness.servers import programs

SITE = """
    CREATE TABLE videos (region TEXT, language TEXT, view_count INTEGER, fetched_at DATETIME);
    INSERT INTO videos VALUES ('VN', 'vi', 5, datetime('now')), ('JP', 'ja', 7, datetime('now'));
    CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT, password_hash TEXT);
    INSERT INTO users VALUES (1, 'ann@example.com', 'x'), (2, 'bob@example.com', 'y');
"""
SHARD = """
    CREATE TABLE snapshots (video_id TEXT, snapshot_ts DATETIME);
    INSERT INTO snapshots VALUES ('v1', datetime('now'));
"""


@pytest.fixture(autouse=True)
def databases(tarn):
    scripts = {"app": SITE, "archive": SITE + SHARD, "sites/jp/app": SHARD, "sites/vn/app": SHARD}
    for name, script in scripts.items():
        database = SqliteDatabase(tarn.folder, name)
        database.execute(script)
        database.close()


def test_the_readme(tarn):
    play(tarn, "README.md")
    assert tarn.query("SELECT n FROM daily") == [(2,)]
    assert (tarn.folder / "dashboard.sqlite").exists()


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page}: {path}"
            assert not anchor or anchor in anchors(target), f"{page}: {path}#{anchor}"


def test_the_guide(tarn):
    play(tarn, "docs/guide.md", {"/opt/tarn/bin/": ""})
    assert tarn.query("FROM users") == [(2, "bob@example.com")]
    assert tarn.query("SELECT site FROM snapshots ORDER BY ALL") == [("jp",), ("vn",)]


def test_the_page_on_queries(tarn):
    tarn.sync("app.db")
    play(tarn, "docs/query.md")
    assert tarn.run("-csv", "saved.duckdb", "SELECT region FROM popular").out == "region\nJP\n"


def test_the_page_on_python(tarn):
    tarn.env["PYTHONPATH"] = str(ROOT / "python")
    play(tarn, "docs/python.md")
    assert tarn.query("SELECT count(*) FROM videos") == [(2,)]


def test_the_page_on_views(tarn):
    play(tarn, "docs/views.md")
    tarn.sync()
    assert tarn.query("SELECT sum(views) FROM languages") == [(12,)]
    assert tarn.query("SELECT sum(languages) FROM daily") == [(2,)]


def test_the_page_on_serving(tarn, serve):
    (tarn.folder / "tarn.toml").write_text(block_of("docs/serve.md", "toml"))
    server = serve()
    wait_until(lambda: server.status()["ok"], "every job has run")
    # PHP's environment has curl.
    clients = ":".join(str(programs(name) / "bin") for name in ("postgresql-18", "php"))
    tarn.env |= {"TARN_TOKEN": server.token, "PATH": f"{clients}:{tarn.env['PATH']}"}
    shown = play(
        tarn,
        "docs/serve.md",
        {"7433/query": f"{server.port}/query", "-p 7432": f"-p {server.pg_port}"},
    )
    assert '[{"region":"VN","views":5}]' in shown
    assert re.search(r"JP +\| +7", shown)


def test_the_page_on_storage(tarn):
    for _ in range(3):
        tarn.sync("app.db", "--table", "videos", "--full")
    connection = attach_ducklake(tarn.lake)
    connection.execute("USE memory; DETACH lake")
    sql = block_of("docs/storage.md", "sql").replace("lake/", f"{tarn.lake}/")
    assert len(connection.sql(sql)) == 2


def test_the_contributors_case(tarn):
    path = tarn.folder / "example.case"
    path.write_text(block_of("CONTRIBUTING.md", "text"))
    (tarn.folder / "app.db").unlink()
    with contextlib.closing(CasePlayer(tarn, SqliteDatabase)) as player:
        for step in read_steps(path):
            player.play(step)
    assert tarn.query("FROM t") == [(2,)]


def test_the_reference_file(tarn):
    play(tarn, "docs/reference.md")
    tarn.sync()
    assert tarn.query("SELECT count(*), count(DISTINCT origin) FROM people") == [(4, 2)]


def test_every_command_and_option_is_documented(tarn):
    pages = "".join(
        (ROOT / "docs" / page).read_text()
        for page in ("reference.md", "query.md", "views.md", "serve.md", "load.md", "push.md")
    )
    commands = re.findall(r"^  ([a-z]+)  ", tarn.run("--help").out, re.M)
    assert "sync" in commands
    for command in commands:
        assert f"| `{command} " in pages
        options = re.findall(r"^  (?:(-\w), )?(--[a-z-]+)", tarn.run(command, "--help").out, re.M)
        for short, long in options:
            assert any(re.search(rf"[` ]{name}[` ]", pages) for name in (short, long) if name), long


def test_every_key_of_json_output_is_documented(tarn):
    def keys(value):
        if isinstance(value, dict):
            # Those of a definition and of a partition are options and columns.
            inner = [item for key, item in value.items() if key not in ("definition", "partition")]
            return set(value) | keys(inner)
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    page = (ROOT / "docs/reference.md").read_text().partition("## JSON output")[2]
    for command in (
        "sync app.db",
        'view create v --materialized FROM"videos"',
        "load users --to out.db",
        "push --to copy",
        "status",
        "verify",
        "log",
        "files users",
        "erase users --where id=9",
        "restore users --at 2",
        "compact",
        "drop users",
        "init app.db",
    ):
        document = tarn.run(*command.split(), "--json").json()
        assert not {key for key in keys(document) if f"`{key}`" not in page}, command
