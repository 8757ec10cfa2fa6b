"""Reads jobs: what a preview holds, and how far a job has got."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import aliased, joinedload

from dashboard import settings
from dashboard.connections.models import Connection
from dashboard.core.database import BATCH, db
from dashboard.core.errors import NotFound
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.deliveries import dead_letters
from dashboard.deliveries.models import OWED, Chain, Delivery
from dashboard.endpoints.models import Endpoint
from dashboard.operations.models import Operation, State
from dashboard.providers.values import DeliveryStatus
from dashboard.redelivery.models import UNSENT, Item, Job, JobState, Omission, Stage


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


@dataclass(frozen=True)
class Preview:
    endpoints: Counter[Endpoint]
    event_types: Counter[str]
    oldest: datetime | None
    newest: datetime | None
    timed_out: int


def time_for(count: int, per_second: float) -> timedelta:
    """Each redelivery takes two requests of the budget: one to send it, and one to see its outcome."""
    return timedelta(seconds=count / min(per_second, settings.current().requests_per_second / 2))


def get(job_id: int) -> Job:
    if job := db.session.get(Job, job_id):
        return job
    raise NotFound(f"There is no job {job_id}. A preview that is not started is kept for a day.")


def page(connection: Connection | None, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Job]:
    within = [Job.connection_id == connection.id] if connection else []
    return newest_first(Job.created_at, Job.id, [Job.state != JobState.PREVIEW, *within], cursor, limit)


def unfinished(connection: Connection) -> list[Job]:
    query = sa.select(Job).filter_by(connection_id=connection.id).order_by(Job.id)
    return list(db.session.scalars(query.where(Job.state.in_([JobState.RUNNING, JobState.PAUSED]))))


def needing_a_runner() -> list[int]:
    untidy = (Job.state == JobState.CANCELLED) & Job.finished_at.is_(None)
    return list(db.session.scalars(sa.select(Job.id).where((Job.state == JobState.RUNNING) | untidy)))


def has_items(job: Job, stages: Collection[Stage]) -> bool:
    return bool(
        db.session.scalar(sa.select(sa.exists().where(Item.job_id == job.id, Item.stage.in_(stages))))
    )


def preview(job: Job) -> Preview:
    rows = db.session.execute(
        sa.select(Item.endpoint_id, Item.event_type, Item.timed_out, sa.func.count().label("size"))
        .add_columns(
            sa.func.min(Item.occurred_at).label("first"), sa.func.max(Item.occurred_at).label("last")
        )
        .filter_by(job_id=job.id)
        .group_by(Item.endpoint_id, Item.event_type, Item.timed_out)
    ).all()
    endpoints: Counter[Endpoint] = Counter()
    event_types: Counter[str] = Counter()
    for row in rows:
        endpoints[db.session.get_one(Endpoint, row.endpoint_id)] += row.size
        event_types[row.event_type] += row.size
    return Preview(
        endpoints,
        event_types,
        oldest=min((row.first for row in rows), default=None),
        newest=max((row.last for row in rows), default=None),
        timed_out=sum(row.size for row in rows if row.timed_out),
    )


def omissions(job: Job, limit: int | None = None) -> list[Omission]:
    return list(
        db.session.scalars(sa.select(Omission).filter_by(job_id=job.id).order_by(Omission.id).limit(limit))
    )


def count_omissions(job: Job) -> int:
    return db.session.scalar(sa.select(sa.func.count(Omission.id)).filter_by(job_id=job.id)) or 0


def first_omission(job: Job) -> str:
    return "".join(f"{each.subject}: {each.reason}" for each in omissions(job, 1))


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


def last_tries(chains: Collection[Chain]) -> dict[int | None, tuple[Operation, Job]]:
    """By head: the newest call on each chain's newest dead letter, and its job."""
    heads = {(chain.connection_id, chain.head.provider_id): chain.head_id for chain in chains if chain.head}
    rows = db.session.execute(
        sa.select(Operation, Job)
        .join(Item, Item.operation_id == Operation.id)
        .join(Job, Job.id == Item.job_id)
        .where(Operation.target.in_([target for _, target in heads]))
        .order_by(Operation.id)
    )
    return {
        heads[key]: (call, job) for call, job in rows if (key := (call.connection_id, call.target)) in heads
    }
