"""Deliveries over time, by outcome."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import EPOCH, MICROSECOND, db, from_micros
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.mirror.deliveries import tallies
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus

MINUTE = timedelta(minutes=1)
RANGES = {
    "1h": (MINUTE, 60),
    "24h": (tallies.HOUR, 24),
    "7d": (2 * tallies.HOUR, 84),
    "30d": (8 * tallies.HOUR, 90),
}
"""The width of a bar, and the number of bars."""


@dataclass(frozen=True)
class Series:
    start: datetime
    step: timedelta
    bars: list[Counter[DeliveryStatus]]
    counted_until: datetime | None
    """Nothing after the last complete full pass is counted: it would show the failures and not the successes."""

    @property
    def end(self) -> datetime:
        return self.start + self.step * len(self.bars)

    @property
    def totals(self) -> Counter[DeliveryStatus]:
        return sum(self.bars, Counter())


def over(range_name: str, endpoints: Collection[Endpoint]) -> Series:
    if range_name not in RANGES:
        raise BadInput(
            _(
                "“%(range)s” is not a known range. Choose from %(ranges)s.",
                range=range_name[:20],
                ranges=", ".join(RANGES),
            )
        )
    step, length = RANGES[range_name]
    start = EPOCH + ((clock.now() - EPOCH) // step + 1 - length) * step
    counted = {each: end for each in endpoints if (end := clock.trusted(each.counted_until))}
    until = min(counted.values(), default=None)
    series = Series(start, step, [Counter() for _bar in range(length)], until)
    if until:
        counts = _by_hour if step >= tallies.HOUR else _by_minute
        for moment, status, count in counts(counted, start, min(until, series.end)):
            series.bars[(moment - start) // step][status] += count
    return series


def _by_hour(
    endpoints: Collection[Endpoint], start: datetime, end: datetime
) -> Iterator[tuple[datetime, DeliveryStatus, int]]:
    rows = tallies.hourly(dict.fromkeys(endpoints, end), start)
    cell = (rows.c.hour, rows.c.status)
    for hour, status, count in db.session.execute(
        sa.select(*cell, sa.func.sum(rows.c.amount)).group_by(*cell)
    ):
        if count:
            yield tallies.start_of(hour), status, int(count)


def _by_minute(
    endpoints: Collection[Endpoint], start: datetime, end: datetime
) -> Iterator[tuple[datetime, DeliveryStatus, int]]:
    width = MINUTE // MICROSECOND
    minute = (sa.type_coerce(Delivery.created_at, sa.BigInteger) // width).label("minute")
    for number, status, count in db.session.execute(
        sa.select(minute, Delivery.status, sa.func.count())
        .where(*tallies.created_between(endpoints, start, end))
        .group_by("minute", Delivery.status)
    ):
        yield from_micros(number * width), status, count
