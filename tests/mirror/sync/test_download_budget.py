from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.core.transactions import transaction
from dashboard.mirror.sync import downloads, freshness, schedule
from dashboard.mirror.sync.models import Pass, PassKind, SyncTask, Use
from dashboard.mirror.sync.reading import MOST_BY_ID
from dashboard.settings import Settings
from dashboard.simulator import Fault

BUDGET = 6_000_000
DAY = 86_400


@pytest.fixture
def settings(database, connection_settings):
    """With a quick pass every ten minutes, so that a day has few of them. A full pass is due every hour."""
    sparing = {"download_gb_per_day": BUDGET / 1e9, "sync_seconds": 600}
    return Settings(**database, **connection_settings, **sparing, requests_per_second=100_000)


@pytest.fixture
def large(mirror, ish, shop):
    """The shop's list is about a sixth of the budget."""
    for _ in range(2500):
        ish.add_delivery(shop, status=2)
    mirror.run_due_passes()
    mirror.run_due_passes()


def full_task(mirror, endpoint):
    [task] = mirror.all(SyncTask, endpoint_id=mirror.endpoint(endpoint).id, kind="full")
    return task


def work_for(mirror, sim, seconds, step=600):
    for _ in range(seconds // step):
        sim.advance(step)
        mirror.run_due_passes()


@pytest.mark.parametrize(
    ("other_needs", "share"), [([], 90), ([100, 100], 30), ([10, 100], 40), ([1, 2], 87)]
)
def test_what_a_small_endpoint_does_not_need_goes_to_the_others(other_needs, share):
    assert downloads.fair_share(90, other_needs) == share


def test_a_connection_keeps_to_its_budget_over_all_its_endpoints(mirror, sim, ish, large):
    ledger, small = (ish.add_endpoint(f"https://{name}.example.com/hooks") for name in ("ledger", "small"))
    for _ in range(500):
        ish.add_delivery(ledger, status=2)
    mirror.sync()
    work_for(mirror, sim, DAY, step=1200)

    assert BUDGET / 3 < downloads.usage(mirror.connection).total <= BUDGET
    assert full_task(mirror, small).interval == schedule.usual_interval(PassKind.FULL)


def test_a_stretched_pass_is_not_late_and_pages_say_how_old_it_is(mirror, viewer, sim, large):
    work_for(mirror, sim, 4 * 3600)

    assert freshness.freshness_of(mirror.connection).fresh
    assert "Updated 4 hr ago" in viewer.get("/").text
    [download] = viewer.get("/sync").texts("[id^=download]")
    assert "of a budget of 6.0 MB" in download
    assert "Full passes run less often" in download


def test_a_failure_is_seen_by_the_next_quick_pass(mirror, sim, ish, shop, receiver, large):
    receiver.fail(503)
    [delivery] = ish.emit("deposit.confirmed")
    work_for(mirror, sim, 600)

    assert mirror.delivery(delivery).status == "retrying"


def test_sync_now_is_not_held_back(mirror, operator, sim, shop, large):
    sim.advance(1)
    operator.get("/sync").press("Sync now")
    mirror.run_due_passes()

    assert mirror.endpoint(shop).counted_until == clock.now()
    assert downloads.usage(mirror.connection).by_use[Use.EXTRA] > 900_000


@pytest.mark.engines("sqlite", "postgresql")
def test_quick_passes_and_jobs_leave_less_for_full_passes(mirror, sim, ish, shop, large):
    dead = ish.add_delivery(shop)
    mirror.sync()
    mirror.click_redeliver(dead)
    mirror.run_jobs()

    used = downloads.usage(mirror.connection).by_use
    assert used[Use.JOBS] > 900_000
    assert used[Use.QUICK] == sum(each.bytes for each in mirror.all(Pass) if each.task.kind != "full")
    task = full_task(mirror, shop)
    assert downloads.affordable_interval(task, mirror.all(Pass)[-1].bytes, 3600) > task.interval * 1.2


def test_compressed_lists_count_as_they_travel(mirror, sim, ish, shop, large):
    ish.gzip = True
    work_for(mirror, sim, 6 * 3600, step=1200)

    assert not full_task(mirror, shop).held_back


def test_a_wait_for_successes_sets_the_budget_aside(mirror, sim, shop, large):
    with transaction():
        schedule.hurry(mirror.endpoint(shop), since=(began := clock.now()))
    work_for(mirror, sim, 3000)
    assert mirror.endpoint(shop).counted_until == began

    work_for(mirror, sim, 600)
    assert mirror.endpoint(shop).counted_until == clock.now()


def test_each_pass_of_a_wait_comes_twice_as_late_as_the_last(mirror, sim, shop, large):
    began, hours = clock.now(), []
    for _ in range(4):
        with transaction():
            schedule.hurry(mirror.endpoint(shop), since=began)
        sim.advance((full_task(mirror, shop).due_at - clock.now()).total_seconds())
        mirror.sync()
        hours.append((clock.now() - began) / timedelta(hours=1))

    assert hours == [1, 2, 4, 8]


def test_a_wait_of_over_a_day_gets_no_more_early_passes(mirror, shop, large):
    planned = full_task(mirror, shop).due_at
    with transaction():
        schedule.hurry(mirror.endpoint(shop), since=clock.now() - timedelta(hours=25))

    assert full_task(mirror, shop).due_at == planned


def test_many_rows_that_finish_at_once_bring_the_full_pass_forward(mirror, sim, ish, shop, large):
    sim.auto = False
    rows = [ish.add_delivery(shop, status=3) for _ in range(MOST_BY_ID * 7)]
    mirror.quick()
    for row in rows:
        row.status = 4
    mirror.quick()

    assert full_task(mirror, shop).due_at == clock.now() + timedelta(hours=1)


def test_a_list_that_is_cut_off_counts_too(mirror, sim, large):
    before = downloads.usage(mirror.connection).total
    sim.faults.add(Fault.CUT, "/deliveries", after_rows=2000)

    assert mirror.sync()[-1].error
    assert downloads.usage(mirror.connection).total > before + 700_000
