"""What the server does with the connections of clients that stall, and of proxies."""

import select
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest

from dashboard.accounts import tokens
from dashboard.accounts.models import Role
from tests.support.processes import http
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.engines("sqlite"), pytest.mark.real_clock]

HALF_A_BODY = "POST /hooks/any HTTP/1.1\r\nHost: hookwatch\r\nContent-Length: 100000\r\n\r\n{"
HALF_A_HEAD = "GET /login HTTP/1.1\r\nHost: hook"


@pytest.fixture
def server(installation):
    process = installation.start("serve", "--port=0", "--no-worker")
    http().get(f"{process.url}/healthz")
    return process


@pytest.fixture
def connect(server):
    """Sends a text, and reads nothing."""
    with ExitStack() as clients:

        def send(text):
            client = clients.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.connect(("127.0.0.1", urlsplit(server.url).port))
            client.sendall(text.encode())
            return client

        yield send


def was_dropped(client):
    (watcher := select.poll()).register(client, select.POLLHUP)
    return bool(watcher.poll(0))


def test_clients_that_stall_are_dropped_and_hold_up_nobody(mirror, ish, shop, server, connect):
    for _ in range(600):
        ish.add_delivery(shop, last_error="A long error. " * 100)
    mirror.sync()
    bearer = f"Bearer {tokens.create('script', Role.VIEWER, 'test')}"
    export = f"GET /deliveries.csv HTTP/1.1\r\nHost: hookwatch\r\nAuthorization: {bearer}\r\n\r\n"
    clients = [connect(text) for text in [HALF_A_BODY] * 14 + [HALF_A_HEAD] * 4 + [export] * 6]

    assert http().get(f"{server.url}/healthz", timeout=60).text == "ok\n"
    assert not any(map(was_dropped, clients))

    def all_dropped_though_one_trickles():
        with suppress(OSError):
            clients[0].send(b" ")
        return all(map(was_dropped, clients))

    wait_until(all_dropped_though_one_trickles)
    whole = http().get(f"{server.url}/deliveries.csv", headers={"Authorization": bearer})
    assert len(whole.text.splitlines()) == 601
    assert "Traceback" not in server.output


def test_a_proxy_is_left_no_idle_connection_that_could_close_under_its_next_request(connect):
    client = connect("GET /healthz HTTP/1.1\r\nHost: hookwatch\r\nConnection: keep-alive\r\n\r\n")

    assert b"\r\nConnection: close\r\n" in client.makefile("rb").read()
