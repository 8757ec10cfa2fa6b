"""Runs a job, for the worker or the command line: canaries first, then the rest at the chosen pace.

How an item is sent is up to the `Sender` of the job's purpose.
"""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.errors import UserError
from dashboard.core.leases import Lease, try_lease
from dashboard.core.transactions import stop_reading, transaction
from dashboard.ledger import crashes
from dashboard.ledger.models import Operation, State
from dashboard.mirror.replays import coverage
from dashboard.operations.recovery import (
    brake,
    dismissing,
    eligibility,
    first_outcomes,
    intents,
    messages,
    packing,
    queries,
    sending,
    transitions,
)
from dashboard.operations.recovery.models import (
    UNSENT,
    Item,
    Job,
    JobEndpoint,
    JobState,
    PauseReason,
    Purpose,
    Stage,
    lease_name,
)
from dashboard.operations.recovery.replay import planning
from dashboard.operations.recovery.sender import Halt, Sender
from dashboard.operations.recovery.senders import SENDERS
from dashboard.providers.errors import RateLimited

FOLLOW_SECONDS = 0.5
CATCH_UP_SECONDS = 1.0
"""Reading a list or outcomes holds up the sends. A job makes up for this much of that."""
SHORTEST_WAIT, LONGEST_WAIT = 0.02, 1.0
SENDER_WAIT = 0.2
LAST_OUTCOMES_SECONDS = 5.0
"""How long a job that has sent everything waits for outcomes. After that, sync follows them."""
PATIENCE = timedelta(minutes=5)

_ITS = Item.job_id == sa.bindparam("job_id")
_OLDEST = (Item.occurred_at, Item.id)
_OUT = sa.select(Item.endpoint_id).where(_ITS, Item.stage == Stage.WATCHED)
_NEXT = sa.select(Item).where(_ITS, Item.stage == sa.bindparam("stage")).order_by(*_OLDEST).limit(1)
_UNTESTED = sa.select(JobEndpoint.endpoint_id).where(
    JobEndpoint.job_id == sa.bindparam("job_id"), ~JobEndpoint.cleared
)


def run(job_id: int, on_step: Callable[[], None] = lambda: None) -> None:
    """Run a job until it stops, or is asked for a long wait. Returns at once if another process has it.

    Of a replay that has not been started, it works out the rest of the preview. Of a dismissal, it does the rest.
    """
    with try_lease(lease_name(job_id)) as lease:
        if lease is None:
            return
        job = db.session.get_one(Job, job_id)
        if job.state is JobState.PREVIEW:
            planning.go_on(job, lease)
            return
        if job.purpose is Purpose.DISMISS:
            dismissing.go_on(job, lease)
            return
        try:
            _send_all(job, lease, on_step)
        except RateLimited:
            stop_reading()
        except UserError as refusal:
            why = refusal.why if isinstance(refusal, Halt) else PauseReason.PROVIDER
            with transaction():
                transitions.halt(job, why, refusal.message)
        while job.state is JobState.PAUSED and _queue_more(job):  # It keeps all its chains queued.
            lease.keep()
        if job.state is JobState.CANCELLED:
            intents.release(job)


def _send_all(job: Job, lease: Lease, on_step: Callable[[], None]) -> None:
    intents.settle_undecided(job)
    _leave_unusable_endpoints(job)
    while job.state is JobState.RUNNING and not queries.receiver_wait(job):
        with SENDERS[job.purpose].open(job, lease) as sender:
            runner = Runner(job, sender)
            while runner.step():
                lease.keep()
                on_step()


def _queue_more(job: Job) -> bool:
    return packing.unpack_one(job) or intents.record_batch(job)


def _leave_unusable_endpoints(job: Job) -> None:
    """Skip the items of each endpoint that the sender cannot serve. A job with no others ends."""
    for job_endpoint in [each for each in job.job_endpoints if not each.closed]:
        if reason := eligibility.endpoint_obstacle(job.purpose, job_endpoint.endpoint):
            intents.close_endpoint(job, job_endpoint, reason)
            with transaction():
                if not queries.has_unsent(job):
                    transitions.finish(job)
    stop_reading()


