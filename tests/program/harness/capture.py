"""Has Wireshark decode traffic that a test recorded, which needs no privileges."""

import socket
import struct
import subprocess
from xml.etree import ElementTree

from harness import servers

RAW_IP = 101


def write_capture(path, traffic, server_port):
    """`traffic` holds pairs: whether the client sent them, and the bytes of a TCP segment."""
    address = socket.inet_aton(servers.HOST)
    sent = {True: 1, False: 1}
    with path.open("wb") as file:
        file.write(struct.pack("<IHHIIII", 0xA1B2C3D4, 2, 4, 0, 0, 1 << 16, RAW_IP))
        for second, (from_client, data) in enumerate(traffic):
            ports = (50000, server_port) if from_client else (server_port, 50000)
            numbers = sent[from_client], sent[not from_client]
            tcp = struct.pack(">HHIIBBHI", *ports, *numbers, 0x50, 0x18, 0xFFFF, 0) + data
            ip = struct.pack(">BxHIBBH", 0x45, 20 + len(tcp), 0, 64, 6, 0) + address * 2 + tcp
            file.write(struct.pack("<IIII", second, 0, len(ip), len(ip)) + ip)
            sent[from_client] += len(data)


def decode(path):
    """The values that tshark shows, in order, by the name of their field."""
    tshark = servers.debian_command("tshark", "usr/bin/tshark")
    command = [*tshark, "-n", "-r", path, "-T", "pdml"]
    environment = {"HOME": str(path.parent), "PATH": "/usr/bin:/bin", "TZ": "UTC"}
    pdml = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    fields = {}
    for element in ElementTree.fromstring(pdml).iter():
        fields.setdefault(element.get("name"), []).append(element.get("show"))
    return fields
