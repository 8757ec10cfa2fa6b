"""Why a chain cannot be sent or dismissed."""

from dashboard.core.errors import UserError
from dashboard.core.messages import Message
from dashboard.mirror.connections.clients import require_writable
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import Chain, ChainState, ReplayState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import messages, obstacles
from dashboard.operations.recovery.models import Purpose
from dashboard.operations.recovery.senders import SENDERS
from dashboard.providers.messages import cannot


def obstacle(
    purpose: Purpose, state: ChainState, has_head: bool, replay: ReplayState | None, endpoint: Endpoint
) -> Message | None:
    """Why a chain cannot be redelivered or dismissed."""
    replayed = messages.partly_replayed() if replay and purpose is Purpose.REDELIVER else None
    return obstacles.of_chain(state, has_head) or replayed or endpoint_obstacle(purpose, endpoint)


def endpoint_obstacle(purpose: Purpose, endpoint: Endpoint) -> Message | None:
    return SENDERS[purpose].obstacle(endpoint) if purpose in SENDERS else None


def require_capable(purpose: Purpose, connection: Connection) -> None:
    if reason := _missing_capability(purpose, connection):
        raise UserError(reason)


def require_sendable(purpose: Purpose, connection: Connection) -> None:
    require_capable(purpose, connection)
    require_writable(connection)


def why_not_send_on(connection: Connection, purpose: Purpose = Purpose.REDELIVER) -> str | None:
    return _in_words(_missing_capability(purpose, connection) or connection.why_read_only)


def why_not_send_to(endpoint: Endpoint) -> str | None:
    """Why none of its dead letters can be redelivered."""
    return _in_words(endpoint_obstacle(Purpose.REDELIVER, endpoint)) or why_not_send_on(endpoint.connection)


def why_not_redeliver(chain: Chain) -> str | None:
    found = obstacle(Purpose.REDELIVER, chain.state, chain.head_id is not None, chain.replay, chain.endpoint)
    return _in_words(found) or why_not_send_on(chain.endpoint.connection)


def accepts(endpoint: Endpoint) -> bool:
    """Whether to offer a redelivery to it."""
    return why_not_send_to(endpoint) is None


def can_replay(endpoint: Endpoint) -> bool:
    """Whether to offer a replay of what it missed. The preview names whatever else stands in the way."""
    return not endpoint.is_capture and why_not_send_on(endpoint.connection, Purpose.REPLAY) is None


def _missing_capability(purpose: Purpose, connection: Connection) -> Message | None:
    needed = SENDERS[purpose].capability if purpose in SENDERS else None
    if needed and not connection.can(needed):
        return cannot(connection.profile.label, needed)
    return None


def _in_words(reason: Message | str | None) -> str | None:
    return str(reason) if reason else None
