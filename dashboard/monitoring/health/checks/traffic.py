"""Checks that events still come to an endpoint that usually gets them."""

from datetime import datetime, timedelta
from statistics import median_low

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import EPOCH, db
from dashboard.mirror.deliveries import tallies
from dashboard.mirror.deliveries.failures import tallied_in_row
from dashboard.mirror.deliveries.models import Delivery, Grain, Tally
from dashboard.mirror.deliveries.stats import EndpointStats
from dashboard.monitoring.health.findings import Finding, Findings
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.messages import traffic as messages
from dashboard.monitoring.health.readings import Readings
from dashboard.monitoring.health.targets import endpoint_target
from dashboard.providers.values import EndpointStatus

WEEK = timedelta(weeks=1)
WEEKS_COMPARED = 4
DRIFT = timedelta(minutes=15)
"""A daily batch may run this much earlier or later than usual."""


def silent(readings: Readings) -> Findings:
    """Only a full pass shows that nothing came, so the silence counts up to the last one."""
    for stats in readings.stats:
        endpoint, last, until = (
            stats.endpoint,
            stats.last_event_at,
            clock.trusted(stats.endpoint.counted_until),
        )
        if not (last and until and readings.freshness.fresh) or endpoint.status is EndpointStatus.INACTIVE:
            continue
        limits = readings.limits
        if until - last >= limits.silence and (usual := usual_events(stats, until, limits.silent_events)):
            yield Finding(
                FindingKind.SILENT,
                endpoint,
                title=messages.silent(endpoint.label),
                detail=messages.silent_detail(until - last, usual),
                advice=messages.silent_advice(readings.provider),
                target=endpoint_target(endpoint),
                since=last,
                size=usual,
            )


def usual_events(stats: EndpointStats, until: datetime, at_least: int) -> int:
    """How many events came, in earlier weeks, between the time of the last one and `until`. 0 if too few.

    It is the median, so that one week's sale or holiday does not set the standard.
    """
    if stats.first_hour is None or stats.last_event_at is None:
        return 0
    start, end = stats.last_event_at + DRIFT, min(until, stats.last_event_at + WEEK) - DRIFT
    weeks = [(start - n * WEEK, end - n * WEEK) for n in range(1, WEEKS_COMPARED + 1)]
    known = [(start, end) for start, end in weeks if stats.first_hour <= start < end]
    counts: list[int] = []
    for week in known:
        counts.append(_count(stats.endpoint.id, *week))
        if 2 * sum(count < at_least for count in counts) >= len(known):  # The rest cannot lift the median.
            return 0
    return median_low(counts) if counts else 0


def _count(endpoint_id: int, start: datetime, end: datetime) -> int:
    """The whole hours come from the tallies, and the two ends from this endpoint's own index."""
    first, last = -((EPOCH - start) // tallies.HOUR), tallies.hour_of(end)
    head_end = min(end, tallies.start_of(first))
    bounds = {"head_start": start, "head_end": head_end, "first": first, "last": last}
    bounds |= {"tail_start": max(head_end, tallies.start_of(last)), "tail_end": end}
    return sum(
        int(part or 0) for part in db.session.execute(_PARTS, {"endpoint": endpoint_id, **bounds}).one()
    )


def _part(name: str) -> sa.ScalarSelect[int]:
    within = (
        Delivery.created_at >= sa.bindparam(f"{name}_start"),
        Delivery.created_at < sa.bindparam(f"{name}_end"),
    )
    in_cell = sa.select(sa.func.count()).where(tallied_in_row(), *within).scalar_subquery()
    return sa.select(sa.func.sum(in_cell)).where(Tally.grain == Grain.TOTAL, _ITS_TALLIES).scalar_subquery()


_ITS_TALLIES = Tally.endpoint_id == sa.bindparam("endpoint")
_PARTS = sa.select(
    _part("head"),
    sa.select(sa.func.sum(Tally.count))
    .where(Tally.grain == Grain.HOUR, _ITS_TALLIES)
    .where(Tally.hour >= sa.bindparam("first"), Tally.hour < sa.bindparam("last"))
    .scalar_subquery(),
    _part("tail"),
)
