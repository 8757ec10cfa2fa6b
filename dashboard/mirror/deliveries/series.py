"""Deliveries over time, by outcome."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import EPOCH, MICROSECOND, among, db, from_micros
from dashboard.core.errors import BadInput
from dashboard.mirror.deliveries import tallies
from dashboard.mirror.deliveries.models import Delivery, Grain, Tally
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
        raise BadInput(f"“{range_name[:20]}” is not a known range. Choose from {', '.join(RANGES)}.")
    step, length = RANGES[range_name]
    start = EPOCH + ((clock.now() - EPOCH) // step + 1 - length) * step
    counted = {each: end for each in endpoints if (end := clock.trusted(each.counted_until))}
    until = min(counted.values(), default=None)
    series = Series(start, step, [Counter() for _ in range(length)], until)
    if until:
        for moment, status, count in _counts(counted, start, min(until, series.end), step):
            series.bars[(moment - start) // step][status] += count
    return series


def _counts(
    endpoints: Collection[Endpoint], start: datetime, end: datetime, step: timedelta
) -> Iterator[tuple[datetime, DeliveryStatus, int]]:
    if step >= tallies.HOUR:
        for hour, status, count in db.session.execute(
            sa.select(Tally.hour, Tally.status, sa.func.sum(Tally.count))
            .where(Tally.grain == Grain.HOUR, among(Tally.endpoint_id, endpoints))
            .where(Tally.hour >= tallies.hour_of(start), Tally.hour < tallies.hour_of(end))
            .group_by(Tally.hour, Tally.status)
        ):
            yield tallies.start_of(hour), status, count
        start = max(start, tallies.start_of(tallies.hour_of(end)))
    width = MINUTE // MICROSECOND
    minute = (sa.type_coerce(Delivery.created_at, sa.BigInteger) // width).label("minute")
    for number, status, count in db.session.execute(
        sa.select(minute, Delivery.status, sa.func.count())
        .where(*tallies.created_between(endpoints, start, end))
        .group_by("minute", Delivery.status)
    ):
        yield from_micros(number * width), status, count
