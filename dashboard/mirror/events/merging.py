"""Makes one event of a delivery and its redeliveries, when more than one of them reached capture."""

from collections import defaultdict

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from dashboard.core.database import among, changed_rows, db, table, unindexed, upsert
from dashboard.mirror.events.models import Event, EventAlias, EventKey, Standing

SAME = ("connection_id", "event_type", "occurred_at", "origin_id", "digest")
"""The first three follow from the origin, and let the index by type find the copies."""


def merge_copies(confirmed: list[Event]) -> None:
    """The first to arrive stays, and is found by the others' ids too. Their bodies are identical."""
    copy = aliased(Event)
    pairs = (
        sa.select(Event.id, copy.id)
        .join(copy, sa.and_(*(getattr(copy, name) == getattr(Event, name) for name in SAME)))
        .where(among(Event.id, confirmed), copy.id != Event.id)
    )
    copies: defaultdict[int, set[int]] = defaultdict(set)
    for event_id, copy_id in db.session.execute(pairs.where(unindexed(copy.standing) == Standing.CONFIRMED)):
        copies[event_id] |= {event_id, copy_id}
    for first, *later in {tuple(sorted(ids)) for ids in copies.values()}:
        for model in (EventKey, EventAlias):
            theirs = db.session.execute(table(model).select().where(model.event_id.in_(later)))
            rows = [row._asdict() | {"event_id": first} for row in theirs]
            db.session.execute(upsert(model).on_conflict_do_nothing(), rows)
        changed_rows(sa.delete(Event).where(Event.id.in_(later)))
