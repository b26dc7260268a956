from pathlib import Path

import pytest

from harness import servers
from harness.databases import SqliteDatabase
from harness.mysql import MariadbDatabase, MysqlDatabase
from harness.postgres import PostgresDatabase
from harness.program import Tarn
from harness.pushing import Host
from harness.relay import Relay
from harness.s3 import S3Folder
from harness.serving import Served


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, help="the model test's first seed")
    parser.addoption("--seconds", type=float, help="how long the model test goes on to new seeds")
    parser.addoption("--freeze", type=Path, help="where test_formats.py keeps this build's lake")


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        config.add_cleanup(servers.Session().close)


@pytest.fixture
def tarn(tmp_path):
    """The program, with a working folder, a lake and a cache that no other test shares."""
    program = Tarn(tmp_path)
    yield program
    program.stop_all()


@pytest.fixture
def serve(tarn):
    """Starts `tarn serve` with some options. It must stop cleanly when the test is over."""
    started = []

    def start(*args, **options):
        started.append(Served(tarn, *args, **options))
        return started[-1]

    yield start
    for server in started:
        if server.process.returncode is None:
            server.stop()


@pytest.fixture
def db(tmp_path):
    """An empty SQLite database, app.db, in the program's working folder."""
    database = SqliteDatabase(tmp_path, "app")
    yield database
    database.close()


@pytest.fixture
def s3(tarn):
    """An empty folder on an S3 server, whose endpoint and credentials `tarn` has."""
    folder = S3Folder()
    tarn.env |= folder.env()
    return folder


@pytest.fixture
def pg(tmp_path):
    """An empty database of the newest PostgreSQL."""
    database = PostgresDatabase(tmp_path, "app")
    yield database
    database.destroy()


@pytest.fixture(params=[MysqlDatabase, MariadbDatabase], ids=["mysql", "mariadb"])
def my(request, tmp_path):
    """An empty database of MySQL, and then one of MariaDB."""
    database = request.param(tmp_path, "app")
    yield database
    database.destroy()


@pytest.fixture
def new_host(tmp_path, place):
    """Makes hosts that push to the `place` of the test's module."""
    hosts = []

    def make(site=None, **sizes):
        hosts.append(Host(tmp_path / f"host{len(hosts)}", place, site, **sizes))
        return hosts[-1]

    yield make
    for host in hosts:
        host.close()


@pytest.fixture
def relay_to():
    """Makes relays to anything that has a `port`."""
    relays = []
    yield lambda server: relays.append(Relay(server.port)) or relays[-1]
    for relay in relays:
        relay.close()
