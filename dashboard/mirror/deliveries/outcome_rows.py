"""Counts events by outcome from their own rows, for a short time that no tally fits."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from dashboard.core.database import EPOCH, db, unindexed
from dashboard.mirror.deliveries import cancellations, outcomes, tallies
from dashboard.mirror.deliveries.arrivals import ARRIVED_BY_REPLAY, ARRIVED_ELSEWHERE
from dashboard.mirror.deliveries.models import Chain, ChainTally, Delivery
from dashboard.mirror.deliveries.outcome_tallies import OutcomeCell, period_of
from dashboard.mirror.deliveries.outcomes import DeliveryOutcome
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import UNFINISHED, DeliveryStatus

MINUTE = timedelta(minutes=1)


def _counted(query: sa.Select[*tuple[Any, ...]]) -> sa.Select[*tuple[Any, ...]]:
    rows = query.subquery()
    return sa.select(*rows.c, sa.func.count()).group_by(*rows.c)


def _within(column: sa.SQLColumnExpression[datetime]) -> sa.ColumnElement[bool]:
    return (column >= sa.bindparam("start")) & (column < sa.bindparam("end"))


_endpoints: sa.BindParameter[Any] = sa.bindparam("endpoints", expanding=True)
_FIRST_DELIVERIES = sa.select(Delivery.status, (Delivery.attempt_count > 1).label("retried")).where(
    Delivery.root_id.is_(None)
)
_CAME_ANOTHER_WAY = sa.case((cancellations.WITHOUT_A_CHAIN, ARRIVED_BY_REPLAY | ARRIVED_ELSEWHERE))
_DELIVERIES_BY_MINUTE = _counted(
    _FIRST_DELIVERIES.add_columns(
        _CAME_ANOTHER_WAY.label("recovered"), period_of(Delivery.created_at, MINUTE)
    ).where(
        Delivery.connection_id.in_(sa.bindparam("connections", expanding=True)),
        unindexed(Delivery.endpoint_id).in_(_endpoints),  # Its index would walk the whole history.
        _within(Delivery.created_at),
    )
)
_CHAINS_BY_MINUTE = _counted(
    sa.select(Chain.state, Chain.first_status, period_of(Chain.occurred_at, MINUTE)).where(
        Chain.endpoint_id.in_(_endpoints),
        # Naming every state and event type lets the index by type be read for just that time.
        Chain.state.in_(sa.select(ChainTally.state).where(ChainTally.endpoint_id.in_(_endpoints))),
        Chain.event_type.in_(sa.select(ChainTally.event_type).where(ChainTally.endpoint_id.in_(_endpoints))),
        _within(Chain.occurred_at),
    )
)


def by_minute(
    endpoints: Collection[Endpoint], start: datetime, end: datetime
) -> Iterator[tuple[datetime, DeliveryOutcome, int]]:
    """Rows to add up, with all the endpoints as one."""
    values = {
        "endpoints": [each.id for each in endpoints],
        "connections": list({each.connection_id for each in endpoints}),
        "start": start,
        "end": end,
    }
    for status, retried, recovered, minute, count in db.session.execute(_DELIVERIES_BY_MINUTE, values):
        if outcome := DeliveryOutcome.RECOVERED if recovered else outcomes.of_delivery(status, bool(retried)):
            yield EPOCH + minute * MINUTE, outcome, count
    for state, first_status, minute, count in db.session.execute(_CHAINS_BY_MINUTE, values):
        for outcome, _delay, change in outcomes.of_chain(state, first_status):
            yield EPOCH + minute * MINUTE, outcome, change * count


def delivered_or_unfinished(starts: Mapping[Endpoint, datetime], end: datetime) -> Iterator[OutcomeCell]:
    """Those events, from each endpoint's own start. It reads no row of another endpoint or time."""
    event_types: defaultdict[int, set[str]] = defaultdict(set)
    for cell in tallies.totals(starts):
        event_types[cell.endpoint_id].add(cell.event_type)
    each_endpoints = [
        sa.and_(
            Delivery.endpoint_id == endpoint.id,
            Delivery.status.in_([DeliveryStatus.DELIVERED, *UNFINISHED]),
            Delivery.event_type.in_(event_types[endpoint.id]),
            Delivery.created_at >= start,
            Delivery.created_at < end,
        )
        for endpoint, start in starts.items()
        if endpoint.id in event_types
    ]
    if not each_endpoints:
        return
    taken = sa.type_coerce(Delivery.last_attempt_at - Delivery.created_at, sa.BigInteger)
    delay = sa.case((Delivery.status == DeliveryStatus.DELIVERED, taken)).label("delay")
    query = _FIRST_DELIVERIES.add_columns(Delivery.endpoint_id, delay).where(sa.or_(*each_endpoints))
    for status, retried, endpoint_id, micros, count in db.session.execute(_counted(query)):
        if outcome := outcomes.of_delivery(status, bool(retried)):
            yield OutcomeCell(endpoint_id, outcome, outcomes.rounded_delay(micros), count)
