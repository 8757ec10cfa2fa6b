"""Keeps and reads the counts of events by outcome and delay. Each event counts at the time it was created."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import EPOCH, MICROSECOND, Model, db, to_micros
from dashboard.mirror.deliveries import outcomes, tallies
from dashboard.mirror.deliveries.models import Chain, ChainState
from dashboard.mirror.deliveries.outcomes import NO_DELAY, DeliveryOutcome
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus

QUARTER = timedelta(minutes=15)
"""Every time zone is a whole number of these from UTC."""
EARLIEST_ZONE, LATEST_ZONE = timedelta(hours=14), timedelta(hours=-12)
_QUARTER, _IN_AN_HOUR = QUARTER // MICROSECOND, tallies.HOUR // QUARTER


class OutcomeGrain(StrEnum):
    TOTAL = "total"
    """By delay, for all time: `quarter` is 0."""
    HOUR = "hour"
    """By hour, for all delays: `delay` is `NO_DELAY`."""
    MONTH = "month"
    """By delay, and by month in UTC."""
    EDGE = "edge"
    """By delay and quarter, for the 26 hours in which a month begins somewhere in the world."""


class OutcomeTally(Model):
    """How many events of an endpoint have an outcome."""

    __tablename__ = "outcome_tallies"
    __table_args__ = ({"sqlite_with_rowid": False},)

    grain: Mapped[OutcomeGrain] = mapped_column(primary_key=True)
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), primary_key=True)
    quarter: Mapped[int] = mapped_column(primary_key=True)
    """The start of its period, in quarters of an hour since 1970."""
    outcome: Mapped[DeliveryOutcome] = mapped_column(primary_key=True)
    delay: Mapped[int] = mapped_column(sa.BigInteger, primary_key=True)
    count: Mapped[int]


class OutcomeCell(NamedTuple):
    endpoint_id: int
    outcome: DeliveryOutcome
    delay: int
    amount: int


@dataclass(frozen=True)
class OutcomeCounts:
    """One endpoint's events in some period."""

    outcomes: Counter[DeliveryOutcome] = field(default_factory=Counter)
    delays: Counter[int] = field(default_factory=Counter)
    """Of those that arrived, in milliseconds."""


FirstDelivery = tuple[int, str, int, int | None]
"""Its time of creation, status, attempt count and last attempt's time. Times are in microseconds."""
Changes = Counter[tuple[int, DeliveryOutcome, int]]
"""By quarter, outcome and delay."""


def replace_deliveries(endpoint_id: int, new: Iterable[FirstDelivery], old: Iterable[FirstDelivery]) -> None:
    changes = _count_deliveries(new)
    changes.subtract(_count_deliveries(old))
    _apply(endpoint_id, changes)


def replace_chains(
    endpoint_id: int, new: Iterable[Mapping[str, Any]], old: Iterable[Mapping[str, Any]]
) -> None:
    """Each chain is given as its columns."""
    changes: Changes = Counter()
    for chains, sign in ((new, 1), (old, -1)):
        for chain in chains:
            occurred_at, recovered_at = chain["occurred_at"], chain["recovered_at"]
            micros = (recovered_at - occurred_at) // MICROSECOND if recovered_at else None
            for outcome, delay, change in outcomes.of_chain(chain["state"], chain["first_status"], micros):
                changes[_quarter_of(occurred_at), outcome, delay] += change * sign
    _apply(endpoint_id, changes)


def recover_cancelled(endpoint_id: int, recoveries: Mapping[tuple[datetime, datetime], int]) -> None:
    """Takes the changes by time of creation and of arrival."""
    changes: Changes = Counter()
    for (created_at, arrived_at), count in recoveries.items():
        micros = (arrived_at - created_at) // MICROSECOND
        for outcome, delay, change in outcomes.of_chain(
            ChainState.RECOVERED, DeliveryStatus.CANCELLED, micros
        ):
            changes[_quarter_of(created_at), outcome, delay] += change * count
    _apply(endpoint_id, changes)


def move_chains(conditions: list[sa.ColumnElement[bool]], state: ChainState) -> None:
    """Count these chains as having another state. Neither the old one nor the new is `RECOVERED`."""
    cell = (Chain.endpoint_id, period_of(Chain.occurred_at, QUARTER), Chain.state, Chain.first_status)
    changes: defaultdict[int, Changes] = defaultdict(Counter)
    for endpoint_id, quarter, old, first_status, count in db.session.execute(
        sa.select(*cell, sa.func.count()).where(*conditions).group_by(*cell)
    ):
        for each, sign in ((old, -count), (state, count)):
            for outcome, delay, change in outcomes.of_chain(each, first_status):
                changes[endpoint_id][quarter, outcome, delay] += change * sign
    for endpoint_id, each_changes in changes.items():
        _apply(endpoint_id, each_changes)


def totals(endpoints: Collection[Endpoint]) -> defaultdict[int, OutcomeCounts]:
    return by_endpoint(_tallied(OutcomeGrain.TOTAL, endpoints, EPOCH, EPOCH + QUARTER))


