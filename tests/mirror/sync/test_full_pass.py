from datetime import timedelta

import pytest
import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.leases import LeaseRecord
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.sync import freshness
from dashboard.providers import transport
from dashboard.simulator import Fault
from tests.support.mirror import calls


def plant(ish, endpoint, count, **fields):
    return [ish.add_delivery(endpoint, **{"status": 2} | fields) for _ in range(count)]


@pytest.mark.parametrize("gzip", [False, True])
def test_it_mirrors_every_row_of_every_endpoint(mirror, ish, shop, gzip):
    ish.gzip = gzip
    ledger = ish.add_endpoint("https://ledger.example.com/hooks")
    planted = plant(ish, shop, 1500) + plant(ish, ledger, 3, status=4, last_error="Boom")

    assert [done.error for done in mirror.sync()] == [None] * 3

    assert {each.provider_id for each in mirror.all(Delivery)} == {each.id for each in planted}
    dead = mirror.delivery(planted[-1])
    assert (dead.status, dead.attempt_count, dead.error.text) == ("dead_letter", 10, "Boom")
    assert dead.endpoint.provider_id == ledger.id
    assert abs(dead.created_at - planted[-1].created_at) < timedelta(seconds=1)


@pytest.mark.new_app
def test_a_pass_that_finds_nothing_new_writes_no_delivery(mirror, ish, shop):
    plant(ish, shop, 5)
    plant(ish, shop, 5, status=4)
    mirror.sync()
    statements = []
    sa.event.listen(db.engine, "before_cursor_execute", lambda *event: statements.append(event[2]))

    assert mirror.sync()[-1].rows == 10

    written = {
        each.split()[1 if each.startswith("UPDATE") else 2]
        for each in statements
        if each.startswith(("INSERT", "UPDATE"))
    }
    assert "sync_passes" in written
    assert not written & {"deliveries", "chains", "tallies", "attempts"}


def test_a_cut_list_keeps_what_it_brought_and_is_not_complete(mirror, sim, ish, shop):
    plant(ish, shop, 30)
    sim.faults.add(Fault.CUT, "/deliveries", after_rows=12)

    assert "cut off" in str(mirror.sync()[-1].error)

    assert len(mirror.all(Delivery)) == 12
    assert mirror.endpoint(shop).counted_until is None
    assert freshness.freshness_of(mirror.connection).state == "down"
    mirror.sync()
    assert len(mirror.all(Delivery)) == 30
    assert freshness.freshness_of(mirror.connection).state == "fresh"


@pytest.mark.parametrize(
    "damage",
    [
        {"createdAt": "yesterday"},
        {"attemptCount": None},
        {"webhookDeliveryId": "../x"},
        {"attemptCount": 2**70},
    ],
)
def test_an_unreadable_row_is_skipped_counted_and_shown(mirror, viewer, ish, shop, damage):
    plant(ish, shop, 5)[2].overrides = damage

    assert mirror.sync()[-1].unreadable == 1

    assert len(mirror.all(Delivery)) == 4
    assert mirror.finding_kinds() == ["unreadable"]
    assert "1 row could not be read" in viewer.get("/").text
    assert next(iter(damage)) in viewer.get("/sync").text


@pytest.mark.parametrize("status", [9, "Delivered", None, True])
def test_an_unknown_status_is_never_healthy(mirror, viewer, ish, shop, status):
    odd = plant(ish, shop, 2)[0]
    odd.overrides = {"status": status, "fieldFromTheFuture": {"a": 1}}
    mirror.sync()

    assert mirror.delivery(odd).status == "unknown"
    overview = viewer.get("/").text
    assert "1 delivery to shop.example.com/hooks has an unknown status" in overview
    assert "Healthy" not in overview
    assert "Nothing is unresolved" not in overview


def test_null_fields_and_an_overlong_error_lose_no_delivery(mirror, ish, shop):
    bare, wordy = plant(ish, shop, 2, status=4)
    bare.overrides = {"eventType": None, "lastAttemptAt": None, "lastError": None}
    wordy.last_error = "\x00" + "x" * 2_000_000
    mirror.sync()

    assert mirror.chain(bare).state == "open"
    assert mirror.delivery(wordy).error.text == "\ufffd" + "x" * 3998 + "…"


