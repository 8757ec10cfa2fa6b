"""The events that both endpoints were sent, each under a delivery id of its own.

Nothing links the two deliveries of an event, so they are paired by type and time. That needs no payload.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from dashboard.core.database import MICROSECOND, among, db, unindexed
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.mirror.deliveries import tallies
from dashboard.mirror.deliveries.models import UNRESOLVED, Chain, Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching import WINDOW
from dashboard.mirror.replays import queries as replays
from dashboard.providers.values import DeliveryStatus

T = TypeVar("T")
_other = aliased(Delivery)


class AtNewEndpoint(StrEnum):
    """What became, at the new endpoint, of the event that a delivery to the old one carried."""

    ARRIVED = "arrived"
    NOT_ARRIVED = "not_arrived"
    NOT_SENT = "not_sent"
    CANNOT_TELL = "cannot_tell"


class Neighbours(NamedTuple):
    """How many deliveries have the type of one to the old endpoint. Near is a window, and around is two."""

    new_near: int
    new_near_arrived: int
    new_around: int
    old_near: int
    old_around: int


class SharedEvent(NamedTuple):
    delivery: Delivery
    """To the old endpoint."""
    at_new: AtNewEndpoint
    arrived_by: datetime | None


def judge(counts: Neighbours, *, registered_before: bool) -> AtNewEndpoint:
    """An outcome is known if the event has a delivery at the new endpoint, and all that could be it agree.

    It has one if that endpoint was surely registered before it, unless the list there lacks rows. Near the
    registration, it has one only if the new endpoint has enough for every rival too.
    """
    if not counts.new_near:
        return AtNewEndpoint.CANNOT_TELL if registered_before else AtNewEndpoint.NOT_SENT
    none_missing = counts.new_around >= counts.old_near
    enough_for_all = counts.new_near >= counts.old_around
    has_partner = none_missing if registered_before else enough_for_all
    if has_partner and counts.new_near_arrived == counts.new_near:
        return AtNewEndpoint.ARRIVED
    if has_partner and not counts.new_near_arrived:
        return AtNewEndpoint.NOT_ARRIVED
    return AtNewEndpoint.CANNOT_TELL


def start(new: Endpoint) -> datetime:
    """An earlier delivery to the old endpoint carried an event that the new one was never sent."""
    return new.created_at - WINDOW


def page(old: Endpoint, new: Endpoint, cursor: str | None) -> Page[SharedEvent]:
    since = _since_start(old, new, list(DeliveryStatus))
    found = newest_first(Delivery, Delivery.created_at, since, cursor, PAGE_SIZE)
    shared = [each for each in trace(found.items, new) if each.at_new is not AtNewEndpoint.NOT_SENT]
    return Page(shared, found.next)


def unresolved(old: Endpoint, new: Endpoint) -> sa.Select[int]:
    """The keys of the dead letters and cancelled deliveries whose events the new endpoint may have got."""
    dead = sa.exists().where(_starts_chain(Delivery), unindexed(Chain.state).in_(UNRESOLVED))
    failed = _since_start(old, new, [DeliveryStatus.DEAD_LETTER, DeliveryStatus.CANCELLED])
    return sa.select(Delivery.id).where(*failed, dead | replays.unreplayed_cancelled())


def count_unresolved(old: Endpoint, new: Endpoint) -> int:
    return db.session.scalar(unresolved(old, new).with_only_columns(sa.func.count(Delivery.id))) or 0


def trace(deliveries: Sequence[Delivery], new: Endpoint) -> list[SharedEvent]:
    """Follow some of the old endpoint's deliveries, none of them a redelivery, to the new endpoint."""
    old, count = Delivery.endpoint_id, sa.func.count(_other.id)
    delivered_at = sa.func.coalesce(_other.last_attempt_at, _other.created_at)
    recovered_at = sa.select(Chain.recovered_at).where(_starts_chain(_other)).scalar_subquery()
    arrived_at = sa.case((_other.status == DeliveryStatus.DELIVERED, delivered_at), else_=recovered_at)
    query = sa.select(
        Delivery.id,
        _over_neighbours(count, new.id, WINDOW),
        _over_neighbours(sa.func.count(arrived_at), new.id, WINDOW),
        _over_neighbours(count, new.id, 2 * WINDOW),
        _over_neighbours(count, old, WINDOW),
        _over_neighbours(count, old, 2 * WINDOW),
        _over_neighbours(sa.func.max(arrived_at), new.id, WINDOW),
    )
    rows = {row[0]: row for row in db.session.execute(query.where(among(Delivery.id, deliveries)))}
    traced = []
    for delivery in deliveries:
        _key, *counts, last_arrival = rows[delivery.id]
        outcome = judge(Neighbours(*counts), registered_before=new.created_at + WINDOW <= delivery.created_at)
        traced.append(
            SharedEvent(delivery, outcome, last_arrival if outcome is AtNewEndpoint.ARRIVED else None)
        )
    return traced


def _since_start(
    old: Endpoint, new: Endpoint, statuses: list[DeliveryStatus]
) -> list[sa.ColumnElement[bool]]:
    """Naming the event types lets the index by facets go straight to the time."""
    return [
        Delivery.endpoint_id == old.id,
        Delivery.status.in_(statuses),
        Delivery.event_type.in_({cell.event_type for cell in tallies.totals([old])}),
        Delivery.created_at >= start(new),
        Delivery.redelivered_from.is_(None),
    ]


def _starts_chain(delivery: type[Delivery]) -> sa.ColumnElement[bool]:
    return (Chain.provider_id == delivery.provider_id) & (Chain.connection_id == delivery.connection_id)


def _over_neighbours(
    aggregate: sa.ColumnElement[T], endpoint_id: int | sa.SQLColumnExpression[int], within: timedelta
) -> sa.ScalarSelect[T]:
    """Of an endpoint's deliveries that have the type and about the time of the one in the enclosing query."""
    at, span = sa.type_coerce(Delivery.created_at, sa.BigInteger), within // MICROSECOND
    query = sa.select(aggregate).where(
        _other.endpoint_id == endpoint_id,
        _other.status.in_(list(DeliveryStatus)),
        _other.event_type == Delivery.event_type,
        _other.created_at.between(at - span, at + span),
        _other.redelivered_from.is_(None),
    )
    return query.correlate(Delivery).scalar_subquery()
