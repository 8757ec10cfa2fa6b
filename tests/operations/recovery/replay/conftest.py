"""Capture that really receives, and endpoints whose receivers verify and dedupe on loopback."""

import pytest

from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter
from dashboard.operations.recovery.replay import actions, previews
from dashboard.settings import Settings
from tests.entrypoints.api.conftest import api  # noqa: F401
from tests.mirror.events.conftest import (  # noqa: F401
    ari_capture,
    capture,
    catch_up,
    connection_settings,
    listener,
    served,
)
from tests.simulator.conftest import sdk, serve  # noqa: F401
from tests.support.mirror import ACTOR


@pytest.fixture
def settings(database, connection_settings):  # noqa: F811
    return Settings(**database, **connection_settings, requests_per_second=100_000, replay_hosts="127.0.0.1")


@pytest.fixture
def shop(ish, receiver):
    return ish.add_endpoint(receiver.url, receiver)


@pytest.fixture
def emit(sim, ish, capture):  # noqa: F811
    """Emits events `gap` seconds apart, and returns their deliveries to the first active endpoint."""

    def publish(count, gap=5):
        sim.advance(5)
        made = []
        for _ in range(count):
            made.append(ish.emit()[0])
            sim.advance(gap)
        return made

    return publish


@pytest.fixture
def outage(ish, shop, receiver, emit, catch_up):  # noqa: F811
    """Makes dead letters whose events were captured, the oldest first, and fixes the receiver."""

    def play(count, gap=5, failure=503):
        receiver.fail(failure)
        dead = emit(count, gap)
        ish.exhaust(shop)
        receiver.mend()
        receiver.received.clear()
        catch_up()
        return dead

    return play


@pytest.fixture
def preview(mirror, shop):
    def make(to=None, ids=None, source=shop):
        target = to and mirror.endpoint(to)
        if ids:
            return previews.by_ids(
                [each.id for each in ids], mirror.endpoint(source).connection, ACTOR, target
            )
        filters = Filter([("endpoint", mirror.endpoint(source).provider_id)], FOR_DEAD_LETTERS)
        return previews.by_filter(filters, ACTOR, target, cancelled=True)

    return make


@pytest.fixture
def replay(mirror, shop, preview):
    """Starts a replay, and runs it unless told not to."""

    def start(to=None, ids=None, source=shop, secret=None, run=True, **options):
        job = preview(to, ids, source)
        actions.start(job, ACTOR, secret or (to or source).secret, 1000, **options)
        if run:
            mirror.run_jobs()
        return job

    return start


@pytest.fixture
def states(mirror):
    return lambda deliveries: [mirror.chain(each).state for each in deliveries]


@pytest.fixture
def add_endpoint(sim, ish, mirror):
    def add(name="new"):
        receiver = sim.add_receiver(name, wire=False)
        endpoint = ish.add_endpoint(receiver.url, receiver)
        mirror.sync()
        return endpoint

    return add
