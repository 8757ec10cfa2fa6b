from itertools import count
from types import SimpleNamespace

import pytest

from dashboard.core.database import db
from dashboard.entrypoints.worker import Worker
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.sync import actions, freshness, schedule
from dashboard.mirror.sync.models import Pass, PassKind, SyncTask
from dashboard.mirror.sync.reading import Reader
from dashboard.providers import transport
from dashboard.simulator import Fault
from tests.support.waiting import wait_until


def due_kinds():
    return sorted(db.session.get(SyncTask, key).kind for key in schedule.due_tasks())


@pytest.mark.parametrize(
    ("took", "failed", "interval"), [(0.2, False, 10), (3, False, 30), (60, False, 600), (60, True, 120)]
)
def test_a_pass_fills_at_most_a_tenth_of_the_time(took, failed, interval):
    assert schedule.stretch(10, took, failed=failed) == interval


def test_quick_passes_are_due_six_times_as_often_as_full_ones(mirror, sim, shop):
    mirror.sync()
    mirror.quick()
    assert due_kinds() == []
    sim.advance(59)
    assert due_kinds() == ["endpoints", "quick"]
    sim.advance(600)
    assert due_kinds() == ["endpoints", "full", "quick"]


def test_sync_now_makes_everything_due(mirror, operator, shop):
    mirror.sync()
    mirror.quick()

    assert "Syncing" in operator.get("/sync").press("Sync now").text
    assert due_kinds() == ["endpoints", "full", "quick"]


def test_freshness_is_worked_out_when_it_is_read(mirror, viewer, sim, ish, shop):
    assert freshness.freshness_of(mirror.connection).state == "importing"
    assert "Nothing is unresolved" not in viewer.get("/").text
    ish.add_delivery(shop, status=2)
    mirror.sync()
    assert "Nothing is unresolved on Ishtaran" in viewer.get("/").text
    assert "Nothing is unresolved" in viewer.get("/dead-letters").text

    sim.advance(300)

    overview = viewer.get("/").text
    assert "Sync is down" in overview
    assert "Nothing is unresolved" not in overview
    assert "Healthy" not in overview
    assert "may still be a problem" in viewer.get("/dead-letters").text
    assert "Sync down" in viewer.get("/audit").texts("#status")[0]


def test_no_data_is_not_an_all_clear(mirror, viewer, shop):
    mirror.sync()

    assert not mirror.situation().all_clear
    assert "No delivery has succeeded yet" in viewer.get("/").text


def test_a_hanging_full_pass_holds_up_no_other_pass(app, mirror, sim, ish, shop, receiver):
    other = ish.add_endpoint("https://ledger.example.com/hooks")
    receiver.fail(503)
    ish.emit("deposit.confirmed")
    sim.settle()
    sim.faults.add(Fault.SLOW, f"{shop.id}/deliveries$", times=None, seconds=600)
    worker = Worker(app)
    worker.start()
    try:
        wait_until(lambda: len(mirror.all(Delivery)) == 2 and mirror.endpoint(other).counted_until)
        hanging = mirror.all(SyncTask, endpoint_id=mirror.endpoint(shop).id, kind="full")[0]
        assert not mirror.all(Pass, task_id=hanging.id)
    finally:
        sim.faults._stopping.set()
        worker.stop()


def test_only_a_pass_that_is_slow_twice_running_is_stretched(mirror, shop, monkeypatch):
    mirror.sync()
    mirror.quick()
    monkeypatch.setattr(actions, "time", SimpleNamespace(monotonic=count(step=25).__next__))
    monkeypatch.setattr(transport, "time", SimpleNamespace(monotonic=lambda: 0))

    assert mirror.quick()[0].task.interval < 250
    assert mirror.quick()[0].task.interval == 250


@pytest.fixture
def slow_full_passes(mirror, sim, monkeypatch):
    """Each takes ten minutes, while the other passes keep their time. Holds the state at the end of each."""
    states, read = [], Reader.everything

    def slowly(reader):
        sim.advance(600)
        actions.run_now(mirror.connection, PassKind.ENDPOINTS, PassKind.QUICK)
        states.append(freshness.freshness_of(mirror.connection).state)
        read(reader)

    monkeypatch.setattr(Reader, "everything", slowly)
    return states


def test_a_long_first_import_is_not_sync_down_during_it_or_after(mirror, shop, slow_full_passes):
    mirror.sync()
    assert freshness.freshness_of(mirror.connection).state == "fresh"
    mirror.sync()

    assert slow_full_passes == ["importing", "fresh"]


def test_a_full_pass_that_begins_late_is_late_until_it_ends(mirror, sim, shop, slow_full_passes):
    mirror.sync()
    sim.advance(3600)
    mirror.sync()

    assert slow_full_passes[-1] == "down"
    assert freshness.freshness_of(mirror.connection).state == "fresh"
