"""`/metrics` tells the same truth from any process."""

import math
import re
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from dashboard.mirror.sync.actions import sync_everything
from dashboard.monitoring.alerts import evaluation
from dashboard.simulator import Fault
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.visitor import Script, Visitor

RULES = Path(__file__).parents[3] / "deploy" / "prometheus-rules.yml"


@pytest.fixture
def prometheus(app):
    return Script(app, "viewer")


def scrape(script):
    """By name, followed by any label values but the connection's."""
    values = {}
    for family in text_string_to_metric_families(script.get("/metrics").text):
        for sample in family.samples:
            labels = [value for name, value in sample.labels.items() if name != "connection"]
            values[" ".join([sample.name.removeprefix("hookwatch_"), *labels])] = sample.value
    return values


def test_metrics_need_a_token(viewer):
    assert viewer.get("/metrics").status == 401


def test_a_connection_that_has_never_synced_does_not_look_well(prometheus):
    values = scrape(prometheus)
    assert (values["sync_up"], values["sync_age_seconds"]) == (0, math.inf)
    assert "first_dead_letter_seconds" not in values


def test_metrics_give_what_is_owed_retrying_and_open(sim, ish, mirror, shop, prometheus):
    ish.add_delivery(shop, status=Status.DELIVERED)
    first = ish.add_delivery(shop)
    ish.add_delivery(shop, redelivered_from=first)
    ish.add_delivery(shop)
    ish.add_delivery(shop, status=Status.RETRYING, attempt_count=9)
    mirror.sync()
    evaluation.evaluate()
    sim.advance(20)

    values = scrape(prometheus)
    assert (values["dead_letters_owed"], values["deliveries_retrying"]) == (2, 1)
    assert values["first_dead_letter_seconds"] == 30 * 2**8 - 20
    assert (values["sync_up"], values["sync_age_seconds"], values["alerts_check_age_seconds"]) == (1, 20, 20)
    assert (values["alerts_open owed critical"], values["alerts_open failing critical"]) == (1, 0)
    assert set(re.findall(r"hookwatch_(\w+)", RULES.read_text())) <= {name.split()[0] for name in values}


def test_every_process_adds_to_the_same_count_of_calls(sim, mirror, shop, prometheus, start_app, settings):
    mirror.sync()
    for fault in (Fault.ERROR, Fault.RATE_LIMIT, Fault.CUT):
        sim.faults.add(fault, path="deliveries")
    with (other := start_app(settings)).app_context():
        sync_everything(mirror.connection)
    sim.faults.add(Fault.ERROR, path="deliveries", status=403)
    mirror.sync()

    values = scrape(prometheus)
    calls = {name.split()[1]: count for name, count in values.items() if name.startswith("provider_calls")}
    failed = {"rejected": 1, "rate_limited": 1, "unreachable": 0, "unanswered": 2}
    assert calls == {"ok": len(sim.calls) - 4, **failed}
    prometheus.visitor = Visitor(other)
    assert scrape(prometheus) == values
