"""Registers an endpoint. Its first secret goes through a cutover, like any other."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.addresses import BadAddress, receiver_address, web_address
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _, number
from dashboard.core.text import clip, one_line
from dashboard.core.transactions import transaction
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Kind, Operation
from dashboard.mirror.connections.clients import provider_for, require_writable
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries as endpoint_queries
from dashboard.mirror.endpoints.models import host_and_path
from dashboard.operations.rotation import secret_command, storing
from dashboard.operations.rotation.models import Cutover, CutoverReason
from dashboard.operations.rotation.secrets import CutoverFlow
from dashboard.providers.profile import Capability
from dashboard.providers.values import MAX_URL, EndpointStatus

MAX_EVENT_TYPES = 200


def review(connection: Connection, url: str, event_types: Sequence[str] = ()) -> tuple[str, list[str]]:
    """The URL and event types exactly as `register` would send them. This changes nothing."""
    require_writable(connection)
    url, event_types = _read_url(url), read_event_types(connection, event_types)
    _require_new(connection, url, event_types)
    return url, event_types


def register(
    connection: Connection,
    url: str,
    nonce: str,
    actor: str,
    event_types: Sequence[str] = (),
    on_claim: Callable[[Cutover], None] = lambda _cutover: None,
) -> Cutover:
    """Register the URL. `nonce` belongs to one showing of the form, so sending that form twice registers once.

    `on_claim` joins the transaction that claims the call, under the connection's lock, and may refuse it.
    """
    require_writable(connection)
    url, event_types = _read_url(url), read_event_types(connection, event_types)
    if command := secret_command.configured():
        command.check("", url)
    with provider_for(connection) as provider:
        with transaction():
            lock(Connection, connection.id)
            if earlier := operations.holder(connection.id, Kind.REGISTER, nonce):
                return _cutover_of(earlier)
            _require_new(connection, url, event_types)
            cutover = Cutover(
                connection_id=connection.id,
                url=url,
                reason=CutoverReason.NEW_ENDPOINT,
                started_by=actor,
                started_at=clock.now(),
            )
            flow = CutoverFlow(cutover, command)
            call = flow.claim_registration(nonce, actor)
            on_claim(cutover)
        flow.send_registration(provider, call, event_types)
    storing.store_new_secret(cutover, call, command)
    if cutover.failed_try:
        raise UserError(_("Nothing was registered. %(reason)s", reason=call.error))
    return cutover


def read_event_types(connection: Connection, typed: Sequence[str]) -> list[str]:
    """Split and check the typed event types. Only the provider knows which exist."""
    names = list(dict.fromkeys(re.findall(r"""[^\s,;"'\[\]]+""", " ".join(typed).lower())))
    if not connection.can(Capability.SUBSCRIBE):
        if names:
            raise BadInput(
                _(
                    "%(provider)s sends every event, so it takes no event types.",
                    provider=connection.profile.label,
                )
            )
    elif not names:
        raise BadInput(_("Choose at least one event type."))
    elif len(names) > MAX_EVENT_TYPES:
        raise BadInput(_("Choose at most %(most)s event types.", most=number(MAX_EVENT_TYPES)))
    elif odd := [name for name in names if not re.fullmatch(r"[a-z0-9_.:*-]{1,200}", name)]:
        raise BadInput(_("“%(text)s” does not look like an event type.", text=clip(one_line(odd[0]), 60)))
    return names


def settle() -> None:
    """Close the registrations that failed, and give those that sync has found their endpoint."""
    waiting = sa.select(Cutover).filter_by(endpoint_id=None, closed_at=None)
    for cutover in db.session.scalars(waiting).all():
        CutoverFlow(cutover).settle_registration()


def _require_new(connection: Connection, url: str, event_types: Sequence[str]) -> None:
    """Refuse a second endpoint at one URL, which would send the app each event twice."""
    for endpoint in endpoint_queries.list_endpoints(connection):
        shares_events = endpoint.event_types is None or not set(endpoint.event_types).isdisjoint(event_types)
        in_use = endpoint.status in (EndpointStatus.ACTIVE, EndpointStatus.SUSPENDED)
        if in_use and shares_events and _one_spelling(endpoint.url) == _one_spelling(url):
            state = (
                _("That URL is already registered, and its endpoint is active.")
                if endpoint.active
                else _("That URL is already registered, and its endpoint is suspended.")
            )
            advice = _(
                "A second one would send your app each event twice."
                " For a new secret, rotate the secret of that endpoint."
            )
            raise UserError(f"{state} {advice}")
    label = host_and_path(url)
    if any(call.target == label for call in operations.unsettled(connection.id, Kind.REGISTER)):
        raise UserError(
            _(
                "An earlier registration of %(url)s is unconfirmed. Resolve it first, from the overview.",
                url=label,
            )
        )


def _one_spelling(url: str) -> tuple[str, str]:
    """Without the case of its host, a default port, credentials or a last slash."""
    with suppress(ValueError):  # The provider may list one that we would refuse.
        url = str(web_address(url))
    return host_and_path(url), url.partition("?")[2]


def _cutover_of(call: Operation) -> Cutover:
    query = sa.select(Cutover).where((Cutover.last_try_id == call.id) | (Cutover.earlier_call_id == call.id))
    if cutover := db.session.scalar(query):
        return cutover
    raise UserError(_("That form has already been sent."))


def _read_url(text: str) -> str:
    if len(text) > MAX_URL:
        raise BadInput(_("The URL is longer than %(most)s characters.", most=number(MAX_URL)))
    try:
        return receiver_address(text)
    except BadAddress as error:
        raise BadInput(error.sentence) from None
