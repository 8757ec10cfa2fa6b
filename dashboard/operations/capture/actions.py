"""Turns capture on and off, and rotates its secret."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa

from dashboard import settings
from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH
from dashboard.core import clock
from dashboard.core.addresses import receiver_address
from dashboard.core.database import db, lock
from dashboard.core.encryption import seal
from dashboard.core.errors import UserError
from dashboard.core.seen import UNSEEN, Seen
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections.clients import provider_for, require_writable
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.retries import LONGEST_ATTEMPT
from dashboard.mirror.endpoints.actions import CAPTURE_SLOT
from dashboard.mirror.endpoints.models import Endpoint, host_and_path
from dashboard.mirror.events import queries
from dashboard.mirror.events.gaps import Gaps
from dashboard.mirror.events.models import Capture, Phase
from dashboard.operations.endpoints import registering, switching
from dashboard.providers.protocol import Capability
from dashboard.providers.values import EndpointStatus, IssuedSecret

NO_ADDRESS = "Set HOOKWATCH_CAPTURE_URL to the public address of this Hookwatch, and restart."
CALLING = "A call to the provider is under way. Wait for its reply."
LOOK_FOR = timedelta(days=7)


def address() -> str | None:
    """Never taken from a request's Host header, since a registration cannot be taken back."""
    return settings.current().capture_url or settings.current().public_url


def address_problem() -> str | None:
    """Why no endpoint may be registered at that address."""
    if (base := address()) is None:
        return NO_ADDRESS
    try:
        receiver_address(base)
    except ValueError as mistake:
        return f"Capture’s address {mistake}. {NO_ADDRESS}"
    return None


def before_turning_on(connection: Connection) -> dict[str, object]:
    """What a page must have shown for its form to turn capture on."""
    latest = sa.select(sa.func.max(Capture.id)).filter_by(connection_id=connection.id)
    return {"address": address(), "latest": db.session.scalar(latest)}


def turn_on(connection: Connection, event_types: Sequence[str], actor: str, seen: Seen = UNSEEN) -> Capture:
    require_writable(connection)
    event_types = registering.read_event_types(connection, event_types)
    with provider_for(connection) as provider:
        capture, call = _begin(connection, actor, seen)
        url, token = capture.url, capture.token

        def keep(issued: IssuedSecret) -> str:
            _adopt(capture, registering.add_registered(connection, issued, url, event_types))
            _keep_secret(capture, call, issued)
            return issued.endpoint_id

        ledger.perform(call, lambda: provider.register(url, event_types, token), keep)
    settle()
    if call.state is State.FAILED:
        raise UserError(f"Capture is still off. {call.error}")
    return capture


def rotate(capture: Capture, actor: str, seen: Seen = UNSEEN) -> None:
    """Make the call, unless someone has since the page was loaded."""
    require_writable(capture.connection)
    with provider_for(capture.connection) as provider:
        lock(Connection, capture.connection_id)
        if capture.phase is Phase.OFF or capture.endpoint is None:
            raise UserError("Capture has no endpoint whose secret could be rotated.")
        if capture.phase is Phase.CALLING:
            raise UserError(CALLING)
        seen.require("Capture’s secret", **capture.progress)
        standing, endpoint_id = capture.call, capture.endpoint.provider_id
        call = _claim(capture, Kind.ROTATE, endpoint_id, actor)
        ledger.perform(
            call,
            lambda: provider.rotate_secret(endpoint_id),
            lambda issued: _keep_secret(capture, call, issued),
        )
    lock(Connection, capture.connection_id)
    if call.state is State.FAILED and capture.call is call:
        capture.call = standing
    elif standing and standing.state is State.UNKNOWN:
        standing.is_active = False  # A new rotation supersedes an unknown one.
    db.session.commit()
    if call.state is State.FAILED:
        raise UserError(f"The secret is unchanged. {call.error}")
    if call.state is State.UNKNOWN:
        raise UserError(f"{call.error} The secret may have changed, so rotate it again.")


