"""The assumptions about when deliveries are created, retried and cancelled."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import combinations
from typing import NamedTuple

from dashboard.core.i18n import duration, ngettext
from dashboard.mirror.events.matching import WINDOW
from dashboard.monitoring.assumptions.results import Assumption, AssumptionStatus, Observation
from dashboard.monitoring.assumptions.summary import RECENT_ROWS, ListSummary
from dashboard.monitoring.assumptions.survey import Survey
from dashboard.providers.values import UNFINISHED, DeliveryStatus, EndpointStatus

UNRELATED = timedelta(minutes=5)
"""Deliveries further apart than this are taken to be of different events."""
ENDPOINTS_AT_EACH_END = 5
"""Endpoints probably get an event in turn, so the first and the last are the furthest apart."""


class DeliveryPair(NamedTuple):
    """Deliveries of one type at two endpoints, each of which is the other's nearest."""

    gap: timedelta
    alone: bool
    """In busy traffic some delivery is always near, so only a pair with no neighbour shows a small spread."""


def _spread(survey: Survey) -> Observation:
    active = [each.summary for each in survey.lists if each.endpoint.status is EndpointStatus.ACTIVE]
    if len(active) < 2:
        return AssumptionStatus.NOT_SEEN, "It takes two active endpoints to compare."
    del active[ENDPOINTS_AT_EACH_END:-ENDPOINTS_AT_EACH_END]
    pairs = (pair for one, other in combinations(active, 2) for pair in _pairs(one, other))
    widest, alone = timedelta(), 0
    for pair in pairs:
        widest, alone = max(widest, pair.gap), alone + pair.alone
    apart = f"up to {widest.total_seconds():,.3f} s apart"
    if widest > WINDOW:
        return AssumptionStatus.FAILED, f"Deliveries that seem to be of one event were created {apart}."
    if not alone:
        return (
            AssumptionStatus.NOT_SEEN,
            "No recent event could be told apart from others of its type at two endpoints.",
        )
    compared = ngettext("%(num)s pair", "%(num)s pairs", alone)
    return (AssumptionStatus.HELD, f"{compared} of deliveries could be compared, and were {apart}.")


def _pairs(one: ListSummary, other: ListSummary) -> Iterator[DeliveryPair]:
    """Only from the period that both summaries cover, or an event that one lacks would pair with another."""
    start = max((each.recent[0][0] for each in (one, other) if len(each.recent) == RECENT_ROWS), default=None)
    end = min(one.read_at, other.read_at) + timedelta(seconds=1)
    ours, theirs = (_times_by_type(each, start, end) for each in (one, other))
    for event_type in ours.keys() & theirs.keys():
        here, there = ours[event_type], theirs[event_type]
        for moment in here:
            partner = _nearest(there, moment)
            if _nearest(here, partner) == moment and (gap := abs(partner - moment)) < UNRELATED:
                yield DeliveryPair(gap, alone=_count_near(here, moment) == _count_near(there, partner) == 1)


def _times_by_type(summary: ListSummary, start: datetime | None, end: datetime) -> dict[str, list[datetime]]:
    times = defaultdict(list)
    for moment, event_type in sorted(summary.recent):
        if (start or moment) <= moment <= end:
            times[event_type].append(moment)
    return times


def _nearest(times: list[datetime], moment: datetime) -> datetime:
    at = bisect_left(times, moment)
    return min(times[max(at - 1, 0) : at + 1], key=lambda each: abs(each - moment))


def _count_near(times: list[datetime], moment: datetime) -> int:
    return bisect_right(times, moment + 2 * WINDOW) - bisect_left(times, moment - 2 * WINDOW)


def _retries(survey: Survey) -> Observation:
    tallies = [each.summary.retries for each in survey.lists]
    compared = sum(tally.compared for tally in tallies)
    if example := next((tally.example for tally in tallies if tally.example), None):
        different = sum(tally.different for tally in tallies)
        return AssumptionStatus.FAILED, f"{different:,} of {compared:,} did not follow it. One {example}."
    if not compared:
        return AssumptionStatus.NOT_SEEN, "No delivery is retrying, and none is a dead letter."
    deliveries = ngettext(
        "%(num)s retrying or dead delivery", "%(num)s retrying or dead deliveries", compared
    )
    return (AssumptionStatus.HELD, f"{deliveries} followed it.")


def _deactivation(survey: Survey) -> Observation:
    inactive = [each for each in survey.lists if each.endpoint.status is EndpointStatus.INACTIVE]
    for each in inactive:
        if count := sum(each.summary.by_status[status].count for status in UNFINISHED):
            deliveries = ngettext("%(num)s unfinished delivery", "%(num)s unfinished deliveries", count)
            return (AssumptionStatus.FAILED, f"{each.name} is inactive, and has {deliveries}.")
    if count := sum(each.summary.by_status[DeliveryStatus.CANCELLED].count for each in inactive):
        deliveries = ngettext("%(num)s cancelled delivery", "%(num)s cancelled deliveries", count)
        return (AssumptionStatus.HELD, f"Inactive endpoints have {deliveries}, and none unfinished.")
    return AssumptionStatus.NOT_SEEN, "No inactive endpoint has a cancelled or unfinished delivery."


ASSUMPTIONS = [
    Assumption(
        f"One event’s deliveries are created within {duration(WINDOW)}.",
        _spread,
        if_held="Capture can match a delivery with its payload.",
        if_failed="Capture will name fewer payloads, and could name a wrong one. Confirm a match before you act.",
        if_not_seen="It matters only for capture. Run the check again when capture is on and has had some events.",
    ),
    Assumption(
        "Retries follow the documented schedule.",
        _retries,
        if_held="The countdown to a dead letter is right.",
        if_failed="The countdown to a dead letter, and estimates of later attempts, may be wrong.",
        if_not_seen="Run the check again while a delivery is retrying.",
    ),
]

DEACTIVATION = Assumption(
    "Deactivation cancels unfinished deliveries.",
    _deactivation,
    if_held="Let retries finish before you deactivate an endpoint.",
    if_failed="An endpoint may still get deliveries after you deactivate it. Hookwatch keeps following them.",
    if_not_seen="Expect unfinished deliveries to be cancelled when you deactivate an endpoint.",
)
