"""Freezes a choice of dead letters as a preview. Nothing is sent or dismissed until the preview is started."""

import re
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from dashboard.connections.models import Connection
from dashboard.core import clock
from dashboard.core.database import batches, changed_rows, db, table, unindexed
from dashboard.core.errors import BadInput, NotFound
from dashboard.core.text import clip, plural
from dashboard.deliveries import dead_letters
from dashboard.deliveries.filters import Filter
from dashboard.deliveries.models import Chain, ChainState
from dashboard.endpoints import queries as endpoints
from dashboard.endpoints.models import Endpoint
from dashboard.redelivery import eligibility
from dashboard.redelivery.models import Item, Job, Lane, Omission, Purpose, Stage

MOST = 1_000_000
FEW_WORDS = 5
TOO_MANY = f"A job takes at most {MOST:,} dead letters. Choose fewer."
NOTHING = "Nothing was chosen. An empty choice never means everything."


def by_filter(wanted: Filter, purpose: Purpose, actor: str) -> Job:
    conditions = dead_letters.conditions(wanted)
    group = (Chain.endpoint_id, Chain.state, Chain.head_id.is_not(None))
    groups = db.session.execute(sa.select(*group, sa.func.count()).where(*conditions).group_by(*group)).all()
    if not groups:
        raise NotFound("No dead letter matches that filter.")
    if sum(row[3] for row in groups) > MOST:
        raise BadInput(TOO_MANY)
    by_id = {endpoint.id: endpoint for endpoint in wanted.endpoints}
    job = _new(
        _one_connection({by_id[row[0]].connection_id for row in groups}), purpose, _describe(wanted), actor
    )
    _freeze(job, conditions)
    _omit(
        job,
        [
            (f"{plural(count, 'dead letter')} of {by_id[endpoint_id].label}", reason)
            for endpoint_id, state, has_head, count in groups
            if (reason := eligibility.obstacle(purpose, state, has_head, by_id[endpoint_id]))
        ],
    )
    return _seal(job)


def by_ids(ids: Sequence[str], connection: Connection | None, purpose: Purpose, actor: str) -> Job:
    """An id may be that of any delivery in a chain."""
    if not ids:
        raise BadInput(NOTHING)
    if len(ids) > MOST:
        raise BadInput(TOO_MANY)
    found = [row for row in dead_letters.keys_by_member(ids) if connection is None or row[1] == connection.id]
    if not found:
        more = f", or any of the other {len(ids) - 1:,}" if len(ids) > 1 else ""
        raise NotFound(f"No delivery has the id “{clip(ids[0], 80)}”{more}.")
    keys = {provider_id: key for provider_id, _, key in found}
    ids, noise = _without_noise(ids, keys)
    job = _new(_one_connection({row[1] for row in found}), purpose, plural(len(ids), "chosen id"), actor)
    reasons: dict[int | None, str | None] = {None: "It is not a dead letter."}
    for batch in batches({key for key in keys.values() if key}):
        _freeze(job, [Chain.id.in_(batch)])
        reasons |= _obstacles(job, batch)
    verdicts = ((each, reasons[keys[each]] if each in keys else "No delivery has this id.") for each in ids)
    _omit(job, [(clip(each, 80), reason) for each, reason in verdicts if reason])
    if noise:
        _omit(
            job,
            [(f"{plural(len(noise), 'other word')}, such as “{clip(noise[0], 40)}”", "They are not ids.")],
        )
    return _seal(job)


def one(chain: Chain, actor: str) -> Job:
    """A job of one, within the caller's transaction."""
    job = _new(chain.connection_id, Purpose.REDELIVER, f"Dead letter {chain.provider_id}", actor)
    _freeze(job, [Chain.id == chain.id])
    _lay_lanes(job)
    return job


def discard(job: Job) -> None:
    db.session.delete(job)
    db.session.commit()


def _without_noise(words: Sequence[str], known: Collection[str]) -> tuple[Sequence[str], list[str]]:
    """The other columns of a pasted sheet would bury the ids that cannot be used."""
    noise = {word for word in words if word not in known and not re.match(r"[0-9a-f]{8}-", word)}
    if len(noise) <= FEW_WORDS:
        return words, []
    return [word for word in words if word not in noise], [word for word in words if word in noise]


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
        for endpoint in endpoints.of(job.connection)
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


def _omit(job: Job, omissions: list[tuple[str, str]]) -> None:
    if omissions:
        rows = [{"job_id": job.id, "subject": subject, "reason": reason} for subject, reason in omissions]
        db.session.execute(table(Omission).insert(), rows)


def _lay_lanes(job: Job) -> None:
    endpoint_ids = db.session.scalars(sa.select(Item.endpoint_id).filter_by(job_id=job.id).distinct())
    job.lanes = [Lane(endpoint_id=endpoint_id) for endpoint_id in endpoint_ids.all()]


def _seal(job: Job) -> Job:
    _lay_lanes(job)
    db.session.commit()
    return job


def _describe(wanted: Filter) -> str:
    parts = [endpoint.label for endpoint in wanted.named_endpoints]
    parts += [
        f"{name} {value}" for name, value in wanted.given.pairs if name not in ("connection", "endpoint")
    ]
    return f"Owed, matching {', '.join(parts)}" if parts else "Everything owed"
