"""A stand-in for SQL Server that speaks TDS 7.4, after Microsoft's [MS-TDS].

It runs no SQL. It answers tarn's questions about the catalog from the tables that a test declares,
decodes bulk copies, and keeps all that it was sent."""

import contextlib
import re
import socket
import ssl
import struct
import threading
from dataclasses import dataclass, field

from harness import tds_tokens as tokens
from harness.servers import HOST

BATCH, REPLY, BULK, LOGIN, SSPI, PRELOGIN = 1, 4, 7, 16, 17, 18
ENCRYPT_OFF, ENCRYPT_ON, ENCRYPT_NOT_SUPPORTED = 0, 1, 2
TLS_HANDSHAKE = b"\x16"
PACKET_BYTES = 4096


@dataclass
class Column:
    name: str
    type: str  # As CREATE TABLE takes it.
    nullable: bool = True
    identity: bool = False
    default: bool = False
    computed: bool = False
    padded: bool = True

    def catalog_row(self):
        name, sizes = tokens.parse_type(self.type)
        first, last = (sizes[0], sizes[-1]) if sizes else (0, 0)
        length = first * 2 if name.startswith("n") and first > 0 else first
        collation = "Latin1_General_CI_AS" if name.endswith("char") else None
        flags = map(int, [self.nullable, self.identity, self.default, self.computed])
        return [self.name, name, length, first, last, *flags, collation, int(self.padded)]


@dataclass
class Table:
    name: str
    columns: list[Column]
    key: tuple[str, ...] = ()
    children: dict[str, str] = field(default_factory=dict)  # By the name of their foreign key.
    views: tuple[str, ...] = ()
    indexes: tuple[str, ...] = ()
    kind: str = "user_table"


class Link:
    """The messages of one connection."""

    def __init__(self, peer, log):
        self.peer, self.log = peer, log
        self.tls = None
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()

    def _receive(self, count):
        data = self.peer.recv(count)
        if not data:
            raise ConnectionResetError
        return data

    def _read(self, count):
        data = b""
        while len(data) < count:
            try:
                chunk = (self.tls.read if self.tls else self._receive)(count - len(data))
            except ssl.SSLWantReadError:
                self.incoming.write(self._receive(1 << 16))
                continue
            if not chunk:
                raise ConnectionResetError
            data += chunk
        return data

    def read(self, on_packet=lambda kind, size: None):
        body = bytearray()
        while True:
            header = self._read(8)
            kind, status, size = struct.unpack_from(">BBH", header)
            part = self._read(size - 8)
            self.log.append((True, header + part))
            body += part
            on_packet(kind, len(body))
            if status & 1:
                return kind, bytes(body)

    def write(self, body, kind=REPLY):
        for data in packets(kind, body):
            self.log.append((False, data))
            if self.tls:
                self.tls.write(data)
            self.peer.sendall(self.outgoing.read() if self.tls else data)

    def start_tls(self, context, in_packets):
        """Before TDS 8, the handshake travels inside PRELOGIN packets."""
        tls = context.wrap_bio(self.incoming, self.outgoing, server_side=True)
        logged, done = len(self.log), False
        while not done:
            self.incoming.write(self.read()[1] if in_packets else self._receive(1 << 16))
            with contextlib.suppress(ssl.SSLWantReadError):
                tls.do_handshake()
                done = True
            data = self.outgoing.read()
            self.write(data, PRELOGIN) if in_packets else self.peer.sendall(data)
        del self.log[logged:]
        self.tls = tls


def packets(kind, body):
    room = PACKET_BYTES - 8
    for number, start in enumerate(range(0, len(body), room), 1):
        part, is_last = body[start : start + room], start + room >= len(body)
        yield struct.pack(">BBHHBx", kind, is_last, len(part) + 8, 0, number % 256) + part


