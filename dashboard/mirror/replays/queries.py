"""Reads the record of replays."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import contains_eager, joinedload

from dashboard.core.database import batches, db, unindexed
from dashboard.ledger.models import UNDER_WAY, Operation, State
from dashboard.mirror.deliveries.arrivals import ARRIVED_BY_REPLAY, ARRIVED_ELSEWHERE
from dashboard.mirror.deliveries.models import Chain, Delivery, ReplayProgress, ReplayState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.replays import nearby
from dashboard.mirror.replays.models import Replay
from dashboard.mirror.replays.nearby import EventRef
from dashboard.providers.values import DeliveryStatus

_STATES = dict.fromkeys(UNDER_WAY, ReplayState.UNDER_WAY) | {
    State.UNKNOWN: ReplayState.UNCONFIRMED,
    State.SUCCEEDED: ReplayState.ARRIVED,
}
_WEAKEST_FIRST = [ReplayState.UNCONFIRMED, ReplayState.UNDER_WAY, ReplayState.ARRIVED]
_CALLS = sa.select(Replay.event_key, Replay.event_type, Replay.occurred_at).join(Operation)
_ANY = sa.select(Replay.operation_id).limit(1)


class Replayed(NamedTuple):
    """An event, with the call that has taken it furthest."""

    ref: EventRef
    state: ReplayState
    actor: str
    finished_at: datetime | None


def states(endpoint: Endpoint, event_keys: Collection[str]) -> dict[str, ReplayState]:
    """Of those of the events that were replayed to the endpoint, or to another in its place."""
    found = _replayed(endpoint, map(Replay.event_key.in_, batches(event_keys)))
    return {each.ref.key: each.state for each in found}


def queued_as(endpoint: Endpoint, event_keys: Collection[str]) -> dict[str, str]:
    """The id that each of these events is about to be sent under."""
    query = _CALLS.with_only_columns(Replay.event_key, Replay.sent_as)
    query = query.where(_concerns(endpoint), unindexed(Operation.state) == State.PENDING)
    return {
        key: sent_as
        for batch in batches(event_keys)
        for key, sent_as in db.session.execute(query.where(Replay.event_key.in_(batch)))
    }


def near(endpoint: Endpoint, deliveries: Collection[EventRef]) -> list[Replayed]:
    """The replayed events that these deliveries could have carried."""
    return _replayed(endpoint, _could_be(endpoint, deliveries))


def next_under_way(endpoint: Endpoint, event: EventRef, until: datetime) -> datetime | None:
    """The time of the first event of that type, from this one on, whose replay has not ended."""
    query = _CALLS.where(_in_span(endpoint, event.event_type, event.at, until), _concerns(endpoint))
    times = query.where(unindexed(Operation.state).in_(UNDER_WAY)).with_only_columns(Replay.occurred_at)
    return db.session.scalar(times.order_by(Replay.occurred_at).limit(1))


def for_delivery(original: Delivery, limit: int) -> list[Replay]:
    """The newest calls for the events that it could have carried."""
    if db.session.scalar(_ANY) is None:  # It takes far less than building the query below.
        return []
    ref = EventRef(original.lost_event_id or "", original.event_type, original.created_at)
    [could_be] = _could_be(original.endpoint, [ref])
    return _listed(could_be & _concerns(original.endpoint), limit)


def for_event(connection_id: int, event_key: str, limit: int) -> list[Replay]:
    return _listed(
        (Replay.event_key == event_key) & (unindexed(Replay.connection_id) == connection_id), limit
    )


def senders(chains: Collection[Chain]) -> dict[int, str]:
    """Who recovered each of these by replay, by the chain's key."""
    keys = [chain.id for chain in chains if chain.replay is ReplayState.ARRIVED]
    if not keys:
        return {}
    first = (Delivery.provider_id == Chain.provider_id) & (Delivery.connection_id == Chain.connection_id)
    query = (
        sa.select(Chain.id, ReplayProgress.actor)
        .join(Delivery, first)
        .join(ReplayProgress)
        .where(Chain.id.in_(keys))
    )
    return {key: actor for key, actor in db.session.execute(query) if actor}


def unreplayed_cancelled() -> sa.ColumnElement[bool]:
    """The cancelled deliveries whose events have not arrived another way. A cancelled redelivery is its chain's."""
    return (
        (Delivery.status == DeliveryStatus.CANCELLED)
        & Delivery.redelivered_from.is_(None)
        & ~(ARRIVED_BY_REPLAY | ARRIVED_ELSEWHERE)
    )


def count_unreplayed_cancelled(endpoint: Endpoint) -> int:
    query = sa.select(sa.func.count()).where(Delivery.endpoint_id == endpoint.id, unreplayed_cancelled())
    return db.session.scalar(query) or 0


def _replayed(endpoint: Endpoint, conditions: Iterable[nearby.Condition]) -> list[Replayed]:
    query = _CALLS.add_columns(Operation.state, Operation.actor, Operation.finished_at)
    # A call that a person has overridden no longer counts, unless its reply came after all.
    counts = Operation.is_active | (unindexed(Operation.state) == State.SUCCEEDED)
    calls = [
        Replayed(EventRef(key, event_type, at), _STATES[state], actor, finished_at)
        for condition in conditions
        for key, event_type, at, state, actor, finished_at in db.session.execute(
            query.where(condition, _concerns(endpoint), counts)
        )
    ]
    calls.sort(key=lambda call: _WEAKEST_FIRST.index(call.state))
    return list({call.ref.key: call for call in calls}.values())


def _listed(condition: nearby.Condition, limit: int) -> list[Replay]:
    query = (
        sa.select(Replay)
        .join(Operation)
        .options(contains_eager(Replay.operation), joinedload(Replay.target).joinedload(Endpoint.connection))
        .where(condition, unindexed(Operation.state) != State.CANCELLED)
    )
    return list(db.session.scalars(query.order_by(Replay.operation_id.desc()).limit(limit)))


def _could_be(endpoint: Endpoint, deliveries: Collection[EventRef]) -> Iterable[nearby.Condition]:
    return nearby.conditions(
        endpoint.connection, deliveries, Replay.event_key.in_, lambda *span: _in_span(endpoint, *span)
    )


def _in_span(endpoint: Endpoint, event_type: str, start: datetime, end: datetime) -> nearby.Condition:
    of_type = (Replay.connection_id == endpoint.connection_id) & (Replay.event_type == event_type)
    return of_type & Replay.occurred_at.between(start, end)


def _concerns(endpoint: Endpoint) -> nearby.Condition:
    return (Replay.source_id == endpoint.id) | (Replay.target_id == endpoint.id)
