"""Finds jobs, and says what a preview holds and what it left out."""

import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.ledger.models import Operation, State
from dashboard.mirror.connections.models import Budget, Connection
from dashboard.mirror.deliveries.models import Chain, ChainState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery.models import (
    UNFINISHED,
    UNSENT,
    Item,
    Job,
    JobEndpoint,
    JobState,
    Omission,
    Stage,
)
from dashboard.providers.values import EndpointStatus


@dataclass(frozen=True)
class Preview:
    endpoints: Counter[Endpoint]
    event_types: Counter[str]
    oldest: datetime | None
    newest: datetime | None
    timed_out: int


class LastTry(NamedTuple):
    """The newest call on a chain's newest dead letter."""

    call: Operation
    job: Job
    held: bool
    rate_limited_until: datetime | None

    @property
    def unsent(self) -> bool:
        return self.call.state in (State.FAILED, State.CANCELLED)


def get(job_id: int) -> Job:
    if job := db.session.get(Job, job_id):
        return job
    raise NotFound(_("There is no job %(job)s. A preview that is not started is kept for a day.", job=job_id))


def page(connection: Connection | None, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Job]:
    within = [Job.connection_id == connection.id] if connection else []
    return newest_first(Job, Job.created_at, [Job.state != JobState.PREVIEW, *within], cursor, limit)


def unfinished(connection: Connection) -> list[Job]:
    query = sa.select(Job).filter_by(connection_id=connection.id).order_by(Job.id)
    return list(db.session.scalars(query.where(Job.state.in_(UNFINISHED))))


def unfinished_at(endpoint: Endpoint) -> list[tuple[Job, int]]:
    """The running and paused jobs that still have dead letters to send to this endpoint, and how many."""
    rows = db.session.execute(
        sa.select(Job, sa.func.count())
        .join(Item, Item.job_id == Job.id)
        .where(Job.state.in_(UNFINISHED), Item.stage.in_(UNSENT), Item.endpoint_id == endpoint.id)
        .group_by(Job.id)
        .order_by(Job.id)
    )
    return [(job, count) for job, count in rows]


def needing_a_runner() -> list[int]:
    untidy = (Job.state == JobState.CANCELLED) & Job.finished_at.is_(None)
    inactive = ~JobEndpoint.closed & JobEndpoint.endpoint.has(Endpoint.status != EndpointStatus.ACTIVE)
    stranded = (Job.state == JobState.PAUSED) & Job.job_endpoints.any(inactive)
    query = sa.select(Job.id).where((Job.state == JobState.RUNNING) | untidy | stranded)
    return list(db.session.scalars(query))


def rate_limited_until(job: Job) -> datetime | None:
    """When a running job may call the provider again, if it has been asked to wait."""
    budget = db.session.get(Budget, job.connection_id) if job.state is JobState.RUNNING else None
    if budget and budget.paused_until > time.time():
        return datetime.fromtimestamp(budget.paused_until, UTC)
    return None


def has_items(job: Job, stages: Collection[Stage]) -> bool:
    return bool(
        db.session.scalar(sa.select(sa.exists().where(Item.job_id == job.id, Item.stage.in_(stages))))
    )


def still_held(job: Job) -> int:
    """How many of the dead letters that it held back are as it left them."""
    query = sa.select(sa.func.count()).select_from(Item).join(Chain, Chain.head_id == Item.target_id)
    unchanged = query.where(Item.job_id == job.id, Item.stage == Stage.HELD, Chain.state == ChainState.OPEN)
    return db.session.scalar(unchanged) or 0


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


def last_tries(chains: Collection[Chain]) -> dict[int | None, LastTry]:
    """By the id of each chain's head."""
    heads = {(chain.connection_id, chain.head.provider_id): chain.head_id for chain in chains if chain.head}
    rows = db.session.execute(
        sa.select(Operation, Job, Item.stage)
        .join(Item, Item.operation_id == Operation.id)
        .join(Job, Job.id == Item.job_id)
        .where(Operation.target.in_([target for _connection_id, target in heads]))
        .order_by(Operation.id)
    ).all()
    waits = {job: rate_limited_until(job) for job in {job for _call, job, _stage in rows}}
    return {
        heads[key]: LastTry(call, job, stage is Stage.HELD, waits[job])
        for call, job, stage in rows
        if (key := (call.connection_id, call.target)) in heads
    }
