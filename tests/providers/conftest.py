"""A made-up provider, and servers on loopback that answer what the simulator never would."""

import json
import socket
import threading
from contextlib import ExitStack, nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from dashboard.providers.registry import PROVIDERS
from dashboard.providers.values import Credentials
from tests.providers.pigeon.client import Pigeon
from tests.providers.pigeon.service import PigeonService


@pytest.fixture
def pigeon(sim, monkeypatch):
    """Registers the made-up provider, and gives its server."""
    monkeypatch.setitem(PROVIDERS, "pigeon", Pigeon)
    with PigeonService(sim) as service:
        yield service


@pytest.fixture
def pauses():
    """Those that the client asked of its budget."""
    return []


@pytest.fixture
def client_of(pauses):
    """A client with no database. Without `token`, it signs in before each call."""
    with ExitStack() as stack:

        def build(name, url, token="token"):
            rate_limiter = SimpleNamespace(wait=lambda: None, pause=pauses.append)
            tokens = SimpleNamespace(
                access_token=lambda renew, rejected: token or renew(None).access, trying_password=nullcontext
            )
            provider = PROVIDERS[name](
                Credentials(url, "org", "a@example.com", "password"), rate_limiter, tokens
            )
            stack.enter_context(provider.http.session)
            return provider

        yield build


@pytest.fixture
def answering():
    """Starts a server that gives one answer to everything. It has a `url`, and keeps the `paths` called."""
    with ExitStack() as stack:

        def start(status, body=b"", headers=None):
            content, paths = body if isinstance(body, bytes) else json.dumps(body).encode(), []

            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    self.rfile.read(int(self.headers.get("Content-Length", 0)))
                    paths.append(self.path)
                    self.send_response_only(status)
                    for name, value in {"Content-Length": len(content), **(headers or {})}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

                do_POST = do_GET

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
            stack.callback(server.shutdown)
            return SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", paths=paths)

        yield start


@pytest.fixture
def listening():
    """Hands one connection to a function, closes it, and returns the port."""
    with ExitStack() as stack:

        def start(handle):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

            def serve():
                with suppress(OSError), listener.accept()[0] as client:
                    handle(client)

            threading.Thread(target=serve, daemon=True).start()
            return listener.getsockname()[1]

        yield start
