"""The captured events that a suspended endpoint would have been sent. Every time here is by Hookwatch's clock."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum

import sqlalchemy as sa

from dashboard.core.paging import PAGE_SIZE, Page, oldest_first
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Suspension
from dashboard.mirror.events import queries
from dashboard.mirror.events.models import Capture, Event, Phase

SLACK = timedelta(seconds=2)
"""An event's time is worked out from its arrival and a timestamp in whole seconds, so it can be this late."""
LEAD_IN = timedelta(hours=6)
"""How long before a suspension the failures that caused it are assumed to have begun, at most."""


class Certainty(StrEnum):
    AT_START = "uncertain_start"
    DURING = "while_suspended"
    AT_END = "uncertain_end"


def certainty(suspension: Suspension, event: Event) -> Certainty | None:
    at, (start, end) = event.occurred_here_at, window(suspension)
    if (start and at < start) or (end and at > end):
        return None
    if at < suspension.began_by + SLACK:
        return Certainty.AT_START
    return Certainty.DURING if at <= suspension.last_seen_at else Certainty.AT_END


def window(suspension: Suspension) -> tuple[datetime | None, datetime | None]:
    """The widest that it can have been."""
    return suspension.began_after, suspension.ended_by + SLACK if suspension.ended_by else None


def page(suspension: Suspension, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Event]:
    return oldest_first(Event.occurred_at, Event.id, _between(suspension, *window(suspension)), cursor, limit)


def count(suspension: Suspension) -> int:
    return queries.count_events(*_between(suspension, *window(suspension)))


def count_lead_in(suspension: Suspension) -> int:
    if (start := suspension.began_after) is None:
        return 0
    return queries.count_events(*_between(suspension, start - LEAD_IN, None), Event.occurred_here_at < start)


def blind_spots(suspension: Suspension) -> Iterator[str]:
    """Why the list may lack some of what was thrown away."""
    endpoint, (start, end) = suspension.endpoint, window(suspension)
    captures = [each for each in queries.history(endpoint.connection) if _overlaps(each, start, end)]
    if not captures:
        yield "Capture was off during this suspension, so Hookwatch cannot tell what was thrown away."
        return
    if not any(_spans(each, start, suspension.ended_by) for each in captures):
        yield "Capture did not cover all of this time. Hookwatch cannot tell what came outside it."
    for capture in captures:
        yield from _troubles(capture, suspension)
    if start and start < queries.kept_since():
        yield "Some of this time is older than payloads are kept."


def _troubles(capture: Capture, suspension: Suspension) -> Iterator[str]:
    own, (start, end) = capture.endpoint, window(suspension)
    if own is None:
        return
    if lacking := sorted(set(suspension.endpoint.event_types or ()) - set(own.event_types or ())):
        yield f"Capture did not subscribe to {', '.join(lacking)}."
    if any(_meet((start, end), window(each)) for each in suspensions.of(own)):
        yield "Capture’s own endpoint was suspended for part of this time."
    refusing = capture.last_refused_at and (start is None or capture.last_refused_at >= start)
    if refusing or capture.phase is Phase.IN_DOUBT:
        yield "Capture has refused requests since this began, and some may have been genuine."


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
    """None is an open end."""
    return all(start <= end for start, _ in spans if start for _, end in spans if end)