def turn_off(capture: Capture, actor: str, seen: Seen = UNSEEN) -> None:
    """The endpoint is deactivated first, where it can be, so that nothing is sent to a closed door."""
    lock(Connection, capture.connection_id)
    if capture.phase is Phase.CALLING:
        raise UserError(CALLING)
    seen.require("Capture", **capture.progress)
    if Gaps(capture).fillable:
        seen.require("The list of capture’s gaps", fillable=True)
    endpoint = capture.endpoint
    db.session.commit()
    if endpoint and capture.connection.can(Capability.DEACTIVATE) and not capture.connection.archived:
        earlier = switching.unconfirmed_call(endpoint, Kind.DEACTIVATE)
        switching.deactivate(endpoint, endpoint.host, actor, overriding=earlier.id if earlier else None)
    _stop(capture, actor, "")
    db.session.commit()


def settle() -> None:
    """Follow up the calls whose replies were lost, and the endpoints that were deactivated elsewhere."""
    lost = Capture.endpoint_id.is_(None) & (Capture.started_at > clock.now() - LOOK_FOR)
    for capture in db.session.scalars(sa.select(Capture).where(Capture.stopped_at.is_(None) | lost)).all():
        if capture.endpoint is None:
            _look_for_endpoint(capture)
        elif capture.endpoint.status is EndpointStatus.INACTIVE:
            _stop(capture, HOOKWATCH, "Its endpoint is inactive.")
        db.session.commit()


def _begin(connection: Connection, actor: str, seen: Seen) -> tuple[Capture, Operation]:
    if problem := address_problem():
        raise UserError(problem)
    lock(Connection, connection.id)
    if queries.current(connection):
        raise UserError(f"Capture is already on for {connection.name}.")
    seen.require("Capture", **before_turning_on(connection))
    token = secrets.token_hex(16)
    url = f"{address()}/hooks/{token}"
    capture = Capture(connection=connection, token=token, url=url, started_by=actor, started_at=clock.now())
    db.session.add(capture)
    db.session.flush()
    return capture, _claim(capture, Kind.REGISTER, host_and_path(url), actor)


def _claim(capture: Capture, kind: Kind, target: str, actor: str) -> Operation:
    capture.tries += 1
    dedupe_key = f"{CAPTURE_SLOT}{capture.id}, try {capture.tries}"
    call = ledger.intend_one(capture.connection_id, kind, dedupe_key, target, actor)
    if call is None or not ledger.claim(call):
        raise UserError("That call has already been made.")
    capture.call = call
    return call


def _keep_secret(capture: Capture, call: Operation, issued: IssuedSecret) -> None:
    """A late reply never replaces a later call's secret."""
    lock(Connection, capture.connection_id)
    if capture.stopped_at or (capture.secret_call_id or 0) >= call.id:
        return
    capture.old_secret, capture.old_secret_until = capture.secret, clock.now() + LONGEST_ATTEMPT
    capture.secret, capture.secret_call_id = seal(issued.secret), call.id
    if capture.endpoint:
        capture.endpoint.secret_set_at = clock.now()


def _look_for_endpoint(capture: Capture) -> None:
    if capture.call and capture.call.state is State.FAILED:
        capture.stopped_at = capture.stopped_at or capture.started_at
        return
    ours = sa.select(Endpoint).filter_by(connection_id=capture.connection_id)
    if endpoint := db.session.scalar(ours.where(Endpoint.url.contains(f"/hooks/{capture.token}"))):
        _adopt(capture, endpoint)


def _adopt(capture: Capture, endpoint: Endpoint) -> None:
    if capture.endpoint is None and capture.stopped_at is None:
        _audit(capture, capture.started_by, "capture.turn_on", endpoint.provider_id, "")
    capture.endpoint, endpoint.is_capture = endpoint, True


def _stop(capture: Capture, actor: str, detail: str) -> None:
    lock(Connection, capture.connection_id)
    if capture.stopped_at is None:
        capture.stopped_at, capture.secret, capture.old_secret = clock.now(), None, None
        target = capture.endpoint.provider_id if capture.endpoint else capture.connection.name
        _audit(capture, actor, "capture.turn_off", target, detail)


def _audit(capture: Capture, actor: str, action: str, target: str, detail: str) -> None:
    audit.record(actor, action, target, detail=detail, connection_id=capture.connection_id)
