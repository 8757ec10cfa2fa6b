"""Finds jobs, and says what a preview holds and what it left out."""

import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.core.messages import Message
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.ledger.models import Operation, State
from dashboard.mirror.connections.models import Budget, Connection
from dashboard.mirror.deliveries.models import Chain, ChainState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.models import Event
from dashboard.mirror.replays.models import Replay
from dashboard.operations.recovery import packing
from dashboard.operations.recovery.models import (
    BEING_CARRIED_OUT,
    UNFINISHED,
    UNSENT,
    Item,
    Job,
    JobEndpoint,
    JobState,
    Omission,
    Pack,
    Stage,
)
from dashboard.providers.failures import MAX_PAUSE_SECONDS
from dashboard.providers.values import EndpointStatus

_UNFINISHED = (
    sa.select(Job)
    .where(Job.connection_id == sa.bindparam("connection"), Job.state.in_(UNFINISHED))
    .order_by(Job.id)
)
_TRIES = (
    sa.select(Operation, Job, Item.stage)
    .join(Item, Item.operation_id == Operation.id)
    .join(Job, Job.id == Item.job_id)
    .where(Operation.target.in_(sa.bindparam("targets", expanding=True)), Item.target_id.is_not(None))
    .order_by(Operation.id)
)


@dataclass(frozen=True)
class Preview:
    endpoints: Counter[Endpoint]
    event_types: Counter[str]
    oldest: datetime | None
    newest: datetime | None
    timed_out: int
    """A replay's uncertain events count too."""
    under_own_id: int
    """How many events of a replay go under the id of the delivery that missed them, and not capture's."""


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
    return list(db.session.scalars(_UNFINISHED, {"connection": connection.id}))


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
    unqueued = sa.exists().where(Pack.job_id == Job.id) | sa.exists().where(
        Item.job_id == Job.id, Item.stage.in_([Stage.UNDECIDED, Stage.CHOSEN])
    )
    stranded = (Job.state == JobState.PAUSED) & (Job.job_endpoints.any(inactive) | unqueued)
    unplanned = (Job.state == JobState.PREVIEW) & Job.planned_up_to.is_not(None)
    query = sa.select(Job.id).where(
        (Job.state == JobState.RUNNING) | untidy | stranded | unplanned | BEING_CARRIED_OUT
    )
    return list(db.session.scalars(query))


def rate_limited_until(job: Job) -> datetime | None:
    """When a running job may go on, if the provider or the receiver has asked it to wait."""
    budget = db.session.get(Budget, job.connection_id) if job.state is JobState.RUNNING else None
    if budget and budget.paused_until > time.time():
        return datetime.fromtimestamp(budget.paused_until, UTC)
    return receiver_wait(job)


def receiver_wait(job: Job) -> datetime | None:
    """A wait that is longer than any that is honoured was stored by a wrong clock."""
    until, now = job.wait_until if job.state is JobState.RUNNING else None, clock.now()
    return until if until and 0 < (until - now).total_seconds() <= MAX_PAUSE_SECONDS else None


def has_items(job: Job, stages: Collection[Stage]) -> bool:
    return bool(
        db.session.scalar(sa.select(sa.exists().where(Item.job_id == job.id, Item.stage.in_(stages))))
    )


def has_unsent(job: Job) -> bool:
    return bool(packing.first_left(job)) or has_items(job, UNSENT)


def last_refusal(job: Job) -> Replay | None:
    """The latest of a replay's calls that the receiver did not accept."""
    its = sa.select(Replay).join(Item, Item.operation_id == Replay.operation_id).where(Item.job_id == job.id)
    return db.session.scalar(its.where(Replay.status >= 300).order_by(Replay.answered_at.desc()).limit(1))


def still_held(job: Job) -> int:
    """How many of the dead letters that a redelivery held back are as it left them."""
    query = sa.select(sa.func.count()).select_from(Item).join(Chain, Chain.head_id == Item.target_id)
    unchanged = query.where(Item.job_id == job.id, Item.stage == Stage.HELD, Chain.state == ChainState.OPEN)
    return db.session.scalar(unchanged) or 0


def preview(job: Job) -> Preview:
    rows = db.session.execute(
        sa.select(Item.endpoint_id, Item.event_type, sa.func.count().label("size"))
        .add_columns(
            sa.func.min(Item.occurred_at).label("first"), sa.func.max(Item.occurred_at).label("last")
        )
        .where(Item.job_id == job.id, Item.stage != Stage.UNDECIDED)
        .group_by(Item.endpoint_id, Item.event_type)
    ).all()
    endpoints: Counter[Endpoint] = Counter()
    event_types: Counter[str] = Counter()
    for row in rows:
        endpoints[db.session.get_one(Endpoint, row.endpoint_id)] += row.size
        event_types[row.event_type] += row.size
    timed_out = sa.select(sa.func.count()).where(Item.job_id == job.id, Item.timed_out)
    return Preview(
        endpoints,
        event_types,
        oldest=min((row.first for row in rows), default=None),
        newest=max((row.last for row in rows), default=None),
        timed_out=db.session.scalar(timed_out) or 0,
        under_own_id=_count_own_ids(job) if job.is_replay and job.state is JobState.PREVIEW else 0,
    )


def _count_own_ids(job: Job) -> int:
    own = sa.select(sa.func.count()).select_from(Item).join(Event).where(Item.sent_as != Event.provider_id)
    return db.session.scalar(own.where(Item.job_id == job.id, Item.stage == Stage.CHOSEN)) or 0


def doubts(job: Job) -> dict[Message, int]:
    """How many events a replay's preview offers as uncertain, for each reason."""
    query = sa.select(Item.doubt, sa.func.count()).filter_by(job_id=job.id, stage=Stage.UNDECIDED)
    return {doubt: count for doubt, count in db.session.execute(query.group_by(Item.doubt)) if doubt}


def omissions_by_reason(job: Job) -> dict[Message, int]:
    """The commonest first. One that stands for no number, such as a word that is not an id, counts once."""
    size = sa.func.sum(sa.case((Omission.size > 1, Omission.size), else_=1))
    query = sa.select(Omission.reason, size).filter_by(job_id=job.id).group_by(Omission.reason)
    return dict(db.session.execute(query.order_by(size.desc())).all())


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
    rows = db.session.execute(_TRIES, {"targets": [target for _connection_id, target in heads]}).all()
    waits = {job: rate_limited_until(job) for job in {job for _call, job, _stage in rows}}
    return {
        heads[key]: LastTry(call, job, stage is Stage.HELD, waits[job])
        for call, job, stage in rows
        if (key := (call.connection_id, call.target)) in heads
    }
