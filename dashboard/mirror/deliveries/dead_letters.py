"""Lists and counts dead letters, which are chains."""

from collections import Counter
from collections.abc import Collection
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import immediateload

from dashboard.core.database import among, db, unindexed
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.mirror.deliveries.facets import Facets, facets
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.incident_scopes import IncidentScope
from dashboard.mirror.deliveries.lookup import in_its_chain
from dashboard.mirror.deliveries.models import UNRESOLVED, Chain, ChainState, ChainTally, Delivery
from dashboard.mirror.endpoints.models import Endpoint

_UNRESOLVED = (
    sa.select(ChainTally.endpoint_id, ChainTally.state, sa.func.sum(ChainTally.count))
    .where(ChainTally.endpoint_id.in_(sa.bindparam("endpoints", expanding=True)), ChainTally.count > 0)
    .where(ChainTally.state.in_(UNRESOLVED))
    .group_by(ChainTally.endpoint_id, ChainTally.state)
)


def conditions(filters: Filter) -> list[sa.ColumnElement[bool]]:
    """With no state given, the unresolved chains."""
    # Naming every event type lets the index by type be read in time order.
    by_type = (
        [] if filters.causes and not filters.type_patterns else [Chain.event_type.in_(filters.event_types)]
    )
    return [
        among(_endpoint_key(filters), filters.endpoints),
        Chain.state.in_(filters.states or UNRESOLVED),
        *by_type,
        *_searched(filters),
    ]


def page(filters: Filter, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Chain]:
    return newest_first(Chain, Chain.occurred_at, conditions(filters), cursor, limit)


def count(filters: Filter) -> Facets:
    rows = db.session.execute(_counting(filters))
    cells = {
        (endpoint_id, event_type, state): int(size) for endpoint_id, event_type, state, size in rows if size
    }
    return facets(cells, filters, filters.states or UNRESOLVED)


def _counting(filters: Filter) -> sa.Select[int, str, Any, int]:
    """By endpoint, event type and state. The tallies serve as far as they can.

    An outage is just a period, since only an endpoint with no history has lost events.
    """
    incident, cell = filters.incident, (ChainTally.endpoint_id, ChainTally.event_type, ChainTally.state)
    in_period = filters.period_conditions(Chain.occurred_at)
    needs_rows = (
        filters.text or filters.failed_since or filters.suspension_id or (in_period and filters.causes)
    )
    if needs_rows or (incident and incident.suspension_id):
        own = (Chain.endpoint_id, Chain.event_type, Chain.state)
        chosen = (among(_endpoint_key(filters), filters.scope), *_searched(filters))
        return sa.select(*own, sa.func.count()).where(*chosen).group_by(*own)
    size: sa.ColumnElement[int] = sa.func.sum(ChainTally.count)
    if in_period:  # A cell is one stretch of the index by type, which is read only if the period cuts it.
        its_chains = [getattr(Chain, each.key) == each for each in cell]
        some_outside = sa.or_(*(sa.exists().where(*its_chains, ~bound) for bound in in_period))
        within = sa.select(sa.func.count()).where(*its_chains, *in_period).scalar_subquery()
        size = sa.case((some_outside, within), else_=size)
    by_cause = [ChainTally.cause.in_(filters.causes)] if filters.causes else []
    endpoints = [incident.endpoint] if incident else filters.scope
    return sa.select(*cell, size).where(_tallied(endpoints), *by_cause).group_by(*cell)


def count_unresolved(endpoints: Collection[Endpoint]) -> Counter[tuple[int, ChainState]]:
    """By endpoint and state."""
    rows = db.session.execute(_UNRESOLVED, {"endpoints": [each.id for each in endpoints]})
    return Counter({(endpoint_id, state): count for endpoint_id, state, count in rows})


def any_inherited(endpoints: Collection[Endpoint]) -> bool:
    """Whether an open chain was dead before Hookwatch first saw its endpoint."""
    old = sa.exists().where(tallied_in_row(), Chain.failed_at < Endpoint.first_seen_at)
    query = (
        sa.select(Endpoint.id)
        .join(ChainTally)
        .where(_tallied(endpoints), ChainTally.state == ChainState.OPEN, old)
    )
    return db.session.scalar(query.limit(1)) is not None


def tallied_in_row() -> sa.ColumnElement[bool]:
    """The chains with the endpoint, state and cause of the tally in the enclosing query."""
    return sa.and_(
        *(getattr(Chain, name) == getattr(ChainTally, name) for name in ("endpoint_id", "state", "cause"))
    )


def with_keys(keys: Collection[int]) -> list[Chain]:
    query = sa.select(Chain).where(Chain.id.in_(keys)).order_by(Chain.occurred_at.desc(), Chain.id.desc())
    return list(db.session.scalars(query))


def containing(delivery: Delivery) -> Chain | None:
    return db.session.scalar(_with_root(), {"connection": delivery.connection_id, "root": delivery.chain_id})


@cache
def _with_root() -> sa.Select[Chain]:
    """Its head and its latest delivery are most often the one in hand, and then cost no query."""
    query = sa.select(Chain).options(immediateload(Chain.head), immediateload(Chain.latest))
    return query.filter_by(connection_id=sa.bindparam("connection"), provider_id=sa.bindparam("root"))


def containing_each(deliveries: Collection[Delivery]) -> dict[int, Chain]:
    """By the delivery's key, for those that are part of a dead letter."""
    query = (
        sa.select(Delivery.id, Chain)
        .join(Chain, in_its_chain(Delivery))
        .where(among(Delivery.id, deliveries))
    )
    return dict(db.session.execute(query).all())


def _endpoint_key(filters: Filter) -> sa.SQLColumnExpression[int]:
    """An index by endpoint would have all its chains read to find one payment's."""
    return unindexed(Chain.endpoint_id) if filters.only_in_payloads else Chain.endpoint_id


def _searched(filters: Filter) -> list[sa.ColumnElement[bool]]:
    roots = {delivery.chain_id for delivery in filters.found_by_id}
    by_id = [Chain.provider_id.in_(roots)] if roots else []
    by_cause = [Chain.cause.in_(filters.causes)] if filters.causes else []
    by_suspension = [Chain.suspension_id == filters.suspension_id] if filters.suspension_id else []
    return [
        *by_id,
        *by_suspension,
        *_of_incident(filters.incident),
        *by_cause,
        *filters.failure_conditions(Chain),
        *filters.period_conditions(Chain.occurred_at),
    ]


def _of_incident(incident: IncidentScope | None) -> list[sa.ColumnElement[bool]]:
    """Its period is among the filter's own."""
    if incident is None:
        return []
    return [Chain.endpoint_id == incident.endpoint.id, Chain.suspension_id == incident.suspension_id]


def _tallied(endpoints: Collection[Endpoint]) -> sa.ColumnElement[bool]:
    return among(ChainTally.endpoint_id, endpoints) & (ChainTally.count > 0)
