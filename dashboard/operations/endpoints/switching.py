"""Deactivates and reactivates an endpoint."""

from collections.abc import Callable

from dashboard.core import clock
from dashboard.core.database import lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.ledger import actions as ledger
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections.clients import provider_for, require_writable
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import actions as endpoints
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import losses
from dashboard.operations.rotation import closing
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus

STATUS_AFTER = {Kind.DEACTIVATE: EndpointStatus.INACTIVE, Kind.REACTIVATE: EndpointStatus.ACTIVE}


def deactivate(endpoint: Endpoint, typed_host: str, actor: str, *, overriding: int | None = None) -> None:
    """Deactivate it for good. `overriding` is a call of unknown outcome that the operator has decided to repeat."""
    connection = endpoint.connection
    require_writable(connection)
    if not connection.can(Capability.DEACTIVATE):
        raise UserError(
            _("%(provider)s has no way to deactivate an endpoint.", provider=connection.profile.label)
        )
    host = endpoint.host.lower()
    if typed_host.strip().lower() not in (host, host.rpartition(":")[0] or host):
        raise BadInput(_("Type the host name, %(host)s, to confirm.", host=endpoint.host))
    with provider_for(connection) as provider:
        with transaction():
            call = _claim(endpoint, Kind.DEACTIVATE, actor, overriding)
        if call:
            _send(endpoint, call, provider.deactivate)
    closing.close_if_deactivated(endpoint, actor)


def reactivate(endpoint: Endpoint, actor: str, *, overriding: int | None = None, seen: Seen = UNSEEN) -> None:
    """End the suspension that the page showed, and never a later one."""
    connection = endpoint.connection
    require_writable(connection)
    if not connection.can(Capability.REACTIVATE):
        raise UserError(
            _("%(provider)s has no way to reactivate an endpoint.", provider=connection.profile.label)
        )
    with provider_for(connection) as provider:
        with transaction():
            lock(Connection, connection.id)
            if not endpoint.active:
                suspension = suspensions.ongoing(endpoint)
                seen.require(_("The endpoint’s suspension"), suspension=suspension.id if suspension else None)
            call = _claim(endpoint, Kind.REACTIVATE, actor, overriding)
            endpoint.retired_at = None
        if call:
            _send(endpoint, call, provider.reactivate)
    losses.record(connection)


def refuse_capture(endpoint: Endpoint) -> None:
    """Only turning capture off may deactivate its endpoint."""
    if endpoint.is_capture:
        raise UserError(_("This endpoint is Hookwatch’s own. An admin turns it off from the Capture page."))


def unconfirmed_call(endpoint: Endpoint, kind: Kind) -> Operation | None:
    call = operations.holder(endpoint.connection_id, kind, endpoint.provider_id)
    return call if call and call.state is State.UNKNOWN else None


def _claim(endpoint: Endpoint, kind: Kind, actor: str, overriding: int | None) -> Operation | None:
    """Claim the call, unless the endpoint already has the status that it would set."""
    connection_id, provider_id = endpoint.connection_id, endpoint.provider_id
    lock(Connection, connection_id)
    if endpoint.status is STATUS_AFTER[kind]:
        return None
    if earlier := operations.holder(connection_id, kind, provider_id):
        if earlier.state is State.SUCCEEDED:  # The endpoint has changed back since.
            ledger.release(earlier)
        elif earlier.id == overriding:
            ledger.override(earlier, actor)
    if call := ledger.begin(connection_id, kind, provider_id, provider_id, actor):
        return call
    raise UserError(
        _("An earlier call is in progress or unconfirmed. Sync will show whether it was carried out.")
    )


def _send(endpoint: Endpoint, call: Operation, request: Callable[[str], None]) -> None:
    target, status, asked_at = call.target, STATUS_AFTER[call.kind], clock.now()
    ledger.perform(
        call, lambda: request(target), lambda _reply: endpoints.store_status(endpoint, status, asked_at)
    )
    if call.state is State.FAILED:
        raise UserError(_("Nothing was changed. %(reason)s", reason=call.error))
    if call.state is State.UNKNOWN:
        raise UserError(
            _("%(reason)s It may have been carried out: the next sync will show.", reason=call.error)
        )
