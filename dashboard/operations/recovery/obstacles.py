"""What in a chain, or in an endpoint's status, stands in the way of a job."""

from dashboard.core.messages import Message
from dashboard.mirror.deliveries.models import ChainState, ReplayState
from dashboard.operations.recovery import messages
from dashboard.operations.recovery.models import Item
from dashboard.providers.values import EndpointStatus

BY_STATE = {
    ChainState.REDELIVERING: messages.under_way(),
    ChainState.UNCONFIRMED: messages.unconfirmed(),
    ChainState.RECOVERED: messages.recovered(),
    ChainState.DISMISSED: messages.dismissed(),
}
BY_STATUS = {
    EndpointStatus.INACTIVE: messages.endpoint_inactive(),
    EndpointStatus.SUSPENDED: messages.endpoint_suspended(),
    EndpointStatus.UNKNOWN: messages.endpoint_unknown(),
}


def of_chain(state: ChainState, has_head: bool) -> Message | None:
    if state is not ChainState.OPEN:
        return BY_STATE[state]
    return None if has_head else messages.no_longer_dead()


def to_redelivery(
    item: Item, state: ChainState, head_id: int | None, replay: ReplayState | None
) -> Message | None:
    """Why an item cannot be redelivered, given what its chain has become since it was chosen."""
    if found := of_chain(state, head_id is not None):
        return found
    if replay:
        return messages.partly_replayed()
    return messages.overtaken() if head_id != item.target_id else None
