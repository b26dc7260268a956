"""Random views under random changes and kills: each always equals a fresh run of its query.

For a long run: ./dev test tests/program/test_view_model.py --seed 1000 --seconds 3600 -s
"""

import contextlib
import itertools
import json
import math
import random
import re
import shutil
import time
from collections import Counter
from decimal import Decimal

from harness.databases import SqliteDatabase
from harness.program import Tarn
from harness.random_views import COLUMNS, SCHEMA, VALUES, random_row, random_views
from harness.readers import connect_duckdb, read_with_duckdb
from harness.rows import Rows, assert_same

ROUNDS = 8


def pytest_generate_tests(metafunc):
    seed, seconds = (metafunc.config.getoption(name) for name in ("seed", "seconds"))
    seeds = range(1, 4) if seed is None and seconds is None else [seed or 0]
    metafunc.parametrize(("first_seed", "seconds"), [(each, seconds or 0) for each in seeds])


def comparable(value):
    """A mean may differ in its last digit, and a partition's value comes from a folder's name."""
    if isinstance(value, float):
        return f"{value + 0.0:.13g}" if not math.isnan(value) else "NaN"
    if isinstance(value, Decimal | int) and not isinstance(value, bool):
        return Decimal(value)
    return repr(value) if isinstance(value, list | dict) else value


def rows_of(table):
    columns = ([comparable(value) for value in column.to_pylist()] for column in table.columns)
    return Rows.of(table.column_names, zip(*columns, strict=True))


class Story:
    def __init__(self, tarn, seed):
        self.tarn = tarn
        self.random = random.Random(seed)
        self.db = SqliteDatabase(tarn.folder, "app")
        self.views = random_views(self.random)
        self.log = []
        self.methods = Counter()
        self.sync_seconds = 0

    def insert(self, table, count):
        rows = (random_row(self.random, table) for _ in range(count))
        self.db.insert(f"{table} ({', '.join(COLUMNS[table])})", rows)

    def run_sql(self, sql, *values):
        self.log.append(f"{sql} {values}")
        self.db.connection.execute(sql, values)

    def change(self):
        pick = self.random.choice
        table = pick(["t", "t", "t", "u"])
        column, other = pick(COLUMNS[table]), pick(COLUMNS[table])
        some = pick([f"rowid % 41 = {pick(range(41))}", f"rowid = {pick(range(300))}"])
        match pick(["insert", "insert", "update", "update", "delete", "group", "extreme"]):
            case "insert":
                self.log.append(f"insert into {table}")
                self.insert(table, pick([1, 3, 30]) if table == "t" else 1)
            case "update":
                self.run_sql(f"UPDATE {table} SET {column} = ? WHERE {some}", pick(VALUES[column]))
            case "delete":
                self.run_sql(f"DELETE FROM {table} WHERE {some}")
            case "group":
                self.run_sql(f"DELETE FROM {table} WHERE {other} IS ?", pick(VALUES[other]))
            case "extreme":
                extreme = f"(SELECT {pick(['min', 'max'])}({column}) FROM {table})"
                self.run_sql(f"UPDATE {table} SET {column} = NULL WHERE {column} = {extreme}")

    def sync(self):
        report = self.tarn.sync("--json").json()
        self.sync_seconds = report["seconds"]
        for view in report["views"]:
            self.methods[view["method"]] += 1
            assert not re.search("should lose|failed", view["why_full"] or ""), view

    def kill(self):
        process = self.tarn.start("sync")
        time.sleep(self.random.uniform(0.1, 1) * self.sync_seconds)
        process.kill()
        self.log.append(f"kill -9: exit code {self.tarn.finish(process, code=None).code}")
        status = self.tarn.run("status", "--json").json()["tables"]
        current = [each["table"] for each in status if each["view"] and each["state"] == "ok"]
        names = [name for name in current if self.views[name].method]
        self.check(self.random.sample(names, min(3, len(names))), by_glob=False)

    def check(self, names, by_glob=True):
        """The tables are taken from tarn, whose queries see a commit that is not yet published."""
        with connect_duckdb() as fresh:
            for table in "tu":
                fresh.from_arrow(self.tarn.arrow(f"FROM {table}")).create(table)
            for name, view in self.views.items():
                fresh.execute(f"CREATE TABLE {name} AS {view.sql}")
            for name in names:
                folder = self.tarn.lake / name
                held = read_with_duckdb(folder) if by_glob else self.tarn.arrow(f"FROM {name}")
                expected = rows_of(fresh.table(name).to_arrow_table())
                assert_same(rows_of(held), expected, f"{name}: {self.views[name].sql}\n")

    def start(self):
        self.db.execute(SCHEMA)
        self.insert("t", 300)
        self.insert("u", 10)
        toml = '[tables.t]\nsource = "app.db"\npartition_by = ["region", "day"]\n'
        toml += '[tables.u]\nsource = "app.db"\n'
        for name, view in reversed(self.views.items()):
            toml += f"[views.{name}]\nsql = {json.dumps(view.sql, ensure_ascii=False)}\n"
            toml += f"materialized = {json.dumps(view.method is not None)}\n{view.options}\n"
        (self.tarn.folder / "tarn.toml").write_text(toml)
        self.tarn.sync()
        for each in self.tarn.run("status", "--json").json()["tables"]:
            if each["view"]:
                assert each["view"]["method"] == self.views[each["table"]].method, each["view"]

    def play(self):
        self.start()
        for _ in range(ROUNDS):
            for _ in range(self.random.randint(1, 3)):
                self.change()
            if self.sync_seconds and self.random.random() < 0.35:
                self.kill()
                self.change()
            if self.random.random() < 0.15:
                self.log.append("compact")
                self.tarn.run("compact", "t", "--keep", "0s")
            self.sync()
            self.check([name for name, view in self.views.items() if view.method])
        self.tarn.run("status", "--check")
        self.tarn.run("verify", self.random.choice(list(self.views)))
        assert self.methods["delta"] > 2 * ROUNDS, self.methods


def test_views_equal_their_queries(tmp_path, first_seed, seconds):
    deadline = time.monotonic() + seconds
    for seed in itertools.count(first_seed):
        folder = tmp_path / f"seed{seed}"
        folder.mkdir()
        story = Story(Tarn(folder), seed)
        with contextlib.closing(story.db):
            try:
                story.play()
            except Exception as error:
                error.add_note("\n  ".join([f"--seed {seed}, in {folder}:", *story.log]))
                raise
            finally:
                story.tarn.stop_all()
        shutil.rmtree(folder)
        print(f"seed {seed} passed, with {dict(story.methods)}", flush=True)
        if time.monotonic() >= deadline:
            break
