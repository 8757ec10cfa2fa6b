"""Infers which captured event a delivery carried.

Each endpoint gets its own delivery id, so all there is to go on is the event type and the creation times,
both the provider's. A match is named only when neither side has a rival, in lists that are known to be complete.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import among, db
from dashboard.mirror.deliveries import queries as deliveries
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import queries, searching
from dashboard.mirror.events.models import Capture, Event, Standing
from dashboard.providers.values import DeliveryStatus

WINDOW = timedelta(seconds=2)
"""How far apart the deliveries of one event are assumed to be created, at most."""
LOOK_BACK = timedelta(seconds=60)
"""That assumption is tested on the deliveries of this long before."""
MOST_CANDIDATES = 50


class MatchStatus(StrEnum):
    UNIQUE = "unique"
    AMBIGUOUS = "ambiguous"
    UNSETTLED = "unsettled"
    """A rival could still turn up in the next full pass."""
    OUT_OF_STEP = "out_of_step"
    """An earlier delivery has no partner, so one event's deliveries may lie further apart than is assumed."""
    NOT_COVERED = "not_covered"
    NOT_CAPTURED = "not_captured"
    EXPIRED = "expired"


@dataclass(frozen=True)
class Match:
    status: MatchStatus
    candidates: list[Event] = field(default_factory=list)

    @property
    def event(self) -> Event | None:
        return self.candidates[0] if self.status is MatchStatus.UNIQUE else None


def payload_of(delivery: Delivery) -> Match:
    """The events that the delivery may have carried, with their bodies."""
    match = _match(delivery)
    searching.load_bodies(match.candidates)
    return match


def _match(delivery: Delivery) -> Match:
    first = _first_in_chain(delivery)
    if first is None or not any(_covers(each, first) for each in queries.history(first.endpoint.connection)):
        return Match(MatchStatus.NOT_COVERED)
    if first.endpoint.is_capture:
        own = [each for each in events_near(first) if each.origin_id == first.provider_id]
        if own:
            return Match(MatchStatus.UNIQUE if len(own) == 1 else MatchStatus.AMBIGUOUS, own)
    elif candidates := events_near(first):
        return Match(judge(first, candidates), candidates)
    return Match(MatchStatus.EXPIRED if first.created_at < queries.kept_since() else MatchStatus.NOT_CAPTURED)


def judge(delivery: Delivery, candidates: list[Event]) -> MatchStatus:
    """Whether the first of the events near a delivery is surely its own. There is at least one."""
    event, endpoint = candidates[0], delivery.endpoint
    captures = [each.endpoint for each in queries.history(endpoint.connection) if each.endpoint]
    # Capture's own deliveries count too: one that never arrived, or has expired, is a rival all the same.
    sent = deliveries_near(captures, delivery.event_type, delivery.created_at)
    if (
        len(candidates) > 1
        or any(each.provider_id != event.origin_id for each in sent)
        or deliveries_near([endpoint], event.event_type, event.occurred_at) != [delivery]
    ):
        return MatchStatus.AMBIGUOUS
    own = event.capture.endpoint
    if own is None or not (read_since(endpoint, event) and read_since(own, event)):
        return MatchStatus.UNSETTLED
    return MatchStatus.UNIQUE if _in_step(delivery, own) else MatchStatus.OUT_OF_STEP


def read_since(endpoint: Endpoint, event: Event) -> bool:
    """Whether a complete list of its deliveries was begun after the event arrived. Both times are ours."""
    begun_at = clock.trusted(endpoint.counted_until)
    return bool(begun_at and begun_at >= event.received_at)


def events_near(delivery: Delivery) -> list[Event]:
    """The confirmed events of its type and time. One that was redelivered to capture is listed once."""
    found = db.session.scalars(
        sa.select(Event)
        .filter_by(connection_id=delivery.connection_id, event_type=delivery.event_type)
        .where(Event.occurred_at.between(delivery.created_at - WINDOW, delivery.created_at + WINDOW))
        .order_by(Event.occurred_at, Event.id)
        .limit(MOST_CANDIDATES)
    )
    distinct: dict[tuple[str, str], Event] = {}
    for event in found:
        if event.standing is Standing.CONFIRMED:
            distinct.setdefault((event.origin_id, event.digest), event)
    return list(distinct.values())


def deliveries_near(endpoints: list[Endpoint], event_type: str, moment: datetime) -> list[Delivery]:
    query = _originals(endpoints, event_type, moment - WINDOW, moment + WINDOW).limit(MOST_CANDIDATES)
    return sorted(db.session.scalars(query), key=lambda each: (each.created_at, each.id))


def _in_step(delivery: Delivery, capture: Endpoint) -> bool:
    """Whether each recent delivery of its type, to its endpoint or to capture, has a partner at the other."""
    end = delivery.created_at
    start = max(end - LOOK_BACK, delivery.endpoint.created_at + WINDOW, capture.created_at + WINDOW)

    def times(endpoint: Endpoint) -> list[datetime]:
        query = _originals([endpoint], delivery.event_type, start - WINDOW, end + WINDOW)
        return sorted(db.session.scalars(query.with_only_columns(Delivery.created_at)))

    ours, theirs = times(capture), times(delivery.endpoint)
    return all(
        bisect_left(others, at - WINDOW) < bisect_right(others, at + WINDOW)
        for side, others in ((ours, theirs), (theirs, ours))
        for at in side
        if start <= at <= end
    )


def _originals(
    endpoints: list[Endpoint], event_type: str, start: datetime, end: datetime
) -> sa.Select[Delivery]:
    """The deliveries of a type and period, less redeliveries, whose times say nothing about their events."""
    return sa.select(Delivery).where(
        among(Delivery.endpoint_id, endpoints),
        Delivery.status.in_(list(DeliveryStatus)),  # It lets the index by facets go straight to the time.
        Delivery.event_type == event_type,
        Delivery.created_at.between(start, end),
        Delivery.redelivered_from.is_(None),
    )


def _first_in_chain(delivery: Delivery) -> Delivery | None:
    connection = delivery.endpoint.connection
    found = deliveries.with_id(delivery.chain_id, connection) if delivery.root_id else [delivery]
    return next((each for each in found if each.redelivered_from is None), None)


def _covers(capture: Capture, delivery: Delivery) -> bool:
    """Whether capture was on then. Its end is by our clock, so a skew can withhold a match, but never make one."""
    begun = capture.endpoint is not None and capture.endpoint.created_at <= delivery.created_at
    return begun and (capture.stopped_at is None or delivery.created_at <= capture.stopped_at)
