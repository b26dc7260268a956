"""One seeded story of changes, syncs, kills and queries, and what the lake must hold throughout."""

import random
import time

import pyarrow as pa

from harness.databases import SYSTEMS
from harness.random_source import RANDOM_SOURCES
from harness.readers import assert_lake_holds, tarn_rows
from harness.rows import Rows, assert_same

PARTITIONINGS = ["", "k", "k", "day=date(seen)", "k,day=date(seen)"]


def as_rows(state):
    names, records = state
    return Rows.of(names, ([record.get(name) for name in names] for record in records))


class Model:
    """A state is a table's column names and its rows as dicts. `state` is the lake's."""

    def __init__(self, tarn, seed, system):
        self.tarn = tarn
        self.random = random.Random(seed)
        source_class = RANDOM_SOURCES[system]
        shape = self.random.choice(list(source_class.SHAPES))
        self.sites = self.random.choice([["a"], ["a"], ["a", "b"]]) if system == "sqlite" else ["a"]
        self.keeps_deleted = shape != "no key" and self.random.random() < 0.35
        self.partitioning = self.random.choice(PARTITIONINGS)
        self.sources = {
            site: source_class(SYSTEMS[system](tarn.folder, site), shape, self.random)
            for site in self.sites
        }
        self.state = ([], [])
        self.history = []
        self.sync_seconds = 0
        self.log = [f"{shape}, shards {self.sites}"]

    def close(self):
        for source in self.sources.values():
            source.database.close()

    def play(self, rounds):
        address = "{site}.db" if len(self.sites) > 1 else self.sources["a"].database.address
        options = getattr(self.sources["a"].database, "sync_options", ())
        keeping = ["--keep-deleted", "--key", "id"] if self.keeps_deleted else []
        self.sync(address, "--partition-by", self.partitioning, *keeping, *options)
        actions = {
            self.sync: 10,
            self.sync_under_queries: 3,
            self.sync_under_writes: 3,
            self.sync_and_kill: 5,
            self.compact: 2,
            self.compact_and_kill: 1,
            self.rebuild: 1,
            self.restore: 1,
        }
        for _ in range(rounds):
            self.change_sources()
            self.random.choices(list(actions), list(actions.values()))[0]()
        self.sync()
        self.tarn.run("verify")

    def change_sources(self):
        for _ in range(self.random.choice([0, 1, 1, 2, 5])):
            site = self.random.choice(self.sites)
            self.log.append(f"{site}: {self.sources[site].change_rows()}")
        # Kept rows would hold on to a dropped column, which the behaviour cases cover.
        roll = self.random.random()
        for source in self.sources.values():
            if roll < 0.05:
                self.log.append("add a column")
                source.add_column()
            elif roll < 0.1 and not self.keeps_deleted and len(self.sites) == 1:
                self.log.append("drop or rename a column")
                source.drop_or_rename_column()

    def state_after_sync(self):
        records = []
        for site, source in self.sources.items():
            extras = f", '{site}' AS site" if len(self.sites) > 1 else ""
            extras += ", date(seen) AS day" if "day" in self.partitioning else ""
            names, rows = source.database.select(f"SELECT *{extras} FROM t")
            records += [dict(zip(names, row, strict=True)) for row in rows]
        if self.keeps_deleted:
            kept = [r | {"day": r["seen"] and str(r["seen"])[:10]} for r in self.state[1]]
            records = list({(r.get("site"), r["id"]): r for r in kept + records}.values())
        return names, records

    def start(self, *command):
        command += ("--threads", self.random.choice([1, 2, 5]))
        self.log.append(" ".join(map(str, ("tarn", *command))))
        return self.tarn.start(*command)

    def settle(self, state):
        """Checks a lake that no run is changing."""
        self.state = state
        assert_lake_holds(self.tarn, "t", as_rows(state))
        self.history = [*self.history[-4:], (self.tarn.snapshot(), state, self.partitioning)]

    def one_of(self, states, actual, who):
        for state in states:
            if as_rows(state) == actual:
                return state
        return assert_same(actual, as_rows(states[-1]), f"{who}, which is no committed state,")

    def sync(self, *options):
        began = time.monotonic()
        self.tarn.finish(self.start("sync", *options))
        self.sync_seconds = time.monotonic() - began
        self.settle(self.state_after_sync())

    def rebuild(self):
        if self.random.random() < 0.5:
            self.sync("--full")
        else:
            self.partitioning = self.random.choice(PARTITIONINGS)
            self.sync("--table", "t", "--partition-by", self.partitioning)

    def sync_under_queries(self):
        states = [self.state, self.state_after_sync()]
        process = self.start("sync")
        queries = []
        for _ in range(3):
            time.sleep(self.random.random() * self.sync_seconds / 2)
            queries.append(self.start("query", "--format", "arrow", "FROM t"))
        for query in queries:
            answer = pa.ipc.open_stream(self.tarn.finish(query).data).read_all()
            self.one_of(states, Rows.of_arrow(answer), "a concurrent query")
        self.tarn.finish(process)
        self.settle(states[-1])

    def sync_under_writes(self):
        states = [self.state_after_sync()]
        process = self.start("sync")
        for _ in range(4):
            time.sleep(self.random.random() * self.sync_seconds / 4)
            self.log.append(f"meanwhile, a: {self.sources['a'].change_rows()}")
            states.append(self.state_after_sync())
        self.tarn.finish(process)
        self.settle(self.one_of(states, tarn_rows(self.tarn, "t"), "a sync under writes"))

    def kill(self, process):
        time.sleep(self.random.uniform(0.3, 1.1) * self.sync_seconds)
        process.kill()
        result = self.tarn.finish(process, code=None)
        self.log.append(f"kill -9: exit code {result.code}")
        assert result.code in (0, -9), result.err

    def sync_and_kill(self):
        """The tree may lag until the next writer, which often finds a source that moved on."""
        states = [self.state, self.state_after_sync()]
        self.kill(self.start("sync"))
        self.state = self.one_of(states, tarn_rows(self.tarn, "t"), "a killed sync")

    def compact(self):
        self.tarn.finish(self.start("compact", "t", "--keep", self.random.choice(["0s", "7d"])))
        self.settle(self.state)

    def compact_and_kill(self):
        self.kill(self.start("compact", "t", "--keep", "0s"))
        assert_same(tarn_rows(self.tarn, "t"), as_rows(self.state), "a killed compaction")

    def restore(self):
        snapshot, state, partitioning = self.random.choice(self.history)
        result = self.tarn.finish(self.start("restore", "t", "--at", snapshot), code=None)
        if result.code != 0:
            assert "expired" in result.err, result.err
            return
        assert_same(tarn_rows(self.tarn, "t", "--at", snapshot), as_rows(state), "the past")
        self.partitioning = partitioning
        self.settle(state)
        self.sync("--resume")
