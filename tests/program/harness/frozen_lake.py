"""A small lake with every kind of stored state, its sources, and their archive in tests/formats."""

import contextlib
import sqlite3
import tarfile

from harness.databases import SqliteDatabase
from harness.program import ROOT

FOLDER = ROOT / "tests/formats"
# A lake names its sources by absolute paths. In an archive this stands for their folder.
HERE = "/@here@"

APP = """
    CREATE TABLE orders (id INTEGER PRIMARY KEY, region TEXT, note TEXT, total DECIMAL(8,2),
                         weight REAL, paid BOOLEAN, receipt BLOB, at DATETIME);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
    INSERT INTO orders SELECT i, CASE i % 3 WHEN 1 THEN 'a/b' WHEN 2 THEN '東京' END, 'n' || i,
      i / 4.0, i % 5, i % 2, x'00ff', datetime('2026-06-01', (i / 301) || ' days') FROM n;
    CREATE TABLE gone (a INTEGER);
    INSERT INTO gone VALUES (7);
"""
SHARD = "CREATE TABLE visits (k INTEGER, page TEXT); INSERT INTO visits VALUES (1, '/'), (2, '/a')"
CONFIG = """
[loads.report]
from = "sums"
to = "report.sqlite"
mode = "truncate"

[pushes.copy]
table = ["orders"]
to = "tree"
"""
VIEWS = {
    "sums": "SELECT paid, count(*) AS n, avg(id) AS mean FROM orders GROUP BY ALL",
    "medians": "SELECT region, median(id) AS middle FROM orders GROUP BY ALL",
    "large": "SELECT id, total FROM orders WHERE total > 149",
}


def change(tarn, name, script):
    with contextlib.closing(SqliteDatabase(tarn.folder, name)) as database:
        database.execute(script)


def send(tarn, batch, line):
    options = ["--as", "events", "--format", "jsonl", "--key", "id", "--batch-id", batch]
    tarn.sync("-", *options, stdin=line + "\n")


def write(tarn):
    """Has this build write the lake."""
    change(tarn, "app", APP)
    keys = "region,day=date(at)"
    tarn.sync("app.db", "--table", "orders", "--partition-by", keys, "--bad-rows", "keep")
    change(tarn, "app", "ALTER TABLE orders ADD rating INTEGER DEFAULT 3")
    tarn.sync("app.db", "--table", "orders", "--table", "gone")
    tarn.run("drop", "gone")
    for name, sql in VIEWS.items():
        tarn.run("view", "create", name, "--materialized", sql)
    tarn.run("view", "create", "unpaid", "FROM orders WHERE NOT paid")

    for site in ("jp", "vn"):
        change(tarn, f"sites/{site}", SHARD)
    tarn.sync("sites/{site}.db", "--keep-deleted", "--key", "k", "--partition-by", "site")
    (tarn.folder / "prices").mkdir()
    (tarn.folder / "prices/1.csv").write_text("item,price\ntea,1.5\n")
    tarn.sync("prices/*.csv", "--as", "prices")
    send(tarn, "b1", '{"id": 1, "tags": ["x"], "user": {"name": "ann"}}')

    change(tarn, "sites/jp", "DELETE FROM visits WHERE k = 1")
    change(
        tarn, "app", "DELETE FROM orders WHERE id = 2; UPDATE orders SET at = 'soon' WHERE id = 3"
    )
    (tarn.folder / "tarn.toml").write_text(CONFIG)
    tarn.sync()


def rename_folder(lake, old, new):
    with contextlib.closing(sqlite3.connect(lake / ".tarn/catalog.sqlite", autocommit=True)) as db:
        columns = db.execute(
            "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table'"
        ).fetchall()
        for table, column in columns:
            db.execute(
                f'UPDATE {table} SET "{column}" = replace("{column}", :old, :new) '
                f'WHERE instr("{column}", :old)',
                {"old": old, "new": new},
            )
        db.execute("VACUUM")
    for record in lake.glob(".tarn/*/*.record"):
        moved = record.read_bytes().replace(old.encode(), new.encode())
        record.unlink()  # It is read-only.
        record.write_bytes(moved)


def freeze(tarn, archive):
    def without_owner(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    rename_folder(tarn.lake, str(tarn.folder), HERE)
    with tarfile.open(archive, "x:xz") as tar:
        for path in sorted(set(tarn.folder.iterdir()) - {tarn.cache, archive}):
            tar.add(path, path.name, filter=without_owner)


def thaw(tarn, archive):
    with tarfile.open(archive) as tar:
        tar.extractall(tarn.folder, filter="tar")
    rename_folder(tarn.lake, HERE, str(tarn.folder))
