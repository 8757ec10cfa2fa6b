"""Verifies a request from a provider, and commits its event. It never calls the provider."""

import time
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core import clock, keyring
from dashboard.core.database import autocommit, db, table
from dashboard.core.encryption import unseal
from dashboard.core.errors import NotFound, UserError
from dashboard.core.transactions import transaction
from dashboard.ledger.models import UNDER_WAY, Operation, State
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events import inbox, messages, search_keys
from dashboard.mirror.events.inserting import NewEvent
from dashboard.mirror.events.models import Capture, Standing
from dashboard.providers import payloads
from dashboard.providers.protocol import Provider
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.signatures import Unverified, WrongSignature
from dashboard.providers.values import EventLabel

MAX_BODY = 1_000_000
PATIENCE_SECONDS = 3.0
"""How long a request waits for a secret that is on its way. A provider may expect an answer within 5 s."""


class CaptureSnapshot(NamedTuple):
    """What a request needs of its capture. One statement reads it, and builds no objects."""

    id: int
    connection_id: int
    token: str
    stopped_at: datetime | None
    secret: str | None
    old_secret: str | None
    old_secret_until: datetime | None
    last_try_id: int | None
    earlier_call_id: int | None
    secret_call_id: int | None
    provider: str
    last_try_state: State | None

    @property
    def answered(self) -> bool:
        """The same as `Capture.answered`."""
        call_id = self.earlier_call_id if self.last_try_state is State.FAILED else self.last_try_id
        return call_id is not None and call_id == self.secret_call_id


_captures, _connections, _operations = table(Capture), table(Connection), table(Operation)
_BY_TOKEN = (
    sa.select(*_captures.c[CaptureSnapshot._fields[:-2]], _connections.c.provider, _operations.c.state)
    .join_from(_captures, _connections)
    .outerjoin(_operations, _operations.c.id == _captures.c.last_try_id)
    .where(_captures.c.token == sa.bindparam("token"))
)


class TurnedOff(UserError):
    pass


class TooLarge(UserError):
    pass


class NoSecretYet(UserError):
    """The request may be genuine, so the provider should send it again."""


def receive(token: str, headers: Mapping[str, str], body: bytes | None) -> None:
    """Store the event, and return only once it is committed. `body` is None if it was over the limit."""
    inbox.store(admit(token, headers, body))


def admit(token: str, headers: Mapping[str, str], body: bytes | None) -> inbox.Arrival:
    """Verify a request, and return its event for the inbox. A refusal is counted, and raised."""
    capture = _find_capture(token)
    provider = PROVIDERS[capture.provider]
    try:
        if body is None:
            raise TooLarge(messages.body_too_large(MAX_BODY))
        signed_at = _verify(capture, headers, body)
        label = provider.read_label(headers, body)
    except (TooLarge, Unverified, NoSecretYet) as refusal:
        _count_refusal(capture, refusal)
        raise
    return inbox.Arrival(NewEvent(_row(capture, label, body, signed_at), _keys(provider, label, body)))


def _find_capture(token: str) -> CaptureSnapshot:
    with autocommit() as connection:
        row = connection.execute(_BY_TOKEN, {"token": token}).first()
    if row is None:
        raise NotFound("There is no such capture endpoint.")
    capture = CaptureSnapshot._make(row)
    if capture.stopped_at:
        raise TurnedOff("Capture has been turned off.")
    return capture


def _verify(capture: CaptureSnapshot, headers: Mapping[str, str], body: bytes) -> datetime:
    """Check the signature. It waits, since a request can overtake the reply that brings its secret."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return PROVIDERS[capture.provider].scheme.verify(_secrets(capture), headers, body, clock.now())
        except WrongSignature:
            if capture.answered:
                raise
            if capture.last_try_state not in UNDER_WAY or time.monotonic() > deadline:
                raise NoSecretYet(messages.no_secret_yet()) from None
        time.sleep(0.05)
        capture = _find_capture(capture.token)


def _secrets(capture: CaptureSnapshot) -> list[str]:
    until = capture.old_secret_until
    overlapping = (
        until and clock.now() < until <= clock.horizon() + PROVIDERS[capture.provider].profile.longest_attempt
    )
    return [
        unseal(sealed) for sealed in (capture.secret, capture.old_secret if overlapping else None) if sealed
    ]


@transaction()
def _count_refusal(capture: CaptureSnapshot, refusal: UserError) -> None:
    db.session.execute(
        _captures.update()
        .filter_by(id=capture.id)
        .values(refused=_captures.c.refused + 1, last_refused_at=clock.now(), last_refusal=refusal.message)
    )


def _row(capture: CaptureSnapshot, label: EventLabel, body: bytes, signed_at: datetime) -> dict[str, object]:
    now, occurred_at = clock.now(), label.created_at or signed_at
    return {
        "connection_id": capture.connection_id,
        "capture_id": capture.id,
        "provider_id": label.id,
        "digest": "" if label.signed else keyring.current().hash(body),
        "standing": Standing.CONFIRMED if label.signed else Standing.UNCHECKED,
        "origin_id": label.id,
        "event_type": label.event_type,
        "occurred_at": occurred_at,
        "occurred_here_at": now - max(signed_at - occurred_at, timedelta(0)),
        "received_at": now,
        "correlation_id": label.correlation_id,
        "body": body,
        "gone": None,
        "has_facts": False,
    }


def _keys(provider: type[Provider], label: EventLabel, body: bytes) -> dict[str, bool]:
    fields = payloads.fields(body)
    ids = [label.id, label.correlation_id, *(field.value for field in fields if field.is_id)]
    linking = {resource.id.lower(): True for resource in provider.resources_in(fields)}
    found = {value.lower(): False for value in ids if value} | linking
    return {search_keys.key_of(value): links for value, links in found.items()}
