"""Plays outages on the simulator, and does the worker's part by hand."""

import csv
import io

import pytest

from dashboard.core.database import db
from dashboard.monitoring.incidents import periodic_tasks
from dashboard.monitoring.incidents.models import Incident
from tests.support.visitor import Script


class Stage:
    def __init__(self, sim, mirror, receiver):
        self.sim, self.mirror, self.receiver = sim, mirror, receiver

    def traffic(self, count, every=60, event_type="settlement.executed"):
        """Returns the deliveries to the first endpoint."""
        made = []
        for _ in range(count):
            self.sim.advance(every)
            made.append(self.sim.ishtaran.emit(event_type)[0])
            self.sim.settle()
        return made

    def outage(self, count=3, *, dead=False, mend=True, status=503):
        self.receiver.fail(status)
        failed = self.traffic(count)
        self.sim.advance(6 * 3600 if dead else 60)
        if mend:
            self.receiver.mend()
            self.traffic(1, every=1)
        return failed

    def sync(self):
        """Returns the incidents that stand, oldest first."""
        self.mirror.sync()
        periodic_tasks.run_all()
        db.session.commit()
        return sorted(self.mirror.all(Incident, withdrawn=False), key=lambda each: each.started_at)


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.text)))


@pytest.fixture
def stage(sim, mirror, receiver, shop):
    sim.auto = False
    stage = Stage(sim, mirror, receiver)
    mirror.sync()
    stage.traffic(1)
    return stage


@pytest.fixture
def script(app):
    return Script(app, "operator")
