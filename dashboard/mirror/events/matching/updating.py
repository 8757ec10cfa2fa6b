"""Keeps the stored matches up to date, by running the rule again over each period in which something changed."""

from collections.abc import Iterable
from datetime import datetime
from itertools import chain

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import EPOCH, batches, changed_rows, db, micros, to_micros, upsert
from dashboard.core.leases import Lease, try_lease, wait_for_lease
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import stale
from dashboard.mirror.deliveries.models import LONGEST_DELAY, Delivery
from dashboard.mirror.deliveries.stale import Piece, StalePeriod
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import queries
from dashboard.mirror.events.matching import originals, rule, sightings
from dashboard.mirror.events.matching.models import MatchProgress
from dashboard.mirror.events.matching.rule import INFLUENCE, WINDOW, Coverage, Matches
from dashboard.mirror.events.matching.storing import MatchWriter
from dashboard.mirror.events.models import Capture, Event
from dashboard.providers.profile import Capability

STEP = 5000
CLOSE = 6 * stale.PIECE

Settled = dict[tuple[int, int], datetime]
"""By endpoint and capture."""


def update_all() -> None:
    """The worker's round. It leaves a connection to whoever is at work on it already."""
    for connection in connections.everything():
        if _newest_mark(connection) is not None or _newly_settled(connection):
            with try_lease(_lease_name(connection)) as lease:
                if lease:
                    _update(connection, lease)


def update(connection: Connection) -> None:
    """Return once the matches reflect everything that is stored now."""
    with wait_for_lease(_lease_name(connection)) as lease:
        _update(connection, lease)


def _lease_name(connection: Connection) -> str:
    return f"match:{connection.id}"


def _update(connection: Connection, lease: Lease) -> None:
    """Newest first, so that tonight's outage does not wait for the history. Later marks wait for the next round."""
    _mark_newly_settled(connection, lease)
    ours = [StalePeriod.connection_id == connection.id]
    ours.append(StalePeriod.id <= (db.session.scalar(sa.select(sa.func.max(StalePeriod.id))) or 0))
    while (newest := _newest_mark(connection, *ours)) is not None:
        in_step = StalePeriod.starts_at >= _start_of_step(connection, newest)
        marks = db.session.execute(sa.select(*_MARK).where(*ours, in_step)).all()
        for endpoint in _matched_endpoints(connection):
            for piece in _joined(
                Piece(*mark[2:]) for mark in marks if mark.endpoint_id in (None, endpoint.id)
            ):
                lease.keep()
                _match_again(endpoint, piece.widened(INFLUENCE), lease)
        for batch in batches(mark.id for mark in marks):
            with transaction():
                lease.fence()
                changed_rows(sa.delete(StalePeriod).where(StalePeriod.id.in_(batch)))


_MARK = (StalePeriod.id, StalePeriod.endpoint_id, StalePeriod.starts_at, StalePeriod.ends_at)


def _newest_mark(connection: Connection, *conditions: sa.ColumnElement[bool]) -> int | None:
    query = sa.select(StalePeriod.starts_at).filter_by(connection_id=connection.id).where(*conditions)
    return db.session.scalar(query.order_by(StalePeriod.starts_at.desc()).limit(1))


def _start_of_step(connection: Connection, newest: int) -> int:
    """A step goes back over about `STEP` deliveries: days of quiet history, or one piece of a burst."""
    at = micros(Delivery.created_at)
    earlier = sa.select(at).where(Delivery.connection_id == connection.id, at <= newest).order_by(at.desc())
    start = db.session.scalar(earlier.offset(STEP).limit(1))
    return min(newest, 0) if start is None else start - start % stale.PIECE


def _joined(pieces: Iterable[Piece]) -> list[Piece]:
    """Reading the rows between two close pieces costs less than asking twice."""
    joined: list[Piece] = []
    for start, end in sorted(pieces):
        if joined and start - joined[-1].end <= CLOSE:
            joined[-1] = Piece(joined[-1].start, max(end, joined[-1].end))
        else:
            joined.append(Piece(start, end))
    return joined


