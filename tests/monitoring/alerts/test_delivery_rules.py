"""Failing, stuck, owed and silent each open once and resolve once."""

import math
from datetime import timedelta
from random import Random

import pytest

from dashboard.core import clock
from dashboard.monitoring.alerts.models import Alert
from dashboard.operations.endpoints import switching
from dashboard.simulator import Fault
from dashboard.simulator.ishtaran.deliveries import Status

SHOP = "shop.example.com/hooks"
FAILING = f"{SHOP} is failing"
HOUR = 3600
UNKNOWN = 6


def test_an_outage_is_announced_within_two_minutes_and_resolves_once(watcher, sim, mirror, receiver, shop):
    sim.advance(1)
    receiver.fail(502)
    began = clock.now()
    watcher.emit(3)
    while not watcher.listener.notices:  # Quick passes alone, as when a long history makes full ones rare.
        sim.advance(10)
        mirror.quick()
        watcher.check()
        assert clock.now() - began < timedelta(minutes=2)

    assert watcher.news() == [f"Critical: {FAILING}"]
    assert "Cause: HTTP 502 Bad Gateway. 3 deliveries are retrying." in watcher.text
    assert "will give up on the first in 3 hr" in watcher.text
    assert f"Since {began:%Y-%m-%d %H:%M} UTC" in watcher.text
    assert "What to do: The receiver is down" in watcher.text
    assert "See it: http://127.0.0.1:8000/incidents/1" in watcher.text

    assert watcher.recovery(receiver) == []
    assert watcher.after(300, 60, HOUR) == [f"Resolved: {FAILING}"]


def test_a_retry_that_succeeds_is_no_alert(watcher, sim, mirror, receiver):
    sim.advance(1)
    receiver.fail(503)
    watcher.emit(5)
    watcher.after(5, 10)
    receiver.mend()
    assert watcher.after(10, 30, 60, 600) == []
    assert mirror.all(Alert) == []


def test_ten_thousand_failures_are_one_notice(watcher, sim, ish, shop):
    sim.advance(600)
    for _ in range(10_000):
        ish.add_delivery(shop, status=Status.RETRYING, attempt_count=4)
    assert watcher.after(0, 60) == [f"Critical: {FAILING}"]
    assert "10,000 deliveries are retrying" in watcher.text


def test_failing_outlasts_the_retries_and_a_stopped_sync(watcher, sim, ish, receiver, shop):
    watcher.outage(receiver)
    ish.exhaust(shop)
    watcher.after(1, 600)
    sim.advance(HOUR)
    watcher.check()

    alert = watcher.alert("failing")
    assert (alert.state, alert.outlook.code) == ("open", "finding.retries_run_out")


def test_a_recovery_is_not_confirmed_while_sync_is_down(watcher, sim, receiver):
    watcher.outage(receiver)
    watcher.recovery(receiver)
    sim.faults.add(Fault.ERROR, path="deliveries", times=None)
    watcher.after(600)
    assert watcher.alert("failing").state == "recovering"


def test_a_deactivation_closes_failing_and_claims_no_recovery(watcher, mirror, receiver, shop):
    watcher.outage(receiver)
    switching.deactivate(mirror.endpoint(shop), "shop.example.com", "test")
    assert watcher.after(1, 600) == [f"Closed: {FAILING}"]
    assert "The endpoint was deactivated." in watcher.text


def test_what_an_outage_leaves_retrying_is_named_and_is_not_stuck(watcher, sim, receiver):
    watcher.outage(receiver)
    watcher.after(2.6 * HOUR)
    receiver.mend()
    watcher.emit()
    assert watcher.after(1, 300, 60) == [f"Resolved: {FAILING}"]
    assert "Your app is still missing 2 deliveries awaiting a retry." in watcher.text


@pytest.mark.parametrize("events", [1, 2])
def test_events_that_fail_among_successes_are_only_stuck(watcher, sim, receiver, events):
    sim.advance(1)
    receiver.fail(500)
    watcher.emit(events)
    for _ in range(4):
        sim.advance(1)
        receiver.mend()
        watcher.emit()
        receiver.fail(500)
        news = watcher.after(60)
    title = f"{events} event{'s' * (events > 1)} stuck at {SHOP}"
    assert [*watcher.listener.titles, *news] == [f"Warning: {title} ({watcher.mirror.connection.name})"]

    watcher.recovery(receiver)
    assert watcher.after(300, 60) == [f"Resolved: Events stuck at {SHOP}"]


