"""The archive runs on a bare system, with each library that it loads late or by name."""

import os
import re
import shutil
import subprocess
import tarfile

import pytest

from harness import bare_system, servers
from harness.bare_system import HOME, PLACE, PackedTarn
from harness.databases import SqliteDatabase
from harness.kafka import PASSWORD, USER, Topic
from harness.mysql import MysqlDatabase
from harness.places import PLACES
from harness.postgres import PostgresDatabase
from harness.program import ROOT
from harness.samples import fill_events
from harness.servers import HOST
from harness.shell import Shell

# Any second worker would only wait while the first makes the archive.
pytestmark = pytest.mark.xdist_group("archive")

DEBIAN_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
RED_HAT_AUTHORITIES = "/etc/pki/tls/certs/ca-bundle.crt"


@pytest.fixture
def packed(request):
    program = PackedTarn(getattr(request, "param", bare_system.debian)())
    yield program
    program.stop_all()


def test_ftp_would_lose_only_three_executable_bits():
    with tarfile.open(bare_system.archive()) as archive:
        entries = [entry for entry in archive if not entry.isdir()]
    assert all(entry.isreg() for entry in entries)
    programs = [entry.name.partition("/")[2] for entry in entries if entry.mode & 0o111]
    assert programs == ["bin/tarn", "libexec/tarn/tarn-engine", "libexec/tarn/tarn-push"]
    assert bare_system.archive().stat().st_size < 80e6


def test_no_file_knows_this_machine_or_needs_a_newer_glibc():
    (readelf,) = ROOT.glob(".deps/build/bin/*-readelf")
    places = {bytes(ROOT / ".deps"), bytes((ROOT / ".deps").resolve()), bytes(ROOT / "build")}
    versions, search_paths = set(), set()
    for file in filter(os.path.isfile, bare_system.unpacked().rglob("*")):
        data = file.read_bytes()
        assert not any(place in data for place in places), file
        if data.startswith(b"\x7fELF"):
            facts = subprocess.check_output([readelf, "-dV", file], text=True)
            versions |= set(re.findall(r"Name: GLIBC_(\S+)", facts))
            search_paths |= set(re.findall(r"\((R\w*PATH)\).*\[(.*)\]", facts))
    assert max(tuple(map(int, version.split("."))) for version in versions) <= (2, 28)
    assert search_paths == {("RPATH", "$ORIGIN/../libexec/tarn/lib"), ("RPATH", "$ORIGIN/lib")}


def test_the_licences_come_along():
    licences = bare_system.unpacked() / "share/doc/tarn/licenses"
    assert "Apache License" in (licences / "libarrow/LICENSE.txt").read_text()
    assert "GENERAL PUBLIC LICENSE" in (licences / "libstdcxx/COPYING3").read_text()
    assert "Chart.js" in (licences / "web-page.txt").read_text()
    assert re.search(r"^freetds .* LGPL", (licences / "README.txt").read_text(), re.M)


@pytest.mark.parametrize("packed", [bare_system.debian, bare_system.oldest_glibc], indirect=True)
def test_the_main_job(packed):
    db = SqliteDatabase(packed.folder, "app")
    fill_events(db, 1000, 4)
    db.execute("ALTER TABLE events ADD at DATETIME DEFAULT '2026-07-01 01:00:00'")
    by = ["--partition-by", "k,day=date(at)", "--timezone", "Europe/Berlin"]
    packed.sync("app.db", *by)
    assert (packed.lake / "events/k=k1/day=2026-06-30").stat().st_uid != 0
    packed.run("view", "create", "n", "--materialized", "SELECT k, count(*) FROM events GROUP BY k")
    db.execute("DELETE FROM events WHERE id > 900")
    db.close()
    packed.sync()
    packed.run("verify")
    assert packed.query("FROM n WHERE k = $k", "--param", "k=k1") == [("k1", 225)]
    packed.run("load", "n", "--to", "counts.duckdb")
    assert packed.run("-csv", "counts.duckdb", "SELECT count(*) AS n FROM n").out == "n\n4\n"


def test_the_pages_commands_install_it(packed):
    page = (ROOT / "docs/install.md").read_text().partition("## A conda package")[0]
    unpack, after_ftp = re.findall(r"```sh\n(.*?)```", page, re.S)
    packed.mount(bare_system.archive(), f"{HOME}/{bare_system.archive().name}")
    script = f"""
        PATH=~/.local/bin:$PATH
        {unpack}
        find tarn-*/ -type f -exec chmod 644 {{}} +
        {after_ftp}
        printf 'a\\n7\\n' >t.csv && tarn sync t.csv && tarn -csv 'FROM t'
    """
    packed.program = "bash"
    # A library of the same name must not displace the archive's.
    (packed.folder / "libstdc++.so.6").write_text("not a library")
    assert packed.run("-ec", script, env={"LD_LIBRARY_PATH": HOME}).out.endswith("a\n7\n")


