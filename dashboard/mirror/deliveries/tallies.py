"""Keeps and reads the counts of deliveries."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from dashboard.core.database import (
    EPOCH,
    Model,
    Upsert,
    among,
    db,
    once_per_engine,
    table,
    to_micros,
    unindexed,
    upsert,
)
from dashboard.mirror.deliveries.models import ChainState, ChainTally, Delivery, Grain, Tally
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus

HOUR = timedelta(hours=1)

Changes = Counter[tuple[int, str, str]]
"""By hour, event type and status."""

_TOTALS = sa.select(Tally.endpoint_id, Tally.event_type, Tally.status, Tally.count).where(
    Tally.grain == Grain.TOTAL,
    Tally.endpoint_id.in_(sa.bindparam("endpoints", expanding=True)),
    Tally.count > 0,
)


class Cell(NamedTuple):
    endpoint_id: int
    event_type: str
    status: DeliveryStatus


class ChainCell(NamedTuple):
    endpoint_id: int
    state: ChainState
    cause: str
    event_type: str


def hour_of(moment: datetime) -> int:
    return (moment - EPOCH) // HOUR


def start_of(hour: int) -> datetime:
    return EPOCH + hour * HOUR


def apply(endpoint_id: int, changes: Changes) -> None:
    spread: Counter[tuple[Grain, int, str, str]] = Counter()
    for (hour, event_type, status), change in changes.items():
        spread[Grain.TOTAL, 0, event_type, status] += change
        spread[Grain.HOUR, hour, "", status] += change
        spread[Grain.DETAIL, hour, event_type, status] += change
    add(Tally, ("grain", "hour", "event_type", "status"), spread, endpoint_id)


def add(model: type[Model], keys: tuple[str, ...], changes: Mapping[Any, int], endpoint_id: int) -> None:
    """Change some of an endpoint's counts. Each change is under the values of the columns in `keys`."""
    rows = [
        dict(zip(keys, key, strict=True), endpoint_id=endpoint_id, count=n) for key, n in changes.items() if n
    ]
    if rows:
        db.session.execute(_adding(model), rows)


def apply_to_chains(changes: Counter[ChainCell]) -> None:
    if rows := [{**cell._asdict(), "count": change} for cell, change in changes.items() if change]:
        db.session.execute(_adding(ChainTally), rows)


@once_per_engine
def _adding(model: type[Model]) -> Upsert:
    insert, counts = upsert(model), table(model)
    added = {"count": counts.c["count"] + insert.excluded["count"]}
    return insert.on_conflict_do_update(index_elements=counts.primary_key, set_=added)


def totals(endpoints: Collection[Endpoint]) -> Counter[Cell]:
    rows = db.session.connection().execute(_TOTALS, {"endpoints": [endpoint.id for endpoint in endpoints]})
    return Counter(
        {Cell(endpoint_id, event_type, status): count for endpoint_id, event_type, status, count in rows}
    )


def first_hours(endpoints: Collection[Endpoint]) -> dict[int, datetime]:
    """By endpoint, the hour in which its history begins."""
    first = sa.select(sa.func.min(Tally.hour)).where(
        Tally.grain == Grain.HOUR, Tally.endpoint_id == Endpoint.id
    )
    rows = db.session.execute(
        sa.select(Endpoint.id, first.scalar_subquery()).where(among(Endpoint.id, endpoints))
    )
    return {endpoint_id: start_of(hour) for endpoint_id, hour in rows if hour is not None}


