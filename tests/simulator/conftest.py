"""A simulator on a frozen clock, and the two ways to call it: the official SDK and plain HTTP."""

import socket
import threading

import pytest
import requests
from ishtaran import IshtaranClient
from werkzeug import Request
from werkzeug.serving import make_server

from dashboard.simulator import SimClock, Simulator


@pytest.fixture
def sim():
    with Simulator(clock=SimClock(speed=0), auto=False) as simulator:
        yield simulator


@pytest.fixture
def receiver(sim):
    return sim.add_receiver()


@pytest.fixture
def endpoint(ish, receiver):
    return ish.add_endpoint(receiver=receiver)


@pytest.fixture
def sdk(sim, ish, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    client = IshtaranClient.create(base_url=sim.url)
    client.auth.login(ish.email, ish.password)
    return client


@pytest.fixture
def http():
    with requests.Session() as session:
        session.trust_env = False
        yield session


@pytest.fixture
def api(sim, ish, http):
    """Calls Ishtaran, signed in."""
    http.headers["Authorization"] = f"Bearer {ish.sign_in(ish.email, ish.password).access}"
    return lambda method, path, **options: http.request(method, sim.url + path, **{"timeout": 5} | options)


@pytest.fixture
def serve():
    """Serves a function of a werkzeug request on loopback, as the user's own app, and returns its URL."""
    servers = []

    def start(view):
        server = make_server("127.0.0.1", 0, Request.application(view), threaded=True)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.port}/hooks"

    yield start
    for server in servers:
        server.shutdown()


@pytest.fixture
def closed_url():
    """A port that is ours, with nothing listening on it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/hooks"
