"""Plants a past, and reads its reports."""

import csv
import io
from datetime import timedelta

import pytest

from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.visitor import Script


@pytest.fixture
def plant(sim, ish, shop):
    """Adds a delivery to the provider's history, whose last attempt came that many seconds after its creation."""
    sim.auto = False

    def add(at, status=Status.DELIVERED, attempts=None, after=0.2, endpoint=shop, **more):
        delivery = ish.add_delivery(endpoint, status=status, attempt_count=attempts, created_at=at, **more)
        if delivery.attempt_count:
            delivery.last_attempt_at = at + timedelta(seconds=after)
        endpoint.created_at = min(endpoint.created_at, at)
        return delivery

    return add


@pytest.fixture
def report(app):
    """A month's CSV, by endpoint id."""
    script = Script(app, "viewer")

    def read(month, **query):
        reply = script.get(f"/reports/{month}.csv", query_string=query)
        assert reply.status_code == 200, reply.text
        return {row["endpointId"]: row for row in csv.DictReader(io.StringIO(reply.text))}

    return read