def between(endpoints: Collection[Endpoint], start: datetime | None, end: datetime | None) -> Counter[Cell]:
    """Whole hours come from the tallies, and the part of an hour at each end from the deliveries."""
    start, end = start or EPOCH, end or EPOCH.replace(year=3000)
    first, last = -((EPOCH - start) // HOUR), hour_of(end)
    if first > last:
        return _recount(created_between(endpoints, start, end))
    return (
        _recount(created_between(endpoints, start, start_of(first)))
        + _sum(Grain.DETAIL, endpoints, Tally.hour >= first, Tally.hour < last)
        + _recount(created_between(endpoints, start_of(last), end))
    )


def up_to(ends: Mapping[Endpoint, datetime], start: datetime) -> Counter[Cell]:
    """From a whole hour to each endpoint's own end, with all the event types as one."""
    rows = hourly(ends, start)
    cell = (rows.c.endpoint_id, rows.c.status)
    found = db.session.execute(sa.select(*cell, sa.func.sum(rows.c.amount)).group_by(*cell))
    return Counter(
        {Cell(endpoint_id, "", status): int(count) for endpoint_id, status, count in found if count}
    )


def hourly(ends: Mapping[Endpoint, datetime], start: datetime) -> sa.Subquery:
    """Rows of `endpoint_id`, `hour`, `status` and `amount` to add up, from a whole hour to each endpoint's own end.

    The last hour is its tally, less the deliveries after the end. Those are few, even in an outage.
    """
    by_hour: defaultdict[int, dict[Endpoint, datetime]] = defaultdict(dict)
    for endpoint, end in ends.items():
        if end >= start:
            by_hour[hour_of(end)][endpoint] = end
    tallied = sa.select(Tally.endpoint_id, Tally.hour, Tally.status, Tally.count.label("amount"))
    parts = []
    for hour, group in by_hour.items():
        own_end = sa.case(
            {each.id: to_micros(end) for each, end in group.items()}, value=Delivery.endpoint_id
        )
        later = [
            *created_between(group, min(group.values()), start_of(hour + 1)),
            Delivery.created_at >= own_end,
        ]
        parts += [
            tallied.where(
                Tally.grain == Grain.HOUR,
                among(Tally.endpoint_id, group),
                Tally.hour.between(hour_of(start), hour),
            ),
            sa.select(Delivery.endpoint_id, sa.literal(hour), Delivery.status, sa.literal(-1)).where(*later),
        ]
    return (sa.union_all(*parts) if parts else tallied.where(sa.false())).subquery()


def by_status(cells: Counter[Cell], endpoint_id: int | None = None) -> Counter[DeliveryStatus]:
    counts: Counter[DeliveryStatus] = Counter()
    for cell, count in cells.items():
        if endpoint_id in (None, cell.endpoint_id):
            counts[cell.status] += count
    return counts


def count_rows(rows: sa.Subquery) -> Counter[Cell]:
    """Count a subquery of deliveries' endpoint, event type and status."""
    found = db.session.execute(sa.select(*rows.c, sa.func.count()).group_by(*rows.c))
    return Counter({Cell(*row[:3]): row[3] for row in found})


def created_between(
    endpoints: Collection[Endpoint], start: datetime, end: datetime
) -> list[sa.ColumnElement[bool]]:
    return [
        Delivery.connection_id.in_({endpoint.connection_id for endpoint in endpoints}),
        Delivery.created_at >= start,
        Delivery.created_at < end,
        among(unindexed(Delivery.endpoint_id), endpoints),  # Its index would walk the whole history.
    ]


def _recount(conditions: list[sa.ColumnElement[bool]]) -> Counter[Cell]:
    cells = sa.select(Delivery.endpoint_id, Delivery.event_type, Delivery.status)
    return count_rows(cells.where(*conditions).subquery())


def _sum(grain: Grain, endpoints: Collection[Endpoint], *conditions: sa.ColumnElement[bool]) -> Counter[Cell]:
    cell = (Tally.endpoint_id, Tally.event_type, Tally.status)
    found = db.session.execute(
        sa.select(*cell, sa.func.sum(Tally.count))
        .where(Tally.grain == grain, among(Tally.endpoint_id, endpoints), *conditions)
        .group_by(*cell)
    )
    return Counter({Cell(row[0], row[1], row[2]): row[3] for row in found if row[3]})
