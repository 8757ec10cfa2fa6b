"""Registers an endpoint. Its first secret goes through a cutover, like any other."""

import re
from collections.abc import Sequence
from contextlib import suppress

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.addresses import receiver_address, web_address
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.text import clip, one_line
from dashboard.ledger import actions as ledger
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections.clients import provider_for, require_writable
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import actions as endpoints
from dashboard.mirror.endpoints import queries as endpoint_queries
from dashboard.mirror.endpoints.models import Endpoint, host_and_path
from dashboard.operations.rotation import queries, secrets
from dashboard.operations.rotation.models import Cutover, Ending, Reason
from dashboard.providers.protocol import Capability
from dashboard.providers.values import MAX_URL, EndpointStatus, IssuedSecret, RemoteEndpoint

MAX_EVENT_TYPES = 200


def review(connection: Connection, url: str, event_types: Sequence[str] = ()) -> tuple[str, list[str]]:
    """The URL and event types exactly as `register` would send them. This changes nothing."""
    require_writable(connection)
    url, event_types = _read_url(url), read_event_types(connection, event_types)
    _require_new(connection, url, event_types)
    return url, event_types


def register(
    connection: Connection, url: str, nonce: str, actor: str, event_types: Sequence[str] = ()
) -> Cutover:
    """`nonce` belongs to one showing of the form, so sending that form twice registers once."""
    require_writable(connection)
    url, event_types = _read_url(url), read_event_types(connection, event_types)
    with provider_for(connection) as provider:
        lock(Connection, connection.id)
        if earlier := operations.holder(connection.id, Kind.REGISTER, nonce):
            return _cutover_of(earlier)
        _require_new(connection, url, event_types)
        cutover, call = _claim(connection, url, nonce, actor)

        def keep(issued: IssuedSecret) -> str:
            cutover.endpoint = add_registered(connection, issued, url, event_types)
            secrets.keep(cutover, call, issued)
            return issued.endpoint_id

        ledger.perform(call, lambda: provider.register(url, event_types, nonce), keep)
    settle()
    if cutover.failed_try:
        raise UserError(f"Nothing was registered. {call.error}")
    return cutover


def add_registered(
    connection: Connection, issued: IssuedSecret, url: str, event_types: Sequence[str]
) -> Endpoint:
    """Part of the transaction that records the call."""
    lock(Connection, connection.id)
    created_at = issued.issued_at or clock.now()
    remote = RemoteEndpoint(
        issued.endpoint_id, url, EndpointStatus.ACTIVE, created_at, [*event_types] or None
    )
    return endpoints.store_registered(connection, remote)


def read_event_types(connection: Connection, typed: Sequence[str]) -> list[str]:
    """Which types exist is the provider's to judge."""
    names = list(dict.fromkeys(re.findall(r"""[^\s,;"'\[\]]+""", " ".join(typed).lower())))
    if not connection.can(Capability.SUBSCRIBE):
        if names:
            raise BadInput(f"{connection.profile.label} sends every event, so it takes no event types.")
    elif not names:
        raise BadInput("Choose at least one event type.")
    elif len(names) > MAX_EVENT_TYPES:
        raise BadInput(f"Choose at most {MAX_EVENT_TYPES} event types.")
    elif odd := [name for name in names if not re.fullmatch(r"[a-z0-9_.:*-]{1,200}", name)]:
        raise BadInput(f"“{clip(one_line(odd[0]), 60)}” does not look like an event type.")
    return names


def settle() -> None:
    """Close the registrations that failed, and give those that sync has found their endpoint."""
    waiting = sa.select(Cutover).filter_by(endpoint_id=None, closed_at=None)
    for cutover in db.session.scalars(waiting).all():
        if cutover.failed_try:
            cutover.end(cutover.started_by, Ending.ABANDONED)
        elif cutover.call and cutover.call.state is State.SUCCEEDED:
            found = sa.select(Endpoint).filter_by(
                connection_id=cutover.connection_id, provider_id=cutover.call.result
            )
            endpoint = db.session.scalars(found).one()
            if queries.open_cutover(endpoint):  # Someone is already getting it a secret.
                cutover.end(cutover.started_by, Ending.UNVERIFIED)
            cutover.endpoint = endpoint
    db.session.commit()


def _require_new(connection: Connection, url: str, event_types: Sequence[str]) -> None:
    """A second endpoint at one URL would have the app get each event twice, for good."""
    for endpoint in endpoint_queries.list_endpoints(connection):
        shares_events = endpoint.event_types is None or not set(endpoint.event_types).isdisjoint(event_types)
        in_use = endpoint.status in (EndpointStatus.ACTIVE, EndpointStatus.SUSPENDED)
        if in_use and shares_events and _one_spelling(endpoint.url) == _one_spelling(url):
            raise UserError(
                f"That URL is already registered, and its endpoint is {endpoint.status}."
                " A second one would send your app each event twice."
                " For a new secret, rotate the secret of that endpoint."
            )
    label = host_and_path(url)
    if any(call.target == label for call in operations.unsettled(connection.id, Kind.REGISTER)):
        raise UserError(
            f"An earlier registration of {label} is unconfirmed. Settle it first, from the overview."
        )


def _one_spelling(url: str) -> tuple[str, str]:
    """Without the case of its host, a default port, credentials or a last slash."""
    with suppress(ValueError):  # The provider may list one that we would refuse.
        url = str(web_address(url))
    return host_and_path(url), url.partition("?")[2]


def _claim(connection: Connection, url: str, nonce: str, actor: str) -> tuple[Cutover, Operation]:
    cutover = Cutover(
        connection_id=connection.id,
        url=url,
        reason=Reason.NEW_ENDPOINT,
        started_by=actor,
        started_at=clock.now(),
        tries=1,
    )
    call = ledger.intend_one(connection.id, Kind.REGISTER, nonce, cutover.label, actor)
    if call is None or not ledger.claim(call):
        raise UserError("That form has already been sent.")
    cutover.last_try = call
    db.session.add(cutover)
    return cutover, call


def _cutover_of(call: Operation) -> Cutover:
    query = sa.select(Cutover).where((Cutover.last_try_id == call.id) | (Cutover.earlier_call_id == call.id))
    if cutover := db.session.scalar(query):
        return cutover
    raise UserError("That form has already been sent.")


def _read_url(text: str) -> str:
    if len(text) > MAX_URL:
        raise BadInput(f"The URL is longer than {MAX_URL:,} characters.")
    try:
        return receiver_address(text)
    except ValueError as error:
        raise BadInput(f"The URL {error}.") from None
