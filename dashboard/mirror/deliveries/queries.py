"""Lists and finds deliveries."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import cast

import sqlalchemy as sa

from dashboard.core.database import among, db, unindexed
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.core.remembering import remembered
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import tallies
from dashboard.mirror.deliveries.facets import Facets, facets
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.models import Attempt, Delivery
from dashboard.mirror.deliveries.timeline import TimelineItem, timeline
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.pasted import pasted_ids, spellings
from dashboard.providers.profile import Capability
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.values import DeliveryStatus

SEARCH_COUNT_LIMIT = 1000

_CELLS = sa.select(Delivery.endpoint_id, Delivery.event_type, Delivery.status)
_WITH_IDS = sa.select(Delivery).where(Delivery.provider_id.in_(sa.bindparam("ids", expanding=True)))
_ATTEMPTS = sa.select(Attempt).filter_by(delivery_id=sa.bindparam("delivery")).order_by(Attempt.number)
_IN_CHAIN = (
    sa.select(Delivery)
    .where(unindexed(Delivery.connection_id) == sa.bindparam("connection"))
    .where((Delivery.provider_id == sa.bindparam("root")) | (Delivery.root_id == sa.bindparam("root")))
    .order_by(Delivery.root_id.is_not(None), Delivery.created_at)
)


def page(filters: Filter, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Delivery]:
    return newest_first(Delivery, Delivery.created_at, conditions(filters), cursor, limit)


def count(filters: Filter) -> Facets:
    if not (filters.text or filters.causes or filters.failed_since):
        in_period = filters.start or filters.end
        cells = tallies.between(filters.scope, filters.start, filters.end) if in_period else filters.totals
    elif filters.found_by_id and not (filters.causes or filters.failed_since or filters.start or filters.end):
        cells = _count_found(filters)
    else:
        rows = _CELLS.where(_among(filters.scope), *_searched(filters))
        cells = tallies.count_rows(rows.limit(SEARCH_COUNT_LIMIT + 1 if filters.text else None).subquery())
        if filters.text and cells.total() > SEARCH_COUNT_LIMIT:
            return _capped_count(filters, cells)
    return facets(
        cast(Mapping[tuple[int, str, str], int], cells), filters, filters.statuses or list(DeliveryStatus)
    )


@remembered
def with_id(provider_id: str, connection: Connection | None) -> list[Delivery]:
    """One for each connection that has the id."""
    word = next(iter(pasted_ids(provider_id)), "")
    return [
        each
        for each in db.session.scalars(_WITH_IDS, {"ids": list(spellings(word))})
        if (connection is None or each.connection_id == connection.id)
        and each.endpoint.connection.profile.ids.matches(word, each.provider_id)
    ]


def timeline_of(delivery: Delivery) -> list[TimelineItem]:
    return timeline(delivery, db.session.scalars(_ATTEMPTS, {"delivery": delivery.id}).all())


def in_chain_with(delivery: Delivery) -> list[Delivery]:
    return list(
        db.session.scalars(_IN_CHAIN, {"connection": delivery.connection_id, "root": delivery.chain_id})
    )


def too_old_to_retry(moment: datetime) -> sa.ColumnElement[bool]:
    """The deliveries whose provider's whole retry schedule had run out by then."""
    cutoffs = {name: moment - provider.profile.retries.span for name, provider in PROVIDERS.items()}
    return sa.or_(
        *(
            unindexed(Delivery.connection_id).in_(sa.select(Connection.id).filter_by(provider=name))
            & (Delivery.created_at < cutoff)
            for name, cutoff in cutoffs.items()
        )
    )


def _count_found(filters: Filter) -> Counter[tallies.Cell]:
    """The deliveries that a search has found by id are in hand, and need no query."""
    listed = {each.id for each in _with_history(filters.scope)}
    return Counter(
        tallies.Cell(each.endpoint_id, each.event_type, each.status)
        for each in set(filters.found_by_id)
        if each.endpoint_id in listed
    )


def _capped_count(filters: Filter, cells: Counter[tallies.Cell]) -> Facets:
    if filters.by_facet:
        cells = tallies.count_rows(
            _CELLS.where(*conditions(filters)).limit(SEARCH_COUNT_LIMIT + 1).subquery()
        )
    found = facets(cast(Mapping[tuple[int, str, str], int], cells), filters, list(DeliveryStatus))
    return Facets(total=found.total, connections=found.connections, mixed=found.mixed, capped=True)


def conditions(filters: Filter) -> list[sa.ColumnElement[bool]]:
    """Shaped so that one index serves each kind of filter, however rare its rows are."""
    connection_ids = {endpoint.connection_id for endpoint in _with_history(filters.endpoints)}
    if filters.text or (filters.causes and not filters.statuses):
        return [
            _among(filters.endpoints),
            Delivery.status.in_(filters.statuses or list(DeliveryStatus)),
            Delivery.event_type.in_(filters.event_types),
            *_searched(filters),
        ]
    if not filters.by_facet:
        return [Delivery.connection_id.in_(connection_ids), _among(filters.endpoints), *_searched(filters)]
    # With a list for each of its first three columns, SQLite reads the index by facets in time order.
    # PostgreSQL would sort every match, so it is also offered the index by time, for filters that are common.
    by_time = [] if db.engine.dialect.name == "sqlite" else [Delivery.connection_id.in_(connection_ids)]
    return [
        *by_time,
        among(Delivery.endpoint_id, _with_history(filters.endpoints)),
        Delivery.status.in_(filters.statuses or {cell.status for cell in filters.totals}),
        Delivery.event_type.in_(filters.event_types),
        *_searched(filters),
    ]


def _searched(filters: Filter) -> list[sa.ColumnElement[bool]]:
    by_id = [among(Delivery.id, filters.found_by_id)] if filters.found_by_id else []
    return [*by_id, *filters.failure_conditions(Delivery), *filters.period_conditions(Delivery.created_at)]


def _among(endpoints: list[Endpoint]) -> sa.ColumnElement[bool]:
    return among(unindexed(Delivery.endpoint_id), _with_history(endpoints))


def _with_history(endpoints: list[Endpoint]) -> list[Endpoint]:
    """The rows of any other endpoint are lost events, which are not the provider's deliveries."""
    return [each for each in endpoints if each.connection.can(Capability.HISTORY)]
