"""Runs `tarn serve` on free ports of loopback, and talks to it."""

import http.client
import json
import re
import signal
import ssl
import subprocess
from dataclasses import dataclass
from urllib.parse import urlsplit

from harness.program import PATIENCE_SECONDS, ROOT
from harness.servers import HOST

TOKEN = "correct-horse-battery-staple"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    data: bytes

    def json(self):
        return json.loads(self.data)

    @property
    def error(self):
        return self.json()["error"]


def certificate(folder):
    """Makes a certificate for loopback. Returns its path, and the options that serve it."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    make = "req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost"
    names = ["-addext", f"subjectAltName=DNS:localhost,IP:{HOST}"]
    command = [ROOT / ".deps/test/bin/openssl", *make.split(), *names, "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert, ["--tls-cert", cert, "--tls-key", key]


class Served:
    """A running server. With `token=None` it makes one up."""

    def __init__(self, tarn, *args, token=TOKEN, env=None):
        self._tarn = tarn
        self._log = tarn.folder / "serve.log"
        ports = ["--listen", f"{HOST}:0", "--pg-listen", f"{HOST}:0"]
        env = (env or {}) | ({"TARN_TOKEN": token} if token else {})
        with self._log.open("w") as log:
            self.process = tarn.start("serve", "--json", *ports, *args, env=env, stderr=log)
        self.announced = json.loads(self.process.stdout.readline() or "{}")
        assert "url" in self.announced, self.log()
        self.url = self.announced["url"]
        self.port = urlsplit(self.url).port
        self.pg_port = int(self.announced["postgresql"].rpartition(":")[2])
        self.token = token or self.announced["token"]
        self._tls = None
        if "--tls-cert" in args:
            self._tls = ssl.create_default_context(cafile=args[args.index("--tls-cert") + 1])

    def connect(self):
        if self._tls:
            return http.client.HTTPSConnection(
                HOST, self.port, timeout=PATIENCE_SECONDS, context=self._tls
            )
        return http.client.HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)

    def send(self, method, path, body=None, headers=None):
        """Returns the connection, with the reply unread. `headers` stand in for the token."""
        connection = self.connect()
        if headers is None:
            headers = {"Authorization": f"Bearer {self.token}"}
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, body, headers)
        return connection

    def request(self, *args, **options):
        connection = self.send(*args, **options)
        try:
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def post(self, sql, **fields):
        return self.request("POST", "/query", {"sql": sql, **fields})

    def query(self, sql, **fields):
        """The answer as a list of tuples."""
        reply = self.post(sql, **fields)
        assert reply.status == 200, reply.data
        return [tuple(row.values()) for row in reply.json()]

    def status(self):
        return self.request("GET", "/status").json()

    def metrics(self):
        text = self.request("GET", "/metrics").data.decode()
        return {name: float(n) for name, n in re.findall(r"^([^#\n].*) (\S+)$", text, re.M)}

    def log(self):
        return self._log.read_text()

    def stop(self):
        """It must end well."""
        self.process.send_signal(signal.SIGTERM)
        result = self._tarn.finish(self.process, code=None)
        assert result.code == 0, self.log()
