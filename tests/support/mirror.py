"""Drives the worker's side of the app by hand, and looks into its database."""

from datetime import UTC, datetime

import sqlalchemy as sa

from dashboard.audit.models import Entry
from dashboard.core.database import db
from dashboard.core.leases import Lease, LeaseRecord
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Operation
from dashboard.ledger.policies import DEADLINE
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import schedule
from dashboard.mirror.sync.actions import run_if_due, run_now, sync_everything
from dashboard.mirror.sync.models import PassKind
from dashboard.monitoring.health.situation import Situation
from dashboard.operations.recovery import actions, previews, runner
from dashboard.operations.recovery import queries as jobs
from dashboard.operations.recovery.models import Purpose
from dashboard.operations.rotation import rotating

ACTOR = "operator@example.com"


def calls(sim, pattern, method="POST"):
    """The provider calls whose path holds `pattern`."""
    return [call for call in sim.calls if call.method == method and pattern in call.path]


class Mirror:
    """Arguments named `remote` are the simulator's objects. Every read is fresh."""

    def __init__(self, app):
        self.app = app

    @property
    def connection(self):
        db.session.commit()
        return connections.live()[0]

    def sync(self):
        """A full pass of everything."""
        db.session.commit()
        return [done for connection in connections.live() for done in sync_everything(connection)]

    def quick(self):
        return run_now(self.connection, PassKind.QUICK)

    def run_due_passes(self):
        """What the worker would do just now."""
        db.session.commit()
        for task_id in schedule.due_tasks():
            run_if_due(task_id)

    def run_jobs(self):
        db.session.commit()
        for job_id in jobs.needing_a_runner():
            runner.run(job_id)

    def click_redeliver(self, remote):
        return actions.redeliver(self.delivery(remote), ACTOR)

    def preview(self, purpose=Purpose.REDELIVER, **filters):
        db.session.commit()
        return previews.by_filter(Filter(filters.items(), FOR_DEAD_LETTERS), purpose, ACTOR)

    def start_job(self, per_second=1000, **filters):
        actions.start(job := self.preview(**filters), ACTOR, per_second)
        return job

    def rotate(self, remote):
        cutover = rotating.begin(self.endpoint(remote), ACTOR)
        rotating.prepare(cutover, leaked=False, checks=rotating.checks_for(cutover))
        rotating.rotate_now(cutover, ACTOR)
        return cutover

    def take_lease(self, name):
        return Lease(name).take()

    def skip_the_waits(self, of_calls=True):
        """Every lease, and every call in flight, would time out by itself within two minutes."""
        long_ago = datetime.now(UTC) - DEADLINE
        for name in db.session.scalars(sa.select(LeaseRecord.name)).all():
            db.session.execute(sa.update(LeaseRecord).filter_by(name=name).values(expires_at=long_ago))
            db.session.commit()
        for call in operations.in_flight() if of_calls else []:
            db.session.execute(sa.update(Operation).filter_by(id=call.id).values(claimed_at=long_ago))
            db.session.commit()
        db.session.commit()

    def all(self, model, **by):
        db.session.commit()
        return db.session.scalars(
            sa.select(model).filter_by(**by).order_by(*model.__table__.primary_key)
        ).all()

    def endpoint(self, remote):
        [found] = self.all(Endpoint, provider_id=remote.id)
        return found

    def delivery(self, remote):
        [found] = self.all(Delivery, provider_id=remote.id)
        return found

    def chain(self, remote):
        return dead_letters.containing(self.delivery(remote))

    def audit(self, action):
        return self.all(Entry, action=action)

    def situation(self):
        return Situation(self.connection)

    def finding_kinds(self):
        return [finding.kind for finding in self.situation().findings]
