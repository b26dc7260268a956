"""The contents of TDS messages, as [MS-TDS] lays them out."""

import io
import re
import struct
import uuid
from datetime import datetime, timedelta
from decimal import Decimal

GUID, INTEGER, DATE, TIME, DATETIME2, DECIMAL, FLOAT = 0x24, 0x26, 0x28, 0x29, 0x2A, 0x6A, 0x6D
BINARY, TEXT = 0xA5, 0xE7
METADATA, ROW = 0x81, 0xD1
MAX = 0xFFFF
COLLATION = bytes.fromhex("0904d00034")


def wide(text, length="B"):
    data = text.encode("utf-16-le")
    return struct.pack(f"<{length}", len(data) // 2) + data


def sized(token, body):
    return struct.pack("<BH", token, len(body)) + body


def done(count=None, failed=False):
    return struct.pack("<BHHQ", 0xFD, 2 * failed | 16 * (count is not None), 0, count or 0)


def error(number, text, severity=16):
    body = struct.pack("<IBB", number, 1, severity) + wide(text, "H") + wide("") * 2 + bytes(4)
    return sized(0xAA, body) + done(failed=severity > 10)


def sspi(token):
    return sized(0xED, token)


def welcome():
    collation = sized(0xE3, b"\x07\x05" + COLLATION + b"\0")
    server = b"\x01\x74\0\0\x04" + wide("Microsoft SQL Server") + b"\x10\0\x03\xe8"
    return collation + sized(0xAD, server) + sized(0xE3, b"\x04" + wide("4096") * 2) + done()


def prelogin(encryption):
    """A version, the encryption, and no MARS."""
    options = struct.pack(">BHHBHHBHHB", 0, 16, 6, 1, 22, 1, 4, 23, 1, 0xFF)
    return options + bytes([16, 0, 3, 232, 0, 0, encryption, 0])


def prelogin_encryption(body):
    option, offset = struct.unpack_from(">BH", body, 5)
    assert option == 1
    return body[offset]


def decode_login(body):
    def part(place, unit=2):
        offset, length = struct.unpack_from("<HH", body, place)
        return body[offset : offset + length * unit]

    places = {"user": 40, "program": 48, "server": 52, "database": 68}
    login = {name: part(place).decode("utf-16-le") for name, place in places.items()}
    password = bytes((b ^ 0xA5) >> 4 | (b ^ 0xA5) << 4 & 0xF0 for b in part(44))
    return login | {"password": password.decode("utf-16-le"), "ticket": part(78, unit=1)}


def parse_type(declared):
    """Its name and its sizes, where -1 is `max`."""
    name, *sizes = re.findall(r"\w+", declared)
    return name, [-1 if size == "max" else int(size) for size in sizes]


def type_info(declared):
    name, sizes = parse_type(declared)
    if name == "varbinary":
        return struct.pack("<BH", BINARY, sizes[0] & MAX)
    if name == "nvarchar":
        return struct.pack("<BH", TEXT, 2 * sizes[0]) + COLLATION
    starts = {
        "bigint": [INTEGER, 8],
        "real": [FLOAT, 4],
        "float": [FLOAT, 8],
        "decimal": [DECIMAL, 17],
        "date": [DATE],
        "time": [TIME],
        "datetime2": [DATETIME2],
        "uniqueidentifier": [GUID, 16],
    }
    return bytes(starts[name] + sizes)


def metadata(columns):
    nullable = struct.pack("<IH", 0, 9)
    described = (nullable + type_info(declared) + wide(name) for name, declared in columns)
    return struct.pack("<BH", METADATA, len(columns)) + b"".join(described)


def result(rows):
    """Rows of integers, texts and None."""
    is_number = [isinstance(value, int) for value in (rows[0] if rows else [0])]
    data = metadata([("", "bigint" if number else "nvarchar(4000)") for number in is_number])
    for row in rows:
        data += bytes([ROW])
        for value in row:
            if isinstance(value, str):
                text = value.encode("utf-16-le")
                data += struct.pack("<H", len(text)) + text
            else:
                data += struct.pack("<H", MAX) if value is None else struct.pack("<Bq", 8, value)
    return data + done(len(rows))


def decode_scalar(kind, scale, data):
    def number(part):
        return int.from_bytes(part, "little")

    if kind == INTEGER:
        return int.from_bytes(data, "little", signed=True)
    if kind == FLOAT:
        return struct.unpack("<f" if len(data) == 4 else "<d", data)[0]
    if kind == DECIMAL:
        return Decimal(f"{'' if data[0] else '-'}{number(data[1:])}e-{scale}")
    if kind == GUID:
        return uuid.UUID(bytes_le=data)
    days = 0 if kind == TIME else number(data[-3:])
    ticks = 0 if kind == DATE else number(data[:5])
    assert kind == DATE or (scale == 7 and ticks % 10 == 0)
    moment = datetime.min + timedelta(days=days, microseconds=ticks // 10)
    return moment.date() if kind == DATE else moment.time() if kind == TIME else moment


def decode_bulk(body):
    stream = io.BytesIO(body)

    def take(layout):
        return struct.unpack(f"<{layout}", stream.read(struct.calcsize(f"<{layout}")))[-1]

    def value(kind, size):
        if kind != BINARY:
            data = stream.read(take("B"))
            return decode_scalar(kind, size, data) if data else None
        if size != MAX:
            return None if (length := take("H")) == MAX else stream.read(length)
        if take("q") == -1:
            return None
        return b"".join(iter(lambda: stream.read(take("I")), b""))

    assert take("B") == METADATA
    columns = []
    for _ in range(take("H")):
        kind = take("IHB")
        columns.append(
            (kind, 0 if kind == DATE else take({BINARY: "H", DECIMAL: "BBB"}.get(kind, "B")))
        )
        stream.read(2 * take("B"))
    rows = []
    while token := stream.read(1):
        assert token[0] == ROW
        rows.append(tuple(value(*column) for column in columns))
    return rows
