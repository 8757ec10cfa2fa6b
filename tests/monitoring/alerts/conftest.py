"""A healthy endpoint under watch, with a channel that leads to a real listener."""

from dataclasses import replace
from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.mirror.sync import schedule
from dashboard.mirror.sync.actions import run_if_due
from dashboard.monitoring.alerts import channels, dispatch, evaluation, heartbeat, policy
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.rules import Rule
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.listeners import Listener


class Watcher:
    """Does the worker's chores by hand."""

    def __init__(self, sim, mirror, listener):
        self.sim, self.mirror, self.listener = sim, mirror, listener
        self.read = 0

    def check(self):
        db.session.commit()
        evaluation.evaluate()
        self.send()

    def send(self):
        for thread in dispatch.send_due():
            thread.join()
        db.session.commit()

    def after(self, *steps):
        """Lets each number of seconds pass, with a full pass and a check after it. Returns `news()`."""
        for seconds in steps:
            self.sim.advance(seconds)
            self.mirror.sync()
            self.check()
            heartbeat.ping_if_due()
        return self.news()

    def as_scheduled(self, seconds, step=10):
        """Lets the time pass, running only the passes that the worker would. Returns `news()`."""
        for _ in range(seconds // step):
            self.sim.advance(step)
            for task_id in schedule.due_tasks():
                run_if_due(task_id)
            self.check()
        return self.news()

    def plant_traffic(self, endpoint, hours, an_hour):
        """For a range of hours that ends now."""
        start = clock.now() - timedelta(hours=hours.stop)
        for hour in hours:
            for number in range(count := an_hour(hour)):
                at = start + timedelta(hours=hour + (number + 1) / count)
                self.sim.ishtaran.add_delivery(endpoint, status=Status.DELIVERED, created_at=at)

    def news(self):
        """The titles of the notices since the last call, less the connection's name."""
        titles, self.read = self.listener.titles[self.read :], len(self.listener.notices)
        return [title.rpartition(" (")[0] for title in titles]

    @property
    def text(self):
        return self.listener.notices[-1]["message"]

    def emit(self, count=1):
        deliveries = [each for _ in range(count) for each in self.sim.ishtaran.emit()]
        self.sim.settle()
        return deliveries

    def outage(self, receiver, **how):
        """Breaks the receiver for long enough to be an alert."""
        self.sim.advance(1)
        receiver.fail(**how)
        self.emit(2)
        return self.after(1, 60)

    def recovery(self, receiver):
        receiver.mend()
        self.sim.advance(1)
        self.emit()
        self.sim.ishtaran.retry_now()
        return self.after(1)

    def run_jobs(self):
        """A job waits for the outcomes of its redeliveries, so they are attempted in the background."""
        self.sim.auto = True
        self.mirror.run_jobs()
        self.sim.auto = False

    def alert(self, rule):
        [found] = self.mirror.all(Alert, rule=Rule(rule))
        return found

    def set_thresholds(self, rule, **thresholds):
        setting = policy.current()[rule]
        policy.save({Rule(rule): replace(setting, thresholds=setting.thresholds | thresholds)}, "test")

    def turn_off(self, *rules):
        rules = {Rule(rule): policy.current()[rule] for rule in rules}
        policy.save(
            {rule: policy.Setting(False, s.severity, s.thresholds) for rule, s in rules.items()}, "test"
        )


@pytest.fixture
def listener():
    with Listener() as listening:
        yield listening


@pytest.fixture
def fresh_watcher(sim, mirror, listener):
    """Before the first import. Attempts are made in one thread, so the seed alone decides each retry's jitter."""
    sim.auto = False
    channels.add(channels.ChannelDetails(listener.url, "On call"), "test")
    return Watcher(sim, mirror, listener)


@pytest.fixture
def watcher(fresh_watcher, shop):
    fresh_watcher.emit()
    assert fresh_watcher.after(1) == []
    return fresh_watcher
