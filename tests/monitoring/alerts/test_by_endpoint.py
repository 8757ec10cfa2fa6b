"""Notices name an endpoint's owner, a channel can be limited to endpoints, and thresholds differ by connection."""

import pytest

from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.mirror.endpoints import details
from dashboard.mirror.endpoints.details import EndpointDetails
from dashboard.monitoring.alerts import policy
from dashboard.monitoring.alerts.channel_models import endpoint_key
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.health import limits
from dashboard.operations import connecting
from dashboard.simulator import Fault

FAILING = "shop.example.com/hooks is failing"


@pytest.fixture
def ledger(sim, ish):
    """A second endpoint, which is there before the first import."""
    return ish.add_endpoint("https://ledger.example.com/hooks", sim.add_receiver("ledger", wire=False))


@pytest.fixture
def limit_to(admin, mirror):
    def limit(*remotes, **more):
        keys = [endpoint_key(mirror.endpoint(each)) for each in remotes]
        return admin.get("/alerts/channels/1").press("Save", endpoint=keys, severity="info", **more)

    return limit


@pytest.fixture
def ari(sim):
    return connecting.connect(
        ConnectionDetails("ari", base_url=sim.url, password=sim.ari.subscription_key), "test"
    )


def test_notices_carry_the_name_owner_and_runbook(watcher, mirror, shop, receiver):
    typed = EndpointDetails("Shop <!here>", "@payments", "https://wiki.example.com/shop?a=1&b=<!channel>")
    details.save(mirror.endpoint(shop), typed, "test")
    about = "Endpoint: shop.example.com/hooks. Owner: ＠payments."  # noqa: RUF001

    assert watcher.outage(receiver) == ["Critical: Shop ‹!here› is failing"]  # noqa: RUF001
    assert about in watcher.text
    assert ": https://wiki.example.com/shop?a=1&b=%3C!channel%3E\n" in watcher.text
    watcher.recovery(receiver)
    assert len(watcher.after(200)) == 1
    assert about in watcher.text


@pytest.mark.engines("sqlite", "postgresql")
def test_a_limited_channel_hears_of_another_endpoint_only_once_it_is_widened(
    ledger, watcher, mirror, shop, receiver, limit_to
):
    details.save(
        mirror.endpoint(shop), EndpointDetails("", "Payments", "https://wiki.example.com/shop"), "test"
    )
    page = limit_to(ledger)
    assert "Limited to ledger.example.com/hooks." in page.text
    assert page.texts("#uncovered") == ["No channel gets the alerts of shop.example.com/hooks."]
    assert watcher.outage(receiver) == []
    assert watcher.alert("failing").state == "open"

    assert limit_to(ledger, shop).texts("#uncovered") == []
    assert watcher.after(1) == ["Critical: This channel now also gets 1 alert"]
    assert "Owner: Payments." in watcher.text
    assert "https://wiki.example.com/shop" in watcher.text


def test_a_channel_that_is_narrowed_still_hears_the_end_of_what_it_was_told(
    ledger, watcher, receiver, limit_to
):
    assert watcher.outage(receiver) == [f"Critical: {FAILING}"]
    limit_to(ledger)
    watcher.recovery(receiver)
    assert watcher.after(200) == [f"Resolved: {FAILING}"]


def test_a_limited_channel_still_hears_of_sync_and_of_a_new_endpoint(sim, ish, watcher, shop, limit_to):
    limit_to(shop)
    ish.add_endpoint("https://stranger.example.com/hooks")
    assert ["stranger.example.com" in title for title in watcher.after(1)] == [True]
    sim.faults.add(Fault.ERROR, path="deliveries", times=None)
    assert len(watcher.after(1, 130)) == 1
    assert watcher.alert("sync_down").state == "open"


def test_a_channel_cannot_be_limited_to_an_endpoint_that_it_would_never_hear_of(
    watcher, shop, ari, admin, limit_to
):
    assert "Deselect it" in limit_to(shop, connection=ari.name).refusal
    assert "damaged" in admin.get("/alerts/channels/1").press("Save", endpoint=["1:gone"]).refusal


def save_thresholds(page, **typed):
    return page.press(
        "Save the thresholds", **{name.replace("__", "."): text for name, text in typed.items()}
    )


@pytest.mark.engines("sqlite", "postgresql")
def test_a_connections_threshold_reaches_its_pages_and_its_alerts_and_no_other(
    watcher, mirror, receiver, ari, admin
):
    watcher.set_thresholds("failing", events=5, seconds=30)
    save_thresholds(admin.get("/alerts/rules").follow("Edit thresholds"), failing__events=" 1 ")
    assert policy.current(mirror.connection)[Rule.FAILING].thresholds == {"events": 1, "seconds": 30}
    assert (policy.current(ari)[Rule.FAILING].thresholds["events"], limits.current(ari).failing_events) == (
        5,
        2,
    )

    watcher.sim.advance(1)
    receiver.fail()
    watcher.emit()
    assert watcher.after(1, 60) == [f"Critical: {FAILING}"]
    assert "failing" in mirror.finding_kinds()
    assert "It has 1 threshold of its own." in admin.get("/alerts/rules").text

    save_thresholds(admin.get("/alerts/rules/connections/1"), failing__events="")
    assert "failing" not in mirror.finding_kinds()


def test_an_old_tab_does_not_overwrite_a_connections_threshold(admin, mirror):
    old = admin.get("/alerts/rules/connections/1")
    assert "whole number" in save_thresholds(old, failing__events="0").refusal
    save_thresholds(old, failing__events="3")
    save_thresholds(old, failing__seconds="5")
    assert "has changed" in save_thresholds(old, failing__events="4").refusal
    assert policy.current(mirror.connection)[Rule.FAILING].thresholds == {"events": 3, "seconds": 5}
