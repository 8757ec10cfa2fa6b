"""A history so long that the budget allows a full pass only every half hour."""

from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.core.transactions import transaction
from dashboard.mirror.sync import downloads, freshness, queries, schedule
from dashboard.mirror.sync.models import Use
from dashboard.mirror.sync.reading import Reader
from dashboard.monitoring.alerts import evaluation
from dashboard.operations.rotation import periodic_tasks
from dashboard.simulator import Fault
from tests.support.visitor import Script

MINUTE, HOUR = 60, 3600
BUDGET = 25_000_000
"""For 1,000 rows, this is what the default is for 200,000."""


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"download_gb_per_day": BUDGET / 1e9})


@pytest.fixture
def work(mirror, sim):
    def for_(seconds, step=10, waiter=lambda: None):
        for _ in range(seconds // step):
            sim.advance(step)
            waiter()
            mirror.run_due_passes()

    return for_


@pytest.fixture(autouse=True)
def long_history(mirror, sim, ish, shop, work):
    for _ in range(1000):
        ish.add_delivery(shop, status=2)
    work(20)
    assert queries.full_task(mirror.endpoint(shop)).interval > 20 * MINUTE
    sim.calls.clear()


@pytest.fixture
def retrying(sim, ish, receiver, work):
    receiver.fail(503)
    [delivery] = ish.emit()
    sim.settle()
    work(10)
    return delivery


def state(mirror):
    return freshness.freshness_of(mirror.connection).state


def full_passes(sim):
    return sum(call.path.endswith("/deliveries") and not call.query for call in sim.calls)


@pytest.mark.engines("sqlite", "postgresql")
def test_a_quick_pass_that_lacks_a_known_row_asks_for_one_full_pass(app, mirror, sim, ish, retrying, work):
    ish.cap_list(0)
    mirror.quick()
    assert state(mirror) == "checking"
    assert Script(app, "viewer").get("/api/v1/dead-letters").json["warnings"]

    work(10)
    assert freshness.freshness_of(mirror.connection).missing == 1001
    work(50)
    assert full_passes(sim) == 1


def test_a_jobs_list_that_lacks_a_known_row_asks_for_a_full_pass(mirror, ish, shop):
    dead = ish.add_delivery(shop)
    mirror.sync()
    ish.cap_list(0)
    mirror.click_redeliver(dead)
    mirror.run_jobs()
    assert state(mirror) == "checking"

    mirror.run_due_passes()
    assert state(mirror) == "incomplete"


def test_rows_that_move_on_raise_no_doubt(mirror, sim, receiver, retrying, work):
    work(60)
    receiver.mend()
    work(300, step=30)

    assert (mirror.delivery(retrying).status, state(mirror), full_passes(sim)) == ("delivered", "fresh", 0)


def test_a_gap_in_quick_passes_withholds_the_all_clear_until_a_full_pass(mirror, sim, ish, shop, receiver):
    receiver.fail(503)
    [delivery] = ish.emit()
    ish.exhaust(shop)
    receiver.mend()
    sim.advance(15 * MINUTE)
    mirror.run_due_passes()
    assert state(mirror) == "checking"
    assert not mirror.situation().all_clear

    mirror.run_due_passes()
    assert (state(mirror), mirror.chain(delivery).state) == ("fresh", "open")


def test_a_full_pass_that_fails_settles_no_doubt(mirror, sim, shop, work):
    with transaction():
        schedule.doubt(mirror.endpoint(shop), since=clock.now())
    sim.faults.add(Fault.CUT, f"{shop.id}/deliveries$", after_rows=5)
    assert mirror.sync()[-1].error
    assert queries.full_task(mirror.endpoint(shop)).doubted_at

    work(6 * MINUTE, step=MINUTE)
    assert mirror.situation().all_clear


def test_a_doubt_that_arises_during_a_full_pass_needs_another(mirror, sim, monkeypatch):
    def doubted_meanwhile(reader):
        sim.advance(1)
        with transaction():
            schedule.doubt(reader.endpoint, since=clock.now())

    with monkeypatch.context() as patch:
        patch.setattr(Reader, "everything", doubted_meanwhile)
        mirror.sync()
    assert state(mirror) == "checking"

    mirror.run_due_passes()
    assert state(mirror) == "fresh"


@pytest.mark.parametrize("waiting_for", ["outage", "rotation"])
@pytest.mark.scale
def test_a_day_of_waiting_keeps_to_the_budget(mirror, sim, ish, shop, receiver, work, waiting_for):
    routine = queries.full_task(mirror.endpoint(shop)).interval
    if waiting_for == "outage":
        receiver.fail(503)
        ish.emit(), ish.emit()
        waiter = evaluation.evaluate
    else:
        mirror.rotate(shop)
        waiter = periodic_tasks.settle
    work(HOUR, MINUTE, waiter)
    assert downloads.usage(mirror.connection).by_use[Use.EXTRA] > 0
    assert queries.full_task(mirror.endpoint(shop)).interval > routine

    work(23 * HOUR, 10 * MINUTE, waiter)
    assert downloads.usage(mirror.connection).total <= BUDGET


def test_waits_that_keep_starting_afresh_meet_a_ceiling(mirror, sim, shop, work):
    @transaction()
    def wait_afresh():
        schedule.hurry(mirror.endpoint(shop), since=clock.now() - timedelta(seconds=1))

    work(40 * MINUTE, MINUTE, wait_afresh)

    assert full_passes(sim) == downloads.MOST_EARLY_PASSES
