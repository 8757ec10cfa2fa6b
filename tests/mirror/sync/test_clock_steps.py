from datetime import UTC, datetime

import pytest

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.leases import TERM, Lease
from dashboard.entrypoints.worker import Worker
from dashboard.ledger import actions as ledger
from dashboard.ledger import crashes
from dashboard.ledger.models import Kind
from dashboard.mirror.connections.budget import SharedBudget
from dashboard.mirror.deliveries import chains
from dashboard.mirror.sync import freshness
from dashboard.mirror.sync.models import SyncTask
from dashboard.providers.errors import RateLimited
from dashboard.simulator import Fault
from tests.support.clocks import HOUR, an_hour_fast
from tests.support.mirror import ACTOR
from tests.support.waiting import wait_until


@pytest.fixture
def synced_by_a_fast_clock(mirror, ish, shop):
    ish.add_delivery(shop, status=2)
    with an_hour_fast():
        mirror.sync()
        mirror.quick()


def test_a_pass_in_the_future_does_not_count_as_current(mirror, viewer, synced_by_a_fast_clock):
    overview = viewer.get("/")

    assert "The clock has gone back" in overview.text
    assert overview.texts("#status") == ["Ishtaran Sync down"]
    assert not mirror.situation().all_clear
    assert mirror.situation().healths[0].success_rate is None


@pytest.mark.engines("sqlite", "postgresql")
def test_sync_carries_on_at_once_when_the_clock_is_put_right(mirror, ish, shop, synced_by_a_fast_clock):
    with an_hour_fast():
        for task in mirror.all(SyncTask):
            assert mirror.take_lease(f"sync:{task.id}")
        SharedBudget(mirror.connection.id, None).pause(1)
    dead = ish.add_delivery(shop)
    mirror.run_due_passes()

    assert mirror.chain(dead).state == "open"
    assert freshness.freshness_of(mirror.connection).fresh
    assert mirror.endpoint(shop).counted_until == clock.now()


def test_a_pass_that_failed_under_a_fast_clock_is_tried_again(mirror, sim, shop):
    mirror.sync()
    sim.faults.add(Fault.HTML, "/deliveries")
    with an_hour_fast():
        assert mirror.sync()[-1].error
    mirror.run_due_passes()

    assert freshness.freshness_of(mirror.connection).fresh


def test_a_long_pause_that_the_provider_asked_for_is_kept(mirror):
    budget = SharedBudget(mirror.connection.id, None)
    budget.wait()
    budget.pause(HOUR.total_seconds())

    with pytest.raises(RateLimited):
        budget.wait()


def test_a_holder_renews_its_lease_by_the_corrected_clock(app, sim):
    held = Lease("work")
    with an_hour_fast():
        assert held.take()
    held.keep()

    assert not Lease("work").take()
    sim.advance(TERM.total_seconds())
    assert Lease("work").take()


def test_a_call_that_was_claimed_in_the_future_is_not_waited_for(mirror):
    with an_hour_fast():
        call = ledger.begin(mirror.connection.id, Kind.DEACTIVATE, "slot", "target", ACTOR)
        db.session.commit()
    crashes.close_overdue(chains.following)

    assert call.state == "unknown"


def test_a_running_worker_does_not_sleep_through_a_clock_that_was_set_back(app, mirror, shop):
    worker = Worker(app)
    for job in worker.scheduler.get_jobs():
        job.modify(next_run_time=datetime.now(UTC) + HOUR)
    worker.start()
    try:
        worker.follow_clock()
        wait_until(lambda: mirror.all(SyncTask))
    finally:
        worker.stop()
