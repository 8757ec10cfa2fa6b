"""Jobs of many batches. The batches are made tiny, so that the jobs can be."""

import time
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import pytest

from dashboard.core import transactions
from dashboard.core.database import db
from dashboard.core.errors import UserError
from dashboard.core.transactions import batch_transaction
from dashboard.ledger.models import Operation
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter
from dashboard.mirror.deliveries.models import Chain
from dashboard.operations.recovery import (
    actions,
    dismissing,
    intents,
    items,
    outcomes,
    previews,
    queries,
    runner,
)
from dashboard.operations.recovery.models import Item, Job, Purpose
from tests.support.dead_letters import sent
from tests.support.mirror import ACTOR

pytestmark = pytest.mark.engines("sqlite", "postgresql")


class Stopwatch:
    """Stands in for `time`. Only sleeping moves it."""

    now = 1000.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture(autouse=True)
def _tiny_batches(monkeypatch):
    for module, name in (
        (intents, "BATCH"),
        (dismissing, "BATCH"),
        (items, "ROWS_A_STATEMENT"),
    ):
        monkeypatch.setattr(module, name, 2)
    monkeypatch.setattr(dismissing, "BATCHES_AT_ONCE", 1)


def states(mirror):
    return Counter(chain.state for chain in mirror.all(Chain))


def choose_as_a_script():
    everything = Filter([("state", "open")], FOR_DEAD_LETTERS)
    return previews.by_filter(everything, Purpose.REDELIVER, ACTOR, to_show=False)


def start_as_a_script():
    actions.start(job := choose_as_a_script(), ACTOR, 1000)
    return job


def test_a_scripts_job_is_frozen_at_once_and_sends_its_canary_before_it_is_unpacked(
    mirror, sim, ish, shop, outage
):
    other = ish.add_endpoint("https://ledger.example.com/hooks")
    dead, others = outage(5), outage(3, other)
    job, unpacked = start_as_a_script(), []
    assert outcomes.progress(job).counts == {"queued": 8}
    ish.add_delivery(shop)
    ish.add_delivery(other, redelivered_from=others[1])
    mirror.sync()

    runner.run(job.id, lambda: unpacked.append((len(sent(sim)), len(mirror.all(Item)))))

    assert unpacked[0] == (1, 2)
    assert [each.endpoint_id for each in mirror.all(Item, canary=True)] == [
        mirror.endpoint(each).id for each in (shop, other)
    ]
    assert sorted(sent(sim)) == sorted(each.id for each in (*dead, others[0], others[2]))
    progress = outcomes.progress(job)
    assert (progress.counts, progress.left_out, progress.outcome) == ({"recovered": 7}, 1, "incomplete")


@pytest.mark.parametrize("by_script", [True, False])
def test_a_job_that_is_paused_at_once_is_still_queued_whole(mirror, outage, by_script):
    outage(5)
    actions.pause(start_as_a_script() if by_script else mirror.start_job(), ACTOR)
    mirror.run_jobs()

    assert (states(mirror), queries.needing_a_runner()) == ({"redelivering": 5}, [])


def test_the_preview_that_a_script_never_started_shows_all_that_it_would_send(mirror, operator, outage):
    dead = outage(5)
    job = choose_as_a_script()

    page = operator.get(f"/jobs/{job.id}").text

    assert [each.id for each in dead if each.id not in page] == []


def test_the_first_send_waits_for_one_batch_and_a_paused_job_queues_the_rest(mirror, sim, outage):
    dead = outage(7)
    job, recorded = mirror.start_job(), []

    def pause():
        recorded.append(len(mirror.all(Operation)))
        actions.pause(job, ACTOR)

    runner.run(job.id, pause)

    assert (sent(sim), recorded) == ([dead[0].id], [2])
    assert set(states(mirror)) <= {"redelivering", "recovered"}


def test_an_endpoint_that_has_no_intents_yet_gets_its_canary_and_the_rest_go_oldest_first(
    mirror, sim, ish, shop
):
    other, start = ish.add_endpoint("https://ledger.example.com/hooks"), sim.clock.now() - timedelta(days=1)
    order = [shop, shop, shop, other, shop, other, other, shop]
    dead = [
        ish.add_delivery(each, created_at=start + timedelta(seconds=n)).id for n, each in enumerate(order)
    ]
    mirror.sync()
    mirror.start_job()
    mirror.run_jobs()

    assert sent(sim) == [dead[n] for n in (0, 3, 1, 2, 4, 5, 6, 7)]


