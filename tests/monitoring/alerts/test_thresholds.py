"""An alert that ends only because its rule was changed is closed, and never called resolved."""

from dashboard.core import clock
from dashboard.simulator.ishtaran.deliveries import Status

SHOP = "shop.example.com/hooks"
DAY = 86_400


def test_raising_the_attempts_closes_a_stuck_event(watcher, ish, shop):
    ish.add_delivery(shop, status=Status.RETRYING, attempt_count=4)
    watcher.turn_off("failing")
    assert watcher.after(1) == [f"Warning: 1 event stuck at {SHOP}"]
    watcher.set_thresholds("stuck", attempts=9)
    assert watcher.after(1, 300) == [f"Closed: Events stuck at {SHOP}"]
    assert "An admin changed the rule’s thresholds." in watcher.text


def test_raising_the_minutes_closes_a_stall(watcher, ish, shop):
    delivery = ish.add_delivery(shop, status=Status.DELIVERED, created_at=clock.now())
    delivery.overrides = {"status": 0, "attemptCount": 0, "lastAttemptAt": None}
    assert len(watcher.after(960)) == 1
    watcher.set_thresholds("stalled", minutes=600)
    assert watcher.after(1, 300) == [f"Closed: Deliveries to {SHOP} have stalled"]


def test_raising_the_days_closes_an_old_secret(watcher):
    assert len(watcher.after(91 * DAY)) == 1
    watcher.set_thresholds("old_secret", days=365)
    assert watcher.after(1) == [f"Closed: The secret of {SHOP} is due for rotation"]


def test_raising_the_events_closes_a_partial_outage(watcher, sim, receiver):
    watcher.turn_off("stuck")
    for _ in range(3):
        receiver.fail(503)
        watcher.emit(9)
        sim.advance(1)
        receiver.mend()
        watcher.emit()
        receiver.fail(503)
        news = watcher.after(60)
    assert news == [f"Critical: {SHOP} is partly failing"]
    watcher.set_thresholds("failing", events=500)
    sim.advance(1)
    receiver.mend()
    watcher.emit()
    receiver.fail(503)
    assert watcher.after(1) == [f"Closed: {SHOP} is failing"]


def test_a_true_recovery_is_resolved_though_the_rule_was_changed(watcher, receiver):
    watcher.outage(receiver)
    watcher.set_thresholds("failing", events=500)
    watcher.recovery(receiver)
    assert watcher.after(300) == [f"Resolved: {SHOP} is failing"]
