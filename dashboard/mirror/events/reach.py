"""Says, for captured events, whether each of the app's endpoints got them, and why that is thought."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.causes import Certainty
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.mirror.events import missed
from dashboard.mirror.events.matching import WINDOW, outcomes
from dashboard.mirror.events.matching.outcomes import EventOutcome
from dashboard.mirror.events.matching.values import ArrivalStatus, OriginalOutcome
from dashboard.mirror.events.models import Event, Standing
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus


class ReachStatus(StrEnum):
    GOT_IT = "probably_got_it"
    NOT_YET = "probably_not_yet"
    MISSED = "probably_missed_it"
    NOT_SENT = "not_sent"
    CANNOT_TELL = "cannot_tell"


class ReachReason(StrEnum):
    # One delivery fits.
    DELIVERED = auto()
    RECOVERED = auto()
    STILL_TRYING = auto()
    OUTCOME_UNKNOWN = auto()
    TIMED_OUT = auto()
    NOT_DELIVERED = auto()
    # Several fit, and they agree.
    ALL_DELIVERED = auto()
    ALL_STILL_TRYING = auto()
    NONE_DELIVERED = auto()
    SOME_TIMED_OUT = auto()
    # It came another way.
    REPLAYED = auto()
    REPLAYING = auto()
    REPLAY_UNCONFIRMED = auto()
    ELSEWHERE = auto()
    # There are only candidates.
    AMBIGUOUS = auto()
    UNSETTLED = auto()
    OUT_OF_STEP = auto()
    UNEVEN = auto()
    COPY = auto()
    # No delivery fits.
    EVENT_UNCONFIRMED = auto()
    REGISTERED_LATER = auto()
    NOT_READ_SINCE = auto()
    INACTIVE = auto()
    NO_DELIVERY = auto()
    # The provider keeps no deliveries.
    NOT_SUBSCRIBED = auto()
    SUSPENDED = auto()
    MAYBE_SUSPENDED = auto()
    NO_HISTORY = auto()


STATUSES = {
    ReachReason.DELIVERED: ReachStatus.GOT_IT,
    ReachReason.RECOVERED: ReachStatus.GOT_IT,
    ReachReason.ALL_DELIVERED: ReachStatus.GOT_IT,
    ReachReason.REPLAYED: ReachStatus.GOT_IT,
    ReachReason.ELSEWHERE: ReachStatus.GOT_IT,
    ReachReason.ALL_STILL_TRYING: ReachStatus.NOT_YET,
    ReachReason.STILL_TRYING: ReachStatus.NOT_YET,
    ReachReason.REPLAYING: ReachStatus.NOT_YET,
    ReachReason.TIMED_OUT: ReachStatus.MISSED,
    ReachReason.NOT_DELIVERED: ReachStatus.MISSED,
    ReachReason.NONE_DELIVERED: ReachStatus.MISSED,
    ReachReason.SOME_TIMED_OUT: ReachStatus.MISSED,
    ReachReason.SUSPENDED: ReachStatus.MISSED,
    ReachReason.REGISTERED_LATER: ReachStatus.NOT_SENT,
    ReachReason.INACTIVE: ReachStatus.NOT_SENT,
    ReachReason.NOT_SUBSCRIBED: ReachStatus.NOT_SENT,
}
"""With any other reason, Hookwatch cannot tell."""
_WORST_FIRST = (
    ReachStatus.MISSED,
    ReachStatus.NOT_YET,
    ReachStatus.CANNOT_TELL,
    ReachStatus.GOT_IT,
    ReachStatus.NOT_SENT,
)
_BY_ARRIVAL = {
    ArrivalStatus.ARRIVED: (ReachReason.DELIVERED, ReachReason.ALL_DELIVERED),
    ArrivalStatus.UNDER_WAY: (ReachReason.STILL_TRYING, ReachReason.ALL_STILL_TRYING),
    ArrivalStatus.MISSED: (ReachReason.NOT_DELIVERED, ReachReason.NONE_DELIVERED),
    ArrivalStatus.UNCERTAIN: (ReachReason.OUTCOME_UNKNOWN, ReachReason.AMBIGUOUS),
}
"""Where one delivery fits, and where several do."""


@dataclass(frozen=True)
class Reach:
    endpoint: Endpoint
    reason: ReachReason
    deliveries: list[Delivery] = field(default_factory=list)
    """Those that could be the event's own. Of a burst, only the few closest in time."""
    suspension: Suspension | None = None

    @property
    def status(self) -> ReachStatus:
        return STATUSES.get(self.reason, ReachStatus.CANNOT_TELL)


