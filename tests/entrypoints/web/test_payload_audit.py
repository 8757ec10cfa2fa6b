"""Support reads payloads and changes nothing, and whoever reads or exports them is in the audit log."""

from contextvars import Context

import pytest

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import access
from dashboard.mirror.events import disclosures
from dashboard.mirror.events.models import Event
from tests.operations.recovery.replay.conftest import *  # noqa: F403
from tests.support.visitor import Script, Visitor


@pytest.fixture
def support(app):
    return Visitor.signed_in(app, "support")


def reads(mirror):
    return sorted(each.target for each in mirror.audit("payload.read"))


def test_support_may_do_nothing_that_a_viewer_may_not_but_read(app):
    for rule in app.url_map.iter_rules():
        if (needed := access.rule_of(rule.endpoint)) and needed.role is Role.SUPPORT:
            assert rule.methods <= {"GET", "HEAD", "OPTIONS"}, rule


def test_each_read_is_recorded_once_an_hour_without_an_id_from_the_payload(
    sim, mirror, support, viewer, outage
):
    [dead] = outage(1)
    copy, settlement = mirror.all(Event)[0].provider_id, dead.event.payload["SettlementId"]
    urls = [
        "/events",
        "/dead-letters",
        f"/events/{copy}",
        f"/deliveries/{dead.id}",
        f"/payments/{settlement}",
    ]
    for url in urls:
        assert settlement not in viewer.get(url).main.text
    support.get("/deliveries")
    assert reads(mirror) == []

    for url in urls:
        assert settlement in support.get(url).html
        support.refresh(url)
        support.get(url)

    assert reads(mirror) == sorted([*urls[:-1], f"/payments/<id> ({copy})"])
    assert {each.actor for each in mirror.audit("payload.read")} == {"support@example.com"}
    assert "Send what is missing" not in support.get(urls[-1]).buttons
    sim.advance(3601)
    support.get("/events")
    assert reads(mirror).count("/events") == 2


def test_a_script_that_reads_every_event_does_not_flood_the_log(app, mirror, outage, monkeypatch):
    outage(5)
    monkeypatch.setattr(disclosures, "MOST_NAMED", 2)
    script, urls = (
        Script(app, "support"),
        [f"/api/v1/events/{each.provider_id}/raw" for each in mirror.all(Event)],
    )

    assert {script.get(url).status_code for url in urls} == {200}

    assert reads(mirror) == sorted([*urls[:2], "/api/v1/events/<id>/raw"])


def test_every_export_is_recorded_before_its_first_byte(mirror, support, viewer, outage):
    outage(1)
    viewer.get("/dead-letters.csv")
    support.get("/deliveries.csv")

    for url in ("/events.csv", "/events.csv", "/dead-letters.csv"):
        context = Context()
        context.run(context.run(support.client.get, url).close)

    assert sorted(each.target for each in mirror.audit("payload.export")) == [
        "/dead-letters.csv",
        "/events.csv",
        "/events.csv",
    ]


def test_commands_that_read_payloads_are_recorded(mirror, outage, hookwatch, shop, receiver, monkeypatch):
    outage(1)
    copy = mirror.all(Event)[0].provider_id
    monkeypatch.setenv("WEBHOOK_SECRET", shop.secret)

    hookwatch("dead-letters", "--json")
    hookwatch("replay", copy, "--to", receiver.url)

    assert reads(mirror) == ["dead-letters --json", f"replay {copy}"]