def test_a_stuck_event_that_dies_is_not_called_resolved(watcher, sim, ish, receiver, shop):
    sim.advance(1)
    receiver.fail(500)
    watcher.emit()
    assert watcher.after(120) == [f"Warning: 1 event stuck at {SHOP}"]
    ish.exhaust(shop)
    assert sorted(watcher.recovery(receiver)) == [
        f"Closed: Events stuck at {SHOP}",
        f"Critical: 1 unresolved dead letter at {SHOP}",
    ]


@pytest.mark.parametrize(
    ("status", "lacks"),
    [(Status.CANCELLED, "1 cancelled delivery"), (UNKNOWN, "1 delivery of unknown status")],
)
def test_a_stuck_event_that_is_abandoned_is_not_called_resolved(watcher, sim, ish, shop, status, lacks):
    delivery = ish.add_delivery(shop, status=Status.RETRYING, attempt_count=7)
    assert watcher.after(1) == [f"Warning: 1 event stuck at {SHOP}"]
    delivery.status = status
    assert watcher.after(1) == [f"Closed: Events stuck at {SHOP}"]
    assert f"Your app is still missing {lacks}." in watcher.text


def test_a_recovery_does_not_count_what_was_abandoned_before_the_outage(watcher, ish, receiver, shop):
    for status in (Status.CANCELLED, UNKNOWN):
        ish.add_delivery(shop, status=status, created_at=clock.now() - timedelta(days=30))
    watcher.outage(receiver)
    ish.deliveries()[-1].status = Status.CANCELLED
    watcher.recovery(receiver)
    assert watcher.after(300) == [f"Resolved: {FAILING}"]
    assert "Your app is still missing 1 cancelled delivery.\n" in watcher.text


def test_with_dead_letters_owed_the_countdown_is_to_the_next(watcher, ish, receiver, shop):
    ish.add_delivery(shop, created_at=clock.now() - timedelta(days=1))
    watcher.outage(receiver)
    assert "give up on the next in" in str(watcher.alert("failing").outlook)


def fail_among_successes(watcher, receiver, failures, rounds):
    """Each minute, one event succeeds and the next ones fail."""
    news = []
    for _ in range(rounds):
        receiver.mend()
        watcher.emit()
        receiver.fail(503)
        watcher.emit(failures)
        news += watcher.after(60)
    return news


def test_many_failures_among_successes_are_an_outage(watcher, receiver):
    assert fail_among_successes(watcher, receiver, 9, 3)[-1] == f"Critical: {SHOP} is partly failing"
    assert "27 of 31 recent events are retrying." in watcher.text
    watcher.recovery(receiver)
    assert watcher.after(300) == [f"Resolved: {FAILING}"]


def test_an_outage_that_only_eases_is_not_resolved(watcher, receiver):
    watcher.outage(receiver)
    watcher.emit(10)
    for _ in range(3):
        receiver.mend()
        watcher.emit()
        receiver.fail(503)
        assert watcher.after(100) == []
    assert watcher.alert("failing").state == "open"


def test_a_busy_blip_is_no_alert(watcher, sim, receiver):
    sim.advance(1)
    receiver.fail(503)
    watcher.emit(20)
    assert watcher.after(1, 45) == []
    receiver.mend()
    watcher.emit()
    assert watcher.after(20, 60) == []


def test_successes_that_restart_the_suspicion_of_an_outage_do_not_hide_stuck_events(watcher, receiver):
    [notice] = fail_among_successes(watcher, receiver, 2, 4)
    assert notice.startswith("Warning: ")
    assert notice.endswith(f"events stuck at {SHOP}")


def test_deliveries_that_the_provider_leaves_waiting_are_an_alert(watcher, ish, shop, viewer):
    delivery = ish.add_delivery(shop, status=Status.DELIVERED, created_at=clock.now())
    delivery.overrides = {"status": 0, "attemptCount": 0, "lastAttemptAt": None}
    assert watcher.after(600) == []
    assert watcher.after(360) == [f"Critical: Deliveries to {SHOP} have stalled"]
    assert (
        len(
            viewer.get(f"/alerts/{watcher.alert('stalled').id}")
            .follow("Investigate")
            .main.select("tbody tr[data-row]")
        )
        == 1
    )
    delivery.overrides = {}
    assert watcher.after(1, 300) == [f"Resolved: Deliveries to {SHOP} have stalled"]


@pytest.mark.parametrize(("time_given", "patience"), [(True, 960), (False, 6 * HOUR)])
def test_a_retry_under_way_has_not_stalled_until_it_is_late_itself(watcher, ish, shop, time_given, patience):
    watcher.turn_off("failing", "stuck")
    delivery = ish.add_delivery(shop, status=Status.RETRYING, attempt_count=8)
    delivery.status, delivery.next_attempt_at = Status.DELIVERING, clock.now() if time_given else None
    assert watcher.after(10) == []
    assert watcher.after(patience) == [f"Critical: Deliveries to {SHOP} have stalled"]


