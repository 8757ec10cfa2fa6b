"""What is not known is said, wherever it is asked."""

import pytest

from dashboard.core.clock import rfc3339
from dashboard.mirror.sync import freshness
from dashboard.mirror.sync.models import SyncTask
from dashboard.simulator import Fault
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.dead_letters import dismiss
from tests.support.visitor import Script


def test_an_empty_list_from_an_old_mirror_carries_a_warning(app, mirror, sim, shop):
    script = Script(app, "viewer")
    mirror.sync()
    assert script.get("/api/v1/dead-letters").json == {"items": [], "next": None}
    assert script.get("/dead-letters.csv").headers["Hookwatch-Sync"] == "current"

    sim.advance(300)

    assert script.get("/api/v1/dead-letters").json["warnings"] == ["The data of Ishtaran is out of date."]
    assert script.get("/dead-letters.csv").headers["Hookwatch-Sync"] == "incomplete"


def test_a_stretched_pass_is_late_two_usual_turns_after_it_was_due(mirror, sim, shop):
    mirror.sync()
    for task in mirror.all(SyncTask):
        task.interval = 250
    sim.advance(280)
    assert freshness.freshness_of(mirror.connection).fresh
    sim.advance(20)
    assert not freshness.freshness_of(mirror.connection).fresh


def test_a_row_that_a_quick_pass_cannot_read_ends_the_all_clear(mirror, ish, shop):
    ish.add_delivery(shop, status=2)
    mirror.sync()
    ish.add_delivery(shop, status=3).overrides = {"createdAt": None}
    mirror.quick()

    assert mirror.finding_kinds() == ["unreadable"]


@pytest.mark.parametrize("fate", ["dropped", "unknown status"])
def test_a_redelivery_that_the_provider_loses_track_of_goes_to_a_person(
    mirror, operator, sim, ish, shop, receiver, fate
):
    dead = ish.add_delivery(shop)
    receiver.fail(503)
    copy = ish.redeliver(dead.id)
    sim.settle()
    mirror.sync()
    copy.hidden, copy.overrides = (True, {}) if fate == "dropped" else (False, {"status": 6})
    mirror.quick()

    decision = operator.get("/dead-letters").follow("Decide…")
    assert "does not say what happened to it" in decision.text
    assert decision.buttons == ["Dismiss"]
    dismiss(decision, "The receiver's log has it")
    assert mirror.situation().unresolved == 0


def test_a_dropped_redelivery_that_comes_back_is_followed_again(mirror, sim, ish, shop, receiver):
    dead = ish.add_delivery(shop)
    receiver.fail(503)
    copy = ish.redeliver(dead.id)
    sim.settle()
    mirror.sync()
    for copy.hidden, state in [(True, "unconfirmed"), (False, "redelivering")]:
        mirror.quick()
        assert mirror.chain(dead).state == state


def test_failed_since_follows_a_delivery_to_delivered(mirror, viewer, sim, ish, shop, receiver):
    receiver.fail(503)
    [early] = ish.emit("deposit.confirmed")
    sim.advance(5)
    since = rfc3339(sim.clock.now())
    sim.advance(40)
    mirror.sync()
    receiver.mend()
    ish.emit("deposit.confirmed")
    sim.advance(100)
    mirror.sync()

    page = viewer.get(f"/deliveries?status=delivered&failedSince={since}")
    assert (page.texts("tbody .id code"), page.texts("#total strong")) == ([early.id], ["1"])


def test_a_viewer_does_not_see_the_secrets_in_an_endpoints_url(app, mirror, viewer, operator, ish):
    endpoint = ish.add_endpoint("https://user:hunter2@shop.example.com/hooks?token=hunter2&hunter2")
    mirror.sync()

    assert "https://…@shop.example.com/hooks?token=…&…" in viewer.get(f"/endpoints/{endpoint.id}").text
    assert (
        "hunter2"
        not in viewer.get("/endpoints.csv").html + Script(app, "viewer").get("/api/v1/endpoints").text
    )
    assert endpoint.url in operator.get(f"/endpoints/{endpoint.id}").text


def test_an_override_that_sends_nothing_leaves_the_chain_unconfirmed(mirror, operator, sim, ish, shop):
    dead = ish.add_delivery(shop)
    mirror.sync()
    sim.faults.add(Fault.DROPPED)
    mirror.click_redeliver(dead)
    mirror.run_jobs()

    for spoil in ({"path": "eventType=", "times": 4}, {"status": 409}):
        sim.faults.add(Fault.ERROR, **spoil)
        operator.get(f"/deliveries/{dead.id}").press("Send it again", accept="on")
        mirror.run_jobs()
        assert mirror.chain(dead).state == "unconfirmed"


def test_a_rotation_closed_in_doubt_is_a_concern_until_a_success(mirror, operator, sim, ish, shop):
    ish.add_delivery(shop, status=2)
    mirror.sync()
    sim.advance(5)
    sim.faults.add(Fault.DROPPED, "/rotate-secret")
    checklist = operator.get(f"/endpoints/{shop.id}").press("Rotate secret")
    checklist.press("Rotate now", check=["store", "deploy"]).press("Close the checklist")
    assert "The secret of shop.example.com/hooks may no longer work" in operator.get("/").text

    sim.advance(2)
    ish.emit("deposit.confirmed")
    sim.settle()
    mirror.sync()
    assert mirror.situation().all_clear


@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize("attempts", [1, 8])
def test_a_retry_in_mid_attempt_is_neither_all_clear_nor_stalled(mirror, viewer, sim, ish, shop, attempts):
    retry = ish.add_delivery(shop, status=Status.RETRYING, attempt_count=attempts)
    retry.status, retry.next_attempt_at = Status.DELIVERING, sim.clock.now()
    ish.add_delivery(shop, status=Status.DELIVERED)
    mirror.sync()

    assert mirror.finding_kinds() == ["retrying"]
    overview = viewer.get("/").text
    assert "1 delivery is retrying" in overview
    assert "A retry is in progress." in overview

    sim.advance(301)
    mirror.sync()
    assert [each.size for each in mirror.situation().findings if each.kind == "stalled"] == [1]
    assert viewer.get("/").texts("[data-kind=stalled]")
