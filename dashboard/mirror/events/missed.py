"""The captured events that a suspended endpoint would have been sent. Every time here is by Hookwatch's clock."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum, auto

import sqlalchemy as sa

from dashboard.core.paging import PAGE_SIZE, Page, oldest_first
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Suspension
from dashboard.mirror.events import queries
from dashboard.mirror.events.models import Capture, CapturePhase, Event

SLACK = timedelta(seconds=2)
"""An event's time is worked out from its arrival and a timestamp in whole seconds, so it can be this late."""


class Certainty(StrEnum):
    AT_START = "uncertain_start"
    DURING = "while_suspended"
    AT_END = "uncertain_end"


class BlindSpotKind(StrEnum):
    CAPTURE_OFF = auto()
    PARTLY_COVERED = auto()
    NOT_SUBSCRIBED = auto()
    CAPTURE_SUSPENDED = auto()
    REQUESTS_REFUSED = auto()
    EXPIRED = auto()


@dataclass(frozen=True)
class BlindSpot:
    """A reason why the list may lack some of what the provider threw away."""

    kind: BlindSpotKind
    event_types: tuple[str, ...] = ()
    """Those that capture did not subscribe to."""


def certainty(suspension: Suspension, event: Event) -> Certainty | None:
    """Where in the suspension the event fell, or None if it is outside."""
    at, (start, end) = event.occurred_here_at, window(suspension)
    if (start and at < start) or (end and at > end):
        return None
    if at < suspension.began_by + SLACK:
        return Certainty.AT_START
    return Certainty.DURING if at <= suspension.last_seen_at else Certainty.AT_END


def window(suspension: Suspension) -> tuple[datetime | None, datetime | None]:
    """The earliest start and the latest end that the suspension can have had."""
    return suspension.began_after, suspension.ended_by + SLACK if suspension.ended_by else None


def page(suspension: Suspension, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Event]:
    return oldest_first(Event, Event.occurred_at, _between(suspension, *window(suspension)), cursor, limit)


def count(suspension: Suspension) -> int:
    return queries.count_events(*_between(suspension, *window(suspension)))


def lead_in(suspension: Suspension) -> timedelta:
    """How long before a suspension the failures that caused it are assumed to have begun, at most."""
    return suspension.endpoint.connection.profile.retries.span


def count_lead_in(suspension: Suspension) -> int:
    if (start := suspension.began_after) is None:
        return 0
    return queries.count_events(
        *_between(suspension, start - lead_in(suspension), None), Event.occurred_here_at < start
    )


def blind_spots(suspension: Suspension) -> Iterator[BlindSpot]:
    endpoint, (start, end) = suspension.endpoint, window(suspension)
    captures = [each for each in queries.history(endpoint.connection) if _overlaps(each, start, end)]
    if not captures:
        yield BlindSpot(BlindSpotKind.CAPTURE_OFF)
        return
    if not any(_spans(each, start, suspension.ended_by) for each in captures):
        yield BlindSpot(BlindSpotKind.PARTLY_COVERED)
    for capture in captures:
        yield from _blind_spots_while_on(capture, suspension)
    if start and start < queries.kept_since():
        yield BlindSpot(BlindSpotKind.EXPIRED)


def _blind_spots_while_on(capture: Capture, suspension: Suspension) -> Iterator[BlindSpot]:
    own, (start, end) = capture.endpoint, window(suspension)
    if own is None:
        return
    if lacking := sorted(set(suspension.endpoint.event_types or ()) - set(own.event_types or ())):
        yield BlindSpot(BlindSpotKind.NOT_SUBSCRIBED, tuple(lacking))
    if any(_meet((start, end), window(each)) for each in suspensions.list_suspensions(own)):
        yield BlindSpot(BlindSpotKind.CAPTURE_SUSPENDED)
    refusing = capture.last_refused_at and (start is None or capture.last_refused_at >= start)
    if refusing or capture.phase is CapturePhase.IN_DOUBT:
        yield BlindSpot(BlindSpotKind.REQUESTS_REFUSED)


def _between(
    suspension: Suspension, start: datetime | None, end: datetime | None
) -> list[sa.ColumnElement[bool]]:
    endpoint = suspension.endpoint
    return [
        Event.connection_id == endpoint.connection_id,
        Event.event_type.in_([*(endpoint.event_types or ()), ""]),  # One of unknown type might be among them.
        *([Event.occurred_here_at >= start] if start else []),
        *([Event.occurred_here_at <= end] if end else []),
    ]


def _overlaps(capture: Capture, start: datetime | None, end: datetime | None) -> bool:
    return _meet((capture.started_at, capture.stopped_at), (start, end))


def _spans(capture: Capture, start: datetime | None, end: datetime | None) -> bool:
    to_the_end = capture.stopped_at is None or (end is not None and capture.stopped_at >= end)
    return start is not None and capture.started_at <= start and to_the_end


def _meet(*spans: tuple[datetime | None, datetime | None]) -> bool:
    """Whether the spans share a moment. None is an open end."""
    return all(start <= end for start, _ in spans if start for _, end in spans if end)
