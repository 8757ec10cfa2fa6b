"""What a job needs to decide unconfirmed dead letters together: to dismiss them, or to redeliver them again.

A person decides on the lost replies that their preview showed, and never on a later one.
"""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core.database import batches, db, unindexed
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery.models import Item, Job

_ITS_CALL = (Operation.target == Delivery.provider_id) & (Operation.connection_id == Delivery.connection_id)
_REPLY_LOST = sa.and_(
    unindexed(Operation.kind) == Kind.REDELIVER,
    unindexed(Operation.state) == State.UNKNOWN,
    Operation.is_active,
)
_CALLED = sa.exists().where(Delivery.id == Chain.head_id, _ITS_CALL).correlate(Chain)
HAS_LOST_REPLY = _CALLED.where(_REPLY_LOST)
"""A chain can also be unconfirmed by a replay, or by a redelivery that the provider no longer speaks of."""


class LastLoss(NamedTuple):
    """When the newest of a preview's replies was lost."""

    at: datetime
    looked_since: bool
    """Sync has read the whole list of every endpoint since its own replies were lost."""


def last_call_id() -> int:
    """A reservation can be deleted, and SQLite would then give its id to a later call."""
    calls = sa.select(Operation.id).where(unindexed(Operation.kind) != Kind.RESERVE)
    return db.session.scalar(calls.order_by(Operation.id.desc()).limit(1)) or 0


def are_all(chain_keys: Collection[int]) -> bool:
    other = sa.select(Chain.id).where(unindexed(Chain.state) != ChainState.UNCONFIRMED).limit(1)
    return bool(chain_keys) and not any(
        db.session.scalar(other.where(Chain.id.in_(batch))) for batch in batches(chain_keys)
    )


def decided_calls(job: Job, targets: Collection[str]) -> dict[str, Operation]:
    """For each of these dead letters, the unknown redelivery that the job may make again."""
    if job.last_call_id is None:
        return {}
    calls = (
        sa.select(Operation).filter_by(connection_id=job.connection_id).where(Operation.target.in_(targets))
    )
    found = db.session.scalars(calls.where(_REPLY_LOST, unindexed(Operation.id) <= job.last_call_id))
    return {call.target: call for call in found}


def not_called_since(job: Job) -> list[sa.ColumnElement[bool]]:
    """Conditions for the chains that nobody has redelivered since the job's preview."""
    return [] if job.last_call_id is None else [~_CALLED.where(unindexed(Operation.id) > job.last_call_id)]


def last_loss(job: Job) -> LastLoss | None:
    rows = db.session.execute(
        sa.select(sa.func.max(Operation.finished_at), Endpoint.counted_until)
        .select_from(Item)
        .join(Item.target)
        .join(Operation, _ITS_CALL & _REPLY_LOST)
        .join(Endpoint, Endpoint.id == Item.endpoint_id)
        .where(Item.job_id == job.id)
        .group_by(Endpoint.id)
    )
    losses = [LastLoss(at, looked is not None and looked > at) for at, looked in rows if at]
    return LastLoss(max(losses).at, all(each.looked_since for each in losses)) if losses else None