def _matched_endpoints(connection: Connection) -> list[Endpoint]:
    """Nothing is inferred where there are no deliveries: a lost event has the provider's own id."""
    return endpoints.list_app_endpoints(connection) if connection.can(Capability.HISTORY) else []


def _progress(connection: Connection) -> Settled:
    rows = db.session.execute(
        sa.select(MatchProgress.endpoint_id, MatchProgress.capture_id, MatchProgress.settled_until)
        .join(Capture)
        .where(Capture.connection_id == connection.id)
    )
    return {(endpoint_id, capture_id): until for endpoint_id, capture_id, until in rows}


def _newly_settled(connection: Connection) -> Settled:
    """An event is settled by complete lists that were begun a window after it arrived. Both times are ours."""
    before, moved = _progress(connection), {}
    captures = queries.history(connection)
    for endpoint in _matched_endpoints(connection) if captures else []:
        for capture in captures:
            theirs = clock.trusted(endpoint.counted_until)
            ours = capture.endpoint and clock.trusted(capture.endpoint.counted_until)
            key = (endpoint.id, capture.id)
            if theirs and ours and (until := min(theirs, ours) - WINDOW) != before.get(key):
                moved[key] = until
    return moved


def _mark_newly_settled(connection: Connection, lease: Lease) -> None:
    """The first time, that is every event, which is how the history that is already stored gets its matches."""
    before, at = _progress(connection), micros(Event.occurred_at)
    for (endpoint_id, capture_id), until in _newly_settled(connection).items():
        since = before.get((endpoint_id, capture_id), EPOCH)
        arrived = Event.received_at.between(since - LONGEST_DELAY, until)
        waiting = (Event.received_at >= since) | sightings.UNLISTED
        bounds = db.session.execute(
            sa.select(sa.func.min(at), sa.func.max(at))
            .where(Event.capture_id == capture_id, arrived, waiting)
            .group_by(at // sa.literal_column(str(stale.PIECE), sa.BigInteger))
        ).all()
        progress = upsert(MatchProgress).values(
            endpoint_id=endpoint_id, capture_id=capture_id, settled_until=until
        )
        with transaction():
            lease.fence()
            stale.mark(connection.id, chain.from_iterable(bounds), endpoint_id)
            changed_rows(
                progress.on_conflict_do_update(
                    index_elements=["endpoint_id", "capture_id"], set_={"settled_until": until}
                )
            )


def _match_again(endpoint: Endpoint, piece: Piece, lease: Lease) -> None:
    """The rule reads further than the piece, and only its answers within the piece are kept."""
    context, captures = piece.widened(INFLUENCE), queries.history(endpoint.connection)
    coverage = Coverage(to_micros(endpoint.created_at), [sightings.period_on(each) for each in captures])
    progress = _progress(endpoint.connection)
    settled_until = {capture_id: until for (key, capture_id), until in progress.items() if key == endpoint.id}
    deliveries = originals.read(*originals.created_between(endpoint, *context))
    captured = sightings.read(captures, context, settled_until) if deliveries and captures else {}
    kept = Matches({}, {})
    for event_type in deliveries.keys() & captured.keys():
        sent, seen = [row.as_listed for row in deliveries[event_type]], captured[event_type]
        found = rule.match(sent, seen, coverage)
        delivery_keys = {each.key for each in sent if piece.holds(each.at)} & found.deliveries.keys()
        event_keys = {key for each in seen if piece.holds(each.at) for key in each.keys} & found.events.keys()
        kept.deliveries.update((key, found.deliveries[key]) for key in delivery_keys)
        kept.events.update((key, found.events[key]) for key in event_keys)
    writer = MatchWriter(endpoint, piece, lease)
    writer.replace_events(kept.events)
    writer.replace_deliveries(kept.deliveries)
