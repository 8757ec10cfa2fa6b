"""Deactivates and reactivates an endpoint."""

from collections.abc import Callable

from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.seen import UNSEEN, Seen
from dashboard.ledger import actions as ledger
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections.clients import provider_for, require_writable
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import actions as endpoints
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.rotation import closing
from dashboard.providers.protocol import Capability
from dashboard.providers.values import EndpointStatus


def deactivate(endpoint: Endpoint, typed_host: str, actor: str, *, overriding: int | None = None) -> None:
    """`overriding` is an earlier call of unknown outcome that the operator has decided to repeat."""
    connection = endpoint.connection
    require_writable(connection)
    if not connection.can(Capability.DEACTIVATE):
        raise UserError(f"{connection.profile.label} has no way to deactivate an endpoint.")
    host = endpoint.host.lower()
    if typed_host.strip().lower() not in (host, host.rpartition(":")[0] or host):
        raise BadInput(f"Type the host name, {endpoint.host}, to confirm.")
    with provider_for(connection) as provider:
        _switch(endpoint, Kind.DEACTIVATE, EndpointStatus.INACTIVE, provider.deactivate, actor, overriding)
    closing.close_if_deactivated(endpoint, actor)


def reactivate(endpoint: Endpoint, actor: str, *, overriding: int | None = None, seen: Seen = UNSEEN) -> None:
    """End the suspension that the page showed, and never a later one."""
    connection = endpoint.connection
    require_writable(connection)
    if not connection.can(Capability.REACTIVATE):
        raise UserError(f"{connection.profile.label} has no way to reactivate an endpoint.")
    with provider_for(connection) as provider:
        lock(Connection, connection.id)
        if not endpoint.active:
            suspension = suspensions.ongoing(endpoint)
            seen.require("The endpoint’s suspension", suspension=suspension.id if suspension else None)
        _switch(endpoint, Kind.REACTIVATE, EndpointStatus.ACTIVE, provider.reactivate, actor, overriding)


def unconfirmed_call(endpoint: Endpoint, kind: Kind) -> Operation | None:
    call = operations.holder(endpoint.connection_id, kind, endpoint.provider_id)
    return call if call and call.state is State.UNKNOWN else None


def _switch(
    endpoint: Endpoint,
    kind: Kind,
    status: EndpointStatus,
    send: Callable[[str], None],
    actor: str,
    overriding: int | None,
) -> None:
    connection_id, provider_id = endpoint.connection_id, endpoint.provider_id
    lock(Connection, connection_id)
    if endpoint.status is status:
        db.session.commit()
        return
    if earlier := operations.holder(connection_id, kind, provider_id):
        if earlier.state is State.SUCCEEDED:  # The endpoint has changed back since.
            earlier.is_active = False
            db.session.flush()
        elif earlier.id == overriding:
            ledger.override(earlier, actor)
    call = ledger.intend_one(connection_id, kind, provider_id, provider_id, actor)
    if call is None or not ledger.claim(call):
        raise UserError(
            "An earlier call is under way or unconfirmed. Sync will show whether it was carried out."
        )

    asked_at = clock.now()

    def keep(_reply: None) -> None:
        endpoints.store_status(endpoint, status, asked_at)

    ledger.perform(call, lambda: send(provider_id), keep)
    if call.state is State.FAILED:
        raise UserError(f"Nothing was changed. {call.error}")
    if call.state is State.UNKNOWN:
        raise UserError(f"{call.error} It may have been carried out: the next sync will show.")
