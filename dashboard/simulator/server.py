"""A quiet, threaded HTTP/1.1 server on loopback that can stream, trickle, cut or withhold a reply."""

import socket
import socketserver
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.utils import format_datetime
from http.client import responses
from http.server import BaseHTTPRequestHandler
from itertools import islice
from typing import Any

from requests.structures import CaseInsensitiveDict

from dashboard.simulator.clock import SimClock
from dashboard.simulator.web import Reply, Request, Rows, Trickle

ROWS_PER_CHUNK = 500

# None closes the connection with no reply.
App = Callable[[Request], Reply | None]


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, port: int, app: App, clock: SimClock) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.app = app
        self.clock = clock
        self.port: int = self.socket.getsockname()[1]
        self.stopping = threading.Event()
        self._connections: set[socket.socket] = set()
        self._thread = threading.Thread(target=self._accept, name="simulator-server", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self.stopping.set()
        if self._thread.is_alive():
            # One last connection wakes the loop at once, where shutdown() would wait for a poll.
            socket.create_connection(("127.0.0.1", self.port)).close()
            self._thread.join()
        self.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while not self.stopping.is_set():
            self.handle_request()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 64 * 1024

    def do_GET(self) -> None:
        reply = self.server.app(self._read_request())
        if reply is None or reply.cut:
            self.close_connection = True
        if reply is not None:
            self._write_reply(reply)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""

    def _read_request(self) -> Request:
        path, _, query = self.path.partition("?")
        length = self.headers.get("Content-Length", "")
        body = self.rfile.read(int(length)) if length.isdecimal() else b""
        return Request(self.command, path, query, CaseInsensitiveDict(self.headers.items()), body)

    def _write_reply(self, reply: Reply) -> None:
        if isinstance(reply.body, Rows):
            self._stream(reply, reply.body)
            return
        self._write_head(reply, {"Content-Length": str(len(reply.body))})
        self._write(reply.body[: len(reply.body) // 2] if reply.cut else reply.body, reply.trickle)

    def _stream(self, reply: Reply, rows: Rows) -> None:
        headers = {"Transfer-Encoding": "chunked"}
        chunks = _cut_array(rows, reply.cut_after_rows) if reply.cut else _whole_array(rows)
        if rows.gzip and "gzip" in self.headers.get("Accept-Encoding", ""):
            headers["Content-Encoding"] = "gzip"
            chunks = _gzipped(chunks, finish=not reply.cut)
        self._write_head(reply, headers)
        for chunk in filter(None, chunks):
            self._write(b"%x\r\n%b\r\n" % (len(chunk), chunk), reply.trickle)
        if not reply.cut:
            self.wfile.write(b"0\r\n\r\n")

    def _write_head(self, reply: Reply, framing: dict[str, str]) -> None:
        headers = {"Date": format_datetime(self.server.clock.now(), usegmt=True)}
        if reply.body:
            headers["Content-Type"] = "application/json; charset=utf-8"
        lines = [f"HTTP/1.1 {reply.status} {responses.get(reply.status, '')}"]
        lines += [f"{name}: {value}" for name, value in (headers | framing | reply.headers).items()]
        trickle = reply.trickle if reply.trickle and reply.trickle.headers_too else None
        self._write("\r\n".join([*lines, "", ""]).encode("latin-1"), trickle)

    def _write(self, data: bytes, trickle: Trickle | None) -> None:
        if trickle is None:
            self.wfile.write(data)
            return
        for start in range(0, len(data), trickle.piece):
            self.wfile.write(data[start : start + trickle.piece])
            self.wfile.flush()
            self.server.stopping.wait(trickle.seconds)


def _open_array(items: Iterator[bytes]) -> Iterator[bytes]:
    yield b"["
    separator = b""
    while batch := list(islice(items, ROWS_PER_CHUNK)):
        yield separator + b",".join(batch)
        separator = b","


def _whole_array(rows: Rows) -> Iterator[bytes]:
    yield from _open_array(rows.items)
    yield b"]"


def _cut_array(rows: Rows, after_rows: int | None) -> Iterator[bytes]:
    whole = rows.count // 2 if after_rows is None else after_rows
    yield from _open_array(islice(rows.items, whole))
    if torn := next(rows.items, None):
        yield (b"," if whole else b"") + torn[: len(torn) // 2]


def _gzipped(chunks: Iterator[bytes], finish: bool) -> Iterator[bytes]:
    packer = zlib.compressobj(level=1, wbits=zlib.MAX_WBITS | 16)
    yield from map(packer.compress, chunks)
    yield packer.flush(zlib.Z_FINISH if finish else zlib.Z_SYNC_FLUSH)
