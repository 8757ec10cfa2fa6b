"""Says what became of captured events at an endpoint.

Which deliveries could be an event's own is stored. What became of those is read afresh, so that a redelivery
counts from the moment it is queued, and a caller that holds the endpoint's lock can act on the answer.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core.database import db, micros, to_micros, unindexed
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import missed
from dashboard.mirror.events.matching import originals
from dashboard.mirror.events.matching.models import EventMatch
from dashboard.mirror.events.matching.originals import OriginalRow
from dashboard.mirror.events.matching.rule import NEAR, Moments, Outcomes
from dashboard.mirror.events.matching.values import (
    UNAFFECTED,
    ArrivalStatus,
    Doubt,
    OriginalOutcome,
    arrival_of,
)
from dashboard.mirror.events.models import Event, Standing
from dashboard.providers.profile import Capability

MOST_NEAREST = 5
_ANY_EVENT = sa.select(
    sa.exists().where(
        Event.connection_id == sa.bindparam("connection"),
        micros(Event.occurred_at).between(sa.bindparam("first"), sa.bindparam("last")),
    )
)


class EventOutcome(NamedTuple):
    event_id: int
    possible: frozenset[OriginalOutcome] = frozenset()
    """Those of every delivery that could be its own."""
    doubt: Doubt | None = None
    timed_out: bool = False
    """An attempt of one of those deliveries timed out, so the app may have done the work all the same."""
    nearest: Sequence[OriginalRow] = ()
    """The few of those deliveries that are closest in time, the closest first."""

    @property
    def arrival(self) -> ArrivalStatus:
        return ArrivalStatus.UNCERTAIN if self.doubt else arrival_of(self.possible)

    @property
    def outcome(self) -> OriginalOutcome | None:
        """None unless it is sure."""
        return next(iter(self.possible)) if len(self.possible) == 1 and not self.doubt else None


class Affected(NamedTuple):
    events: list[EventOutcome]
    deliveries: int

    @property
    def unidentified(self) -> int:
        return max(self.deliveries - len(self.events), 0)


class _EventRow(NamedTuple):
    id: int
    provider_id: str
    event_type: str
    at: int
    standing: Standing
    matched: bool
    doubt: Doubt | None


def of_events(endpoint: Endpoint, event_ids: Collection[int]) -> dict[int, EventOutcome]:
    """For a batch of events. One that has been deleted is left out."""
    events = _events(
        endpoint, Event.id.in_(event_ids), unindexed(Event.connection_id) == endpoint.connection_id
    )
    if not events:
        return {}
    if endpoint.connection.can(Capability.HISTORY):
        periods = originals.windows((endpoint.id, each.event_type, each.at) for each in events)
        found = _inferred(events, originals.read(*originals.within(periods)))
    else:
        own = Delivery.lost_event_id.in_([each.provider_id for each in events])
        found = _exact(events, originals.read(own, unindexed(Delivery.endpoint_id) == endpoint.id))
    return {each.event_id: each for each in found}


def affected(endpoint: Endpoint, start: datetime, end: datetime) -> Affected:
    """The deliveries created from `start` up to `end` that did not succeed at once, and the events known to be theirs.

    An event is known when every delivery that could be its own is such a one, which no recovery changes.
    It counts in the period of the nearest, so adjacent periods add up even where a group straddles them.
    """
    first, last = to_micros(start), to_micros(end) - 1
    rows = originals.read(*originals.created_between(endpoint, first - 2 * NEAR, last + 2 * NEAR))
    count = sum(
        first <= row.at <= last and row.listed not in UNAFFECTED for each in rows.values() for row in each
    )
    if not count:
        return Affected([], 0)
    if endpoint.connection.can(Capability.HISTORY):
        near = micros(Event.occurred_at).between(first - NEAR, last + NEAR)
        found = _inferred(_events(endpoint, Event.connection_id == endpoint.connection_id, near), rows)
    else:
        lost = [missed.ITS_EVENT, *originals.created_between(endpoint, first, last)]
        found = _exact(_events(endpoint, *lost), rows)
    known = (each for each in found if not each.doubt and each.possible.isdisjoint(UNAFFECTED))
    return Affected([each for each in known if each.nearest and first <= each.nearest[0].at <= last], count)


def may_know_events(endpoint: Endpoint, start: datetime, end: datetime) -> bool:
    """False only if `affected` would find no event, as in all the history from before capture. It costs far less."""
    if not endpoint.connection.can(Capability.HISTORY):
        return True
    near = {"first": to_micros(start) - NEAR, "last": to_micros(end) + NEAR}
    return bool(db.session.scalar(_ANY_EVENT, {"connection": endpoint.connection_id, **near}))


def _events(endpoint: Endpoint, *conditions: sa.ColumnElement[bool]) -> list[_EventRow]:
    query = (
        sa.select(Event.id, Event.provider_id, Event.event_type, micros(Event.occurred_at), Event.standing)
        .add_columns(EventMatch.event_id.is_not(None), EventMatch.doubt)
        .outerjoin(EventMatch, (EventMatch.event_id == Event.id) & (EventMatch.endpoint_id == endpoint.id))
        .where(*conditions)
    )
    return sorted(map(_EventRow._make, db.session.execute(query)), key=lambda each: (each.at, each.id))


def _inferred(events: Sequence[_EventRow], rows: Mapping[str, list[OriginalRow]]) -> list[EventOutcome]:
    by_type = {name: _Deliveries(rows.get(name, [])) for name in {each.event_type for each in events}}
    return [by_type[each.event_type].outcome_of(each) for each in events]


def _exact(events: Sequence[_EventRow], rows: Mapping[str, list[OriginalRow]]) -> list[EventOutcome]:
    lost = {row.lost_event_id: row for each in rows.values() for row in each}
    return [
        EventOutcome(each.id, frozenset({row.as_it_stands.outcome}), nearest=[row])
        if (row := lost.get(each.provider_id))
        else EventOutcome(each.id)
        for each in events
    ]


class _Deliveries:
    """The originals of one type, oldest first."""

    def __init__(self, rows: list[OriginalRow]) -> None:
        self.rows = rows
        self.moments = Moments(row.at for row in rows)
        self.timed_out = Moments(row.at for row in rows if row.timed_out)
        self.outcomes = Outcomes(row.as_it_stands for row in rows)

    def outcome_of(self, event: _EventRow) -> EventOutcome:
        if event.standing is not Standing.CONFIRMED:
            return EventOutcome(event.id, doubt=Doubt.UNSETTLED)
        if not (near := self.moments.near(event.at)):
            return EventOutcome(event.id)
        after = self.moments.between(event.at, event.at).start
        neighbours = self.rows[max(after - MOST_NEAREST, near.start) : min(after + MOST_NEAREST, near.stop)]
        return EventOutcome(
            event.id,
            self.outcomes.possible(event.at),
            event.doubt if event.matched else Doubt.UNSETTLED,
            timed_out=bool(self.timed_out.near(event.at)),
            nearest=sorted(neighbours, key=lambda row: abs(row.at - event.at))[:MOST_NEAREST],
        )
