"""Why a chain cannot be redelivered or dismissed."""

from dashboard.mirror.deliveries.models import Chain, ChainState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery.models import Purpose
from dashboard.providers.values import EndpointStatus

BY_STATE = {
    ChainState.REDELIVERING: "A redelivery is already queued or under way.",
    ChainState.UNCONFIRMED: "An earlier redelivery is unconfirmed, so a person must decide.",
    ChainState.RECOVERED: "It has been delivered.",
    ChainState.DISMISSED: "It was dismissed.",
}
NO_HEAD = "The provider no longer lists it as a dead letter."
OVERTAKEN = "It was redelivered meanwhile, and failed again."
UNLISTED = "No longer in the provider’s list, so an earlier redelivery could be hidden."
NEWER_UNLISTED = "The provider’s list lacks newer deliveries, so an earlier redelivery could be hidden."


def obstacle(purpose: Purpose, state: ChainState, has_head: bool, endpoint: Endpoint) -> str | None:
    if state is not ChainState.OPEN:
        return BY_STATE[state]
    if not has_head:
        return NO_HEAD
    return endpoint_obstacle(endpoint) if purpose is Purpose.REDELIVER else None


def endpoint_obstacle(endpoint: Endpoint) -> str | None:
    if endpoint.status is EndpointStatus.INACTIVE:
        return "Its endpoint is inactive, and a redelivery can only go to the same endpoint."
    return None if endpoint.active else f"Its endpoint’s status is {endpoint.status}."


def accepts(endpoint: Endpoint) -> bool:
    return not (endpoint_obstacle(endpoint) or endpoint.connection.why_read_only)


def why_not_send_to(endpoint: Endpoint) -> str | None:
    return endpoint_obstacle(endpoint) or endpoint.connection.why_read_only


def why_not_redeliver(chain: Chain) -> str | None:
    found = obstacle(Purpose.REDELIVER, chain.state, chain.head_id is not None, chain.endpoint)
    return found or chain.endpoint.connection.why_read_only
