"""What has become of each item of a job, and how long the rest will take."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import aliased, contains_eager, joinedload

from dashboard import settings
from dashboard.core.database import BATCH, db
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.deliveries import lookup
from dashboard.mirror.deliveries.models import UNRESOLVED, Chain, ChainState, Delivery, ErrorText
from dashboard.operations.recovery import queries
from dashboard.operations.recovery.models import (
    UNSENT,
    Choice,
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
    UNDECIDED = "undecided"
    """A replay's preview offers it as uncertain."""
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
OF_SENDING = [each for each in ItemOutcome if each not in ("undecided", "dismissed", "undone", "lapsed")]
"""Those that an item of a redelivery or a replay can have once it has started."""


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
    counts: Counter[ItemOutcome] = field(default_factory=Counter)
    reasons: dict[ItemOutcome, str] = field(default_factory=dict)
    """For each outcome that has any, the reason of one of its items."""
    left_out: int = 0
    rate_limited_until: datetime | None = field(init=False)

    def __post_init__(self) -> None:
        self.rate_limited_until = queries.rate_limited_until(self.job)

    @property
    def sent(self) -> int:
        return sum(self.counts[each] for each in SENT)

    @property
    def time_left(self) -> timedelta:
        return time_for(self.job, self.counts[ItemOutcome.QUEUED])

    @property
    def problem(self) -> str | None:
        return next((self.reasons[each] for each in TROUBLED if each in self.reasons), None)

    @property
    def outcome(self) -> JobOutcome:
        job, counts = self.job, self.counts
        if job.is_being_carried_out:
            return JobOutcome.RUNNING
        if job.purpose is Purpose.DISMISS:
            if job.state is JobState.CANCELLED or (
                counts[ItemOutcome.UNDONE] and not counts[ItemOutcome.DISMISSED]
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
                if self.sent or counts[ItemOutcome.UNCONFIRMED]
                else JobOutcome.NOTHING_SENT
            )
        )

    def _if_all(self, outcome: JobOutcome, *wanted: ItemOutcome) -> JobOutcome | None:
        """The outcome, if everything that was asked for has one of the wanted outcomes."""
        return (
            outcome if sum(self.counts[each] for each in wanted) == self.job.total + self.left_out else None
        )


def time_for(job: Job, count: int) -> timedelta:
    """How long that many take. A redelivery needs two requests of the budget: to send it, and to see its outcome."""
    fastest = math.inf if job.is_replay else settings.current().requests_per_second / 2
    return timedelta(seconds=math.ceil(count / min(job.per_second, fastest)))


_made = aliased(Delivery)
_STILL_DISMISSED = sa.exists().where(
    Job.id == Item.job_id,
    Chain.head_id == Item.target_id,
    Chain.dismissal_id == Job.dismissal_id,
    Chain.state == ChainState.DISMISSED,
)
_OUTCOME = sa.case(
    (Item.stage.in_(UNSENT), ItemOutcome.QUEUED.value),
    (Item.stage == Stage.UNDECIDED, ItemOutcome.UNDECIDED.value),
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
    (Operation.kind == Kind.REPLAY, ItemOutcome.RECOVERED.value),
    (_made.status == DeliveryStatus.DELIVERED, ItemOutcome.RECOVERED.value),
    (
        _made.status.in_([DeliveryStatus.DEAD_LETTER, DeliveryStatus.CANCELLED]),
        ItemOutcome.FAILED_AGAIN.value,
    ),
    (_made.failed_at.is_not(None), ItemOutcome.RETRYING.value),
    else_=ItemOutcome.AWAITED.value,
)
_REASONS = (sa.func.max(sa.func.coalesce(Item.note, Operation.error)), sa.func.max(ErrorText.text))
"""Ours and the receiver's. They stay apart, so that a receiver's text is never read as a message."""
_WITH_CALLS = (
    sa.outerjoin(Item, Operation)
    .outerjoin(_made, made_by_call(_made))
    .outerjoin(ErrorText, (ErrorText.id == _made.error_id) & _made.failed_at.is_not(None))
)


def progress(job: Job) -> Progress:
    return progress_of([job])[0]


def progress_of(jobs: Collection[Job]) -> list[Progress]:
    found = {job.id: Progress(job) for job in jobs}
    counts = db.session.execute(
        sa.select(Item.job_id, _OUTCOME.label("outcome"), sa.func.count(), *_REASONS)
        .select_from(_WITH_CALLS)
        .where(Item.job_id.in_(found))
        .group_by(Item.job_id, "outcome")
    )
    for job_id, outcome, count, ours, theirs in counts:
        found[job_id].counts[ItemOutcome(outcome)] = count
        if reason := ours or theirs:
            found[job_id].reasons[ItemOutcome(outcome)] = str(reason)
    omitted = sa.select(Omission.job_id, sa.func.sum(Omission.size)).where(Omission.job_id.in_(found))
    for job_id, size in db.session.execute(omitted.group_by(Omission.job_id)):
        found[job_id].left_out = size
    for each in found.values():
        if not each.job.finished_at and (packed := each.job.total - each.counts.total()) > 0:
            each.counts[ItemOutcome.QUEUED] += packed
    return list(found.values())


def items(
    job: Job, wanted: Collection[ItemOutcome], limit: int | None = None
) -> Iterator[tuple[Item, ItemOutcome]]:
    rows = db.session.execute(
        sa.select(Item, _OUTCOME)
        .select_from(_WITH_CALLS)
        .options(joinedload(Item.target), contains_eager(Item.operation))
        .options(joinedload(Item.event), joinedload(Item.replay))
        .options(contains_eager(Item.made.of_type(_made)))
        .where(Item.job_id == job.id, _OUTCOME.in_([each.value for each in wanted]))
        .order_by(Item.occurred_at, Item.id)
        .limit(limit)
        .execution_options(yield_per=BATCH)
    )
    return ((item, ItemOutcome(each)) for item, each in rows)


def count_dismissed(jobs: Collection[Job]) -> dict[int, int]:
    """How many dead letters each dismissal among these closed. It passes over those that changed after its preview."""
    totals = {job.id: job.total for job in jobs if job.purpose is Purpose.DISMISS}
    passed_over = sa.select(Item.job_id, sa.func.count()).filter_by(stage=Stage.SKIPPED).group_by(Item.job_id)
    skipped = dict(db.session.execute(passed_over.where(Item.job_id.in_(totals))).all()) if totals else {}
    return {key: total - skipped.get(key, 0) for key, total in totals.items()}


def count_unresolved(job: Job) -> int:
    """How many of the job's chains are unresolved, whatever has happened to them since."""
    chosen = Choice if job.is_replay else Item
    query = (
        sa.select(sa.func.count())
        .select_from(chosen)
        .join(Delivery)
        .join(Chain, lookup.in_its_chain(Delivery))
    )
    return db.session.scalar(query.where(chosen.job_id == job.id, Chain.state.in_(UNRESOLVED))) or 0
