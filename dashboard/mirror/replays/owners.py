"""Finds the deliveries that missed their events, and could be the ones that a replay makes up for."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from dashboard.core.database import db, unindexed
from dashboard.mirror.deliveries import lookup
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery, ReplayProgress, ReplayState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.replays import nearby
from dashboard.mirror.replays.nearby import EventRef
from dashboard.providers.values import DeliveryStatus

MISSED = (DeliveryStatus.DEAD_LETTER, DeliveryStatus.CANCELLED)


class Owner(NamedTuple):
    """An original delivery whose event has not arrived."""

    id: int
    provider_id: str
    ref: EventRef
    head: str | None
    """The provider id of the dead letter that a redelivery would target. A cancelled delivery has none."""
    replay: ReplayState | None


_head = aliased(Delivery)
_OWNERS = (
    sa.select(Delivery.id, Delivery.provider_id, Delivery.lost_event_id, Delivery.event_type)
    .add_columns(Delivery.created_at, _head.provider_id, ReplayProgress.state)
    .outerjoin(Chain, lookup.in_its_chain(Delivery))
    .outerjoin(_head, _head.id == Chain.head_id)
    .outerjoin(ReplayProgress, ReplayProgress.delivery_id == Delivery.id)
    .where(Delivery.redelivered_from.is_(None), ReplayProgress.state.is_distinct_from(ReplayState.ARRIVED))
    .where(Chain.state.is_distinct_from(ChainState.RECOVERED) | ReplayProgress.state.is_not(None))
)


def near(endpoint: Endpoint, events: Collection[EventRef], *only: nearby.Condition) -> list[Owner]:
    """Those to this endpoint that could have carried any of the events."""

    def with_keys(keys: list[str]) -> nearby.Condition:
        return Delivery.lost_event_id.in_(keys) & (unindexed(Delivery.endpoint_id) == endpoint.id)

    def in_span(event_type: str, start: datetime, end: datetime) -> nearby.Condition:
        return sa.and_(
            Delivery.endpoint_id == endpoint.id,
            Delivery.status.in_(MISSED),
            Delivery.event_type == event_type,
            Delivery.created_at.between(start, end),
        )

    return _read(
        sa.and_(each, *only) for each in nearby.conditions(endpoint.connection, events, with_keys, in_span)
    )


def untouched(endpoint: Endpoint, events: Collection[EventRef]) -> list[Owner]:
    """Those near the events that no replay is known to concern."""
    return near(endpoint, events, ReplayProgress.state.is_(None))


def named(endpoint: Endpoint, provider_ids: Collection[str]) -> list[Owner]:
    return _read([Delivery.provider_id.in_(provider_ids) & (unindexed(Delivery.endpoint_id) == endpoint.id)])


def _read(conditions: Iterable[nearby.Condition]) -> list[Owner]:
    return [
        Owner(key, provider_id, EventRef(event_id or "", event_type, at), head, replay)
        for condition in conditions
        for key, provider_id, event_id, event_type, at, head, replay in db.session.execute(
            _OWNERS.where(condition)
        )
    ]