class TdsListener:
    def __init__(self, certificate, key):
        self.certificate = certificate
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.maximum_version = ssl.TLSVersion.TLSv1_2
        self.context.load_cert_chain(certificate, key)

        self.tables = []
        self.sees_all = True  # The user has VIEW DEFINITION.
        self.password = "secret"
        self.encryption = None  # What it answers, if not what the client asks for.
        self.accept_ticket = None  # Gives the answer to a Kerberos token.
        self.answers = {}  # By a pattern of SQL: rows, or the number and text of an error.
        self.bulk_bytes_before_drop = None

        self.logins = []
        self.batches = []
        self.rows = []  # Of the stage, as its columns have them.
        self.traffic = []  # Whether it came from the client, and a packet, as it is under TLS.

        self._stage = []
        self._threads = []
        self._socket = socket.create_server((HOST, 0))
        self.port = self._socket.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def url(self, parameters=None, login="app:secret@"):
        parameters = f"ssl-ca={self.certificate}" if parameters is None else parameters
        return f"mssql://{login}{HOST}:{self.port}/shop?{parameters}"

    def close(self):
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
        for thread in self._threads:
            thread.join()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                thread = threading.Thread(target=self._serve, args=self._socket.accept()[:1])
                self._threads.append(thread)
                thread.start()

    def _serve(self, peer):
        def on_packet(kind, size):
            if kind == BULK and size > (self.bulk_bytes_before_drop or size):
                raise ConnectionResetError

        with peer, contextlib.suppress(OSError):
            link = Link(peer, self.traffic)
            if not self._log_in(link):
                return
            while True:
                kind, body = link.read(on_packet)
                if kind == BULK:
                    rows = tokens.decode_bulk(body)
                    self.rows += rows
                    link.write(tokens.done(len(rows)))
                else:
                    assert kind == BATCH
                    (headers,) = struct.unpack_from("<I", body)
                    self.batches.append(body[headers:].decode("utf-16-le"))
                    link.write(self._answer(self.batches[-1]))

    def _log_in(self, link):
        is_strict = link.peer.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE
        if is_strict:
            link.start_tls(self.context, in_packets=False)
        asked = tokens.prelogin_encryption(link.read()[1])
        encryption = asked if self.encryption is None else self.encryption
        link.write(tokens.prelogin(encryption))
        if encryption != ENCRYPT_NOT_SUPPORTED:
            link.start_tls(self.context, in_packets=True)
        login = tokens.decode_login(link.read()[1])
        self.logins.append(login | {"encrypted": link.tls is not None, "strict": is_strict})
        if encryption == ENCRYPT_OFF:
            link.tls = None
        if login["ticket"]:
            link.write(tokens.sspi(self.accept_ticket(login["ticket"])) + tokens.welcome())
        elif login["password"] == self.password:
            link.write(tokens.welcome())
        else:
            link.write(tokens.error(18456, f"Login failed for user '{login['user']}'.", 14))
            return False
        return True

    def _answer(self, sql):
        for pattern, answer in self.answers.items():
            if re.search(pattern, sql):
                return tokens.error(*answer) if isinstance(answer, tuple) else tokens.result(answer)
        if sql.startswith("CREATE TABLE #"):
            self._stage = re.findall(r"(\w+) (\S+) NULL", sql)
        if sql.startswith("SET FMTONLY ON"):
            return tokens.metadata(self._stage) + tokens.done(0)
        return tokens.result(self._catalog(sql)) if sql.startswith("SELECT") else tokens.done()

    def _catalog(self, sql):
        if named := re.search(r"LOWER\(N'(.*)'\)$", sql):
            name = named[1].replace("''", "'").lower()
            found = [(id, t) for id, t in enumerate(self.tables) if t.name.lower() == name]
            rights = int(self.sees_all)
            return [
                [t.name, "dbo", t.kind, id, 1, int(bool(t.children)), rights] for id, t in found
            ]
        if not (numbered := re.search(r"object_id = (\d+)", sql)):
            return []
        table = self.tables[int(numbered[1])]
        if "FROM sys.columns" in sql:
            return [column.catalog_row() for column in table.columns]
        if "FROM sys.database_permissions" in sql:
            return [[name] for name in table.indexes]
        if "FROM sys.indexes" in sql:
            return [[1, 1, name] for name in table.key]
        assert "FROM sys.foreign_keys" in sql
        keys = [[0, name, "dbo", child] for name, child in table.children.items()]
        return keys + [[2, view, None, None] for view in table.views]
