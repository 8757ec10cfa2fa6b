"""Deliveries over time, by outcome."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import EPOCH, db
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.mirror.deliveries import outcome_rows, outcome_tallies, tallies
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.deliveries.outcome_rows import MINUTE
from dashboard.mirror.deliveries.outcomes import DeliveryOutcome
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus

RANGES = {
    "1h": (MINUTE, 60),
    "24h": (tallies.HOUR, 24),
    "7d": (2 * tallies.HOUR, 84),
    "30d": (8 * tallies.HOUR, 90),
}
"""The width of a bar, and the number of bars."""
MOST_BARS = 90
SHORT_STEPS = tuple(minutes * MINUTE for minutes in (1, 2, 5))
MOST_RECOUNTED = 5000
"""A bar of under an hour has no tally, and is counted from its rows."""


@dataclass(frozen=True)
class Bar:
    statuses: Counter[DeliveryStatus] = field(default_factory=Counter)
    """Its deliveries, redeliveries included."""
    outcomes: Counter[DeliveryOutcome] = field(default_factory=Counter)
    """What became of its events."""

    @property
    def failure_rate(self) -> float | None:
        """The share of its deliveries whose first attempt failed, even if they have arrived since."""
        failing = self.statuses[DeliveryStatus.RETRYING] + self.statuses[DeliveryStatus.DEAD_LETTER]
        tried = failing + self.statuses[DeliveryStatus.DELIVERED]
        return (failing + self.outcomes[DeliveryOutcome.LATE]) / tried if tried else None


@dataclass(frozen=True)
class Series:
    start: datetime
    step: timedelta
    bars: list[Bar]
    counted_until: datetime | None
    """Nothing after the last complete full pass is counted: it would show the failures and not the successes."""

    @property
    def end(self) -> datetime:
        return self.start + self.step * len(self.bars)

    @property
    def totals(self) -> Bar:
        totals = Bar()
        for bar in self.bars:
            totals.statuses.update(bar.statuses)
            totals.outcomes.update(bar.outcomes)
        return totals


def over(range_name: str, endpoints: Collection[Endpoint]) -> Series:
    """The series of a range that ends now."""
    if range_name not in RANGES:
        raise BadInput(
            _(
                "“%(range)s” is not a known range. Choose from %(ranges)s.",
                range=range_name[:20],
                ranges=", ".join(RANGES),
            )
        )
    step, length = RANGES[range_name]
    return _count(endpoints, _floor(clock.now(), step) - (length - 1) * step, step, length)


def between(start: datetime, end: datetime, endpoints: Collection[Endpoint]) -> Series:
    """A series that covers a fixed window, in the narrowest bars that are cheap to count."""

    def covering(step: timedelta) -> Series:
        first = _floor(start, step)
        return _count(endpoints, first, step, max((end - first) // step, 0) + 1)

    span = max(end - start, MINUTE)
    by_hours = covering(-(-span // (MOST_BARS * tallies.HOUR)) * tallies.HOUR)
    short_step = next((step for step in SHORT_STEPS if span <= MOST_BARS * step), None)
    if short_step and by_hours.totals.statuses.total() <= MOST_RECOUNTED:
        return covering(short_step)
    return by_hours


def _floor(moment: datetime, step: timedelta) -> datetime:
    return moment - (moment - EPOCH) % step


def _count(endpoints: Collection[Endpoint], start: datetime, step: timedelta, length: int) -> Series:
    counted = {each: end for each in endpoints if (end := clock.trusted(each.counted_until))}
    until = min(counted.values(), default=None)
    series = Series(start, step, [Bar() for _bar in range(length)], until)
    if not until or until <= start:
        return series
    end = min(until, series.end)
    if step >= tallies.HOUR:
        statuses, outcomes = tallies.hourly(counted, start, end), _outcomes_by_hour(counted, start, end)
    else:
        statuses, outcomes = _by_minute(counted, start, end), outcome_rows.by_minute(counted, start, end)
    for moment, status, count in statuses:
        series.bars[(moment - start) // step].statuses[status] += count
    for moment, outcome, count in outcomes:
        series.bars[(moment - start) // step].outcomes[outcome] += count
    return series


def _outcomes_by_hour(
    endpoints: Collection[Endpoint], start: datetime, end: datetime
) -> Iterator[tuple[datetime, DeliveryOutcome, int]]:
    """The last hour is its tally, less the events after the end."""
    whole_hour = end + (EPOCH - end) % tallies.HOUR
    yield from outcome_tallies.hourly(endpoints, start, whole_hour)
    for minute, outcome, count in outcome_rows.by_minute(endpoints, end, whole_hour):
        yield minute, outcome, -count


def _by_minute(
    endpoints: Collection[Endpoint], start: datetime, end: datetime
) -> Iterator[tuple[datetime, DeliveryStatus, int]]:
    minute = outcome_tallies.period_of(Delivery.created_at, MINUTE)
    for number, status, count in db.session.execute(
        sa.select(minute, Delivery.status, sa.func.count())
        .where(*tallies.created_between(endpoints, start, end))
        .group_by(minute, Delivery.status)
    ):
        yield EPOCH + number * MINUTE, status, count