class Runner:
    """One stretch of a job, until it stops or is resumed. It holds only timing: all that matters is in the database."""

    def __init__(self, job: Job, sender: Sender) -> None:
        self.job = job
        self.sender = sender
        self.resumes = job.resumes
        self.next_send = self.next_follow = 0.0
        self.waiting_since: tuple[datetime, float] | None = None
        self.sent_a_canary: bool | None = None
        """What its last send was."""
        self.recording = True
        """Some items may have no intent yet. They get theirs between the sends, so that the first waits for none."""

    def step(self) -> bool:
        """Send one item, or wait a moment. False once the stretch is over."""
        job = self.job
        if time.monotonic() >= self.next_follow:
            _leave_unusable_endpoints(job)
            first_outcomes.follow(job, self.sender)
            if self.next_send:  # A job that never has time to pass must queue its chains too.
                self._record_more()
            self.next_follow = time.monotonic() + FOLLOW_SECONDS
        if job.state is not JobState.RUNNING or job.resumes != self.resumes:
            return False
        if time.monotonic() < self.next_send:
            self._pass_time(min(self.next_send - time.monotonic(), LONGEST_WAIT))
        elif choice := self._choose():
            self._send(*choice)
        else:
            self._wait()
        return True

    def _pass_time(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while self._record_more() and time.monotonic() < until:
            pass
        _rest(until - time.monotonic())

    def _record_more(self) -> bool:
        self.recording = self.recording and _queue_more(self.job)
        return self.recording

    def _choose(self) -> tuple[Item, bool] | None:
        """The next item, and whether it is a canary. None while outcomes must be awaited."""
        job = {"job_id": self.job.id}
        packed = self.recording and packing.first_left(self.job)  # First, in case another is unpacking.
        out = db.session.scalars(_OUT, job).all()
        if len(out) >= brake.WINDOW:
            return None
        untested = db.session.scalars(_UNTESTED, job).all()
        if idle := [endpoint_id for endpoint_id in untested if endpoint_id not in out]:
            candidates = _NEXT.where(Item.endpoint_id.in_(idle))
            if canary := self._oldest(candidates.where(~Item.tried_before)) or self._oldest(candidates):
                return canary, True
        if packed:
            return None
        if idle:
            self._clear(idle)
        if len(idle) < len(untested):
            return None
        item = self._oldest(_NEXT)
        return (item, False) if item else None

    def _oldest(self, query: sa.Select[Item]) -> Item | None:
        stages = UNSENT if self.recording else [Stage.QUEUED]
        found = (db.session.scalar(query, {"job_id": self.job.id, "stage": stage}) for stage in stages)
        return min(filter(None, found), key=lambda item: (item.occurred_at, item.id), default=None)

    @transaction()
    def _clear(self, endpoint_ids: list[int]) -> None:
        """Mark the endpoints that have nothing left to send, so that they are not searched for a canary again."""
        for job_endpoint in self.job.job_endpoints:
            job_endpoint.cleared = job_endpoint.cleared or job_endpoint.endpoint_id in endpoint_ids

    def _send(self, item: Item, canary: bool) -> None:
        self.waiting_since = None
        if item.stage is Stage.CHOSEN:
            intents.record_batch(self.job, item.endpoint_id)
            return
        ready = self.sender.prepare(item)
        self._show_waiting(not ready)
        # The wait for the canaries is not made up for.
        behind = CATCH_UP_SECONDS if canary == self.sent_a_canary else 0
        turn = max(self.next_send, time.monotonic() - behind) + 1 / self.job.per_second
        if not ready:
            self._pass_time(SENDER_WAIT)
        elif sending.send(self.job, item, self.sender, canary=canary):
            self.next_send, self.sent_a_canary = turn, canary

    def _show_waiting(self, waiting: bool) -> None:
        if self.job.awaiting_list != waiting:
            with transaction():
                running = sa.update(Job).filter_by(id=self.job.id, state=JobState.RUNNING)
                changed_rows(running.values(awaiting_list=waiting))

    def _wait(self) -> None:
        """Wait for outcomes. The job pauses if none comes, and ends once there is nothing left to wait for."""
        self.waiting_since = since, stopwatch = self.waiting_since or (clock.now(), time.monotonic())
        waited = time.monotonic() - stopwatch
        with transaction():
            if queries.has_unsent(self.job):
                if max(clock.now() - since, timedelta(seconds=waited)) > PATIENCE:
                    transitions.halt(self.job, PauseReason.NO_OUTCOME, messages.no_outcome(PATIENCE))
            elif self._all_answered() and (waited > LAST_OUTCOMES_SECONDS or not self._watching()):
                transitions.finish(self.job)
        if waited > SHORTEST_WAIT:
            crashes.close_overdue(coverage.following)
        self._pass_time(min(max(waited / 2, SHORTEST_WAIT), LONGEST_WAIT))
        self.next_follow = 0

    def _watching(self) -> bool:
        return queries.has_items(self.job, [Stage.WATCHED])

    def _all_answered(self) -> bool:
        unanswered = sa.select(Item.id).join(Operation).where(Operation.state == State.IN_FLIGHT)
        return not db.session.scalar(
            unanswered.where(Item.job_id == self.job.id, Item.stage == Stage.WATCHED)
        )


def _rest(seconds: float) -> None:
    stop_reading()
    time.sleep(max(seconds, 0))
