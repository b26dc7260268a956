"""Reaching a MySQL server: addresses, passwords, privileges and TLS."""

import contextlib
import socket

import pytest

from harness.mysql import MariadbDatabase, MysqlDatabase
from harness.relay import Relay
from harness.servers import HOST

PASSWORD = "p@ss #1"
IN_URL = "p%40ss%20%231"


@pytest.fixture
def reader(my):
    """A user who may only SELECT, with a password."""
    my.execute("CREATE TABLE t (id INT PRIMARY KEY, secret TEXT); INSERT INTO t VALUES (1, 'a')")
    return my.new_user(password=PASSWORD)


def refusal(tarn, *args, code=1):
    message = tarn.sync(*args, code=code).err
    assert "hint:" in message
    assert "p@ss" not in message
    assert "p%40ss" not in message
    assert tarn.published() == {}
    return message


def test_a_password_is_used_but_never_kept(tarn, my, reader):
    result = tarn.sync(my.server.url(my.name, f"{reader}:{IN_URL}"), "--json")
    assert tarn.query("SELECT id FROM t") == [(1,)]
    files = (path.read_bytes() for path in tarn.folder.rglob("*") if path.is_file())
    for data in (result.data, result.err.encode(), *files):
        assert b"p@ss" not in data
        assert b"p%40ss" not in data
    assert "--password-env" in tarn.sync(code=1).err
    tarn.sync(env={"MYSQL_PWD": PASSWORD})
    tarn.sync("--password-env", "KEY", env={"KEY": PASSWORD})


def test_the_option_file_fills_in_what_the_url_leaves_out(tarn, my, reader):
    (tarn.folder / "more").mkdir()
    (tarn.folder / "more/secret.cnf").write_text(f'[client]\npassword = "{PASSWORD}" # ours\n')
    (tarn.folder / ".my.cnf").write_text(f"""
        [client]
        host = {HOST}
        port = {my.server.port}
        user = {reader}
        local_infile = 1
        init-command = DO nonsense
        [mysqldump]
        user = another
        !includedir {tarn.folder}/more
    """)
    tarn.sync(f"mariadb:///{my.name}", env={"MYSQL_PWD": "overruled"})
    assert tarn.query("SELECT id FROM t") == [(1,)]


def test_a_socket(tarn, my, reader):
    tarn.sync(f"mysql://{reader}:{IN_URL}@/{my.name}?socket={my.server.socket}")
    assert tarn.query("SELECT id FROM t") == [(1,)]


def test_local_files_are_not_offered(tarn, my, reader):
    local_files = 128
    (tarn.folder / ".my.cnf").write_text("[client]\nlocal-infile = 1\n")
    requests = []
    with contextlib.closing(Relay(my.server.port)) as relay:
        relay.on_request = requests.append
        tarn.sync(relay.reroute(my.address))
    assert not int.from_bytes(requests[0][4:8], "little") & local_files


def test_each_mistake_names_its_fix(tarn, my, reader):
    url = my.server.url(my.name, f"{reader}:{IN_URL}")
    with socket.socket() as deaf:
        deaf.bind((HOST, 0))
        wrong_port = url.replace(f":{my.server.port}/", f":{deaf.getsockname()[1]}/")
        assert "check the host and the port" in refusal(tarn, wrong_port)
    assert "?socket=PATH" in refusal(tarn, f"{url}?socket={tarn.folder}/none")
    assert "~/.my.cnf" in refusal(tarn, url.replace(IN_URL, "p%40ssword"))
    assert "SHOW DATABASES" in refusal(tarn, my.server.url("nowhere"))
    assert "user@host/database" in refusal(tarn, my.server.url(""), code=2)
    assert "did you mean 'ssl-mode'" in refusal(tarn, f"{url}?sslmode=REQUIRED", code=2)
    assert "VERIFY_CA" in refusal(tarn, f"{url}?ssl-mode=yes", code=2)
    for privileges in ("", "INSERT"):
        assert "GRANT SELECT" in refusal(tarn, my.server.url(my.name, my.new_user(privileges)))


@pytest.mark.parametrize("column", ["id", "secret"])
def test_a_forbidden_column_is_never_left_out_in_silence(tarn, my, reader, column):
    user = my.new_user("")
    my.execute(f"GRANT SELECT ({column}) ON t TO {user}")
    url = my.server.url(my.name, user)
    assert "--columns" in refusal(tarn, url)
    tarn.sync(url, "--columns", column)
    assert tarn.query("FROM t") == my.select(f"SELECT {column} FROM t")[1]


@pytest.mark.parametrize("my", [MysqlDatabase], indirect=True)
def test_tls_modes(tarn, my, reader):
    my.execute(f"ALTER USER {reader} REQUIRE SSL")
    url = my.server.url(my.name, f"{reader}:{IN_URL}")
    authority = f"ssl-ca={my.server.certificate}"
    assert "Access denied" in refusal(tarn, f"{url}?ssl-mode=DISABLED")
    assert "certificate is refused" in refusal(tarn, f"{url}?ssl-mode=VERIFY_CA")
    (tarn.folder / ".my.cnf").write_text("[client]\nssl_mode = verify_identity\n")
    assert "certificate is refused" in refusal(tarn, url)
    with contextlib.closing(Relay(my.server.port, "127.0.0.2")) as relay:
        assert "another host" in refusal(tarn, f"{relay.reroute(url)}?{authority}")
        tarn.sync(f"{relay.reroute(url)}?{authority}&ssl-mode=VERIFY_CA")
    for options in (authority, "ssl-mode=REQUIRED", "ssl-mode=PREFERRED"):
        tarn.sync(f"{url}?{options}", "--full")

    my.execute(f"ALTER USER {reader} REQUIRE X509")
    tarn.sync(code=1, env={"MYSQL_PWD": PASSWORD})
    identity = f"ssl-cert={my.server.certificate}&ssl-key={my.server.key}"
    tarn.sync(f"{url}?{authority}&{identity}", "--full")


@pytest.mark.parametrize("my", [MariadbDatabase], indirect=True)
def test_a_server_without_tls_learns_nothing_when_it_is_required(tarn, my, reader):
    requests = []
    with contextlib.closing(Relay(my.server.port)) as relay:
        relay.on_request = requests.append
        url = relay.reroute(my.server.url(my.name, f"{reader}:{IN_URL}"))
        assert "does not support" in refusal(tarn, f"{url}?ssl-mode=REQUIRED")
    assert reader.encode() not in b"".join(requests)
