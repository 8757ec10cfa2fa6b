"""Infers, for one captured event, whether each of the app's endpoints got it."""

from dataclasses import dataclass, field
from enum import StrEnum

from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.models import ChainState, Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.mirror.events import matching, missed
from dashboard.mirror.events.matching import Finding
from dashboard.mirror.events.models import Event, Standing
from dashboard.providers.protocol import Capability
from dashboard.providers.values import UNFINISHED, DeliveryStatus, EndpointStatus

DOUBTS = {
    Finding.AMBIGUOUS: "Several events of this type came together, so the match is not unique. The candidates:",
    Finding.UNSETTLED: "The next full pass will show whether this candidate is the only one:",
    Finding.OUT_OF_STEP: "Its deliveries just before do not line up with capture’s, so this is only a candidate:",
}


class Answer(StrEnum):
    GOT_IT = "probably_got_it"
    NOT_YET = "probably_not_yet"
    MISSED = "probably_missed_it"
    NOT_SENT = "not_sent"
    CANNOT_TELL = "cannot_tell"


@dataclass(frozen=True)
class Reach:
    endpoint: Endpoint
    answer: Answer
    why: str
    deliveries: list[Delivery] = field(default_factory=list)
    suspension: Suspension | None = None


def of(event: Event) -> list[Reach]:
    infer = _from_deliveries if event.connection.can(Capability.HISTORY) else _from_suspensions
    return [infer(event, endpoint) for endpoint in endpoints.list_app_endpoints(event.connection)]


def _from_deliveries(event: Event, endpoint: Endpoint) -> Reach:
    if event.standing is not Standing.CONFIRMED:
        return Reach(endpoint, Answer.CANNOT_TELL, "The event’s type and time are not confirmed.")
    near = matching.deliveries_near([endpoint], event.event_type, event.occurred_at)
    if not near:
        return _without_delivery(event, endpoint)
    finding = matching.judge(near[0], matching.events_near(near[0]) or [event])
    if doubt := DOUBTS.get(Finding.AMBIGUOUS if len(near) > 1 else finding):
        return Reach(endpoint, Answer.CANNOT_TELL, doubt, near)
    return Reach(endpoint, *_outcome(near[0]), near)


def _without_delivery(event: Event, endpoint: Endpoint) -> Reach:
    if endpoint.created_at > event.occurred_at:
        return Reach(endpoint, Answer.NOT_SENT, "It was registered after this event.")
    if not matching.read_since(endpoint, event):
        return Reach(endpoint, Answer.CANNOT_TELL, "Its deliveries have not been read in full since.")
    if endpoint.status is EndpointStatus.INACTIVE:
        return Reach(endpoint, Answer.NOT_SENT, "It is inactive, and has no delivery that fits.")
    return Reach(endpoint, Answer.CANNOT_TELL, "It has no delivery of this type from that moment.")


def _outcome(delivery: Delivery) -> tuple[Answer, str]:
    chain = dead_letters.containing(delivery)
    if delivery.status is DeliveryStatus.DELIVERED:
        return Answer.GOT_IT, "The one delivery that fits:"
    if chain and chain.state is ChainState.RECOVERED:
        return Answer.GOT_IT, "A redelivery recovered the one delivery that fits:"
    if delivery.status in UNFINISHED or (chain and chain.state is ChainState.REDELIVERING):
        return Answer.NOT_YET, "The provider is still trying the one delivery that fits:"
    if delivery.status is DeliveryStatus.UNKNOWN or (chain and chain.state is ChainState.UNCONFIRMED):
        return Answer.CANNOT_TELL, "The outcome of the one delivery that fits is unknown:"
    if chain and chain.timed_out:
        return Answer.MISSED, "An attempt timed out, so the app may have done the work all the same:"
    return Answer.MISSED, "The one delivery that fits:"


def _from_suspensions(event: Event, endpoint: Endpoint) -> Reach:
    if event.event_type and event.event_type not in (endpoint.event_types or [event.event_type]):
        return Reach(endpoint, Answer.NOT_SENT, "It does not subscribe to this type.")
    if endpoint.created_at > event.occurred_at:
        return Reach(endpoint, Answer.NOT_SENT, "It was registered after this event.")
    for suspension in suspensions.of(endpoint):
        if certainty := missed.certainty(suspension, event):
            if certainty is missed.Certainty.DURING:
                return Reach(endpoint, Answer.MISSED, "It was suspended.", suspension=suspension)
            return Reach(endpoint, Answer.CANNOT_TELL, "It may have been suspended.", suspension=suspension)
    return Reach(endpoint, Answer.CANNOT_TELL, f"{event.connection.profile.label} shows no deliveries.")
