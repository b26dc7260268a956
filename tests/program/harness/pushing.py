"""Hosts that push, and what a pushed tree must look like."""

from pathlib import Path

from harness.databases import SqliteDatabase
from harness.program import Tarn
from harness.readers import read_with_duckdb, tarn_rows
from harness.rows import Rows, assert_same
from harness.samples import fill_events


class Host:
    """A lake whose `events` are partitioned by `k`, and by `site` if it has one."""

    def __init__(self, folder, place, site=None, rows=40, partitions=4):
        folder.mkdir()
        self.tarn = Tarn(folder)
        self.db = SqliteDatabase(folder, "app")
        self.place = place
        place.admit(self.tarn)
        fill_events(self.db, rows, partitions)
        shard = ["--set", f"site={site}"] if site else []
        self.tarn.sync(self.db, *shard, "--partition-by", "site,k" if site else "k")

    def change(self, sql):
        self.db.execute(sql)
        self.tarn.sync()

    def push(self, *args, to=None, **options):
        return self.tarn.run("push", *args, "--to", to or self.place.url, **options)

    def report(self, *args, **options):
        """What a push says of its one table."""
        (table,) = self.push(*args, "--json", **options).json()["tables"]
        return table

    def close(self):
        self.tarn.stop_all()
        self.db.close()


def assert_tree_is(place, *hosts):
    """The place holds the hosts' published files, one manifest a host and table, and no more."""
    wanted = {name: host.tarn.lake / name for host in hosts for name in host.tarn.published()}
    # A file takes the name of the one that it replaces.
    there = [(Path(name).parent, place.get(name)) for name in place.data_files()]
    assert sorted(there) == sorted(
        (Path(name).parent, at.read_bytes()) for name, at in wanted.items()
    )
    assert_tidy(place)


def assert_tidy(place):
    """Each data file is in one manifest, and there is no other file, nor an empty folder."""
    names = set(place.listing()) - set(place.data_files())
    assert all(name.startswith("_tarn/") and name.endswith(".json") for name in names), names
    tables = {Path(name).parent.name for name in names}
    manifests = [(table, one) for table in tables for one in place.manifests(table).values()]
    assert len(manifests) == len(names)
    listed = [f"{table}/{file['path']}" for table, one in manifests for file in one["files"]]
    assert sorted(listed) == sorted(place.data_files())
    if hasattr(place, "folder"):
        folders = [path for path in place.folder.rglob("*") if path.is_dir()]
        assert [path for path in folders if path.name != "_tarn" and not any(path.iterdir())] == []


def assert_glob_gives(place, host, table="events"):
    folder = place.on_disk(host.tarn.folder / "fetched") / table
    assert_same(Rows.of_arrow(read_with_duckdb(folder)), tarn_rows(host.tarn, table), "the glob")


def incoming_name(table, host, file):
    return f"_tarn/{table}/{host}.incoming/{Path(file['path']).stem}-{file['hash']}.part"


def committed_files(place, table="events"):
    """The folder and bytes of each file that a manifest lists, from where a reader looks."""
    listing, files = place.listing(), set()
    for host, manifest in place.manifests(table).items():
        for file in manifest["files"]:
            incoming = incoming_name(table, host, file)
            data = place.get(incoming if incoming in listing else f"{table}/{file['path']}")
            assert len(data) == file["bytes"]
            files.add((Path(file["path"]).parent, data))
    return files


def files_of(host, table="events"):
    """Likewise, of the host's lake."""
    folder = host.tarn.lake / table
    return {
        (Path(name).parent, (folder / name).read_bytes()) for name in host.tarn.published(table)
    }
