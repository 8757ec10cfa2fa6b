"""When the request budget is too small for every endpoint to read every list every ten seconds."""

import time
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import pytest

from dashboard.core import clock
from dashboard.mirror.connections.budget import SharedBudget
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.sync import actions, freshness, pacing, schedule
from dashboard.mirror.sync.models import PassKind, SyncTask
from dashboard.settings import Settings
from dashboard.simulator.ishtaran.deliveries import Status

TURN = 18.75


@pytest.fixture
def settings(database, connection_settings):
    """One endpoint has as much of this budget as one of a hundred has of the default."""
    return Settings(**database, **connection_settings, requests_per_second=0.2)


@pytest.fixture(autouse=True)
def _no_real_waits(monkeypatch):
    monkeypatch.setattr(SharedBudget, "wait", lambda _budget: None)


def next_turn(mirror, sim):
    """Returns the statuses that the quick pass listed."""
    [task] = mirror.all(SyncTask, kind=PassKind.QUICK)
    sim.advance(max((task.due_at - clock.now()).total_seconds(), 0))
    before = len(sim.calls)
    mirror.run_due_passes()
    return [call.query.removeprefix("status=") for call in sim.calls[before:] if call.query]


def test_every_turn_looks_for_failures_and_every_fourth_for_the_rest(mirror, sim, shop):
    mirror.sync()
    assert next_turn(mirror, sim) == ["Pending", "Delivering", "Retrying"]
    next_turn(mirror, sim)
    start = clock.now()

    listed = Counter(status for _ in range(8) for status in next_turn(mirror, sim))

    assert listed == {"Retrying": 8, "Pending": 2, "Delivering": 2}
    assert clock.now() - start == timedelta(seconds=8 * TURN)
    assert not mirror.situation().freshness.problem


def test_a_known_pending_delivery_is_listed_at_every_turn_and_raises_no_doubt(mirror, sim, ish, shop):
    ish.add_delivery(shop, status=Status.PENDING).next_attempt_at = clock.now() + timedelta(hours=1)
    mirror.sync()

    assert all("Pending" in next_turn(mirror, sim) for _ in range(4))
    assert not any(task.doubted_at for task in mirror.all(SyncTask))


def test_the_turns_of_a_hundred_endpoints_are_spread_out(sim):
    times = sorted(pacing.Turns(key, TURN).after(clock.now()) for key in range(1, 101))

    assert clock.now() < times[0] < times[-1] <= clock.now() + timedelta(seconds=TURN)
    assert max(later - earlier for earlier, later in pairwise(times)) < timedelta(seconds=1)


def test_full_passes_keep_to_a_tenth_of_the_requests(mirror, ish, shop):
    ish.add_endpoint("https://ledger.example.com/hooks")
    mirror.sync()

    assert [round(task.interval) for task in mirror.all(SyncTask, kind=PassKind.FULL)] == [100, 100]


def test_when_everything_is_due_the_passes_start_a_few_at_a_time(mirror, ish):
    for number in range(6):
        ish.add_endpoint(f"https://app{number}.example.com/hooks")
    mirror.run_due_passes()
    started = []

    while due := schedule.due_tasks():
        started.append(len(due))
        mirror.run_due_passes()

    assert started == [5, 5, 2]


def test_waiting_for_the_budget_does_not_stretch_a_pass(mirror, shop, monkeypatch):
    mirror.sync()
    waits, monotonic = [], time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + sum(waits))
    monkeypatch.setattr(SharedBudget, "wait", lambda _budget: waits.append(1000))

    assert max(mirror.quick()[0].seconds for _ in range(2)) < 1000


def test_reads_by_id_give_way_to_the_next_look_for_failures(mirror, sim, ish, shop, monkeypatch):
    made = [ish.add_delivery(shop, status=Status.RETRYING) for _ in range(5)]
    mirror.sync()
    for each in made:
        each.status = Status.DELIVERED
    monkeypatch.setattr(SharedBudget, "wait", lambda _budget: sim.clock.advance(3))

    mirror.quick()

    assert Counter(each.status for each in mirror.all(Delivery)) == {"delivered": 2, "retrying": 3}


def test_first_passes_that_wait_for_the_budget_are_not_late_until_their_round_is_over(mirror, sim, ish):
    for number in range(3):
        ish.add_endpoint(f"https://app{number}.example.com/hooks")
    mirror.sync()

    def is_down_after(seconds):
        sim.advance(seconds)
        actions.run_now(mirror.connection, PassKind.ENDPOINTS)
        return freshness.freshness_of(mirror.connection).state == "down"

    assert not is_down_after(120)  # Twelve requests, with half of the budget.
    assert is_down_after(45)