def test_a_job_that_is_cancelled_half_queued_opens_everything(mirror, sim, outage):
    outage(7)
    actions.cancel(job := start_as_a_script(), ACTOR)

    assert outcomes.progress(job).counts == {"cancelled": 7}
    assert (states(mirror), sent(sim)) == ({"open": 7}, [])


def test_what_is_clicked_before_the_job_has_queued_it_is_sent_once(mirror, sim, outage):
    dead = outage(5)
    job = mirror.start_job()
    runner.run(mirror.click_redeliver(dead[4]).id)
    mirror.run_jobs()

    assert sorted(sent(sim)) == sorted(each.id for each in dead)
    assert outcomes.progress(job).counts == {"recovered": 4, "skipped": 1}


def test_a_job_makes_up_for_a_short_delay_but_not_for_its_canary(mirror, sim, outage, monkeypatch):
    outage(12)
    monkeypatch.setattr(runner, "time", watch := Stopwatch())
    job, times = mirror.start_job(per_second=4), []

    def note_and_delay():
        sim.settle()
        if len(sent(sim)) > len(times):
            times.append(watch.now)
            watch.sleep({1: 30, 4: 0.75}.get(len(times), 0))

    runner.run(job.id, note_and_delay)

    gaps = [later - earlier for earlier, later in pairwise(times[1:])]
    assert gaps == [0.25, 0.25, 0.75, 0, 0, 0.25, 0.25, 0.25, 0.25, 0.25]


def test_the_worker_finishes_a_dismissal_and_its_undoing(mirror, operator, ish, outage):
    dead = outage(7)
    dismissing.dismiss_all(job := mirror.preview(Purpose.DISMISS), "Test events", ACTOR)

    assert (states(mirror), outcomes.progress(job).outcome) == ({"dismissed": 2, "open": 5}, "running")
    assert "2 of 7" in operator.get(f"/jobs/{job.id}").text
    with pytest.raises(UserError, match="still dismissing"):
        dismissing.undo_all(job, ACTOR)
    mirror.click_redeliver(dead[6])
    mirror.run_jobs()
    assert outcomes.progress(job).counts == {"dismissed": 6, "skipped": 1}
    assert ["6 dead letters" in str(each.detail) for each in mirror.audit("dead_letter.dismiss")] == [True]

    ish.add_delivery(dead[0].endpoint, status=2, redelivered_from=dead[3])
    mirror.sync()
    dismissing.undo_all(job, ACTOR)
    mirror.run_jobs()

    assert outcomes.progress(job).counts == {"undone": 5, "lapsed": 1, "skipped": 1}
    assert (states(mirror)["open"], states(mirror)["dismissed"]) == (5, 0)
    assert not any(chain.dismissal_id for chain in mirror.all(Chain))


def test_a_script_waits_for_the_whole_dismissal(mirror, outage):
    outage(5)
    dismissing.dismiss_all(job := mirror.preview(Purpose.DISMISS), "Test events", ACTOR)
    dismissing.finish(job)

    assert (states(mirror), outcomes.progress(job).outcome) == ({"dismissed": 5}, "dismissed")


def test_a_restore_does_not_finish_half_a_dismissal(mirror, outage):
    outage(5)
    dismissing.dismiss_all(job := mirror.preview(Purpose.DISMISS), "Test events", ACTOR)
    actions.pause_all_after_restore()
    mirror.run_jobs()

    assert (states(mirror), outcomes.progress(job).outcome) == ({"dismissed": 2, "open": 3}, "incomplete")


def test_only_a_preview_is_discarded(mirror, outage):
    outage(5)
    preview, started = mirror.preview(), mirror.start_job()
    previews.discard(preview)
    previews.discard(started)

    assert (mirror.all(Job), len(mirror.all(Item))) == ([started], 5)


def test_batches_leave_sqlite_free_for_half_as_long_as_they_held_it(app, monkeypatch):
    monkeypatch.setattr(transactions, "time", watch := Stopwatch())
    watch.now, starts = time.monotonic(), []
    for seconds in (0.1, 5, 0):
        with batch_transaction():
            starts.append(watch.now)
            watch.sleep(seconds)

    expected = [0.15, 5 + transactions.LONGEST_GAP] if db.engine.dialect.name == "sqlite" else [0.1, 5]
    assert [later - earlier for earlier, later in pairwise(starts)] == pytest.approx(expected)
