"""A TCP relay between tarn and a server of the tests, to count bytes and to act at a set moment."""

import contextlib
import socket
import threading

from harness.servers import HOST


class Relay:
    """`on_request` and `on_reply` see each chunk before it is passed on, from any thread."""

    def __init__(self, server_port, host=HOST):
        self.server_port = server_port
        self.listener = socket.create_server((host, 0))
        self.host, self.port = self.listener.getsockname()
        self.replied = 0  # Bytes from the server.
        self.connections = 0
        self.on_request = self.on_reply = lambda chunk: None
        self.edit_request = self.edit_reply = lambda chunk: chunk
        self.answer = lambda chunk: None  # Bytes to reply with, in the server's place.
        self._sockets = []
        self._lock = threading.Lock()
        threading.Thread(target=self._accept, daemon=True).start()

    def reroute(self, url):
        return url.replace(f"{HOST}:{self.server_port}", f"{self.host}:{self.port}")

    def after(self, count, action):
        """Calls `action` once, when the server has sent `count` more bytes."""
        goal, unspent = self.replied + count, threading.Lock()

        def on_reply(_):
            if self.replied >= goal and unspent.acquire(blocking=False):
                action()

        self.on_reply = on_reply

    def cut(self):
        """Drops every connection."""
        while self._sockets:
            self._end(self._sockets.pop())

    def close(self):
        self._end(self.listener)
        self.listener.close()
        self.cut()

    @staticmethod
    def _end(end):
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                self.connections += 1
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with client, socket.create_connection((HOST, self.server_port)) as server:
            self._sockets += [client, server]
            requests = threading.Thread(
                target=self._pass, args=[client, server, False], daemon=True
            )
            requests.start()
            self._pass(server, client, True)
            requests.join()

    def _pass(self, source, target, is_reply):
        with contextlib.suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while chunk := source.recv(1 << 16):
                with self._lock:
                    self.replied += len(chunk) if is_reply else 0
                (self.on_reply if is_reply else self.on_request)(chunk)
                if answer := not is_reply and self.answer(chunk):
                    source.sendall(answer)
                    continue
                target.sendall((self.edit_reply if is_reply else self.edit_request)(chunk))
        self._end(source)
        self._end(target)