def in_month(endpoints: Collection[Endpoint], start: datetime, end: datetime) -> list[OutcomeCell]:
    """A month in any time zone: the month in UTC, corrected for the hours by which its two ends differ."""
    utc_start, utc_end = _newest_month_start(start), _newest_month_start(end)
    cells = _tallied(OutcomeGrain.MONTH, endpoints, utc_start, utc_end)
    for first, last in ((start, utc_start), (utc_end, end)):
        if first < last:
            cells += _tallied(OutcomeGrain.EDGE, endpoints, first, last)
        elif last < first:
            surplus = _tallied(OutcomeGrain.EDGE, endpoints, last, first)
            cells += [cell._replace(amount=-cell.amount) for cell in surplus]
    return cells


def hourly(
    endpoints: Collection[Endpoint], start: datetime, end: datetime
) -> Iterator[tuple[datetime, DeliveryOutcome, int]]:
    """From one whole hour to another, with all the endpoints as one."""
    values = _bounds(endpoints, start, end)
    for quarter, outcome, count in db.session.execute(_HOURLY, {"grain": OutcomeGrain.HOUR, **values}):
        yield EPOCH + quarter * QUARTER, outcome, int(count)


def by_endpoint(cells: Iterable[OutcomeCell]) -> defaultdict[int, OutcomeCounts]:
    found: defaultdict[int, OutcomeCounts] = defaultdict(OutcomeCounts)
    for cell in cells:
        found[cell.endpoint_id].outcomes[cell.outcome] += cell.amount
        if cell.delay != NO_DELAY:
            found[cell.endpoint_id].delays[cell.delay] += cell.amount
    return found


def period_of(column: sa.SQLColumnExpression[datetime], width: timedelta) -> sa.Label[int]:
    """The number of whole periods since 1970."""
    micros = sa.literal_column(str(width // MICROSECOND), sa.BigInteger)
    return (sa.type_coerce(column, sa.BigInteger) // micros).label("period")


def _count_deliveries(rows: Iterable[FirstDelivery]) -> Changes:
    delivered, outcome_of, rounded = DeliveryStatus.DELIVERED, outcomes.of_delivery, outcomes.rounded_delay
    return Counter(
        [
            (
                created // _QUARTER,
                outcome,
                rounded(last - created) if last and status == delivered else NO_DELAY,
            )
            for created, status, attempts, last in rows
            if (outcome := outcome_of(status, attempts > 1))
        ]
    )


def _apply(endpoint_id: int, changes: Changes) -> None:
    spread: defaultdict[tuple[OutcomeGrain, int, DeliveryOutcome, int], int] = defaultdict(int)
    total, hour, month, edge = OutcomeGrain
    for (quarter, outcome, delay), change in changes.items():
        spread[total, 0, outcome, delay] += change
        spread[month, _month_of(quarter), outcome, delay] += change
        if _is_at_an_edge(quarter):
            spread[edge, quarter, outcome, delay] += change
        spread[hour, quarter - quarter % _IN_AN_HOUR, outcome, NO_DELAY] += change
    tallies.add(OutcomeTally, ("grain", "quarter", "outcome", "delay"), spread, endpoint_id)


@lru_cache(maxsize=4096)
def _month_of(quarter: int) -> int:
    return _quarter_of(_month_start(EPOCH + quarter * QUARTER))


@lru_cache(maxsize=4096)
def _is_at_an_edge(quarter: int) -> bool:
    moment = EPOCH + quarter * QUARTER
    return moment + LATEST_ZONE < _newest_month_start(moment)


def _newest_month_start(moment: datetime) -> datetime:
    """The start, in UTC, of the newest month that has begun somewhere."""
    return _month_start(moment.astimezone(UTC) + EARLIEST_ZONE)


def _month_start(moment: datetime) -> datetime:
    return moment.replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def _quarter_of(moment: datetime) -> int:
    return to_micros(moment) // _QUARTER


def _bounds(endpoints: Collection[Endpoint], start: datetime, end: datetime) -> dict[str, object]:
    return {
        "endpoints": [each.id for each in endpoints],
        "start": _quarter_of(start),
        "end": _quarter_of(end),
    }


def _tallied(
    grain: OutcomeGrain, endpoints: Collection[Endpoint], start: datetime, end: datetime
) -> list[OutcomeCell]:
    values = _bounds(endpoints, start, end)
    return [
        OutcomeCell(endpoint_id, outcome, delay, int(count))
        for endpoint_id, outcome, delay, count in db.session.execute(_SUMMED, {"grain": grain, **values})
    ]


def _sum_by(*cell: sa.SQLColumnExpression[Any]) -> sa.Select[*tuple[Any, ...]]:
    return (
        sa.select(*cell, sa.func.sum(OutcomeTally.count))
        .where(
            OutcomeTally.grain == sa.bindparam("grain"),
            OutcomeTally.endpoint_id.in_(sa.bindparam("endpoints", expanding=True)),
            OutcomeTally.quarter >= sa.bindparam("start"),
            OutcomeTally.quarter < sa.bindparam("end"),
            OutcomeTally.count != 0,
        )
        .group_by(*cell)
    )


_HOURLY = _sum_by(OutcomeTally.quarter, OutcomeTally.outcome)
_SUMMED = _sum_by(OutcomeTally.endpoint_id, OutcomeTally.outcome, OutcomeTally.delay)
