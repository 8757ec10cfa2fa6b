"""Runs a job, for the worker or the command line: canaries first, then the rest at the chosen pace."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.errors import UserError
from dashboard.core.i18n import duration
from dashboard.core.leases import Lease, try_lease
from dashboard.ledger.models import Operation, State
from dashboard.mirror.connections.clients import provider_for
from dashboard.operations.recovery import actions, brake, eligibility, queries, queue, upkeep
from dashboard.operations.recovery.following import follow
from dashboard.operations.recovery.models import UNSENT, Halt, Item, Job, JobEndpoint, JobState, Stage
from dashboard.operations.recovery.preflight import Preflight, Trust
from dashboard.operations.recovery.sending import Sender
from dashboard.providers.errors import RateLimited

FOLLOW_SECONDS = 1.0
SHORTEST_WAIT, LONGEST_WAIT = 0.02, 1.0
LIST_WAIT = 0.2
LAST_OUTCOMES_SECONDS = 5.0
"""How long a job that has sent everything waits for outcomes. After that, sync follows them."""
PATIENCE = timedelta(minutes=5)

_ITS = Item.job_id == sa.bindparam("job_id")
_OLDEST = (Item.occurred_at, Item.target_id)
_OUT = sa.select(Item.endpoint_id).where(_ITS, Item.stage == Stage.WATCHED)
_QUEUED = sa.select(Item).where(_ITS, Item.stage == Stage.QUEUED).limit(1)
_NEXT = _QUEUED.order_by(*_OLDEST)
_UNTESTED = sa.select(JobEndpoint.endpoint_id).where(
    JobEndpoint.job_id == sa.bindparam("job_id"), ~JobEndpoint.cleared
)


def run(job_id: int, on_step: Callable[[], None] = lambda: None) -> None:
    """Returns when the job stops, when the provider asks for a long wait, or at once if another has it."""
    with try_lease(f"job:{job_id}") as lease:
        if lease is None:
            return
        job = db.session.get_one(Job, job_id)
        try:
            _send_all(job, lease, on_step)
        except RateLimited:
            db.session.rollback()
        except UserError as refusal:
            db.session.rollback()
            actions.halt(job, Halt.PROVIDER, str(refusal))
        if job.state is JobState.CANCELLED:
            queue.release(job)


def _send_all(job: Job, lease: Lease, on_step: Callable[[], None]) -> None:
    while queue.enlist_batch(job):
        db.session.commit()
        lease.keep()
    _leave_inactive_endpoints(job)
    if job.state is not JobState.RUNNING:
        return
    with provider_for(job.connection, lease) as provider:
        runner = Runner(job, Sender(job, provider, lease, Preflight(provider, lease)))
        while runner.step():
            lease.keep()
            on_step()


def _leave_inactive_endpoints(job: Job) -> None:
    """A redelivery can only go to its own endpoint, so a job with nothing else to send ends."""
    for job_endpoint in [each for each in job.job_endpoints if not each.closed]:
        if reason := eligibility.endpoint_obstacle(job_endpoint.endpoint):
            queue.close_lane(job, job_endpoint, reason)
            if not queries.has_items(job, UNSENT):
                actions.finish(job)
    db.session.commit()


class Runner:
    """It holds only timing and what it has read. All that matters is in the database."""

    def __init__(self, job: Job, sender: Sender) -> None:
        self.job = job
        self.sender = sender
        self.resumes = job.resumes
        self.next_send = self.next_follow = 0.0
        self.waiting_since: tuple[datetime, float] | None = None

    def step(self) -> bool:
        job = self.job
        if time.monotonic() >= self.next_follow:
            _leave_inactive_endpoints(job)
            follow(job, self.sender)
            self.next_follow = time.monotonic() + FOLLOW_SECONDS
        if job.state is not JobState.RUNNING:
            return False
        if job.resumes != self.resumes:
            self.resumes, self.waiting_since = job.resumes, None
            self.sender.preflight.forget()
        if time.monotonic() < self.next_send:
            _rest(min(self.next_send - time.monotonic(), LONGEST_WAIT))
        elif choice := self._choose():
            self._send(*choice)
        else:
            self._wait()
        return True

    def _choose(self) -> tuple[Item, bool] | None:
        """The next item, and whether it is a canary. None while outcomes must be awaited."""
        job = {"job_id": self.job.id}
        out = db.session.scalars(_OUT, job).all()
        if len(out) >= brake.WINDOW:
            return None
        untested = db.session.scalars(_UNTESTED, job).all()
        if idle := [endpoint_id for endpoint_id in untested if endpoint_id not in out]:
            candidates = _QUEUED.where(Item.endpoint_id.in_(idle)).order_by(Item.tried_before, *_OLDEST)
            if canary := db.session.scalar(candidates, job):
                return canary, True
            self._clear(idle)
        if len(idle) < len(untested):
            return None
        item = db.session.scalar(_NEXT, job)
        return (item, False) if item else None

    def _clear(self, endpoint_ids: list[int]) -> None:
        """Lanes with nothing left to send need no canary, and are not searched for one again."""
        for job_endpoint in self.job.job_endpoints:
            job_endpoint.cleared = job_endpoint.cleared or job_endpoint.endpoint_id in endpoint_ids
        db.session.commit()

    def _send(self, item: Item, canary: bool) -> None:
        self.waiting_since = None
        trust = self.sender.prepare(item)
        self._show_waiting(trust is Trust.WAIT)
        turn = time.monotonic() + 1 / self.job.per_second
        if trust is Trust.WAIT:
            _rest(LIST_WAIT)
        elif self.sender.send(item, trust, canary=canary):
            self.next_send = turn

    def _show_waiting(self, waiting: bool) -> None:
        if self.job.awaiting_list != waiting:
            running = sa.update(Job).filter_by(id=self.job.id, state=JobState.RUNNING)
            changed_rows(running.values(awaiting_list=waiting))
            db.session.commit()

    def _wait(self) -> None:
        self.waiting_since = since, stopwatch = self.waiting_since or (clock.now(), time.monotonic())
        waited = time.monotonic() - stopwatch
        if queries.has_items(self.job, [Stage.QUEUED]):
            if max(clock.now() - since, timedelta(seconds=waited)) > PATIENCE:
                note = f"No first outcome was seen for {duration(PATIENCE)}, so nothing more was sent."
                actions.halt(self.job, Halt.NO_OUTCOME, note)
        elif self._all_answered() and (waited > LAST_OUTCOMES_SECONDS or not self._watching()):
            actions.finish(self.job)
        if waited > SHORTEST_WAIT:
            upkeep.close_overdue_calls()
        _rest(min(max(waited / 2, SHORTEST_WAIT), LONGEST_WAIT))
        self.next_follow = 0

    def _watching(self) -> bool:
        return queries.has_items(self.job, [Stage.WATCHED])

    def _all_answered(self) -> bool:
        unanswered = sa.select(Item.target_id).join(Operation).where(Operation.state == State.IN_FLIGHT)
        return not db.session.scalar(
            unanswered.where(Item.job_id == self.job.id, Item.stage == Stage.WATCHED)
        )


def _rest(seconds: float) -> None:
    db.session.commit()
    time.sleep(max(seconds, 0))
