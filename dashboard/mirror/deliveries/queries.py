"""Lists and finds deliveries."""

from collections import Counter
from collections.abc import Mapping
from typing import cast

import sqlalchemy as sa

from dashboard.core.database import among, db, unindexed
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import tallies
from dashboard.mirror.deliveries.facets import Facets, facets
from dashboard.mirror.deliveries.filters import Filter, pasted_ids
from dashboard.mirror.deliveries.models import Attempt, Delivery
from dashboard.mirror.deliveries.timeline import Step, timeline
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import UNFINISHED, DeliveryStatus

SEARCH_COUNT_LIMIT = 1000

_CELLS = sa.select(Delivery.endpoint_id, Delivery.event_type, Delivery.status)


def page(wanted: Filter, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Delivery]:
    return newest_first(Delivery.created_at, Delivery.id, _conditions(wanted), cursor, limit)


def count(wanted: Filter) -> Facets:
    if not (wanted.text or wanted.causes or wanted.failed_since):
        in_period = wanted.start or wanted.end
        cells = tallies.between(wanted.scope, wanted.start, wanted.end) if in_period else wanted.totals
    else:
        rows = _CELLS.where(_among(wanted.scope), *_searched(wanted))
        cells = tallies.count_rows(rows.limit(SEARCH_COUNT_LIMIT + 1 if wanted.text else None).subquery())
        if wanted.text and cells.total() > SEARCH_COUNT_LIMIT:
            return _capped_count(wanted, cells)
    return facets(
        cast(Mapping[tuple[int, str, str], int], cells), wanted, wanted.statuses or list(DeliveryStatus)
    )


def with_id(provider_id: str, connection: Connection | None) -> list[Delivery]:
    """One for each connection that has the id."""
    found = db.session.scalars(
        sa.select(Delivery).where(Delivery.provider_id.in_(pasted_ids(provider_id)[:1]))
    )
    return [each for each in found if connection is None or each.connection_id == connection.id]


def timeline_of(delivery: Delivery) -> list[Step]:
    earlier = sa.select(Attempt).filter_by(delivery_id=delivery.id).order_by(Attempt.number)
    return timeline(delivery, db.session.scalars(earlier).all())


def in_chain_with(delivery: Delivery) -> list[Delivery]:
    root_id = delivery.chain_id
    return list(
        db.session.scalars(
            sa.select(Delivery)
            .where(unindexed(Delivery.connection_id) == delivery.connection_id)
            .where((Delivery.provider_id == root_id) | (Delivery.root_id == root_id))
            .order_by(Delivery.root_id.is_not(None), Delivery.created_at)
        )
    )


def unfinished_ids(endpoint: Endpoint) -> set[str]:
    return set(
        db.session.scalars(
            sa.select(Delivery.provider_id)
            .filter_by(endpoint_id=endpoint.id, gone=False)
            .where(Delivery.status.in_(UNFINISHED))
        )
    )


def _capped_count(wanted: Filter, cells: Counter[tallies.Cell]) -> Facets:
    if wanted.by_facet:
        cells = tallies.count_rows(
            _CELLS.where(*_conditions(wanted)).limit(SEARCH_COUNT_LIMIT + 1).subquery()
        )
    found = facets(cast(Mapping[tuple[int, str, str], int], cells), wanted, list(DeliveryStatus))
    return Facets(total=found.total, connections=found.connections, mixed=found.mixed, capped=True)


def _conditions(wanted: Filter) -> list[sa.ColumnElement[bool]]:
    """Shaped so that one index serves each kind of filter, however rare its rows are."""
    connection_ids = {endpoint.connection_id for endpoint in wanted.endpoints}
    if wanted.text or (wanted.causes and not wanted.statuses):
        return [
            _among(wanted.endpoints),
            Delivery.status.in_(wanted.statuses or list(DeliveryStatus)),
            Delivery.event_type.in_(wanted.event_types),
            *_searched(wanted),
        ]
    if not wanted.by_facet:
        return [Delivery.connection_id.in_(connection_ids), _among(wanted.endpoints), *_searched(wanted)]
    # With a list for each of its first three columns, SQLite reads the index by facets in time order.
    # PostgreSQL would sort every match, so it is also offered the index by time, for filters that are common.
    by_time = [] if db.engine.dialect.name == "sqlite" else [Delivery.connection_id.in_(connection_ids)]
    return [
        *by_time,
        among(Delivery.endpoint_id, wanted.endpoints),
        Delivery.status.in_(wanted.statuses or {cell.status for cell in wanted.totals}),
        Delivery.event_type.in_(wanted.event_types),
        *_searched(wanted),
    ]


def _searched(wanted: Filter) -> list[sa.ColumnElement[bool]]:
    by_id = [among(Delivery.id, wanted.found_by_id)] if wanted.found_by_id else []
    return [*by_id, *wanted.failure_conditions(Delivery), *wanted.period_conditions(Delivery.created_at)]


def _among(endpoints: list[Endpoint]) -> sa.ColumnElement[bool]:
    return among(unindexed(Delivery.endpoint_id), endpoints)
