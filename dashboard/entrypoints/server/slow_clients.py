"""Drops clients that stall, since gunicorn would give each a thread for as long as it liked."""

import errno
import socket
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from gunicorn.workers.gthread import ThreadWorker

T = TypeVar("T")

PATIENCE_SECONDS = 10.0
SLOWEST_BYTES_PER_SECOND = 2000
LINGER_SECONDS = 2
SEND_BUFFER_BYTES = 128 * 1024
"""The system reports room only once much of the buffer is free, so a large one makes a slow reader look stalled."""


class ImpatientSocket(socket.socket):
    """Waiting uses patience up and each byte earns a little back, so a trickle is dropped as a silence is."""

    patience = PATIENCE_SECONDS

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        data = self._wait_for(super().recv, size, flags)
        self._earn(len(data))
        return data

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        rest = memoryview(data)
        while rest:
            self._earn(sent := self._wait_for(self.send, rest, flags))
            rest = rest[sent:]

    def hang_up(self) -> None:
        """What the client is still sending is read first, or closing could destroy the reply on its way."""
        deadline = time.monotonic() + LINGER_SECONDS
        with suppress(OSError):
            self.shutdown(socket.SHUT_WR)
            while (left := deadline - time.monotonic()) > 0:
                self.settimeout(left)
                if not super().recv(65536):
                    break
        with suppress(OSError):
            self.shutdown(socket.SHUT_RD)

    def _wait_for(self, transfer: Callable[..., T], *arguments: object) -> T:
        started = time.monotonic()
        self.settimeout(max(self.patience, 0.001))
        try:
            return transfer(*arguments)
        except TimeoutError:
            self._drop()
            raise ConnectionResetError(errno.ECONNRESET, "The client stalled") from None
        finally:
            self.patience -= time.monotonic() - started

    def _earn(self, size: int) -> None:
        self.patience = min(self.patience + size / SLOWEST_BYTES_PER_SECOND, PATIENCE_SECONDS)

    def _drop(self) -> None:
        """With a reset, so that half of an export cannot pass for the whole."""
        self.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.shutdown(socket.SHUT_RDWR)


class ImpatientWorker(ThreadWorker):  # type: ignore[misc]
    """Serves one request on each connection."""

    def handle(self, conn: Any) -> bool:
        conn.sock = client = ImpatientSocket(fileno=conn.sock.detach())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
        try:
            super().handle(conn)
        finally:
            client.hang_up()  # Gunicorn would wait for the client in the one thread that accepts the others.
        return False
