"""The web page of `tarn serve`, in headless Chromium."""

import itertools
import re

import pyarrow.parquet as pq
import pytest

from harness.browser import chromium, playwright
from harness.program import PATIENCE_SECONDS

# One browser serves them all.
pytestmark = pytest.mark.xdist_group("browser")

MARKUP = "<img src=x onerror=alert(1)>"


def expect(locator):
    return playwright().expect(locator)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as started:
        yield started


@pytest.fixture
def server(tarn, db, serve):
    db.execute(f"""
        CREATE TABLE videos (id INTEGER PRIMARY KEY, title TEXT, day DATE, "view count" INTEGER);
        INSERT INTO videos VALUES
            (1, '東京の朝', '2026-06-01', 5), (2, '서울의 밤', '2026-06-02', 9007199254740993),
            (3, '=1+1', '2026-06-04', NULL);
        CREATE TABLE "{MARKUP}" ("{MARKUP}" TEXT);
        INSERT INTO "{MARKUP}" VALUES ('{MARKUP}');
    """)
    tarn.sync(db)
    return serve()


@pytest.fixture
def page(browser, server):
    """The page, signed in. It must ask nothing of another server, and meet no error of its own."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda asked: server.url not in asked.url and faults.append(asked.url))
        page.goto(f"{server.url}#token={server.token}")
        expect(page.locator("#health")).to_have_text("Healthy")
        yield page
    assert faults == []


def run(page, sql):
    page.get_by_role("link", name="Query", exact=True).click()
    page.get_by_label("SQL").fill(sql)
    page.keyboard.press("Control+Enter")


def row_of(page, name):
    return page.locator(".items > tbody", has=page.get_by_role("link", name=name, exact=True))


def test_it_asks_for_the_token(page, server):
    assert server.token not in page.url
    other = page.context.new_page()
    other.goto(server.url)
    for token, sign in (("wrong", "That is not the token"), (server.token, "Healthy")):
        assert "videos" not in other.content()
        other.get_by_label("Token").fill(token)
        other.keyboard.press("Enter")
        expect(other.get_by_text(sign)).to_be_visible()


def test_it_shows_size_history_and_errors(tarn, db, page):
    videos = row_of(page, "videos")
    cells = ["videos", "ok", re.compile("just now|ago"), "–", "3", re.compile("B"), "1"]
    expect(videos.locator("td")).to_have_text(cells)
    db.execute("DELETE FROM videos WHERE id = 1")
    tarn.sync()
    videos.get_by_role("link").click()
    expect(videos.locator(".details tbody tr")).to_contain_text(["sync−12", "sync+33"])

    db.execute("DROP TABLE videos")
    tarn.sync(code=1)
    expect(page.locator("#health")).to_have_text("1 problem")
    expect(videos.locator(".problem")).to_contain_text("its last sync failed")


def test_the_graph_joins_sources_tables_and_views(tarn, page):
    tarn.run("view", "create", "late", "FROM videos WHERE id > 1", "--materialized")
    tarn.run("view", "create", "joined", "SELECT id FROM late JOIN videos USING (id)")
    page.locator(".node", has_text="joined").click()
    names = ["app.db", "videos", "late", "joined"]
    boxes = [page.locator(".node", has_text=name).bounding_box() for name in names]
    assert all(a["x"] + a["width"] < b["x"] for a, b in itertools.pairwise(boxes))
    expect(page.locator(".graph path.chosen")).to_have_count(2)
    expect(page.locator(".graph path")).to_have_count(5)
    expect(page.locator(".details")).to_contain_text("FROM late JOIN videos")
    expect(page.locator(".details .columns")).to_have_text("idbigint")


def test_names_and_values_stay_text(page):
    row_of(page, MARKUP).get_by_role("link").click()
    page.get_by_role("link", name="Query it").click()
    expect(page.locator(".grid :is(th, td)")).to_have_text([MARKUP, MARKUP])
    run(page, f"SELECT error('{MARKUP}')")
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(1)  # The logo.


def test_results_are_exact(page):
    items = """title, "view count" AS "2", 'a,"b"' || chr(10) AS "1", '' AS e"""
    run(page, f"SELECT {items} FROM videos ORDER BY id")
    expect(page.locator(".grid th")).to_have_text(["title", "2", "1", "e"])
    rows = [["東京の朝", "5"], ["서울의 밤", "9007199254740993"], ["=1+1", "NULL"]]
    cells = [cell for row in rows for cell in (*row, 'a,"b"\n', "")]
    assert page.locator(".grid td").all_text_contents() == cells
    run(page, "SELECT title FROM videos LIMIT 0")
    expect(page.locator(".grid :is(th, td)")).to_have_text(["title"])
    run(page, "FROM range(1_000_000_000_000)")
    expect(page.locator("#summary")).to_contain_text("First 500 of over 10,000 rows")


def test_the_editor_completes_tables_and_columns(page):
    page.get_by_role("link", name="Query", exact=True).click()
    editor = page.get_by_label("SQL")
    for typed, offered in (("FROM vid", "videos"), (" SELECT vie", "view count")):
        editor.press_sequentially(typed)
        page.get_by_role("option").filter(has_text=offered).click()
    expect(editor).to_have_text('FROM videos SELECT "view count"')


def test_a_query_can_be_stopped(page):
    run(page, "SELECT count(*) FROM range(1_000_000_000_000) WHERE hash(range) = 7")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("alert")).to_have_text("Stopped.")


def test_charts(page):
    run(page, "SELECT day, id FROM videos")
    expect(page.locator(".grid")).to_be_visible()
    # The pixels that have the first series' colour.
    count = """canvas => new Uint32Array(canvas.getContext('2d').getImageData(
        0, 0, canvas.width, canvas.height).data.buffer).filter(p => p === 0xffa59a14).length"""
    drawn = []
    for name in ("Line", "Bar"):
        page.get_by_text(name, exact=True).click()
        drawn.append(page.locator("canvas").evaluate(count))
    assert 100 < drawn[0] < drawn[1] / 5
    run(page, "SELECT title FROM videos")
    expect(page.locator("#result")).to_contain_text("A chart needs")


def test_downloads(page):
    run(page, "SELECT title FROM videos ORDER BY id")
    paths = []
    for name in ("CSV", "Parquet"):
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        paths.append(download.value.path())
    assert paths[0].read_text() == "\ufefftitle\n東京の朝\n서울의 밤\n'=1+1\n"
    assert pq.read_table(paths[1])["title"].to_pylist() == ["東京の朝", "서울의 밤", "=1+1"]


def test_live_mode_follows_syncs(tarn, db, page):
    run(page, "SELECT count(*) FROM videos")
    expect(page.locator(".grid td")).to_have_text("3")
    page.get_by_label("Live").check()
    page.get_by_label("SQL").fill("SELECT half written")
    db.execute("DELETE FROM videos WHERE id = 1")
    tarn.sync()
    expect(page.locator(".grid td")).to_have_text("2")


def test_it_fits_a_phone_and_follows_the_theme(page):
    page.set_viewport_size({"width": 360, "height": 700})
    row_of(page, "videos").get_by_role("link").click()
    for sign in (".details", ".grid"):
        expect(page.locator(sign)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        run(page, "FROM videos, videos v")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 20, 23)")
