"""Takes an event's payload away, and leaves the event.

A deleted event would pass for one that never happened: a suspension could then look harmless, and a delivery
could be matched with its neighbour's payload.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from dashboard.core.database import changed_rows, db, table
from dashboard.mirror.events import search_keys
from dashboard.mirror.events.models import Event, EventAlias, EventKey, Gone


def blank(event_ids: Sequence[int], why: Gone) -> None:
    """In the caller's transaction. Each event can still be found by its own ids."""
    these = Event.id.in_(event_ids)
    changed_rows(
        sa.update(Event).where(these).values(body=b"", gone=sa.func.coalesce(Event.gone, why), has_facts=True)
    )
    changed_rows(sa.delete(EventKey).where(EventKey.event_id.in_(event_ids)))
    own = sa.union(
        sa.select(EventAlias.event_id, EventAlias.value).where(EventAlias.event_id.in_(event_ids)),
        sa.select(Event.id, sa.func.lower(Event.correlation_id)).where(these, Event.correlation_id != ""),
    )
    keys = [
        {"event_id": event_id, "value": search_keys.key_of(value), "links": False}
        for event_id, value in db.session.execute(own)
    ]
    if keys:
        db.session.execute(table(EventKey).insert(), keys)
