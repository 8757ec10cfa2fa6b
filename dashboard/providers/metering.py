"""Watches a request at its socket: whether it left, how long its reply takes, and how many bytes that is.

The time-out of `requests` starts again with every byte, and its sizes are those after decompression.
"""

import http.client
import io
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import urllib3
from requests.adapters import HTTPAdapter

SLOWEST_BYTES_A_SECOND = 1000
LONGEST_LIST_SECONDS = 6 * 3600

_current: ContextVar["Meter"] = ContextVar("meter")


class Meter:
    """One request, which has `seconds` from its start to the last byte of its reply."""

    def __init__(self, seconds: float, on_bytes: Callable[[int], None]) -> None:
        self.seconds = seconds
        self.on_bytes = on_bytes
        self.connecting = False
        """Still true after a failure, it proves that no byte of the request was sent."""
        self.timed_out = False
        self._ends_at = time.monotonic() + seconds
        self._credit = seconds

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Applies to the request that is made in this block, and to its reply for as long as that is read."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def allow_a_long_body(self) -> None:
        """From here on the reply may fall at most `seconds` behind the slowest rate that is accepted.

        Only waiting counts, so the time that the reader spends on each row is not held against the sender.
        """
        self._ends_at, self._credit = time.monotonic() + LONGEST_LIST_SECONDS, self.seconds

    def seconds_left(self) -> float:
        left = min(self._credit, self._ends_at - time.monotonic())
        if left <= 0:
            raise TimeoutError("The deadline has passed.")
        return left

    def record(self, count: int, waited: float) -> None:
        self._credit = min(self._credit - waited + count / SLOWEST_BYTES_A_SECOND, self.seconds)
        self.on_bytes(count)


class MeteredAdapter(HTTPAdapter):
    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **options)
        pool.ConnectionCls = metered(type(pool).ConnectionCls)
        return pool


class _Reader(io.RawIOBase):
    def __init__(self, raw: io.RawIOBase, sock: socket.socket, meter: Meter) -> None:
        self._raw, self._sock, self._meter = raw, sock, meter

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        started_at = time.monotonic()
        try:
            self._sock.settimeout(self._meter.seconds_left())
            count = self._raw.readinto(buffer) or 0
        except TimeoutError:
            self._meter.timed_out = True
            raise
        self._meter.record(count, waited=time.monotonic() - started_at)
        return count

    def close(self) -> None:
        self._raw.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self.fp = io.BufferedReader(_Reader(self.fp.detach(), sock, _current.get()))


class _Connection(urllib3.connection.HTTPConnection):
    response_class = _Response

    def connect(self) -> None:
        """Covers the name's look-up, a proxy's tunnel and the TLS handshake."""
        meter = _current.get()
        meter.connecting = True
        super().connect()
        meter.seconds_left()  # A request that is sent too late to be answered would be left in doubt.
        meter.connecting = False


@cache
def metered(base: type[urllib3.connection.HTTPConnection]) -> type[urllib3.connection.HTTPConnection]:
    """The same kind of connection, under the meter that is watching."""
    bases = (_Connection,) if base is urllib3.connection.HTTPConnection else (_Connection, base)
    return type(base.__name__, bases, {})
