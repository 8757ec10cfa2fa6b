"""Puts the events that suspensions threw away into the dead-letter queue, as capture's copies arrive.

It is for providers with no history. Any other lists what it failed to deliver.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import BATCH, EPOCH, among, lock, unindexed
from dashboard.core.paging import oldest_first
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import store
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.deliveries.store import LostEvent
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import BlindSpot, Endpoint, Suspension
from dashboard.mirror.events import missed, queries
from dashboard.mirror.events.models import Event
from dashboard.providers.profile import Capability

LONGEST_COMMIT = timedelta(minutes=2)
"""An event can be stored this long after its time of arrival, so each round looks that far back."""
SETTLING = timedelta(minutes=10)
"""Trouble with capture that shows this soon after a suspension may have begun during it."""
NOT_FOUND_AGAIN = (BlindSpot.EXPIRED, BlindSpot.RESTORED)


def record_all() -> None:
    for connection in connections.everything():
        record(connection)


def record(connection: Connection) -> None:
    """Any number of processes may do this at once, and one that is killed leaves the rest for the next."""
    if connection.can(Capability.HISTORY):
        return
    by_endpoint: dict[Endpoint, list[Suspension]] = {}
    for suspension in suspensions.at_endpoints(endpoints.list_app_endpoints(connection)):
        by_endpoint.setdefault(suspension.endpoint, []).append(suspension)
    for endpoint, its_suspensions in by_endpoint.items():
        _record_at(endpoint, its_suspensions)


def _record_at(endpoint: Endpoint, its_suspensions: Sequence[Suspension]) -> None:
    now = clock.now()
    reached = {
        each: max(now, each.ended_by) if each.ended_by else each.last_seen_at for each in its_suspensions
    }
    due = {each: until for each, until in reached.items() if _is_due(each, until)}
    for events in _new_losses(endpoint, its_suspensions):
        with transaction():
            store.store_lost(endpoint, events)
    if due:
        with transaction():
            lock(Connection, endpoint.connection_id)
            for suspension, until in due.items():
                _note_blind_spots(suspension)
                suspension.recorded_until = until


def _is_due(suspension: Suspension, until: datetime) -> bool:
    """Whether its progress is worth a write."""
    before = clock.trusted(suspension.recorded_until)
    return before is None or not suspension.recorded or until - before > LONGEST_COMMIT


def _new_losses(endpoint: Endpoint, its_suspensions: Sequence[Suspension]) -> Iterator[list[LostEvent]]:
    """In batches. An event counts under the earliest suspension that covers it, which is the surest."""
    conditions = _unrecorded(endpoint, its_suspensions)
    cursor = None
    while True:
        page = oldest_first(Event, Event.received_at, conditions, cursor, BATCH)
        if lost := [each for event in page.items if (each := _as_lost(event, its_suspensions))]:
            yield lost
        if (cursor := page.next) is None:
            return


def _as_lost(event: Event, its_suspensions: Sequence[Suspension]) -> LostEvent | None:
    for suspension in its_suspensions:
        if certainty := missed.certainty(suspension, event):
            return LostEvent(event.provider_id, event.event_type, event.occurred_at, suspension.id, certainty)
    return None


def _unrecorded(endpoint: Endpoint, its_suspensions: Sequence[Suspension]) -> list[sa.ColumnElement[bool]]:
    """What came after the last check of a suspension waits for the next, which says how certain it is."""
    arrived_since = min(
        clock.trusted(each.recorded_until) or missed.at_risk(each).start or EPOCH for each in its_suspensions
    )
    known_until = max(missed.window(each).end or each.last_seen_at for each in its_suspensions)
    types = endpoint.event_types
    return [
        among(Event.capture_id, queries.history(endpoint.connection)),
        Event.received_at >= arrived_since - LONGEST_COMMIT,
        Event.occurred_here_at <= min(known_until, endpoint.retired_at or known_until),
        Event.occurred_at >= endpoint.created_at.replace(microsecond=0),
        # One of unknown type might be among those that it subscribes to.
        sa.true() if types is None else Event.event_type.in_([*types, ""]),
        ~sa.exists().where(missed.ITS_EVENT, unindexed(Delivery.endpoint_id) == endpoint.id),
    ]


def _note_blind_spots(suspension: Suspension) -> None:
    """They are fixed soon after its end, so that later trouble with capture does not open it again."""
    before, start, end = suspension.recorded_until, suspension.began_after, suspension.ended_by
    if before and end and before > end + SETTLING:
        return
    retired_at = suspension.endpoint.retired_at
    if retired_at and retired_at < (missed.at_risk(suspension).start or EPOCH):
        return
    known = suspension.blind_spots
    found = missed.blind_spots(suspension) | {spot: known[spot] for spot in known if spot in NOT_FOUND_AGAIN}
    if before is None and start and start < queries.kept_since() and BlindSpot.CAPTURE_OFF not in found:
        found[BlindSpot.EXPIRED] = []
    if found.keys() - known.keys():
        suspension.reopen()
    suspension.blind_spots = found
