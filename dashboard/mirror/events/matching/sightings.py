"""Reads capture's side of a period as the plain values that the rule takes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import sqlalchemy as sa

from dashboard.core.database import EPOCH, db, micros, to_micros, unindexed
from dashboard.mirror.deliveries.models import LONGEST_DELAY, Delivery
from dashboard.mirror.deliveries.stale import Piece
from dashboard.mirror.events.matching.rule import NEAR, Sighting
from dashboard.mirror.events.models import Capture, Event, Standing

UNLISTED = ~sa.exists().where(
    Delivery.provider_id == Event.origin_id, Delivery.connection_id == Event.connection_id
)
"""Capture's list lacks the event's own delivery. While the lists may only be lagging, they may lack its rivals too."""


def period_on(capture: Capture) -> tuple[int, float]:
    """Its end is by our clock, so a skew can withhold a match, but never make one."""
    assert capture.endpoint
    end = to_micros(capture.stopped_at) if capture.stopped_at else math.inf
    return to_micros(capture.endpoint.created_at), end


def read(
    captures: Sequence[Capture], piece: Piece, settled_until: Mapping[int, datetime]
) -> dict[str, list[Sighting]]:
    """By event type. The captures are one connection's, and `settled_until` is by their keys."""
    by_origin = {origin: Sighting(at) for origin, at in _deliveries(captures, piece)}
    rows = db.session.execute(
        sa.select(Event.id, Event.origin_id, Event.event_type, micros(Event.occurred_at), Event.digest)
        .add_columns(Event.capture_id, Event.received_at, UNLISTED)
        .where(Event.connection_id == captures[0].connection_id, micros(Event.occurred_at).between(*piece))
        .where(unindexed(Event.standing) == Standing.CONFIRMED.value)
    )
    for key, origin_id, event_type, at, digest, capture_id, received_at, unlisted in rows:
        settles_at = received_at + LONGEST_DELAY if unlisted else received_at
        before = by_origin.get((event_type, origin_id), Sighting(at))
        settled = before.settled and settles_at <= settled_until.get(capture_id, EPOCH)
        by_origin[event_type, origin_id] = Sighting(at, (*before.keys, key), digest, settled)
    by_type = defaultdict(list)
    for (event_type, _origin_id), sighting in by_origin.items():
        by_type[event_type].append(sighting)
    return by_type


def _deliveries(captures: Sequence[Capture], piece: Piece) -> Iterator[tuple[tuple[str, str], int]]:
    """A provider may go on sending to a capture that is off. That must not count beside its successor's copy."""
    last = {each.endpoint_id: period_on(each)[1] + NEAR for each in captures}
    at = micros(Delivery.created_at)
    rows = db.session.execute(
        sa.select(Delivery.event_type, Delivery.provider_id, at, Delivery.endpoint_id)
        .where(Delivery.connection_id == captures[0].connection_id, at.between(*piece))
        .where(unindexed(Delivery.endpoint_id).in_(last), Delivery.redelivered_from.is_(None))
    )
    for event_type, origin_id, created_at, endpoint_id in rows:
        if created_at <= last[endpoint_id]:
            yield (event_type, origin_id), created_at
