"""Turns capture on and off, and rotates its secret."""

import secrets
from collections.abc import Sequence

import sqlalchemy as sa

from dashboard import settings
from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH
from dashboard.core import clock
from dashboard.core.addresses import BadAddress, receiver_address
from dashboard.core.database import db, lock
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.messages import Message
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections.clients import provider_for, require_writable
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import queries
from dashboard.mirror.events.gaps import Gaps
from dashboard.mirror.events.models import HOOKS_PATH, Capture, CapturePhase
from dashboard.operations.capture import messages
from dashboard.operations.endpoints import registering, switching
from dashboard.operations.rotation.flow import SecretFlow
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus, IssuedSecret


class CaptureFlow(SecretFlow[Capture]):
    """The secret goes to Hookwatch's own receiver, and nobody is shown it."""

    def accept_secret(self, call: Operation, issued: IssuedSecret) -> bool:
        capture = self.holder
        if capture.stopped_at:
            return False
        capture.old_secret = capture.secret
        capture.old_secret_until = clock.now() + capture.connection.profile.longest_attempt
        return True

    def accept_endpoint(self, endpoint: Endpoint) -> None:
        endpoint.is_capture = True
        if self.holder.stopped_at is None:
            audit.record(
                self.holder.started_by,
                "capture.turn_on",
                endpoint.provider_id,
                connection_id=endpoint.connection_id,
            )

    def give_up(self) -> None:
        self.holder.stopped_at = self.holder.stopped_at or self.holder.started_at


def address() -> str | None:
    """Where providers reach this Hookwatch. It never comes from a Host header: a registration is for good."""
    return settings.current().capture_url or settings.current().public_url


def receiver_url(token: str) -> str:
    return f"{address()}{HOOKS_PATH}/{token}"


def address_problem() -> str | None:
    """Why no endpoint may be registered at that address."""
    advice = _("Set HOOKWATCH_CAPTURE_URL to the public address of this Hookwatch, and restart.")
    if (base := address()) is None:
        return advice
    try:
        receiver_address(base)
    except BadAddress as error:
        return f"{error.sentence} {advice}"
    return None


def before_turning_on(connection: Connection) -> dict[str, object]:
    """What a page must have shown for its form to turn capture on."""
    latest = sa.select(sa.func.max(Capture.id)).filter_by(connection_id=connection.id)
    return {"address": address(), "latest": db.session.scalar(latest)}


def turn_on(connection: Connection, event_types: Sequence[str], actor: str, seen: Seen = UNSEEN) -> Capture:
    """Register an endpoint of Hookwatch's own. If the reply is lost, the capture is returned in doubt."""
    require_writable(connection)
    event_types = registering.read_event_types(connection, event_types)
    if problem := address_problem():
        raise UserError(problem)
    token = secrets.token_hex(16)
    with provider_for(connection) as provider:
        with transaction():
            lock(Connection, connection.id)
            if queries.current(connection):
                raise UserError(_("Capture is already on for %(connection)s.", connection=connection.name))
            seen.require(_("Capture"), **before_turning_on(connection))
            capture = Capture(
                connection_id=connection.id,
                token=token,
                url=receiver_url(token),
                started_by=actor,
                started_at=clock.now(),
            )
            flow = CaptureFlow(capture)
            call = flow.claim_registration(token, actor)
        flow.send_registration(provider, call, event_types)
    if call.state is State.FAILED:
        raise UserError(_("Capture is still off. %(reason)s", reason=call.error))
    return capture


def rotate(capture: Capture, actor: str, seen: Seen = UNSEEN) -> None:
    """Rotate capture's secret, unless someone has since the page was loaded."""
    require_writable(capture.connection)
    flow = CaptureFlow(capture)
    with provider_for(capture.connection) as provider:
        with transaction():
            flow.lock()
            if capture.stopped_at or capture.endpoint is None:
                raise UserError(_("Capture has no endpoint whose secret could be rotated."))
            flow.require_no_call()
            seen.require(_("Capture’s secret"), **capture.progress)
            call = flow.claim_rotation(capture.endpoint, actor)
        flow.send_rotation(provider, call)
    if call.state is State.FAILED:
        raise UserError(_("The secret is unchanged. %(reason)s", reason=call.error))
    if call.state is State.UNKNOWN:
        raise UserError(_("%(reason)s The secret may have changed, so rotate it again.", reason=call.error))


def turn_off(capture: Capture, actor: str, seen: Seen = UNSEEN) -> None:
    """Stop capturing. The endpoint is deactivated first, where it can be, so that nothing more is sent to it."""
    with transaction():
        lock(Capture, capture.id)
        if capture.phase is CapturePhase.CALLING:
            raise UserError(_("A call to the provider is in progress. Wait for its reply."))
        seen.require(_("Capture"), **capture.progress)
        if Gaps(capture).fillable:
            seen.require(_("The list of capture’s gaps"), fillable=True)
        endpoint = capture.endpoint
    if endpoint and capture.connection.can(Capability.DEACTIVATE) and not capture.connection.archived:
        earlier = switching.unconfirmed_call(endpoint, Kind.DEACTIVATE)
        switching.deactivate(endpoint, endpoint.host, actor, overriding=earlier.id if earlier else None)
    with transaction():
        _stop(capture, actor, None)


def settle() -> None:
    """Follow up the registrations whose replies were lost, and the endpoints that were deactivated elsewhere."""
    found_late = Capture.endpoint_id.is_(None) & Capture.last_try.has(state=State.SUCCEEDED)
    for capture in db.session.scalars(
        sa.select(Capture).where(Capture.stopped_at.is_(None) | found_late)
    ).all():
        if capture.endpoint is None:
            CaptureFlow(capture).settle_registration()
        elif capture.endpoint.status is EndpointStatus.INACTIVE:
            with transaction():
                _stop(capture, HOOKWATCH, messages.endpoint_inactive())


def _stop(capture: Capture, actor: str, detail: Message | None) -> None:
    lock(Capture, capture.id)
    if capture.stopped_at is None:
        capture.stopped_at, capture.secret, capture.old_secret = clock.now(), None, None
        target = capture.endpoint.provider_id if capture.endpoint else capture.connection.name
        audit.record(actor, "capture.turn_off", target, detail=detail, connection_id=capture.connection_id)