def worst(reaches: Iterable[Reach]) -> ReachStatus:
    """One outcome for several endpoints or events. It is GOT_IT only if all that were sent arrived."""
    return min((each.status for each in reaches), key=_WORST_FIRST.index, default=ReachStatus.NOT_SENT)


def of_events(events: Collection[Event]) -> dict[int, list[Reach]]:
    """By the event's key, one for each of the app's endpoints. More events cost no more queries."""
    by_connection: defaultdict[Connection, list[Event]] = defaultdict(list)
    for event in events:
        by_connection[event.connection].append(event)
    found: dict[int, list[Reach]] = {event.id: [] for event in events}
    for connection, its_events in by_connection.items():
        for endpoint in endpoints.list_app_endpoints(connection):
            for event, reach in zip(its_events, _at(endpoint, its_events), strict=True):
                found[event.id].append(reach)
    return found


def _at(endpoint: Endpoint, events: Sequence[Event]) -> Iterator[Reach]:
    known = outcomes.of_events(endpoint, [event.id for event in events])
    keys = {row.key for each in known.values() for row in each.nearest}
    deliveries = {
        each.id: each for each in db.session.scalars(sa.select(Delivery).where(Delivery.id.in_(keys)))
    }
    history = endpoint.connection.can(Capability.HISTORY)
    its_suspensions = [] if history else suspensions.at_endpoints([endpoint])
    for event in events:
        outcome = known.get(event.id, EventOutcome(event.id))
        near = [deliveries[row.key] for row in outcome.nearest]
        if history:
            yield _from_deliveries(event, endpoint, outcome, near)
        elif outcome.outcome is OriginalOutcome.REPLAYED:
            yield Reach(endpoint, ReachReason.REPLAYED, near)
        else:
            yield _from_suspensions(event, endpoint, its_suspensions, near)


def _from_deliveries(event: Event, endpoint: Endpoint, outcome: EventOutcome, near: list[Delivery]) -> Reach:
    if event.standing is not Standing.CONFIRMED:
        return Reach(endpoint, ReachReason.EVENT_UNCONFIRMED)
    if endpoint.created_at > event.occurred_at:
        return Reach(endpoint, ReachReason.REGISTERED_LATER)
    return Reach(endpoint, _reason(outcome) if near else _why_no_delivery(event, endpoint), near)


def _why_no_delivery(event: Event, endpoint: Endpoint) -> ReachReason:
    read_at = clock.trusted(endpoint.counted_until)
    if read_at is None or read_at < event.received_at + WINDOW:
        return ReachReason.NOT_READ_SINCE
    return ReachReason.INACTIVE if endpoint.status is EndpointStatus.INACTIVE else ReachReason.NO_DELIVERY


def _reason(outcome: EventOutcome) -> ReachReason:
    """Replay recovers a dead letter only when every event that could be its own has arrived, this one included."""
    several = len(outcome.nearest) > 1
    if OriginalOutcome.REPLAYED in outcome.possible:
        return ReachReason.REPLAYED
    if outcome.doubt:
        return ReachReason(outcome.doubt)
    if outcome.arrival is ArrivalStatus.ARRIVED and OriginalOutcome.ELSEWHERE in outcome.possible:
        return ReachReason.ELSEWHERE
    if outcome.outcome is OriginalOutcome.RECOVERED and not several:
        return ReachReason.RECOVERED
    if outcome.arrival is ArrivalStatus.MISSED and outcome.timed_out:
        return ReachReason.SOME_TIMED_OUT if several else ReachReason.TIMED_OUT
    return _BY_ARRIVAL[outcome.arrival][several]


def _from_suspensions(
    event: Event, endpoint: Endpoint, its_suspensions: Sequence[Suspension], lost: list[Delivery]
) -> Reach:
    if event.event_type and event.event_type not in (endpoint.event_types or [event.event_type]):
        return Reach(endpoint, ReachReason.NOT_SUBSCRIBED)
    if endpoint.created_at > event.occurred_at:
        return Reach(endpoint, ReachReason.REGISTERED_LATER)
    for suspension in its_suspensions:
        if certainty := missed.certainty(suspension, event):
            reason = ReachReason.SUSPENDED if certainty is Certainty.DURING else ReachReason.MAYBE_SUSPENDED
            return Reach(endpoint, reason, lost, suspension)
    return Reach(endpoint, ReachReason.NO_HISTORY)
