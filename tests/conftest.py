"""The real app on a real database, calling the simulator over HTTP. One frozen clock serves both."""

import re

import pytest
from argon2 import PasswordHasher

from dashboard.accounts import passwords
from dashboard.core import clock, leases
from dashboard.core.database import PRAGMAS
from dashboard.operations.recovery.replayer import posting
from dashboard.providers import transport
from dashboard.settings import Settings
from dashboard.simulator import SimClock, Simulator
from tests.support.mirror import Mirror
from tests.support.processes import Installation
from tests.support.visitor import Visitor

pytest_plugins = [
    "tests.support.apps",
    "tests.support.commands",
    "tests.support.databases",
    "tests.support.identity_provider",
    "tests.support.ordering",
    "tests.support.render_guard",
    "tests.support.soak",
]
pytest.register_assert_rewrite("tests.support.recount")


def pytest_configure(config):
    config.addinivalue_line("markers", "real_clock: the simulator keeps the time that real processes do")


@pytest.fixture(autouse=True)
def _no_needless_waits(monkeypatch):
    monkeypatch.setattr(passwords, "hasher", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))
    monkeypatch.setattr(transport, "BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr("dashboard.core.database.PRAGMAS", (*PRAGMAS, "synchronous=OFF"))  # For power cuts.
    yield
    leases.stopping.clear()


@pytest.fixture(autouse=True)
def _no_outside_look_ups(monkeypatch):
    """The tests' endpoints have made-up hosts, which a replay must neither look up nor call."""
    resolve = posting.resolve
    local = re.compile(r"127\.0\.0\.1|(.+\.)?localhost")
    monkeypatch.setattr(posting, "resolve", lambda host: resolve(host) if local.fullmatch(host) else [])


@pytest.fixture
def sim(request, monkeypatch):
    """Attempts are made as soon as they are due. `sim.advance` moves Hookwatch's clock too."""
    speed = 1 if request.node.get_closest_marker("real_clock") else 0
    with Simulator(clock=SimClock(speed=speed)) as simulator:
        monkeypatch.setattr(clock, "source", simulator.clock.now)
        yield simulator


@pytest.fixture
def ish(sim):
    return sim.ishtaran


@pytest.fixture
def receiver(sim):
    return sim.add_receiver("shop", wire=False)


@pytest.fixture
def shop(ish, receiver):
    """An endpoint at the provider."""
    return ish.add_endpoint("https://shop.example.com/hooks", receiver)


@pytest.fixture
def connection_settings(sim, ish):
    return {
        "ishtaran_base_url": sim.url,
        "ishtaran_organization_id": ish.organization_id,
        "ishtaran_email": ish.email,
        "ishtaran_password": ish.password,
    }


@pytest.fixture
def settings(database, connection_settings):
    return Settings(**database, **connection_settings, requests_per_second=100_000)


@pytest.fixture
def mirror(app):
    return Mirror(app)


@pytest.fixture
def viewer(app):
    return Visitor.signed_in(app, "viewer")


@pytest.fixture
def operator(app):
    return Visitor.signed_in(app, "operator")


@pytest.fixture
def admin(app):
    return Visitor.signed_in(app, "admin")


@pytest.fixture
def installation(tmp_path, settings):
    """Runs `hookwatch` in real processes, on the same database and simulator, by the real clock."""
    with Installation(tmp_path, settings) as installed:
        yield installed
