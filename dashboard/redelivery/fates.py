"""What has become of each dead letter of a job, and how long the rest will take."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import aliased, joinedload

from dashboard import settings
from dashboard.core.database import BATCH, db
from dashboard.deliveries import dead_letters
from dashboard.deliveries.models import OWED, Chain, Delivery
from dashboard.operations.models import Operation, State
from dashboard.providers.values import DeliveryStatus
from dashboard.redelivery.models import UNSENT, Item, Job, Stage


class Fate(StrEnum):
    """Each item of a job has exactly one."""

    RECOVERED = "recovered"
    AWAITED = "awaited"
    RETRYING = "retrying"
    FAILED_AGAIN = "failed_again"
    UNCONFIRMED = "unconfirmed"
    REFUSED = "refused"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"
    QUEUED = "queued"
    DISMISSED = "dismissed"


SENT = (Fate.RECOVERED, Fate.AWAITED, Fate.RETRYING, Fate.FAILED_AGAIN)


@dataclass(frozen=True)
class Progress:
    job: Job
    fates: Counter[Fate]

    @property
    def sent(self) -> int:
        return sum(self.fates[fate] for fate in SENT)

    @property
    def time_left(self) -> timedelta:
        return time_for(self.fates[Fate.QUEUED], self.job.per_second)


def time_for(count: int, per_second: float) -> timedelta:
    """Each redelivery takes two requests of the budget: one to send it, and one to see its outcome."""
    return timedelta(seconds=count / min(per_second, settings.current().requests_per_second / 2))


def made_by_call(delivery: type[Delivery]) -> sa.ColumnElement[bool]:
    """Joins an operation to the delivery that it made."""
    return (delivery.provider_id == Operation.result) & (delivery.connection_id == Operation.connection_id)


_made = aliased(Delivery)
_FATE = sa.case(
    (Item.stage.in_(UNSENT), Fate.QUEUED.value),
    (Item.stage == Stage.SKIPPED, Fate.SKIPPED.value),
    (Item.stage == Stage.CANCELLED, Fate.CANCELLED.value),
    (Item.operation_id.is_(None), Fate.DISMISSED.value),
    (Operation.state == State.IN_FLIGHT, Fate.QUEUED.value),
    (Operation.state == State.UNKNOWN, Fate.UNCONFIRMED.value),
    (Operation.state == State.FAILED, Fate.REFUSED.value),
    (_made.status == DeliveryStatus.DELIVERED, Fate.RECOVERED.value),
    (_made.status.in_([DeliveryStatus.DEAD_LETTER, DeliveryStatus.CANCELLED]), Fate.FAILED_AGAIN.value),
    (_made.failed_at.is_not(None), Fate.RETRYING.value),
    else_=Fate.AWAITED.value,
)
_OUTCOMES = sa.outerjoin(Item, Operation).outerjoin(_made, made_by_call(_made))


def progress(job: Job) -> Progress:
    query = (
        sa.select(_FATE.label("fate"), sa.func.count()).select_from(_OUTCOMES).where(Item.job_id == job.id)
    )
    return Progress(
        job, Counter({Fate(fate): count for fate, count in db.session.execute(query.group_by("fate"))})
    )


def items(job: Job, fates: Collection[Fate], limit: int | None = None) -> Iterator[tuple[Item, Fate]]:
    rows = db.session.execute(
        sa.select(Item, _FATE)
        .select_from(_OUTCOMES)
        .options(joinedload(Item.target), joinedload(Item.operation))
        .where(Item.job_id == job.id, _FATE.in_([fate.value for fate in fates]))
        .order_by(Item.occurred_at)
        .limit(limit)
        .execution_options(yield_per=BATCH)
    )
    return ((item, Fate(fate)) for item, fate in rows)


def still_owed(job: Job) -> int:
    """Of the job's chains, whatever has happened to them since."""
    query = (
        sa.select(sa.func.count())
        .select_from(Item)
        .join(Delivery)
        .join(Chain, dead_letters.contains(Delivery))
    )
    return db.session.scalar(query.where(Item.job_id == job.id, Chain.state.in_(OWED))) or 0
