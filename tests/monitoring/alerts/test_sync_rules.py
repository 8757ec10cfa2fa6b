"""A short list is an alert, a long import is none, and no verdict waits for a stretched full pass."""

import pytest

from dashboard.mirror.sync import absences
from dashboard.mirror.sync.actions import run_now
from dashboard.mirror.sync.models import PassKind
from dashboard.mirror.sync.reading import Reader

SHOP = "shop.example.com/hooks"
FAILING = f"{SHOP} is failing"
INCOMPLETE = "Ishtaran’s list of deliveries is incomplete"
HOUR = 3600


def empty_the_list(watcher, ish):
    watcher.emit(4)
    watcher.after(600, 600)
    ish.cap_list(0)
    return watcher.after(60, 60)


def test_a_list_that_lacks_known_rows_is_an_alert_until_they_are_back(watcher, ish):
    assert empty_the_list(watcher, ish) == [f"Critical: {INCOMPLETE}"]
    assert f"It lacks 5 known deliveries of {SHOP}." in watcher.text
    ish.cap_list(None)
    assert watcher.after(60, 300) == [f"Resolved: {INCOMPLETE}"]


def test_accepting_the_loss_closes_it_and_claims_no_recovery(watcher, ish, mirror, shop):
    empty_the_list(watcher, ish)
    absences.accept(mirror.endpoint(shop), "Support says so", "test")
    assert watcher.after(60, 300) == [f"Closed: {INCOMPLETE}"]


def test_an_empty_list_is_not_taken_for_silence(fresh_watcher, ish, shop):
    fresh_watcher.plant_traffic(shop, range(-170, 0), lambda hour: 60 if hour < -165 else int(hour == -1))
    fresh_watcher.after(0)
    ish.cap_list(0)
    assert set(fresh_watcher.after(600, 2 * HOUR)) == {f"Critical: {INCOMPLETE}"}


def test_a_first_import_that_takes_minutes_is_not_sync_down(fresh_watcher, sim, mirror, shop, monkeypatch):
    read = Reader.everything

    def slowly(reader):
        for _ in range(15):
            sim.advance(20)
            run_now(mirror.connection, PassKind.ENDPOINTS, PassKind.QUICK)
            fresh_watcher.check()
        read(reader)

    monkeypatch.setattr(Reader, "everything", slowly)
    assert fresh_watcher.after(0) + fresh_watcher.as_scheduled(20) == []


class TestWithAFullPassADay:
    @pytest.fixture
    def connection_settings(self, connection_settings):
        return connection_settings | {"download_gb_per_day": 1e-9}

    @pytest.fixture
    def watcher(self, watcher, sim):
        watcher.after(60)
        sim.calls.clear()
        watcher.as_scheduled(120, step=30)
        assert downloads(sim) == 0
        return watcher

    def test_an_outage_is_announced_in_two_minutes_and_then_costs_no_download(self, watcher, sim, receiver):
        receiver.fail()
        watcher.emit(2)
        assert watcher.as_scheduled(120) == [f"Critical: {FAILING}"]
        assert downloads(sim) == 1
        sim.calls.clear()
        for _ in range(5):
            watcher.emit()
            watcher.as_scheduled(40, step=20)
        assert downloads(sim) == 0

    def test_retries_that_keep_failing_cost_no_download_and_show_the_recovery(self, watcher, sim, receiver):
        receiver.fail()
        watcher.emit(2)
        assert watcher.as_scheduled(120) == [f"Critical: {FAILING}"]
        sim.calls.clear()
        watcher.as_scheduled(1500, step=60)
        receiver.mend()
        assert f"Resolved: {FAILING}" in watcher.as_scheduled(2700, step=60)
        assert downloads(sim) == 0

    def test_two_failures_among_unseen_successes_are_no_outage(self, watcher, sim, receiver):
        receiver.fail(500)
        watcher.emit(2)
        sim.advance(1)
        receiver.mend()
        watcher.emit()
        receiver.fail(500)
        assert watcher.as_scheduled(160, step=20) == [f"Warning: 2 events stuck at {SHOP}"]

    def test_many_failures_among_successes_are_an_outage(self, watcher, sim, receiver):
        watcher.turn_off("stuck")
        receiver.fail(503)
        watcher.emit(12)
        sim.advance(1)
        receiver.mend()
        watcher.emit()
        receiver.fail(503)
        assert watcher.as_scheduled(240, step=20) == [f"Critical: {SHOP} is partly failing"]

    def test_a_recovery_that_no_retry_shows_is_seen(self, watcher, sim, ish, receiver, shop):
        watcher.turn_off("owed")
        watcher.outage(receiver)
        ish.exhaust(shop)
        watcher.as_scheduled(60, step=30)
        receiver.mend()
        watcher.emit()
        assert watcher.as_scheduled(360, step=30) == [f"Resolved: {FAILING}"]

    def test_silence_is_raised_and_ended_on_time_and_never_falsely(self, fresh_watcher, shop):
        watcher = fresh_watcher
        watcher.plant_traffic(shop, range(-170, 0), lambda hour: 120 if hour < -163 else int(hour == -1))
        watcher.after(0, 60)
        for _ in range(4):
            watcher.emit()
            assert watcher.as_scheduled(1200, step=600) == []
        assert watcher.as_scheduled(2400, step=300) == [f"Warning: {SHOP} has gone silent"]
        watcher.emit()
        assert watcher.as_scheduled(900, step=60) == [f"Resolved: {SHOP} has gone silent"]


def downloads(sim):
    return sum(call.path.endswith("/deliveries") and not call.query for call in sim.calls)
