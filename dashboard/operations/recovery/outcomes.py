"""What has become of each dead letter of a job, and how long the rest will take."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property

import sqlalchemy as sa
from sqlalchemy.orm import aliased, contains_eager, joinedload

from dashboard import settings
from dashboard.core.database import BATCH, db
from dashboard.ledger.models import Operation, State
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.models import OWED, Chain, ChainState, Delivery, ErrorText
from dashboard.operations.recovery import queries
from dashboard.operations.recovery.models import (
    UNSENT,
    Item,
    Job,
    JobState,
    Omission,
    Purpose,
    Stage,
    made_by_call,
)
from dashboard.providers.values import DeliveryStatus


class ItemOutcome(StrEnum):
    """Each item of a job has exactly one."""

    RECOVERED = "recovered"
    AWAITED = "awaited"
    RETRYING = "retrying"
    FAILED_AGAIN = "failed_again"
    UNCONFIRMED = "unconfirmed"
    REFUSED = "refused"
    HELD = "held"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"
    QUEUED = "queued"
    DISMISSED = "dismissed"
    UNDONE = "undone"
    LAPSED = "lapsed"
    """It was dismissed, and has moved on since: someone redelivered it elsewhere, for example."""


SENT = (ItemOutcome.RECOVERED, ItemOutcome.AWAITED, ItemOutcome.RETRYING, ItemOutcome.FAILED_AGAIN)
TROUBLED = (
    ItemOutcome.UNCONFIRMED,
    ItemOutcome.HELD,
    ItemOutcome.REFUSED,
    ItemOutcome.FAILED_AGAIN,
    ItemOutcome.RETRYING,
    ItemOutcome.SKIPPED,
)
OF_DISMISSALS = (ItemOutcome.DISMISSED, ItemOutcome.UNDONE, ItemOutcome.LAPSED)


class JobOutcome(StrEnum):
    """A whole job in a word. It says more than the state: a job is done once it has nothing left to send."""

    RUNNING = "running"
    WAITING = "waiting"
    PAUSED = "paused"
    CANCELLED = "cancelled"
    DELIVERED = "delivered"
    SENT = "sent"
    """Everything was sent, and nothing has failed, but some outcomes are not known yet."""
    INCOMPLETE = "incomplete"
    NOTHING_SENT = "nothing_sent"
    DISMISSED = "dismissed"
    UNDONE = "undone"


@dataclass
class Progress:
    job: Job
    fates: Counter[ItemOutcome] = field(default_factory=Counter)
    reasons: dict[ItemOutcome, str] = field(default_factory=dict)
    """For each fate that has any, the reason of one of its items."""
    left_out: int = 0

    @property
    def sent(self) -> int:
        return sum(self.fates[fate] for fate in SENT)

    @property
    def time_left(self) -> timedelta:
        return time_for(self.fates[ItemOutcome.QUEUED], self.job.per_second)

    @property
    def problem(self) -> str | None:
        return next((self.reasons[fate] for fate in TROUBLED if fate in self.reasons), None)

    @cached_property
    def rate_limited_until(self) -> datetime | None:
        return queries.rate_limited_until(self.job)

    @property
    def outcome(self) -> JobOutcome:
        job, fates = self.job, self.fates
        if job.purpose is Purpose.DISMISS:
            if job.state is JobState.CANCELLED or (
                fates[ItemOutcome.UNDONE] and not fates[ItemOutcome.DISMISSED]
            ):
                return JobOutcome.UNDONE
            return self._if_all(JobOutcome.DISMISSED, ItemOutcome.DISMISSED) or JobOutcome.INCOMPLETE
        if job.state is JobState.RUNNING:
            return JobOutcome.WAITING if job.awaiting_list or self.rate_limited_until else JobOutcome.RUNNING
        if job.state is not JobState.DONE:
            return JobOutcome(job.state)
        return (
            self._if_all(JobOutcome.DELIVERED, ItemOutcome.RECOVERED)
            or self._if_all(JobOutcome.SENT, ItemOutcome.RECOVERED, ItemOutcome.AWAITED)
            or (
                JobOutcome.INCOMPLETE
                if self.sent or fates[ItemOutcome.UNCONFIRMED]
                else JobOutcome.NOTHING_SENT
            )
        )

    def _if_all(self, outcome: JobOutcome, *fates: ItemOutcome) -> JobOutcome | None:
        """The outcome, if everything that was asked for has one of these fates."""
        return outcome if sum(self.fates[fate] for fate in fates) == self.job.total + self.left_out else None


def time_for(count: int, per_second: float) -> timedelta:
    """Each redelivery takes two requests of the budget: one to send it, and one to see its outcome."""
    return timedelta(seconds=count / min(per_second, settings.current().requests_per_second / 2))


_made = aliased(Delivery)
_STILL_DISMISSED = sa.exists().where(
    Job.id == Item.job_id,
    Chain.head_id == Item.target_id,
    Chain.dismissal_id == Job.dismissal_id,
    Chain.state == ChainState.DISMISSED,
)
_FATE = sa.case(
    (Item.stage.in_(UNSENT), ItemOutcome.QUEUED.value),
    (Item.stage == Stage.SKIPPED, ItemOutcome.SKIPPED.value),
    (Item.stage == Stage.CANCELLED, ItemOutcome.CANCELLED.value),
    (Item.stage == Stage.HELD, ItemOutcome.HELD.value),
    (Item.stage == Stage.UNDONE, ItemOutcome.UNDONE.value),
    (
        Item.operation_id.is_(None),
        sa.case((_STILL_DISMISSED, ItemOutcome.DISMISSED.value), else_=ItemOutcome.LAPSED.value),
    ),
    (Operation.state == State.IN_FLIGHT, ItemOutcome.QUEUED.value),
    (Operation.state == State.UNKNOWN, ItemOutcome.UNCONFIRMED.value),
    (Operation.state == State.FAILED, ItemOutcome.REFUSED.value),
    (_made.status == DeliveryStatus.DELIVERED, ItemOutcome.RECOVERED.value),
    (
        _made.status.in_([DeliveryStatus.DEAD_LETTER, DeliveryStatus.CANCELLED]),
        ItemOutcome.FAILED_AGAIN.value,
    ),
    (_made.failed_at.is_not(None), ItemOutcome.RETRYING.value),
    else_=ItemOutcome.AWAITED.value,
)
_REASON = sa.func.coalesce(Item.note, Operation.error, ErrorText.text)
_OUTCOMES = (
    sa.outerjoin(Item, Operation)
    .outerjoin(_made, made_by_call(_made))
    .outerjoin(ErrorText, (ErrorText.id == _made.error_id) & _made.failed_at.is_not(None))
)


def progress(job: Job) -> Progress:
    return progress_of([job])[0]


def progress_of(jobs: Collection[Job]) -> list[Progress]:
    found = {job.id: Progress(job) for job in jobs}
    counts = db.session.execute(
        sa.select(Item.job_id, _FATE.label("fate"), sa.func.count(), sa.func.max(_REASON))
        .select_from(_OUTCOMES)
        .where(Item.job_id.in_(found))
        .group_by(Item.job_id, "fate")
    )
    for job_id, fate, count, reason in counts:
        found[job_id].fates[ItemOutcome(fate)] = count
        if reason:
            found[job_id].reasons[ItemOutcome(fate)] = reason
    omitted = sa.select(Omission.job_id, sa.func.sum(Omission.size)).where(Omission.job_id.in_(found))
    for job_id, size in db.session.execute(omitted.group_by(Omission.job_id)):
        found[job_id].left_out = size
    return list(found.values())


def items(
    job: Job, fates: Collection[ItemOutcome], limit: int | None = None
) -> Iterator[tuple[Item, ItemOutcome]]:
    rows = db.session.execute(
        sa.select(Item, _FATE)
        .select_from(_OUTCOMES)
        .options(joinedload(Item.target), contains_eager(Item.operation))
        .options(contains_eager(Item.made.of_type(_made)))
        .where(Item.job_id == job.id, _FATE.in_([fate.value for fate in fates]))
        .order_by(Item.occurred_at)
        .limit(limit)
        .execution_options(yield_per=BATCH)
    )
    return ((item, ItemOutcome(fate)) for item, fate in rows)


def still_owed(job: Job) -> int:
    """Of the job's chains, whatever has happened to them since."""
    query = (
        sa.select(sa.func.count())
        .select_from(Item)
        .join(Delivery)
        .join(Chain, dead_letters.contains(Delivery))
    )
    return db.session.scalar(query.where(Item.job_id == job.id, Chain.state.in_(OWED))) or 0
