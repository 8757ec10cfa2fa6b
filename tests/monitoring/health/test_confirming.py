"""A change made outside Hookwatch is a finding until it is undone, or someone says that it was meant."""

import pytest

from dashboard.core.transactions import transaction
from dashboard.monitoring.alerts import actions

MEANT = "It was intended"


def test_it_can_be_confirmed_with_its_rule_off(watcher, ish, mirror, operator, viewer):
    watcher.turn_off("registered")
    ish.add_endpoint("https://new.example.com/in")
    assert watcher.after(1) == []
    assert MEANT not in viewer.get("/").buttons

    page = operator.get("/")
    assert page.press(MEANT).texts(".all-clear")
    assert "already been confirmed" in page.press(MEANT).text
    assert [entry.actor for entry in mirror.audit("endpoint.confirm_change")] == ["operator@example.com"]


def test_confirming_closes_the_alert_and_acknowledging_ends_the_finding(watcher, ish, mirror, operator):
    stranger = ish.add_endpoint("https://new.example.com/in")
    watcher.after(1)
    operator.get("/").press(MEANT)
    watcher.after(1)
    alert = watcher.alert("registered")
    assert (alert.state, alert.resolution.code) == ("closed", "alert.meant")

    ish.deactivate(stranger)
    watcher.after(1)
    assert mirror.finding_kinds() == ["deactivated"]
    actions.acknowledge(watcher.alert("deactivated"), "test")
    assert mirror.finding_kinds() == []


def test_an_endpoint_that_came_and_went_between_two_passes_is_reported(watcher, ish):
    ish.deactivate(ish.add_endpoint("https://stranger.example.com/in"))
    assert watcher.after(1, 60) == ["Critical: stranger.example.com/in was registered outside Hookwatch"]


def test_a_deactivation_does_not_come_back_when_its_replacement_is_retired(watcher, ish, mirror, shop):
    ish.deactivate(shop)
    watcher.after(1)
    replacement = ish.add_endpoint(shop.url)
    watcher.after(1)
    ish.deactivate(replacement)
    watcher.after(1)
    assert [each.key for each in mirror.situation().findings if each.kind == "deactivated"] == [
        replacement.id
    ]


def test_an_endpoint_that_already_shared_the_address_is_no_replacement(fresh_watcher, ish, mirror, shop):
    ish.add_endpoint(shop.url)
    fresh_watcher.after(1)
    ish.deactivate(shop)

    assert len(fresh_watcher.after(10, 10)) == 1
    assert mirror.finding_kinds() == ["deactivated"]


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [(["a"], None, True), (["a"], ["a", "b"], True), (["a", "b"], ["a"], False), (None, ["a"], False)],
)
def test_a_replacement_must_get_every_event_type(watcher, ish, mirror, shop, old, new, replaces):
    ish.deactivate(shop)
    watcher.after(1)
    replacement = ish.add_endpoint(shop.url)
    watcher.after(1)
    with transaction():
        mirror.endpoint(shop).event_types, mirror.endpoint(replacement).event_types = old, new

    assert ("deactivated" not in mirror.finding_kinds()) is replaces


def test_a_form_that_names_no_finding_is_refused(watcher, operator):
    for query in ("", "?connection=Ishtaran&kind=nonsense"):
        assert operator.post(f"/confirm-change{query}").status == 400
