"""The app on a loopback port, so that the simulator's deliveries to capture are real requests."""

import socket
import threading

import pytest
from werkzeug.serving import WSGIRequestHandler, make_server

from dashboard.mirror.connections import queries as connections
from dashboard.mirror.events import confirming
from dashboard.mirror.events.matching import updating
from dashboard.operations.capture import actions


class Quiet(WSGIRequestHandler):
    def log_request(self, *_):
        pass


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as opened:
        yield opened


@pytest.fixture
def connection_settings(sim, listener, connection_settings):
    return connection_settings | {
        "capture_url": f"http://127.0.0.1:{listener.getsockname()[1]}",
        "ari_base_url": sim.url,
        "ari_subscription_key": sim.ari.subscription_key,
    }


@pytest.fixture
def served(app, sim, listener):
    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=Quiet, fd=listener.fileno())
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    yield
    sim.settle()
    server.shutdown()
    server.server_close()


@pytest.fixture
def capture(served, ish, shop, mirror):
    """Ishtaran's side of a capture that is on."""
    actions.turn_on(mirror.connection, [], "admin@example.com")
    mirror.sync()
    return ish.endpoints()[-1]


@pytest.fixture
def ari_capture(served, sim, mirror):
    """ARi's side of a capture that is on."""
    actions.turn_on(connections.named("ARi"), ["transfer.completed", "fx.rate_changed"], "admin@example.com")
    mirror.sync()
    return sim.ari.webhooks()[-1]


@pytest.fixture
def catch_up(sim, mirror):
    """Lets some time pass, and does the worker's part."""

    def work(seconds=10):
        sim.advance(seconds)
        mirror.sync()
        actions.settle()
        confirming.confirm_all()
        updating.update_all()

    return work


@pytest.fixture
def die(sim, ish, shop, receiver):
    """Emits events together, and has them die at the shop."""

    def emit(*event_types):
        receiver.fail(503)
        dead = [ish.emit(event_type)[0] for event_type in event_types or ["settlement.executed"]]
        sim.settle()
        ish.exhaust(shop)
        receiver.mend()
        return dead

    return emit
