"""Freezes a choice of dead letters as a preview. Nothing is sent or dismissed until the preview is started."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import batches, changed_rows, db, table, unindexed
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.core.text import clip, plural
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.descriptions import describe_filter
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.models import Chain, ChainState
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import eligibility, pasting
from dashboard.operations.recovery.models import (
    UNFINISHED,
    Item,
    Job,
    JobEndpoint,
    JobState,
    Omission,
    Purpose,
    Stage,
)

LIFETIME = timedelta(hours=24)
MOST = 1_000_000
FEW_WORDS = 5
TOO_MANY = f"A job takes at most {MOST:,} dead letters. Choose fewer."
NOTHING = "Nothing was chosen. An empty choice never means everything."
NAMED_IN_AN_ERROR = 10


class LeftOut(NamedTuple):
    subject: str
    reason: str
    size: int = 1


def by_filter(filters: Filter, purpose: Purpose, actor: str) -> Job:
    conditions = dead_letters.conditions(filters)
    group = (Chain.endpoint_id, Chain.state, Chain.head_id.is_not(None))
    groups = db.session.execute(sa.select(*group, sa.func.count()).where(*conditions).group_by(*group)).all()
    if not groups:
        raise NotFound("No dead letter matches that filter.")
    if sum(row[3] for row in groups) > MOST:
        raise BadInput(TOO_MANY)
    by_id = {endpoint.id: endpoint for endpoint in filters.endpoints}
    job = _new(
        _one_connection({by_id[row[0]].connection_id for row in groups}), purpose, _describe(filters), actor
    )
    _freeze(job, conditions)
    _omit(
        job,
        [
            LeftOut(f"{plural(count, 'dead letter')} of {by_id[endpoint_id].label}", reason, count)
            for endpoint_id, state, has_head, count in groups
            if (reason := eligibility.obstacle(purpose, state, has_head, by_id[endpoint_id]))
        ],
    )
    return _seal(job)


def by_ids(words: Sequence[str], connection: Connection | None, purpose: Purpose, actor: str) -> Job:
    """An id may be that of any delivery in a chain, whole or short. Other words may stand among the ids."""
    if not words:
        raise BadInput(NOTHING)
    if len(words) > MOST:
        raise BadInput(TOO_MANY)
    paste = pasting.read(words, connection)
    unusable = [LeftOut(clip(word, 80), reason) for word, reason in paste.unusable.items()]
    unusable.sort(key=lambda each: each.subject.isdigit())  # Eight digits are more often an order's number.
    if not paste.chains:
        raise NotFound(_nothing_found(unusable or _other_words(paste.other_words)))
    scope = plural(len(paste.chains) + len(unusable), "chosen id")
    job = _new(_one_connection(paste.connection_ids), purpose, scope, actor)
    reasons: dict[int | None, str | None] = {None: "It is not a dead letter."}
    for batch in batches({key for key in paste.chains.values() if key}):
        _freeze(job, [Chain.id.in_(batch)])
        reasons |= _obstacles(job, batch)
    blocked = [LeftOut(word, reason) for word, key in paste.chains.items() if (reason := reasons[key])]
    _omit(job, [*unusable, *blocked, *_other_words(paste.other_words)])
    return _seal(job)


def held_in(earlier: Job, actor: str, connection: Connection | None = None) -> Job:
    """What a job held back, less whatever has changed since. The set is fixed once that job has ended."""
    if connection not in (None, earlier.connection):
        raise BadInput(f"Job {earlier.id} belongs to {earlier.connection.name}.")
    if earlier.state in UNFINISHED:
        raise UserError(f"Job {earlier.id} is still {earlier.state}. Let it end, or cancel it, first.")
    held = sa.select(Item.target_id).filter_by(job_id=earlier.id, stage=Stage.HELD)
    size = db.session.scalar(sa.select(sa.func.count()).select_from(held.subquery()))
    if not size:
        raise NotFound(f"Job {earlier.id} held nothing back.")
    job = _new(earlier.connection_id, Purpose.REDELIVER, f"Held back by job {earlier.id}", actor)
    job.held_in, job.per_second = earlier.id, earlier.per_second
    _freeze(job, [Chain.head_id.in_(held)])
    if changed := size - job.total:
        reason = f"Redelivered, dismissed or otherwise changed since job {earlier.id}."
        _omit(job, [LeftOut(plural(changed, "dead letter"), reason, size=0)])
    return _seal(job)


def one(chain: Chain, actor: str) -> Job:
    """A job of one, within the caller's transaction."""
    job = _new(chain.connection_id, Purpose.REDELIVER, f"Dead letter {chain.provider_id}", actor)
    _freeze(job, [Chain.id == chain.id])
    _add_endpoints(job)
    return job