def test_a_row_missing_from_the_list_is_kept(mirror, ish, shop):
    dead = ish.add_delivery(shop)
    mirror.sync()
    dead.hidden = True
    mirror.sync()

    assert mirror.chain(dead).state == "open"


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fault.HTML, "other than a JSON array"),
        (Fault.ERROR, "error of its own (503)"),
        (Fault.DROPPED, "broke before its reply"),
        (Fault.REDIRECT, "redirect"),
    ],
)
def test_a_bad_reply_fails_the_pass_in_plain_words(mirror, viewer, sim, shop, fault, words):
    sim.faults.add(fault, "/deliveries", times=None)
    mirror.sync()

    assert words in viewer.get("/sync").text
    assert mirror.endpoint(shop).counted_until is None
    assert not calls(sim, "/moved", "GET")


@pytest.mark.parametrize("fault", [Fault.ERROR, Fault.DROPPED, Fault.RATE_LIMIT])
def test_a_read_is_retried(mirror, sim, ish, shop, fault):
    plant(ish, shop, 2)
    sim.faults.add(fault, "/deliveries", times=2)

    done = mirror.sync()[-1]

    assert (done.error, done.rows, done.requests) == (None, 2, 3)


def test_a_reply_that_never_comes_is_a_time_out(mirror, sim, shop, monkeypatch):
    mirror.sync()
    monkeypatch.setattr(transport, "REPLY_SECONDS", 0.5)
    sim.faults.add(Fault.SLOW, "/deliveries", times=None, seconds=600)

    assert "did not answer" in str(mirror.sync()[-1].error)


def test_a_list_that_trickles_fails_visibly_and_frees_its_lease(mirror, viewer, sim, ish, shop, monkeypatch):
    plant(ish, shop, 20)
    mirror.sync()
    sim.faults.add(Fault.TRICKLE, "/deliveries", seconds=0.1)
    with monkeypatch.context() as patch:
        patch.setattr(transport, "REPLY_SECONDS", 0.5)
        mirror.sync()

    assert "too slowly" in viewer.get("/").text
    assert not mirror.situation().all_clear
    assert not mirror.all(LeaseRecord)
    sim.advance(61)
    mirror.run_due_passes()
    assert mirror.situation().all_clear


def test_one_broken_endpoint_does_not_stop_another(mirror, sim, ish, shop):
    other = ish.add_endpoint("https://ledger.example.com/hooks")
    plant(ish, other, 1)
    sim.faults.add(Fault.ERROR, f"{shop.id}/deliveries", times=None)
    mirror.sync()

    assert mirror.endpoint(other).counted_until == clock.now()
    assert "shop.example.com/hooks" in str(freshness.freshness_of(mirror.connection).problem)


def test_changes_made_outside_are_audited_but_a_first_import_is_not(mirror, ish, shop):
    ish.redeliver(ish.add_delivery(shop).id)
    dead = ish.add_delivery(shop)
    mirror.sync()
    assert not mirror.audit("endpoint.register") + mirror.audit("delivery.redeliver")

    ish.redeliver(dead.id)
    added = ish.add_endpoint("https://user:pw@new.example.com/hooks?key=abc")
    ish.deactivate(shop)
    mirror.sync()
    mirror.sync()

    seen = [
        each
        for action in ("endpoint.register", "endpoint.deactivate", "delivery.redeliver")
        for each in mirror.audit(action)
    ]
    assert [(each.actor, each.target) for each in seen] == [
        ("outside Hookwatch", id) for id in (added.id, shop.id, dead.id)
    ]
    assert str(seen[0].detail) == f"new.example.com/hooks ({added.id[-4:]}) is active."


@pytest.mark.parametrize("odd", [{"maxAttempts": None}, {"nextAttemptAt": "0001-01-01T00:00:00+00:00"}])
def test_a_value_that_was_never_set_loses_no_delivery(mirror, ish, shop, odd):
    dead = ish.add_delivery(shop)
    dead.overrides = odd
    mirror.sync()

    assert (mirror.delivery(dead).max_attempts, mirror.delivery(dead).next_attempt_at) == (10, None)