def test_retries_under_way_have_not_run_out_and_are_still_lacking(watcher, ish, receiver):
    watcher.outage(receiver)
    for delivery in ish.deliveries()[1:]:
        delivery.status = Status.DELIVERING
    watcher.after(1)
    assert watcher.alert("failing").outlook.code == "finding.retry_under_way"

    watcher.recovery(receiver)
    assert watcher.after(300) == [f"Resolved: {FAILING}"]
    assert "Your app is still missing 2 deliveries awaiting a retry." in watcher.text


def test_a_lone_event_that_keeps_failing_at_a_quiet_endpoint_becomes_an_outage(watcher, sim, receiver):
    sim.advance(1)
    receiver.fail("refused")
    watcher.emit()
    assert watcher.after(120, 1100, 60) == [f"Warning: 1 event stuck at {SHOP}", f"Critical: {FAILING}"]


def test_dead_letters_notify_again_for_a_new_cause_or_after_a_quiet_spell(
    watcher, ish, mirror, shop, operator
):
    ish.add_delivery(shop)
    assert watcher.after(1) == [f"Critical: 1 unresolved dead letter at {SHOP}"]
    operator.get("/alerts").press("Acknowledge")
    ish.add_delivery(shop, created_at=clock.now() - timedelta(days=1))
    assert watcher.after(60) == []

    ish.add_delivery(shop, last_error="HTTP 401", created_at=clock.now() - timedelta(days=1))
    assert watcher.after(60) == [f"Critical: 3 unresolved dead letters at {SHOP}"]
    assert "with a new cause" in watcher.text
    assert "HTTP 401 Unauthorized" in watcher.text
    assert watcher.alert("owed").state == "open"

    operator.get("/alerts").press("Acknowledge")
    assert watcher.after(HOUR) == []
    ish.add_delivery(shop, created_at=clock.now() - timedelta(days=1))
    assert watcher.after(1) == [f"Critical: 4 unresolved dead letters at {SHOP}"]
    assert "after a quiet period" in watcher.text

    mirror.start_job()
    watcher.run_jobs()
    assert watcher.after(1, 600) == [f"Resolved: Dead letters at {SHOP}"]


def test_errors_that_all_differ_do_not_flood(watcher, ish, shop):
    for word in ("apple", "banana", "cherry", "damson", "elder"):
        ish.add_delivery(shop, last_error=f"Cannot digest {word}")
        watcher.after(10)
    assert len(watcher.listener.notices) == 2
    assert watcher.after(900) == [f"Critical: 5 unresolved dead letters at {SHOP}"]


def test_silence_is_judged_by_the_same_time_last_week(fresh_watcher, sim, ish, shop):
    watcher = fresh_watcher
    watcher.plant_traffic(
        shop, range(-192, 0), lambda hour: 30 if hour in (-165, -164) else int(hour < -168 or hour == -1)
    )
    assert watcher.after(0, HOUR, 2 * HOUR) == []

    sim.faults.add(Fault.ERROR, path="deliveries", times=None)
    assert watcher.after(2 * HOUR) == []
    sim.faults.clear()
    assert watcher.after(1, HOUR, 24 * HOUR) == [f"Warning: {SHOP} has gone silent"]
    assert "No event for 5 hr. It usually gets at least 52 events in this part of the week." in watcher.text

    watcher.emit()
    assert watcher.after(1, 60) == [f"Resolved: {SHOP} has gone silent"]


def test_a_healthy_week_with_blips_and_quiet_nights_raises_no_alert(
    fresh_watcher, sim, ish, mirror, receiver, shop
):
    watcher, luck = fresh_watcher, Random(5)

    def an_hour(hour):
        busy = hour % 24 < 12 and hour // 24 % 7 < 5
        return math.ceil(luck.uniform(3, 12)) if busy else int(luck.random() < 0.05)

    watcher.plant_traffic(shop, range(-168, 0), an_hour)
    watcher.after(0)
    for hour in range(0, 168, 7):  # So that the checks fall at every hour of the day in turn.
        sim.advance(7 * HOUR)
        watcher.plant_traffic(shop, range(hour, hour + 7), an_hour)
        watcher.after(0)
        if hour % 4 == 0:  # A deploy: the receiver is away for the first attempts, and some retries.
            sim.advance(1)
            receiver.fail(luck.choice([502, "timeout", "refused"]))
            watcher.emit(luck.randint(1, 3))
            watcher.after(luck.choice([10, 40]))
            receiver.mend()
            watcher.emit(luck.randint(0, 1))
            watcher.after(20, 60)

    assert sum(delivery.attempt_count > 1 for delivery in ish.deliveries()) > 5
    assert mirror.all(Alert) == []
