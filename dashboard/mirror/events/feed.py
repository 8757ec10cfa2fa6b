"""Captured events in the order of their arrival, for a reader that must miss none.

No key or time can serve as a plain cursor: commits overtake each other, and an event may be confirmed long after it
arrived. So a reader goes back to `resume_from` each time, and passes over the events that it has already had.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db, unindexed
from dashboard.core.errors import BadInput, UserError
from dashboard.core.paging import Page, oldest_first
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events import queries
from dashboard.mirror.events.models import Capture, Event, Standing

OVERLAP = clock.SKEW + timedelta(seconds=60)
"""The longest from the time that an event is given to its commit, by another host's clock."""
SECOND_CHANCE = timedelta(hours=1)
"""A full pass may still confirm an event that the provider did not know at first."""


@dataclass(frozen=True)
class Feed:
    connection: Connection
    page: Page[Event]
    resume_from: datetime
    """Every event that arrived earlier is on this page or the next ones, or will never be listed."""


def read(connection_name: str | None, since: datetime | None, cursor: str | None, limit: int) -> Feed:
    """The confirmed events that arrived at or after `since`, which is by default now, and still have a payload."""
    connection, now = _capturing(connection_name), clock.now()
    since = now if since is None else clock.trusted(since) or now - OVERLAP
    captures = sa.select(Capture.id).filter_by(connection_id=connection.id)
    arrived = [Event.capture_id.in_(captures), Event.received_at >= since]
    standing = unindexed(Event.standing)
    undecided = (standing == Standing.UNCHECKED) | (
        (standing == Standing.DISOWNED) & (Event.received_at > now - SECOND_CHANCE)
    )
    # Before the page is read, or an event that is confirmed in between would be in neither.
    waiting_since = db.session.scalar(sa.select(sa.func.min(Event.received_at)).where(*arrived, undecided))
    listed = [*arrived, standing == Standing.CONFIRMED, Event.gone.is_(None)]
    page = oldest_first(Event, Event.received_at, listed, cursor, limit)
    return Feed(connection, page, max(since, min(waiting_since or now, now - OVERLAP)))


def _capturing(name: str | None) -> Connection:
    named = connections.chosen(name)
    found = [each for each in ([named] if named else connections.live()) if queries.current(each)]
    if not found:
        raise UserError(f"Capture is off{f' for {named.name}' if named else ''}, so no event will arrive.")
    if len(found) > 1:
        raise BadInput(f"Choose the connection: {', '.join(each.name for each in found)}.")
    return found[0]
