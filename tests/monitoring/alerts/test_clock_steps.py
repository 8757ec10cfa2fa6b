"""What was stored while the clock ran an hour fast puts nothing off once the clock is right."""

from contextlib import contextmanager
from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.monitoring.alerts import actions, heartbeat
from dashboard.simulator import Fault
from tests.support.listeners import Listener

FAILING = "shop.example.com/hooks is failing"


@pytest.fixture
def fast_clock(sim, monkeypatch):
    @contextmanager
    def running():
        with monkeypatch.context() as patch:
            patch.setattr(clock, "source", lambda: sim.clock.now() + timedelta(hours=1))
            yield

    return running


def test_a_check_from_the_future_does_not_vouch_for_the_rules(watcher, fast_clock, viewer):
    with fast_clock():
        watcher.after(1)
    assert "The rules are not being checked" in viewer.get("/alerts").text


def test_a_suspicion_from_the_future_still_becomes_an_alert(watcher, sim, fast_clock):
    sim.faults.add(Fault.ERROR, path="webhook", times=None)
    with fast_clock():
        watcher.after(1)
    assert watcher.after(1, 120) == ["Critical: Sync is down"]


def test_the_reminder_and_the_recovery_come_on_time(watcher, receiver, fast_clock):
    with fast_clock():
        watcher.outage(receiver)
    assert watcher.after(1, 1800) == [f"Critical: {FAILING}"]
    with fast_clock():
        watcher.recovery(receiver)
    assert watcher.after(1, 180) == [f"Resolved: {FAILING}"]


def test_a_mute_lasts_as_long_as_was_asked(watcher, receiver, fast_clock):
    watcher.outage(receiver)
    with fast_clock():
        actions.mute(watcher.alert("failing"), 30, "test")
    assert watcher.after(0, 1799) == []
    assert watcher.after(1) == [f"Critical: {FAILING}"]


@pytest.mark.parametrize("status", [503, 400])
def test_a_notice_does_not_wait_an_hour_for_its_retry(watcher, receiver, fast_clock, status):
    watcher.listener.status = status
    with fast_clock():
        watcher.outage(receiver)
    watcher.listener.status = 200
    assert watcher.after(1) == [f"Critical: {FAILING}"]


def test_the_heartbeat_goes_on(watcher, fast_clock):
    with Listener() as monitor:
        heartbeat.set_url(f"http://{monitor.host}/", "test")
        with fast_clock():
            watcher.after(1)
        watcher.after(1, 30, 30)
    assert len(monitor.paths) == 3
