"""Clients of the PostgreSQL port of `tarn serve`."""

import contextlib
import socket
import struct
import subprocess

from harness import servers
from harness.program import PATIENCE_SECONDS, wait_until
from harness.servers import HOST

FOREVER = "SELECT count(*) FROM range(1_000_000_000_000_000) WHERE random() < 2"


def connect(served, **options):
    defaults = {"user": "ann", "dbname": "shop", "password": served.token, "autocommit": True}
    return servers.driver("psycopg").connect(host=HOST, port=served.pg_port, **defaults | options)


def refusal(connection, sql, *values):
    """The SQLSTATE and the message with which a statement fails."""
    try:
        connection.execute(sql, values or None)
    except servers.driver("psycopg").Error as error:
        return error.sqlstate, str(error)
    raise AssertionError(f"it was answered: {sql}")


def run_client(served, *command):
    """Runs a program that finds the server as libpq does. Returns its output; it must end well."""
    env = {"PGHOST": HOST, "PGPORT": str(served.pg_port), "PGPASSWORD": served.token}
    env |= {"PGUSER": "ann", "PGDATABASE": "shop", "LANG": "C.UTF-8", "TZ": "Asia/Tokyo"}
    done = subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return done.stdout


def wait_for_running(served, count):
    wait_until(lambda: served.metrics()["tarn_queries_running"] == count, f"{count} queries run")


def message(kind, body=b""):
    return kind + struct.pack("!I", len(body) + 4) + body


@contextlib.contextmanager
def raw(served):
    """A socket that has logged in."""
    with (
        contextlib.closing(connect(served)) as connection,
        socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as link,
    ):
        link.settimeout(PATIENCE_SECONDS)
        yield link


def receive(link):
    """The types and bodies of the messages up to ReadyForQuery, or the connection's end."""

    def take(size):
        data = b""
        while len(data) < size and (more := link.recv(size - len(data))):
            data += more
        return data

    messages = []
    while header := take(5):
        messages.append((header[:1], take(struct.unpack("!I", header[1:])[0] - 4)))
        if header[:1] == b"Z":
            break
    return messages
