"""Keeps and reads the counts of deliveries."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from dashboard.core.database import (
    EPOCH,
    Instant,
    Model,
    Upsert,
    among,
    db,
    once_per_engine,
    table,
    unindexed,
    upsert,
)
from dashboard.mirror.deliveries.models import ChainState, ChainTally, Delivery, Grain, Tally
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus

HOUR = timedelta(hours=1)

Changes = Counter[tuple[int, str, str]]
"""By hour, event type and status."""

_ENDPOINTS: sa.BindParameter[list[int]] = sa.bindparam("endpoints", expanding=True)
_TOTALS = sa.select(Tally.endpoint_id, Tally.event_type, Tally.status, Tally.count).where(
    Tally.grain == Grain.TOTAL,
    Tally.endpoint_id.in_(_ENDPOINTS),
    Tally.count > 0,
)
_BY_STATUS = _TOTALS.with_only_columns(Tally.endpoint_id, Tally.status, sa.func.sum(Tally.count)).group_by(
    Tally.endpoint_id, Tally.status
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
        {
            Cell(endpoint_id, event_type, status): count
            for endpoint_id, event_type, status, count in rows.all()
        }
    )


def statuses(endpoints: Collection[Endpoint]) -> defaultdict[int, Counter[DeliveryStatus]]:
    """By endpoint, its totals with all the event types as one."""
    counts: defaultdict[int, Counter[DeliveryStatus]] = defaultdict(Counter)
    for endpoint_id, status, count in db.session.execute(
        _BY_STATUS, {"endpoints": [each.id for each in endpoints]}
    ):
        counts[endpoint_id][status] = int(count)
    return counts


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
    by_hour: defaultdict[int, dict[int, datetime]] = defaultdict(dict)
    for endpoint, end in ends.items():
        if end >= start:
            by_hour[hour_of(end)][endpoint.id] = end
    cells: Counter[Cell] = Counter()
    for own_ends in by_hour.values():  # Nearly always one, since passes are minutes apart.
        values = _bounds([each for each in ends if each.id in own_ends], start, min(own_ends.values()))
        for number, (endpoint_id, end) in enumerate(own_ends.items()):
            values |= {f"endpoint_{number}": endpoint_id, f"end_{number}": end}
        for endpoint_id, status, count in db.session.execute(_summed("endpoint_id", len(own_ends)), values):
            cells[Cell(endpoint_id, "", status)] = int(count)
    return +cells


def hourly(
    endpoints: Collection[Endpoint], start: datetime, end: datetime
) -> Iterator[tuple[datetime, DeliveryStatus, int]]:
    """From a whole hour to any time, with all the endpoints as one."""
    for hour, status, count in db.session.execute(_summed("hour", 0), _bounds(endpoints, start, end)):
        if count:
            yield start_of(hour), status, int(count)


def _bounds(endpoints: Collection[Endpoint], start: datetime, end: datetime) -> dict[str, object]:
    return {
        "endpoints": [each.id for each in endpoints],
        "connections": list({each.connection_id for each in endpoints}),
        "first_hour": hour_of(start),
        "last_hour": hour_of(end),
        "end": end,
        "next_hour": start_of(hour_of(end) + 1),
    }


@lru_cache(maxsize=32)
def _summed(by: str, own_ends: int) -> sa.Select[*tuple[Any, ...]]:
    """Counts by status and one more column. That many endpoints each have an end of their own in the last hour.

    The last hour is its tally, less the deliveries after the end. Those are few, even in an outage.
    """
    last_hour = sa.bindparam("last_hour", type_=sa.Integer)
    tallied = sa.select(Tally.endpoint_id, Tally.hour, Tally.status, Tally.count.label("amount")).where(
        Tally.grain == Grain.HOUR,
        Tally.endpoint_id.in_(_ENDPOINTS),
        Tally.hour.between(sa.bindparam("first_hour"), last_hour),
    )
    later = sa.select(Delivery.endpoint_id, last_hour, Delivery.status, sa.literal(-1)).where(
        Delivery.connection_id.in_(sa.bindparam("connections", expanding=True)),
        Delivery.created_at >= sa.bindparam("end"),
        Delivery.created_at < sa.bindparam("next_hour"),
        unindexed(Delivery.endpoint_id).in_(_ENDPOINTS),
    )
    if ends := [
        (sa.bindparam(f"endpoint_{n}", type_=sa.Integer), sa.bindparam(f"end_{n}", type_=Instant))
        for n in range(own_ends)
    ]:
        later = later.where(Delivery.created_at >= sa.case(*ends, value=Delivery.endpoint_id))
    rows = sa.union_all(tallied, later).subquery()
    cell = (rows.c[by], rows.c.status)
    return sa.select(*cell, sa.func.sum(rows.c.amount)).group_by(*cell)


def by_status(cells: Counter[Cell]) -> Counter[DeliveryStatus]:
    counts: Counter[DeliveryStatus] = Counter()
    for cell, count in cells.items():
        counts[cell.status] += count
    return counts


def by_endpoint(cells: Counter[Cell]) -> defaultdict[int, Counter[DeliveryStatus]]:
    counts: defaultdict[int, Counter[DeliveryStatus]] = defaultdict(Counter)
    for cell, count in cells.items():
        counts[cell.endpoint_id][cell.status] += count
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