def discard(job: Job) -> None:
    db.session.delete(job)
    db.session.commit()


@transaction()
def drop_expired() -> None:
    """Delete the previews that nobody started."""
    changed_rows(sa.delete(Job).where(Job.state == JobState.PREVIEW, Job.created_at < clock.now() - LIFETIME))


def _other_words(words: Sequence[str]) -> list[LeftOut]:
    """The other columns of a pasted sheet would bury the ids that cannot be used."""
    if len(words) <= FEW_WORDS:
        return [LeftOut(clip(word, 80), pasting.UNKNOWN, size=0) for word in words]
    subject = f"{plural(len(words), 'other word')}, such as “{clip(words[0], 40)}”"
    return [LeftOut(subject, "They are not ids.", size=0)]


def _nothing_found(unusable: Sequence[LeftOut]) -> str:
    named = " ".join(f"{each.subject}: {each.reason}" for each in unusable[:NAMED_IN_AN_ERROR])
    more = len(unusable) - NAMED_IN_AN_ERROR
    return f"No id can be used. {named}" + (f" And {more:,} more." if more > 0 else "")


def _one_connection(connection_ids: Collection[int]) -> int:
    if len(connection_ids) > 1:
        names = " and ".join(sorted(db.session.get_one(Connection, key).name for key in connection_ids))
        raise BadInput(f"That would span {names}. Choose one connection.")
    return next(iter(connection_ids))


def _new(connection_id: int, purpose: Purpose, scope: str, actor: str) -> Job:
    job = Job(connection_id=connection_id, purpose=purpose, scope=scope, actor=actor, created_at=clock.now())
    db.session.add(job)
    db.session.flush()
    return job


def _freeze(job: Job, conditions: list[sa.ColumnElement[bool]]) -> None:
    usable = [
        endpoint.id
        for endpoint in endpoints.list_endpoints(job.connection)
        if not eligibility.obstacle(job.purpose, ChainState.OPEN, True, endpoint)
    ]
    columns = {
        "job_id": sa.literal(job.id),
        "target_id": Chain.head_id,
        "endpoint_id": Chain.endpoint_id,
        "event_type": Chain.event_type,
        "occurred_at": Chain.occurred_at,
        "tried_before": Chain.redeliveries > 0,
        "timed_out": Chain.timed_out,
        "stage": sa.literal(Stage.CHOSEN.value),
    }
    eligible = (
        unindexed(Chain.state) == ChainState.OPEN,
        Chain.head_id.is_not(None),
        unindexed(Chain.endpoint_id).in_(usable),
    )
    chosen = sa.select(*columns.values()).where(*conditions, *eligible)
    job.total += changed_rows(table(Item).insert().from_select(list(columns), chosen))


def _obstacles(job: Job, keys: list[int]) -> dict[int | None, str | None]:
    rows = db.session.execute(
        sa.select(Chain.id, Chain.state, Chain.head_id, Endpoint)
        .join(Chain.endpoint)
        .where(Chain.id.in_(keys))
    )
    return {
        key: eligibility.obstacle(job.purpose, state, bool(head), endpoint)
        for key, state, head, endpoint in rows
    }


def _omit(job: Job, omissions: list[LeftOut]) -> None:
    if omissions:
        rows = [{"job_id": job.id, **each._asdict()} for each in omissions]
        db.session.execute(table(Omission).insert(), rows)


def _add_endpoints(job: Job) -> None:
    endpoint_ids = db.session.scalars(sa.select(Item.endpoint_id).filter_by(job_id=job.id).distinct())
    job.job_endpoints = [JobEndpoint(endpoint_id=endpoint_id) for endpoint_id in endpoint_ids.all()]


def _seal(job: Job) -> Job:
    _add_endpoints(job)
    db.session.commit()
    return job


def _describe(filters: Filter) -> str:
    words = describe_filter(filters)
    return f"Dead letters {words}" if words else "All unresolved dead letters"
