"""The events that a release stored get their business ids and amounts."""

import json
from decimal import Decimal

import pytest

from dashboard.core import backlogs
from dashboard.mirror.events.models import Event, Standing
from dashboard.mirror.payments import actions, facts
from dashboard.mirror.payments.models import StoredFacts
from tests.releases.test_upgrades import known, released  # noqa: F401
from tests.support.mirror import Mirror

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def test_the_worker_reads_them_from_the_stored_payloads(released, start_app, monkeypatch):  # noqa: F811
    monkeypatch.setattr(backlogs, "BATCH", 2)
    with (app := start_app(released)).app_context():
        actions.read_new_events()

        mirror = Mirror(app)
        events = mirror.all(Event, standing=Standing.CONFIRMED)
        assert [each.event_id for each in mirror.all(StoredFacts)] == [each.id for each in events]
        found = facts.facts_of(each.id for each in events)
        payloads = {each.id: json.loads(each.body, parse_float=Decimal) for each in events}
        gross = {
            key: (each["SettlementId"], each["GrossAmount"])
            for key, each in payloads.items()
            if "GrossAmount" in each
        }
        assert gross
        assert {key: (found[key].resource_id, found[key].amount) for key in gross} == gross
