"""Infers, for one captured event, whether each of the app's endpoints got it."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.causes import Certainty
from dashboard.mirror.deliveries.models import ChainState, Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.mirror.events import matching, missed
from dashboard.mirror.events.matching import MatchStatus
from dashboard.mirror.events.models import Event, Standing
from dashboard.providers.profile import Capability
from dashboard.providers.values import UNFINISHED, DeliveryStatus, EndpointStatus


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
    # There are only candidates.
    AMBIGUOUS = auto()
    UNSETTLED = auto()
    OUT_OF_STEP = auto()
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
    ReachReason.STILL_TRYING: ReachStatus.NOT_YET,
    ReachReason.TIMED_OUT: ReachStatus.MISSED,
    ReachReason.NOT_DELIVERED: ReachStatus.MISSED,
    ReachReason.SUSPENDED: ReachStatus.MISSED,
    ReachReason.REGISTERED_LATER: ReachStatus.NOT_SENT,
    ReachReason.INACTIVE: ReachStatus.NOT_SENT,
    ReachReason.NOT_SUBSCRIBED: ReachStatus.NOT_SENT,
}
"""With any other reason, Hookwatch cannot tell."""
DOUBTS = {
    MatchStatus.AMBIGUOUS: ReachReason.AMBIGUOUS,
    MatchStatus.UNSETTLED: ReachReason.UNSETTLED,
    MatchStatus.OUT_OF_STEP: ReachReason.OUT_OF_STEP,
}


@dataclass(frozen=True)
class Reach:
    endpoint: Endpoint
    reason: ReachReason
    deliveries: list[Delivery] = field(default_factory=list)
    suspension: Suspension | None = None

    @property
    def status(self) -> ReachStatus:
        return STATUSES.get(self.reason, ReachStatus.CANNOT_TELL)


def infer_reach(event: Event) -> list[Reach]:
    infer = _from_deliveries if event.connection.can(Capability.HISTORY) else _from_suspensions
    return [infer(event, endpoint) for endpoint in endpoints.list_app_endpoints(event.connection)]


def _from_deliveries(event: Event, endpoint: Endpoint) -> Reach:
    if event.standing is not Standing.CONFIRMED:
        return Reach(endpoint, ReachReason.EVENT_UNCONFIRMED)
    near = matching.deliveries_near([endpoint], event.event_type, event.occurred_at)
    if not near:
        return Reach(endpoint, _why_no_delivery(event, endpoint))
    if len(near) > 1:
        return Reach(endpoint, ReachReason.AMBIGUOUS, near)
    match = matching.judge(near[0], matching.events_near(near[0]) or [event])
    return Reach(endpoint, DOUBTS.get(match) or _outcome(near[0]), near)


def _why_no_delivery(event: Event, endpoint: Endpoint) -> ReachReason:
    if endpoint.created_at > event.occurred_at:
        return ReachReason.REGISTERED_LATER
    if not matching.read_since(endpoint, event):
        return ReachReason.NOT_READ_SINCE
    return ReachReason.INACTIVE if endpoint.status is EndpointStatus.INACTIVE else ReachReason.NO_DELIVERY


def _outcome(delivery: Delivery) -> ReachReason:
    chain = dead_letters.containing(delivery)
    state = chain.state if chain else None
    if delivery.status is DeliveryStatus.DELIVERED:
        return ReachReason.DELIVERED
    if state is ChainState.RECOVERED:
        return ReachReason.RECOVERED
    if delivery.status in UNFINISHED or state is ChainState.REDELIVERING:
        return ReachReason.STILL_TRYING
    if delivery.status is DeliveryStatus.UNKNOWN or state is ChainState.UNCONFIRMED:
        return ReachReason.OUTCOME_UNKNOWN
    return ReachReason.TIMED_OUT if chain and chain.timed_out else ReachReason.NOT_DELIVERED


def _from_suspensions(event: Event, endpoint: Endpoint) -> Reach:
    if event.event_type and event.event_type not in (endpoint.event_types or [event.event_type]):
        return Reach(endpoint, ReachReason.NOT_SUBSCRIBED)
    if endpoint.created_at > event.occurred_at:
        return Reach(endpoint, ReachReason.REGISTERED_LATER)
    for suspension in suspensions.at_endpoints([endpoint]):
        if certainty := missed.certainty(suspension, event):
            reason = ReachReason.SUSPENDED if certainty is Certainty.DURING else ReachReason.MAYBE_SUSPENDED
            return Reach(endpoint, reason, suspension=suspension)
    return Reach(endpoint, ReachReason.NO_HISTORY)
