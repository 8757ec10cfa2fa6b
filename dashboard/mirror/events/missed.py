"""What a suspension covers, and what capture could not see of it. Every time here is by Hookwatch's clock."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from dashboard.mirror.deliveries.causes import Certainty
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import BlindSpot, Suspension
from dashboard.mirror.events import queries
from dashboard.mirror.events.models import Capture, Event
from dashboard.providers.values import EndpointStatus

SLACK = timedelta(seconds=2)
"""An event's time is worked out from its arrival and a timestamp in whole seconds, so it can be this late."""

ITS_EVENT = (Event.provider_id == Delivery.lost_event_id) & (Event.connection_id == Delivery.connection_id)
"""Joins a lost event's row to capture's copy. The copy may have expired, or been lost in a restore."""


class Span(NamedTuple):
    """None is an open end."""

    start: datetime | None
    end: datetime | None

    def meets(self, other: "Span") -> bool:
        spans = (self, other)
        return all(start <= end for start, _ in spans if start for _, end in spans if end)


def window(suspension: Suspension) -> Span:
    """The earliest start and the latest end that the suspension can have had."""
    return Span(suspension.began_after, suspension.ended_by + SLACK if suspension.ended_by else None)


def at_risk(suspension: Suspension) -> Span:
    """The window, and before it the time in which an event may still have been waiting for a retry."""
    start, end = window(suspension)
    return Span(start - suspension.endpoint.connection.profile.retries.span if start else None, end)


def to_reconcile(suspension: Suspension) -> tuple[datetime, datetime | None]:
    """The time to compare with the provider's own records. Nothing was sent before the endpoint was made."""
    (start, end), created_at = at_risk(suspension), suspension.endpoint.created_at
    return max(start or created_at, created_at), end


def seen_from(suspension: Suspension) -> datetime | None:
    """When capture began, if the failures that led to the suspension may have begun before that."""
    first, (start, _end) = queries.history(suspension.endpoint.connection)[:1], to_reconcile(suspension)
    return first[0].started_at if first and first[0].started_at > start else None


def certainty(suspension: Suspension, event: Event) -> Certainty | None:
    """Where in the suspension the event fell, or None if it is outside."""
    at = event.occurred_here_at
    if not at_risk(suspension).meets(Span(at, at)):
        return None
    if suspension.began_after and at < suspension.began_after:
        return Certainty.BEFORE
    if at < suspension.began_by + SLACK:
        return Certainty.AT_START
    return Certainty.DURING if at <= suspension.last_seen_at else Certainty.AT_END


def blind_spots(suspension: Suspension) -> dict[str, list[str]]:
    """What the captures' own records show, in the form of `Suspension.blind_spots`."""
    history, span = queries.history(suspension.endpoint.connection), window(suspension)
    captures = [each for each in history if span.meets(Span(each.started_at, each.stopped_at))]
    if not captures:
        return {BlindSpot.CAPTURE_OFF: []}
    found: dict[str, list[str]] = {}
    if not any(_covers(each, suspension) for each in captures):
        found[BlindSpot.PARTLY_COVERED] = []
    for capture in captures:
        for spot, event_types in _while_on(capture, suspension):
            found[spot] = sorted({*found.get(spot, []), *event_types})
    return found


def _while_on(capture: Capture, suspension: Suspension) -> Iterator[tuple[BlindSpot, set[str]]]:
    own, span = capture.endpoint, window(suspension)
    if own is None:
        return
    if lacking := set(suspension.endpoint.event_types or ()) - set(own.event_types or ()):
        yield BlindSpot.NOT_SUBSCRIBED, lacking
    if any(span.meets(window(each)) for each in suspensions.list_suspensions(own)):
        yield BlindSpot.CAPTURE_SUSPENDED, set()
    if capture.last_refused_at and (span.start is None or capture.last_refused_at >= span.start):
        yield BlindSpot.REQUESTS_REFUSED, set()


def _covers(capture: Capture, suspension: Suspension) -> bool:
    start, end, stopped_at = suspension.began_after, suspension.ended_by, capture.stopped_at
    if (own := capture.endpoint) and own.status is EndpointStatus.UNKNOWN:  # It has left the provider's list.
        stopped_at = min(filter(None, [stopped_at, own.seen_active_at or own.first_seen_at]))
    to_the_end = stopped_at is None or (end is not None and stopped_at >= end)
    return start is not None and capture.started_at <= start and to_the_end