def test_collations_and_zones_are_those_of_the_build(packed, tarn):
    collations = tarn.query("SELECT collname FROM pragma_collations() ORDER BY ALL")
    words = "unnest(['z', 'ä', 'ch', 'č', 'I', 'ı', '阿', '八', 'あ', '가', 'ё']) AS words(w)"
    orders = ", ".join(f'list(w ORDER BY w COLLATE "{name}", w)' for (name,) in collations)
    for sql in (
        f"SELECT {orders} FROM {words}",
        """SELECT name, abbrev, TIMESTAMPTZ '2026-07-01 00:00:00+00' AT TIME ZONE name
           FROM pg_timezone_names() ORDER BY ALL""",
        """SET Calendar = 'japanese';
           SELECT era(t), week(t) FROM (SELECT TIMESTAMPTZ '2021-01-02 00:00:00+00' AS t)""",
    ):
        assert packed.query(sql) == tarn.query(sql)


def test_an_engine_that_lost_its_executable_bit(packed):
    engine = packed.folder / "engine"
    shutil.copyfile(bare_system.unpacked() / "libexec/tarn/tarn-engine", engine)
    packed.mount(engine, f"{PLACE}/libexec/tarn/tarn-engine")
    assert f"chmod +x '{PLACE}/libexec/tarn/tarn-engine'" in packed.sync("app.db", code=1).err


def test_the_shell_knows_the_systems_terminals(packed):
    shell = Shell(packed)
    assert shell.greeting.count("termcap") == 0
    assert "│ 42 │" in shell.type("ELECT 6 * 7 AS n;\x01S\n")
    shell.leave()


def test_postgresql_on_debians_socket(packed):
    pg = PostgresDatabase(packed.folder, "app")
    pg.execute("CREATE TABLE t AS SELECT 1 AS id")
    packed.mount(pg.server.folder, "/var/run/postgresql")
    packed.sync(f"postgresql://postgres@/{pg.name}", env={"PGPORT": str(pg.server.port)})
    assert packed.query("FROM t") == [(1,)]
    pg.destroy()


def test_mysql_finds_its_login_plugin_and_the_systems_authorities(packed):
    my = MysqlDatabase(packed.folder, "app")
    my.execute("CREATE TABLE t AS SELECT 1 AS id")
    url = my.server.url(my.name, my.new_user(password="pw") + ":pw") + "?ssl-mode=VERIFY_IDENTITY"
    assert "certificate is refused" in packed.sync(url, code=1).err
    packed.mount(my.server.certificate, RED_HAT_AUTHORITIES)
    packed.sync(url)
    assert packed.query("FROM t") == [(1,)]
    my.destroy()


def test_kafka_finds_its_kerberos_plugin_and_the_systems_authorities(packed):
    topic = Topic()
    topic.send({"id": 1})
    shutil.copyfile(topic.broker.certificate, packed.folder / "ca.pem")
    packed.mount(packed.folder / "ca.pem", DEBIAN_AUTHORITIES)
    url = f"kafka://{USER}@{HOST}:{topic.broker.secure_port}/{topic.name}"
    env = {"SECRET": PASSWORD, "LD_DEBUG": "files"}
    loaded = packed.sync(url, "--as", "t", "--password-env", "SECRET", env=env).err
    assert f"calling init: {PLACE}/libexec/tarn/lib/sasl2/libgssapiv2.so" in loaded
    assert packed.query("SELECT id FROM t") == [(1,)]


@pytest.mark.parametrize("kind", ["s3", "sftp", "ftps"])
def test_a_push(packed, tmp_path, kind):
    place = PLACES[kind](tmp_path)
    if kind == "ftps":
        packed.mount(place.server_folder / "cert.pem", RED_HAT_AUTHORITIES)
    else:
        place.admit(packed)
    for file in packed.folder.glob(".ssh/*"):
        shutil.chown(file, packed.folder.stat().st_uid)
    packed.sync("-", "--as", "t", "--format", "csv", stdin="id\n7\n")
    packed.run("push", "--to", place.url)
    assert len(place.data_files()) == 1
    if kind == "s3":
        assert packed.query(f"FROM '{place.url}/t/*.parquet'") == [(7,)]


def test_sql_server_gets_as_far_as_connecting(packed):
    url = f"mssql://app:secret@{HOST}:{servers.free_port()}/db"
    said = packed.run("load", "SELECT 1 AS id", "--to", url, "--table", "t", code=1).err
    assert "cannot connect" in said
